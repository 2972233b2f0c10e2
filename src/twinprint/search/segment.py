"""Keys sorted by cell, in arrays that can be searched where they lie, in memory or in a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]

_BATCH = 14_000  # keys whose intermediate results fit in the processor's cache


@dataclass(frozen=True)
class Segment:
    """It never changes. Keys have a field `cell`; each other field becomes a column."""

    starts: NDArray[np.uint32]
    """The keys of cell `c` are at the places from `starts[c]` to `starts[c + 1]`."""
    ids: NDArray[np.int64]
    sizes: NDArray[np.uint32]
    """The number of keys that each of `ids` has."""
    owners: NDArray[Any]
    """For each key, the position of its fingerprint in `ids`."""
    columns: dict[str, NDArray[Any]]
    live: NDArray[np.bool_] | None = None
    """Which of `ids` count, if not all do. The keys of the others are passed over."""

    @classmethod
    def of(cls, ids: NDArray[np.int64], keys: NDArray[Any], cells: int) -> Self:
        """`ids[i]` is the id of the fingerprint that gave `keys[i]`."""
        firsts = np.flatnonzero(np.diff(ids, prepend=ids[:1] - 1))
        sizes = np.diff(firsts, append=len(ids))
        owners = _narrowed(np.arange(len(firsts))).repeat(sizes)
        # Sorting values is several times as quick as sorting places.
        ranked = np.sort(keys["cell"].astype(np.int64) << 32 | np.arange(len(keys)))
        order = ranked & 0xFFFFFFFF
        starts = np.arange(len(keys) + 1, dtype=np.uint32)
        starts = starts.repeat(np.diff(ranked >> 32, prepend=-1, append=cells))
        keys = keys.take(order)
        columns = {name: _narrowed(keys[name]) for name in keys.dtype.names or () if name != "cell"}
        return cls(starts, ids[firsts], sizes.astype(np.uint32), owners[order], columns)

    @classmethod
    def merged(cls, parts: Sequence["Segment"]) -> Self:
        """The live keys of all `parts`."""
        kept = [slice(None) if part.live is None else part.live for part in parts]
        ids = np.concatenate([part.ids[live] for part, live in zip(parts, kept, strict=True)])
        sizes = np.concatenate([part.sizes[live] for part, live in zip(parts, kept, strict=True)])
        total = int(sizes.sum())
        owners = np.empty(total, np.min_scalar_type(len(ids)))
        columns = {
            name: np.empty((total, *c.shape[1:]), np.result_type(*(p.columns[name] for p in parts)))
            for name, c in parts[0].columns.items()
        }
        bounds = [part._live_starts() for part in parts]
        starts = np.sum(bounds, axis=0)
        free, earlier = starts[:-1].copy(), 0
        for part, bound in zip(parts, bounds, strict=True):
            live = np.ones(len(part.ids), bool) if part.live is None else part.live
            wanted = slice(None) if part.live is None else live[part.owners]
            places = _spread(free, np.diff(bound))
            owners[places] = (earlier + live.cumsum() - 1)[part.owners[wanted]]
            for name, column in columns.items():
                _whole_rows(column)[places] = _whole_rows(
                    part.columns[name][wanted].astype(column.dtype, copy=False)
                )
            free += np.diff(bound)
            earlier += int(live.sum())
        return cls(starts.astype(np.uint32), ids, sizes, owners, columns)

    def __len__(self) -> int:
        """The number of live keys."""
        return len(self.owners) if self.live is None else int(self.sizes[self.live].sum())

    def count_from(self, cell: int) -> int:
        """The number of live keys in this cell and all later ones."""
        owners = self.owners[self.starts[cell] :]
        return len(owners) if self.live is None else int(self.live[owners].sum())

    def visit(self, first: Places, last: Places) -> Iterator[tuple[slice, Places, Places]]:
        """Ranges of cells in batches: which ranges, how many keys each has, and their places."""
        starts = self.starts.take(first).astype(np.intp)
        lengths = self.starts.take(last) - starts
        cuts = np.searchsorted(lengths.cumsum(), np.arange(_BATCH, lengths.sum(), _BATCH))
        for batch in starmap(slice, pairwise([0, *cuts.tolist(), len(starts)])):
            if len(places := _spread(starts[batch], lengths[batch])):
                yield batch, lengths[batch], places

    def _live_starts(self) -> Places:
        if self.live is None:
            return self.starts.astype(np.intp)
        return np.searchsorted(np.flatnonzero(self.live[self.owners]), self.starts)


def _spread(starts: Places, lengths: Places) -> Places:
    """All the numbers in ranges that are given by their starts and lengths."""
    places = (starts + lengths - lengths.cumsum()).repeat(lengths)
    places += np.arange(len(places))
    return places


def _narrowed(column: NDArray[Any]) -> NDArray[Any]:
    """In the smallest type that holds its values, which must not be negative."""
    fitting = column.dtype if column.itemsize == 1 else np.min_scalar_type(column.max(initial=0))
    return np.ascontiguousarray(column, fitting)


def _whole_rows(column: NDArray[Any]) -> NDArray[np.void]:
    """A view with one element for each row, which NumPy copies much faster."""
    return column.reshape(-1).view(f"V{column.itemsize * int(np.prod(column.shape[1:]))}")
