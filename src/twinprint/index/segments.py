"""The bulk of a large index: loose keys are sealed into segments, and those are merged in tiers."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from twinprint.index.key_files import KeyFiles, Keys, flatten
from twinprint.index.postings import Postings
from twinprint.index.segment_files import SegmentFiles
from twinprint.workers import alive

Ids = NDArray[np.int64]

MOST_LOOSE = 16 << 20
"""Bytes of keys that every worker loads. Any more are sealed."""
_LARGEST_SEALED = 120 << 20
_MERGED = 4
"""So many segments of one order of size become one."""
_SETTLED = 1 << 23
"""A segment of this many keys is merged no further, which bounds the cost of losing one."""


class Segments:
    """The segments that there are now, each knowing which of its fingerprints still count.

    Make and use one inside `files.turn()`. `live` is sorted, and was listed inside it too.
    """

    def __init__(self, files: SegmentFiles, live: Ids, *, distrust: bool) -> None:
        self._files, self._live = files, live
        self._unclaimed = np.ones(len(live), bool)
        self.held: dict[str, Postings] = {}
        opened = {}
        for name in sorted(files.names()):
            if (segment := files.open(name, distrust=distrust)) is None:
                files.delete(name)
            else:
                opened[name] = segment
        # Largest first: a merge that was killed leaves its parts behind, and they then go.
        for name in sorted(opened, key=lambda name: -len(opened[name])):
            self.held[name] = self._claim(opened[name])

    @property
    def lacking(self) -> Ids:
        """The fingerprints that are in no segment."""
        return self._live[self._unclaimed]

    def tidy(self, loose: KeyFiles, names: list[str], cells: int) -> bool:
        """Seal these loose files if they are many, and merge. False if the disk refuses."""
        with suppress(OSError):
            if loose.size(names) >= MOST_LOOSE:
                self._seal(loose, names, cells)
            while group := self._to_merge():
                alive()
                self._replace(group)
            return True
        return False

    def _claim(self, segment: Postings) -> Postings:
        """A fingerprint counts in the first segment that has it."""
        live = np.zeros(len(segment.ids), bool)
        if len(self._live):
            at = np.searchsorted(self._live, segment.ids).clip(max=len(self._live) - 1)
            live = (self._live[at] == segment.ids) & self._unclaimed[at]
            self._unclaimed[at[live]] = False
        return segment if live.all() else replace(segment, live=live)

    def _seal(self, loose: KeyFiles, names: list[str], cells: int) -> None:
        lacking = set(self.lacking.tolist())
        left = sorted(names)
        while loose.size(left) >= MOST_LOOSE:
            keys: dict[int, Keys] = {}
            taken, size = [], 0
            while left and size < _LARGEST_SEALED:
                alive()
                taken.append(left.pop())
                held = loose.read(taken[-1])
                keys |= {id_: held[id_] for id_ in held.keys() & lacking}
                size += loose.size(taken[-1:])
            if any(map(len, keys.values())):
                name, segment = self._stored(Postings.of(*flatten(keys), cells))
                self.held[name] = self._claim(segment)
                lacking -= keys.keys()
            for name in taken:
                loose.delete(name)

    def _to_merge(self) -> list[str]:
        by_order = defaultdict(list)
        for name, segment in self.held.items():
            if 2 * len(segment) <= len(segment.owners):
                return [name]
            if len(segment) < _SETTLED:
                by_order[len(segment).bit_length() // 2].append(name)
        return next((names[:_MERGED] for names in by_order.values() if len(names) >= _MERGED), [])

    def _replace(self, names: list[str]) -> None:
        parts = [self.held[name] for name in names]
        new = dict([self._stored(Postings.merged(parts))] if any(map(len, parts)) else [])
        for name in names:
            self._files.delete(name)
            del self.held[name]
        self.held |= new

    def _stored(self, segment: Postings) -> tuple[str, Postings]:
        name = self._files.add(segment)
        if (mapped := self._files.open(name)) is None:
            raise FileNotFoundError(name)
        return name, mapped
