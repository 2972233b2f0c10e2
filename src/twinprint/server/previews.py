"""JPEGs and sound of any media, for a browser. All of this runs in a worker."""

import io
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from twinprint.catalogue.distant import fetched
from twinprint.catalogue.handle import Handle
from twinprint.catalogue.sources import Item
from twinprint.drawing.spectrograms import opening_of
from twinprint.errors import UsageError
from twinprint.media import Audio, Picture, Pixels, Still, Video, fit_area, open_any
from twinprint.media.base import SAMPLE_RATE
from twinprint.media.sound import read_samples
from twinprint.methods.align.fingerprint import proxy
from twinprint.methods.align.fingerprint.gallery import opened
from twinprint.methods.align.fingerprint.pages import Pages
from twinprint.server.refusals import NotFound
from twinprint.workers import alive, report

COLUMNS = 16
"""Of a sheet of frames."""
_FRAME_AREA = 320 * 180
_SPECTROGRAM = 960, 540
_LONGEST_SIDE = 4000
"""Of a frame or picture: a sheet of them stays within what JPEG can hold."""
_WORTH_A_SEEK = 4.0
"""Seconds between wanted frames from which seeking beats decoding everything."""


@dataclass(frozen=True)
class Stored:
    """An original that is known only by the thumbnails in its fingerprint."""

    handle: Handle
    key: str

    def open(self) -> Pages | proxy.Proxy:
        fingerprint = self.handle.store.fingerprint(self.key, "align")
        if not fingerprint or fingerprint.data is None:
            raise NotFound("The catalogue has no picture of this original.")
        return opened(fingerprint.data)


Subject = Item | Stored


def picture(subject: Subject, side: int, page: int, time: float) -> bytes:
    """A page of a still or the frame at `time`, with an area of at most `side` squared."""
    with _open(subject) as media:
        if isinstance(media, Pages):
            numbers = [each.number for each in media.pages]
            pixels = media.view(numbers.index(page) if page in numbers else 0).colour.pixels
        elif isinstance(media, Still):
            if not (chosen := next(islice(media.pages(), page - 1, None), None)):
                raise NotFound(f"The file has no page {page}.")
            pixels = _shrunk(chosen, side**2)
        elif isinstance(media, Audio):
            pixels = np.asarray(opening_of(media, fit_area(_SPECTROGRAM, side**2)))
        else:
            pixels = next(_frames(media, time, _WORTH_A_SEEK, 1, side**2))
        return _jpeg(pixels, 88)


def sheet(subject: Subject, start: float, end: float, count: int) -> bytes:
    """`count` frames at even steps from `start` towards `end`, in rows of `COLUMNS`."""
    with _open(subject) as media:
        if isinstance(media, Pages | Still | Audio):
            raise UsageError("A still or a sound file has no frames.")
        step = max((end - start) / count, 1e-3)
        frames = list(_frames(media, start, step, count, _FRAME_AREA))
    height, width, _ = frames[0].shape
    columns = min(count, COLUMNS)
    whole = Image.new("RGB", (columns * width, -(-count // columns) * height))
    for number in range(count):
        frame = Image.fromarray(frames[min(number, len(frames) - 1)]).resize((width, height))
        whole.paste(frame, (number % columns * width, number // columns * height))
    return _jpeg(np.asarray(whole), 80)


def sound(subject: Subject, start: float, seconds: float, track: int) -> bytes:
    """As a WAV file."""
    if isinstance(subject, Stored):
        raise NotFound("The original's file is not available, so it cannot be played.")
    with _open(subject) as media, wave.open(file := io.BytesIO(), "wb") as out:
        out.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        samples = read_samples(media, start, seconds, track)
        out.writeframes((np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes())
    return file.getvalue()


@contextmanager
def _open(subject: Subject) -> Iterator[Any]:
    if isinstance(subject, Stored):
        yield subject.open()
    elif subject.error:
        raise subject.error
    else:
        with fetched(subject.source) as source, open_any(source, progress=report) as media:
            yield media


def _frames(
    video: Video | proxy.Proxy, start: float, step: float, count: int, area: int
) -> Iterator[Pixels]:
    """At least one frame, and fewer than `count` if the video ends."""
    times = [start + number * step for number in range(count)]
    if isinstance(video, proxy.Proxy):
        for time in times:
            alive()
            yield video.view(min(video.count - 1, round(time * proxy.RATE))).colour.pixels
        return
    if step < _WORTH_A_SEEK:
        found = islice(video.frames(1 / step, rough=True, start=start), count)
    else:
        found = islice((f for t in times for f in islice(video.frames(1, start=t), 1)), count)
    shown = None
    for _, shown in found:
        yield _shrunk(shown, area)
    if shown is None:
        raise NotFound(f"The video has no frame at {start:g} seconds.")


def _shrunk(picture: Picture, area: int) -> Pixels:
    width, height = fit_area(picture.size, area)
    scale = min(1.0, _LONGEST_SIDE / max(width, height))
    return picture.rgb((max(1, round(width * scale)), max(1, round(height * scale))))


def _jpeg(pixels: Pixels, quality: int) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()
