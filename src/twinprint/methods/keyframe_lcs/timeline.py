"""Where keyframes fall in time.

Media is read as *ticks*: a tenth of a second of a video, or a page of a still. The ticks that are
not blank are *samples*, and each keyframe stands for a span of samples.
"""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from twinprint.errors import FormatError
from twinprint.records import Kind, Span

RATE = 10
"""Ticks a second. Ours: the paper gives none."""
MAX_TICKS = 48 * 3600 * RATE

_KINDS: tuple[Kind, ...] = ("image", "video")
_COUNTS = struct.Struct("<BII")
_NUMBER = np.dtype("<u4")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Stored as its kind, the two counts, the spans and the gaps, little-endian."""

    kind: Kind
    spans: NDArray[np.int64]
    """For each keyframe, 1 plus the samples dropped after it."""
    gaps: NDArray[np.int64]
    """A row for each blank stretch: the samples before it, and its length in ticks."""

    @cached_property
    def bounds(self) -> NDArray[np.int64]:
        """Each keyframe's first sample, and then the number of samples."""
        return np.concatenate([[0], self.spans.cumsum()])

    @property
    def samples(self) -> int:
        return int(self.bounds[-1])

    @property
    def ticks(self) -> int:
        return self.samples + int(self._blanks_before[-1])

    @cached_property
    def _blanks_before(self) -> NDArray[np.int64]:
        return np.concatenate([[0], self.gaps[:, 1].cumsum()])

    def tick_of(self, samples: ArrayLike) -> NDArray[np.int64]:
        """The ticks at which `samples` are shown."""
        at = np.asarray(samples, np.int64)
        return at + self._blanks_before[np.searchsorted(self.gaps[:, 0], at, side="right")]

    def keyframe_of(self, samples: range) -> NDArray[np.intp]:
        """The keyframe that stands for each of `samples`."""
        return np.searchsorted(self.bounds, np.arange(samples.start, samples.stop), "right") - 1

    def seconds(self, samples: range) -> Span:
        """When a player shows `samples`, counting any blanks between them."""
        if self.kind == "image":
            return 0.0, 0.0
        first, last = self.tick_of([samples[0], samples[-1]]).tolist()
        return first / RATE, (last + 1) / RATE

    def to_bytes(self) -> bytes:
        counts = _COUNTS.pack(_KINDS.index(self.kind), len(self.spans), len(self.gaps))
        return counts + np.concatenate([self.spans, self.gaps.ravel()]).astype(_NUMBER).tobytes()

    @classmethod
    def split_from(cls, data: bytes) -> tuple[Self, bytes]:
        """The timeline at the start of `data`, and the bytes after it."""
        damaged = FormatError("The list of keyframes is damaged.")
        if len(data) < _COUNTS.size:
            raise damaged
        kind, keyframes, gaps = _COUNTS.unpack_from(data)
        end = _COUNTS.size + (keyframes + 2 * gaps) * _NUMBER.itemsize
        if kind >= len(_KINDS) or keyframes == 0 or end > len(data):
            raise damaged
        numbers = np.frombuffer(data[_COUNTS.size : end], _NUMBER).astype(np.int64)
        timeline = cls(_KINDS[kind], numbers[:keyframes], numbers[keyframes:].reshape(-1, 2))
        if not timeline._is_possible():
            raise damaged
        return timeline, data[end:]

    def _is_possible(self) -> bool:
        places, lengths = self.gaps.T
        return bool(
            self.spans.min() >= 1
            and (self.kind == "video" or self.spans.max() == 1)
            and (np.diff(places) > 0).all()
            and (places <= self.samples).all()
            and (lengths >= 1).all()
            and self.ticks <= MAX_TICKS
        )
