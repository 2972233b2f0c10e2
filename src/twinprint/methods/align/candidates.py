"""Guess which originals a query holds, and roughly where."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.features.keypoints import Keypoints
from twinprint.features.outline import TURNS, turned_spectra
from twinprint.media.base import Size, size_of
from twinprint.media.operations import translation
from twinprint.methods.align.codebook import codebook, unpack
from twinprint.methods.align.index import RATIO, AlignIndex
from twinprint.methods.align.keys import Poses, keypoints_at, poses, words_of
from twinprint.methods.align.probes import Hits
from twinprint.methods.align.thumbnail import AREA
from twinprint.search import geometry
from twinprint.search.geometry import Points, Transform
from twinprint.search.placement import Placement
from twinprint.search.pyramid import Pyramid
from twinprint.search.settling import rough_likeness

_OUTLINE_BITS = 36  # of 128; unrelated pictures differ in 64 ± 6
_MOST_GROUPS = 64
_SCRAMBLE = 0x2545F4914F6CDD1D  # spreads ids apart, leaving room between them for picture numbers


class Effort(NamedTuple):
    area: int
    points: int
    least_support: float


GLANCE = Effort(AREA, 128, 2.5)
"""Where one original explains the whole query, and only versions of it can be left."""
LOOK = Effort(110_000, 420, 1.0)
CLOSE_LOOK = Effort(420_000, 1200, 1.5)
"""Where a large query still has room for small copies."""


@dataclass(frozen=True)
class Candidate:
    """A picture of an original, which may lie in the query."""

    id: int
    picture: int
    support: float
    transform: Transform
    """To the query's pixels: from the original's if there are `anchors`, else from unit shares."""
    anchors: Points | None = None
    """The keypoints of the query that agree with the transform."""

    def placement(self, original: Size, query: Size) -> Placement:
        transform = self.transform
        if self.anchors is None:
            transform = transform @ geometry.to_unit(original)
        return Placement(transform, original, query)

    def is_worth_trying(self, original: Pyramid, query: Pyramid, placement: Placement) -> bool:
        """A glance that drops most weak guesses, at a tenth of the cost of settling them."""
        if not placement.plausible:
            return False
        if self.support > 6:
            return True
        least = 0.42 - 0.035 * self.support
        return placement.contained > 0.5 and rough_likeness(original, query, placement) > least


def by_outline(
    index: AlignIndex, grey: NDArray[np.uint8], frame: Transform, least: float = 0
) -> Iterator[Candidate]:
    """Originals that look like all of `grey`, best first. `frame` puts it in the query."""
    hits = index.near_outlines(turned_spectra(grey), int(_OUTLINE_BITS * (1 - least)))
    to_query = frame @ geometry.from_unit(size_of(grey))
    for turn, bits, id_, key in zip(hits.row, hits.distance, hits.ids, hits.keys, strict=True):
        support = 1 - float(bits) / _OUTLINE_BITS
        yield Candidate(int(id_), int(key["picture"]), support, to_query @ TURNS[turn])


def by_outline_within_bars(index: AlignIndex, grey: Pyramid) -> Iterator[Candidate]:
    """As `by_outline`, for what is left when plain borders are cut away."""
    pixels = grey.pixels
    rows, columns = (
        np.flatnonzero(pixels.max(axis).astype(int) - pixels.min(axis) > 24) for axis in (1, 0)
    )
    if min(len(rows), len(columns)) >= 8:
        inner = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        if inner.size < 0.95 * pixels.size:
            yield from by_outline(index, inner, translation(columns[0], rows[0]))


def look(
    index: AlignIndex, grey: Pyramid, effort: Effort, known: Collection[int] = ()
) -> Iterator[Candidate]:
    """The candidates that a query's keypoints vote for. A small query is enlarged a little."""
    points = keypoints_at(grey, min(effort.area, max(2 * grey.pixels.size, AREA)), effort.points)
    return by_keypoints(index, points, effort.least_support, known)


def by_keypoints(
    index: AlignIndex, points: Keypoints, least: float, known: Collection[int] = ()
) -> Iterator[Candidate]:
    """Originals with keypoints that are like the query's and laid out alike, best first.

    Each has a support of at least `least`; a keypoint that is the query's own gives nearly 1.
    Originals whose ids are `known` are left out.
    """
    if not len(points.xy):
        return iter(())
    hits, flipped = index.near_points(index.homes_for(points.histograms), known)
    position = points.xy[:, 0] + 1j * points.xy[:, 1]
    arrow = points.scale * np.exp(1j * points.angle)
    return _voted(hits, Poses(position[hits.row], arrow[hits.row], flipped), least)


def by_kinship(
    index: AlignIndex, twin: tuple[int, int], frame: Transform, least: float, known: Collection[int]
) -> Iterator[Candidate]:
    """As `by_keypoints`, for a query that is the `twin` of an original's picture.

    The index already holds its keypoints. `frame` puts that picture in the query.
    """
    if not len(keys := index.points_of(*twin)):
        return
    homes = codebook().recalled(keys["cell"], unpack(words_of(keys).T))
    hits, _ = index.near_points(homes, known)
    for found in _voted(hits, poses(keys.take(hits.row)), least):
        assert found.anchors is not None
        anchors = geometry.apply(frame, found.anchors)
        yield replace(found, transform=frame @ found.transform, anchors=anchors)


def _voted(hits: Hits, seen: Poses, least: float) -> Iterator[Candidate]:
    """`seen` has the query's keypoint for each hit."""
    weight, point, ids, keys = 1 - hits.distance / RATIO, hits.row, hits.ids, hits.keys
    source, arrow, flipped = poses(keys)
    mirrored = flipped != seen.flipped
    # Mirroring the query is taking the conjugate, so the rest need not tell the two apart.
    target, turn = (np.where(mirrored, z.conj(), z) for z in (seen.position, seen.arrow))
    turn /= arrow

    agreements = []
    group = ids * _SCRAMBLE + 2 * keys["picture"] + mirrored
    for members in _likely_groups(group, turn, weight, least):
        agreeing, support = _consensus(*(a[members] for a in (source, target, turn, weight, point)))
        if support >= least:
            agreements.append((support, members[agreeing]))
    for support, chosen in sorted(agreements, key=lambda agreement: -agreement[0]):
        first = chosen[0]
        transform = _through(source[chosen], target[chosen], turn[chosen], weight[chosen])
        if mirrored[first]:
            transform[1] *= -1
        id_, picture = int(ids[first]), int(keys["picture"][first])
        anchors = seen.position[chosen].astype(np.complex64).view(np.float32).reshape(-1, 2)
        yield Candidate(id_, picture, support, transform, anchors)


def _likely_groups(
    group: NDArray[Any], turn: NDArray[Any], weight: NDArray[Any], least: float
) -> Iterator[NDArray[np.intp]]:
    """The hits of each group whose hits mostly turn the same way, strongest group first."""
    order = np.argsort(group, kind="stable")
    group, turn, weight = group[order], turn[order], weight[order]
    firsts = np.flatnonzero(np.diff(group, prepend=group[:1] - 1))
    sizes = np.diff(firsts, append=len(group))
    arrows = weight * turn / np.abs(turn)
    strength = np.abs(np.add.reduceat(arrows, firsts)) + 0.25 * np.add.reduceat(weight, firsts)
    strength[sizes < 2] = 0
    for rank, best in enumerate(np.argsort(-strength)[:_MOST_GROUPS]):
        if strength[best] < least * (1 + rank / 8):
            break
        members = slice(firsts[best], firsts[best] + sizes[best])
        yield order[members][np.argsort(-weight[members])[:60]]


def _consensus(
    source: NDArray[Any],
    target: NDArray[Any],
    turn: NDArray[Any],
    weight: NDArray[Any],
    point: NDArray[Any],
) -> tuple[NDArray[np.intp], float]:
    """The weightiest set of hits that fit the turn and zoom of one of them, and its weight."""
    apart = source - source[:, None]
    seen = (target - target[:, None]) / ((turn + turn[:, None]) / 2 + 1e-9)
    fits = np.abs(seen - apart) < 3 + 0.3 * np.abs(apart)
    fits &= np.abs(turn - turn[:, None]) < 0.55 * np.abs(turn[:, None])
    fits &= (np.abs(apart) > 2) & (point != point[:, None])
    np.fill_diagonal(fits, True)
    support = fits @ weight * (fits.sum(1) > 1)
    best = support.argmax()
    return np.flatnonzero(fits[best]), float(support[best])


def _through(
    source: NDArray[Any], target: NDArray[Any], turn: NDArray[Any], weight: NDArray[Any]
) -> Transform:
    """An affine transform through the hits. Their own turns settle what few points leave open."""
    start, end = (np.stack([z.real, z.imag], 1).astype(np.float32) for z in (source, target))
    if len(start) >= 5:
        slack = 3 * float(np.median(np.abs(turn)))
        _, inside = cv2.estimateAffine2D(
            start, end, ransacReprojThreshold=slack, maxIters=50, refineIters=0
        )
        if inside is not None and inside.sum() >= 4:
            weight = weight * (inside.ravel() + 1e-3)
    weight = weight / weight.sum()
    middle, target_middle, mean = weight @ start, weight @ end, weight @ turn
    start, end = start - middle, end - target_middle
    prior = 150 / len(start)  # squared pixels of spread that the turns are worth
    similar = np.array([[mean.real, -mean.imag], [mean.imag, mean.real]])
    linear = (end.T * weight @ start + prior * similar) @ np.linalg.inv(
        start.T * weight @ start + prior * np.eye(2)
    )
    transform = np.eye(3)
    transform[:2, :2], transform[:2, 2] = linear, target_middle - linear @ middle
    return transform
