"""Filling a table, as Graf and Lemire fill an xor filter, with points in place of bits."""

import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import LimitError
from twinprint.media import Progress
from twinprint.private.hidden import group
from twinprint.private.hidden.group import POINT_BYTES, WIDE_BYTES, Point, Scalar
from twinprint.private.hidden.table import MAX_KEYS, PARTS, SALT_BYTES, Layout, Table, width_for

_BATCH = 1024


def blind(
    keys: NDArray[np.uint64], *, jobs: int = 1, progress: Progress | None = None
) -> tuple[Table, Scalar]:
    """A new table that lists `keys`, and its secret. `progress` is told the keys done, of all."""
    keys = np.unique(keys)
    if len(keys) > MAX_KEYS:
        raise LimitError(f"A table holds at most {MAX_KEYS:,} hashes; list fewer collections.")
    layout, keys, cells = _arrange(keys)
    secret = group.to_scalar(secrets.token_bytes(WIDE_BYTES))
    points = np.empty(PARTS * layout.width, f"V{POINT_BYTES}")
    for cell in np.setdiff1d(np.arange(len(points)), cells[:, 0], assume_unique=True):
        points[cell] = group.to_point(secrets.token_bytes(WIDE_BYTES))

    def blinded(part: NDArray[np.uint64]) -> list[Point]:
        return [group.multiply(secret, layout.point(key)) for key in part.tolist()]

    with ThreadPoolExecutor(jobs) as threads:  # libsodium runs without Python's lock.
        for start in range(0, len(keys), step := jobs * _BATCH):
            rows = slice(start, start + step)
            totals = chain.from_iterable(threads.map(blinded, np.array_split(keys[rows], jobs)))
            for (own, first, second), total in zip(cells[rows].tolist(), totals, strict=True):
                others = group.add(points[first].tobytes(), points[second].tobytes())
                points[own] = group.subtract(total, others)
            if progress:
                progress(min(start + step, len(keys)), len(keys))
    return Table.of(layout, group.multiply_base(secret), points.tobytes()), secret


def _arrange(keys: NDArray[np.uint64]) -> tuple[Layout, NDArray[np.uint64], NDArray[np.int64]]:
    """The keys in an order for filling, and their cells: first, one that no earlier key uses."""
    while True:
        layout = Layout(secrets.token_bytes(SALT_BYTES), width_for(len(keys)))
        cells = np.fromiter(map(layout.cells, map(int, keys)), (np.int64, PARTS), len(keys))
        rounds = list(_peel(cells, layout.width))[::-1]
        if sum(len(rows) for rows, _ in rounds) == len(keys):
            owned_first = [np.roll(cells[rows], -part, axis=1) for rows, part in rounds]
            order = np.concatenate([rows for rows, _ in rounds])
            return layout, keys[order], np.concatenate(owned_first)


def _peel(cells: NDArray[np.int64], width: int) -> Iterator[tuple[NDArray[np.int64], int]]:
    """Take away the rows that are alone in their cell of a part, until there are none."""
    users = np.bincount(cells.ravel(), minlength=PARTS * width)
    left, before = np.arange(len(cells)), None
    while len(left) != before:
        before = len(left)
        for part in range(PARTS):
            alone = users[cells[left, part]] == 1
            rows, left = left[alone], left[~alone]
            np.subtract.at(users, cells[rows].ravel(), 1)
            yield rows, part
