"""Runs of frames, shrunk until only what survives any edit is left."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Floats
from twinprint.methods.align.fingerprint.proxy import CHUNK, RATE, Proxy
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.placement import Placement, Window
from twinprint.search.lines import Flags

WIDEST_REACH = 5 * 60 * RATE
"""How far to each side of a keyframe the right moment of a fixed camera is looked for."""
_CHUNKS_KEPT = 2 * WIDEST_REACH // CHUNK + 20
_BLANK = 0.25  # mean grey levels of detail
_CELL = 7


@lru_cache(maxsize=256)
def _blurring(side: int, sigma: float) -> Floats:
    bell = np.exp(-0.5 * (np.subtract.outer(*[np.arange(side)] * 2) / sigma) ** 2)
    return (bell * (bell > 1e-3) / bell.sum(1, keepdims=True)).astype(np.float32)


def blurred(frames: Floats, sigma: float) -> Floats:
    *_, height, width = frames.shape
    across = (frames.reshape(-1, width) @ _blurring(width, sigma).T).reshape(frames.shape)
    return _blurring(height, sigma) @ across


@lru_cache(maxsize=256)
def _pooling(side: int) -> Floats:
    cell = np.arange(side) * max(1, round(side / _CELL)) // side
    members = cell == np.arange(cell[-1] + 1)[:, None]
    return (members / members.sum(1, keepdims=True)).astype(np.float32)


def cells(frames: Floats) -> Floats:
    """The mean of each small square of each frame, with the squares along one axis."""
    *count, height, width = frames.shape
    return (_pooling(height) @ frames @ _pooling(width).T).reshape(*count, -1)


@dataclass(frozen=True)
class Strip:
    """Tiny frames as their detail at even contrast, which a change of tone leaves alone."""

    detail: Floats
    """Shape (frames, height, width), with values of about ±1 where there is any."""
    blank: Flags

    @classmethod
    def of(cls, greys: Iterable[NDArray[np.uint8]], mask: NDArray[np.uint8]) -> "Strip":
        """`mask` is 1 on the pixels that count."""
        inside = mask.astype(np.float32)
        frames = np.array(list(greys), np.float32) * inside
        fine, coarse = (
            blurred(frames, sigma) * (inside / (blurred(inside, sigma) + 1e-6))
            for sigma in (0.7, 2.5)
        )
        band = fine - coarse
        strength = blurred(np.abs(band), 3.0)
        typical = strength.sum((1, 2), keepdims=True) / (inside.sum() + 1)
        return cls(band / (strength + 0.5 * typical + 0.3), typical.ravel() < _BLANK)

    @classmethod
    def joined(cls, strips: list["Strip"]) -> "Strip":
        details, blanks = zip(*((strip.detail, strip.blank) for strip in strips), strict=True)
        return cls(np.concatenate(details), np.concatenate(blanks))

    @cached_property
    def _flat(self) -> Floats:
        return self.detail.reshape(len(self.detail), -1)

    @cached_property
    def _lengths(self) -> Floats:
        return np.sqrt(np.einsum("ij,ij->i", self._flat, self._flat) + 1)

    def likeness(self, other: "Strip") -> Floats:
        """The correlation of each of these frames with each of the other's."""
        products = self._flat @ other._flat.T
        return products / np.outer(self._lengths, other._lengths)

    @cached_property
    def held(self) -> Flags:
        """The frames that repeat the one before, as they do at a low frame rate."""
        steps = np.r_[np.inf, np.abs(np.diff(self._flat, axis=0)).mean(1)]
        around = np.pad(np.r_[0, steps[1:]], 2)
        return steps < 0.2 * np.max([around[n : n + len(steps)] for n in range(5)], axis=0)

    @cached_property
    def activity(self) -> Floats:
        """Shape (frames, cells): change that goes on for a second, unlike a cut or a caption."""
        count = len(self.detail)
        if count < 10:
            return np.zeros_like(cells(self.detail))
        change = cells((self.detail[3:] - self.detail[:-3]) ** 2)
        lasting = np.minimum(np.minimum(change[:-6], change[3:-3]), change[6:])
        return np.pad(lasting, ((4, 5), (0, 0)), "edge")


class Trail:
    """A placement that is kept from frame to frame, and the frames of a proxy seen through it."""

    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        self._window = Window(placement, most=0)
        self.mask = self._window.mask
        self._chunks: dict[int, Strip] = {}

    def query(self, views: Iterable[View]) -> Strip:
        return Strip.of((self._window.query(view.grey) for view in views), self.mask)

    def original(self, views: Iterable[View]) -> Strip:
        return Strip.of((self._window.original(view.grey) for view in views), self.mask)

    def around(self, proxy: Proxy, low: float, high: float) -> tuple[int, Strip]:
        """The frames from about `low` to `high`, after the number of the first."""
        first, last = (int(np.clip(end, 0, proxy.count - 1)) // CHUNK for end in (low, high))
        strips = []
        for chunk in range(first, last + 1):
            known = self._chunks.pop(chunk, None)
            strips.append(known or self.original(proxy.views(chunk)))
            self._chunks[chunk] = strips[-1]
        for stale in list(self._chunks)[:-_CHUNKS_KEPT]:
            del self._chunks[stale]
        return first * CHUNK, Strip.joined(strips)
