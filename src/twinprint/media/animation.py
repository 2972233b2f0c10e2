"""Animated GIF, WebP, PNG and AVIF, as videos that play once."""

import io
from collections.abc import Iterator
from itertools import count
from typing import IO

from twinprint.errors import LimitError, MediaError
from twinprint.media.base import Progress, Size
from twinprint.media.bitmap import Bitmap
from twinprint.media.files import Cursor
from twinprint.media.limits import MAX_FRAME_PIXELS, check_pixels
from twinprint.media.plugins import decoding, read_header
from twinprint.media.timeline import Frame, Ticks, TimedVideo

# Browsers show a frame for 100 ms if it asks for 10 ms or less, and so does FFmpeg in a GIF.
_SHORTEST_DELAY_MS = 10
_DEFAULT_DELAY_MS = 100


class Animation(TimedVideo):
    def __init__(self, file: IO[bytes], name: str, size: Size, progress: Progress | None) -> None:
        check_pixels(size, MAX_FRAME_PIXELS)
        super().__init__(size, None, progress)
        self._file = file
        self._format = name

    def close(self) -> None:
        self._file.close()

    def _read(self, start: float, rough: bool, ticks: Ticks | None) -> Iterator[Frame]:
        image = read_header(io.BufferedReader(Cursor(self._file)), self._format)
        # An animated PNG may start with a picture for viewers that cannot play it.
        first = int(image.info.get("default_image", 0))
        elapsed = 0.0
        for number in count(first):
            try:
                with decoding():
                    try:
                        image.seek(number)
                    except EOFError:
                        return
                    check_pixels(image.size, MAX_FRAME_PIXELS)
                    picture = Bitmap(image.copy())
            except MediaError as error:
                if number == first or isinstance(error, LimitError):
                    raise
                self._mark_partial()
                return
            delay = image.info.get("duration", 0)
            if delay <= _SHORTEST_DELAY_MS:
                delay = _DEFAULT_DELAY_MS
            yield Frame(picture, elapsed / 1000, delay / 1000, elapsed / 1000)
            elapsed += delay
