"""Animated GIF, WebP, PNG and AVIF, as videos that play once."""

import io
from collections.abc import Iterator
from itertools import count
from math import prod
from typing import IO, TYPE_CHECKING

import numpy as np
from PIL import Image

from twinprint.errors import LimitError, MediaError
from twinprint.media.base import Progress, Size
from twinprint.media.bitmap import Bitmap
from twinprint.media.files import Cursor
from twinprint.media.limits import MAX_FRAME_PIXELS, check_pixels
from twinprint.media.plugins import decoding, read_header
from twinprint.media.timeline import Frame, Ticks, TimedVideo

if TYPE_CHECKING:
    from av import VideoFrame

# Browsers show a frame for 100 ms if it asks for 10 ms or less, and so does FFmpeg in a GIF.
_SHORTEST_DELAY_MS = 10
_DEFAULT_DELAY_MS = 100
# Ours: a rough reading takes about so many of a frame's pixels, ten for each that it keeps.
_ROUGH_PIXELS = 1_200_000


class Animation(TimedVideo):
    def __init__(self, file: IO[bytes], name: str, size: Size, progress: Progress | None) -> None:
        check_pixels(size, MAX_FRAME_PIXELS)
        super().__init__(size, None, progress)
        self._file = file
        self._format = name

    def close(self) -> None:
        self._file.close()

    def _read(self, start: float, rough: bool, ticks: Ticks | None) -> Iterator[Frame]:
        step = min(int((prod(self.size) / _ROUGH_PIXELS) ** 0.5), *self.size) if rough else 1
        read = self._gif_images if step > 1 and self._format == "GIF" else self._images
        elapsed = 0.0
        try:
            for image, delay in read(max(1, step)):
                picture = Bitmap(image)
                picture.size = self.size if step > 1 else picture.size
                delay = _DEFAULT_DELAY_MS if delay <= _SHORTEST_DELAY_MS else delay
                yield Frame(picture, elapsed / 1000, delay / 1000, elapsed / 1000)
                elapsed += delay
        except MediaError as error:
            if not elapsed or isinstance(error, LimitError):
                raise
            self._mark_partial()

    def _images(self, step: int) -> Iterator[tuple[Image.Image, float]]:
        """Every `step`th pixel of each frame, with its delay in milliseconds."""
        image = read_header(io.BufferedReader(Cursor(self._file)), self._format)
        # An animated PNG may start with a picture for viewers that cannot play it.
        for number in count(int(image.info.get("default_image", 0))):
            with decoding():
                try:
                    image.seek(number)
                except EOFError:
                    return
                check_pixels(image.size, MAX_FRAME_PIXELS)
                size = max(1, image.width // step), max(1, image.height // step)
                shown = image.resize(size, Image.Resampling.NEAREST)
            yield shown, image.info.get("duration", 0)

    def _gif_images(self, step: int) -> Iterator[tuple[Image.Image, float]]:
        """As `_images`. Pillow paints the whole canvas for each frame, and FFmpeg what changes."""
        import av

        try:
            with av.open(Cursor(self._file), "r", "gif", {"skip_frame": "all"}) as gif:
                decoder = gif.streams.video[0].codec_context
                decoder.options = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}
                for packet in gif.demux():
                    # While a frame is held, the decoder would have to copy the canvas.
                    for image in [_sampled(frame, step) for frame in decoder.decode(packet)]:
                        yield image, 10 * (packet.duration or 0)
        except av.FFmpegError as error:
            raise MediaError("The GIF is cut off or damaged.") from error


def _sampled(frame: "VideoFrame", step: int) -> Image.Image:
    canvas = frame.to_ndarray().view(np.uint32)[..., 0]
    pixels = np.ascontiguousarray(canvas[step // 2 :: step, step // 2 :: step])
    image = Image.frombytes("RGBA", pixels.shape[::-1], pixels, "raw", "BGRA")
    return image.convert("RGB") if pixels.min() >> 24 == 255 else image
