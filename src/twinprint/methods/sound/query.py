"""A query's sound: its fingerprint, and its full spectrogram, which waits in a temporary file."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

import cv2
import numpy as np

from twinprint.media.base import Samples
from twinprint.media.files import no_temporary_room
from twinprint.methods.sound.fingerprint import Track, record, tracks_of
from twinprint.methods.sound.spectrogram import BINS, FLOOR, Floats, decibels

_IN_MEMORY = 16 << 20
"""Bytes: twelve minutes."""
_STEP = 0.5
_MAGNITUDES = (10 ** ((np.arange(256) * _STEP + FLOOR) / 20)).astype(np.float32)


@dataclass(frozen=True)
class QueryTrack:
    number: int
    stored: Track
    _file: IO[bytes]
    _first: int

    @property
    def frames(self) -> int:
        return self.stored.frames

    def magnitudes(self, start: int, end: int) -> Floats:
        """(frames, `BINS`), for a stretch within the track."""
        self._file.seek((self._first + start) * BINS)
        steps = np.frombuffer(self._file.read((end - start) * BINS), np.uint8)
        return cv2.LUT(steps.reshape(-1, BINS), _MAGNITUDES)


class Query:
    """It has no `tracks` if it is silent. Close it after use."""

    def __init__(self, tracks: Iterable[Iterable[Samples]]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._frames: Counter[int] = Counter()
        try:
            fingerprint = record(tracks, self._keep)
        except BaseException:
            self.close()
            raise
        self.tracks = [
            QueryTrack(number, track, self._file, sum(self._frames[n] for n in range(number)))
            for number, track in enumerate(tracks_of(fingerprint) if fingerprint else [])
            if track.frames
        ]

    def close(self) -> None:
        self._file.close()

    def _keep(self, track: int, magnitude: Floats) -> None:
        self._frames[track] += len(magnitude)
        steps = cv2.convertScaleAbs(decibels(magnitude), None, 1 / _STEP, -FLOOR / _STEP)
        try:
            self._file.write(steps)
            self._file.flush()
        except OSError as error:
            raise no_temporary_room(error) from error
