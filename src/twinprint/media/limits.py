"""The limits on what is read. Each is ours, set above what cameras and scanners make."""

from twinprint.errors import LimitError, MediaError
from twinprint.media.base import Size

MAX_STILL_PIXELS = 300_000_000
MAX_STILL_BYTES = 2 * 1024**3
MAX_SVG_BYTES = 1024**3
MAX_PAGES = 2_000
MAX_FRAME_PIXELS = 8192 * 8192
MAX_VIDEO_BYTES = 1024**4
MAX_SECONDS = 24 * 3600
MAX_TRACKS = 32


def check_pixels(size: Size, limit: int) -> None:
    """Refuse a picture with no pixels or too many."""
    width, height = size
    if width < 1 or height < 1:
        raise MediaError("The picture has no pixels.")
    if width * height > limit:
        raise LimitError(
            f"The picture is {width} × {height} pixels, "
            f"past the limit of {limit / 1e6:.0f} megapixels."
        )


def check_bytes(length: int, limit: int) -> None:
    if length > limit:
        raise LimitError(f"The file is larger than the limit of {limit / 1024**3:,.0f} GiB.")


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise LimitError(f"The file has more pages than the limit of {MAX_PAGES:,}.")


def check_seconds(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise LimitError(
            f"The file plays for longer than the limit of {MAX_SECONDS // 3600} hours."
        )
