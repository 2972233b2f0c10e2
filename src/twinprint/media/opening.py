"""The way in. Each decoder is imported when a file first needs it."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

from twinprint.errors import ContainerError, MediaError, NotMediaError, OnlySound, UsageError
from twinprint.media import files, limits, signatures
from twinprint.media.base import Audio, Progress, Still, Video

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

Source: TypeAlias = Union[str, os.PathLike[str], bytes, IO[bytes], "Image", "NDArray[Any]"]
"""A path, a file's bytes, a binary file object, a Pillow image, or an RGB or grey array."""

MediaT = TypeVar("MediaT")


def open_media(source: Source, *, progress: Progress | None = None) -> Still | Video:
    """Open a picture or video, telling its format by content.

    `progress` is told the seconds read, several times a second, while a video decodes.
    Raises `MediaError`, here or when pixels are asked for. Its message gives the cause and
    leaves the file's name to the caller.
    """
    return _open(source, _open_file, progress)


def open_any(source: Source, *, progress: Progress | None = None) -> Still | Video | Audio:
    """As `open_media`, and opens sound files too."""
    return _open(source, _open_any_file, progress)


def _open(
    source: Source,
    open_file: Callable[[IO[bytes], Progress | None], MediaT],
    progress: Progress | None,
) -> MediaT | Still:
    file: IO[bytes]
    if isinstance(source, str | os.PathLike):
        file = files.open_path(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        file = io.BytesIO(source)
    elif hasattr(source, "read"):
        file = files.borrow(source)  # type: ignore[arg-type]
    else:
        return _open_pixels(source)
    try:
        return open_file(file, progress)
    except BaseException as error:
        file.close()
        if isinstance(error, OSError):
            raise MediaError(files.describe_failure(error)) from error
        raise


def _open_file(file: IO[bytes], progress: Progress | None) -> Still | Video:
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(signatures.HEAD_LENGTH)
    if not head:
        raise NotMediaError(signatures.describe_other(head))
    if signatures.container_format(head):
        raise ContainerError(signatures.describe_container(head))
    if name := signatures.still_format(head):
        from twinprint.media.stills import open_picture_file

        limits.check_bytes(length, limits.MAX_STILL_BYTES)
        return open_picture_file(file, name, progress)

    from twinprint.media.video import FileVideo

    limits.check_bytes(length, limits.MAX_VIDEO_BYTES)
    return FileVideo(file, head, progress)


def _open_any_file(file: IO[bytes], progress: Progress | None) -> Still | Video | Audio:
    file.seek(0)
    head = file.read(signatures.HEAD_LENGTH)
    if not signatures.is_sound(head) or signatures.container_format(head):
        with suppress(OnlySound):
            return _open_file(file, progress)

    from twinprint.media.sound import FileAudio

    limits.check_bytes(file.seek(0, os.SEEK_END), limits.MAX_VIDEO_BYTES)
    return FileAudio(file, head, progress)


def _open_pixels(source: object) -> Still:
    import numpy as np
    from PIL import Image

    from twinprint.media.bitmap import Bitmap
    from twinprint.media.memory import ArrayStill, PictureStill, to_8_bits

    if isinstance(source, np.ndarray):
        pixels = to_8_bits(source)
        if pixels.shape[2:] in {(), (3,)}:
            return ArrayStill(pixels)
        source = Image.fromarray(pixels)
    if not isinstance(source, Image.Image):
        raise UsageError(
            "Give a path, bytes, a binary file, a Pillow image or an array, "
            f"not {type(source).__name__}."
        )
    return PictureStill(Bitmap(source))
