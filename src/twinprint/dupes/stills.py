"""A close look at two stills."""

from dataclasses import dataclass
from math import prod

import numpy as np

from twinprint.dupes.difference import difference_in
from twinprint.dupes.lineage import Rounding, Spectra, gap_filling, has_other_grain, rounding
from twinprint.dupes.records import Advantage, Difference, File, Verdict
from twinprint.dupes.turns import inverse
from twinprint.media import Picture, Pixels, Size, Still, files, fit_area
from twinprint.media.bitmap import exif_orientation
from twinprint.media.plugins import read_header
from twinprint.media.resize import turn_size, turn_upright
from twinprint.sameness import ONE_SIZE, RESIZED, changes_between, common_size
from twinprint.sameness.arrays import Floats
from twinprint.workers import alive

_OWN_AREA = 16_000_000
"""Up to this, a picture and its resized copy are compared on their own pixels."""
_LINEAGE_AREA = 64_000_000
"""Past this, the larger picture is taken for the better."""
_WEB_FORMATS = {"WebP", "AVIF"}


def compare_stills(first: File, a: Still, second: File, b: Still, turn: int) -> Verdict:
    """`turn` is the EXIF orientation that lays `b` on `a`."""
    page, other = next(a.pages()), next(b.pages())
    for ours, theirs in zip(a.pages(), b.pages(), strict=True):
        if found := _page_difference(ours, theirs, turn):
            return Verdict(found)
    alive()
    sizes = page.size, turn_size(other.size, turn)
    if max(map(prod, sizes)) > _LINEAGE_AREA:
        lead = int(np.sign(prod(sizes[0]) - prod(sizes[1])))
        return Verdict(None, lead, "detail" if lead else None, turn != 1)
    x, y = _Side.of(first, page, 1), _Side.of(second, other, turn)
    roundings = x.rounding_of(y), y.rounding_of(x)
    if sizes[0] != sizes[1]:
        lead, advantage = _by_size(x, y, *roundings)
        return Verdict(None, lead, advantage, turn != 1)
    descended = any(each and each.beyond < 0.06 for each in roundings)
    if not descended and first.profile.format == second.profile.format:
        size = common_size(*sizes)
        if has_other_grain(page.rgb(size), _turned(other, size, turn)):
            return Verdict("shot")
    lead = _by_generation(x, y, *roundings)
    return Verdict(None, lead, "generation" if lead else None, turn != 1)


def have_equal_pixels(a: Still, b: Still) -> bool:
    """Large pages are reduced first, which a change of one block survives."""
    for ours, theirs in zip(a.pages(), b.pages(), strict=True):
        alive()
        size = common_size(ours.size, theirs.size, _LINEAGE_AREA // 4)
        if not np.array_equal(ours.rgb(size), theirs.rgb(size)):
            return False
    return True


def _page_difference(a: Picture, b: Picture, turn: int) -> Difference | None:
    sizes = a.size, turn_size(b.size, turn)
    if sizes[0] == sizes[1]:
        limits, our_size, their_size = ONE_SIZE, common_size(*sizes), common_size(*sizes)
    else:
        limits, our_size, their_size = RESIZED, *(fit_area(size, _OWN_AREA) for size in sizes)
    for ours, theirs in ((a, b), (a.other_ground(), b.other_ground())):
        alive()
        if ours and theirs:
            changes = changes_between(ours.rgb(our_size), _turned(theirs, their_size, turn), limits)
            if found := difference_in(changes):
                return found
    return None


def _turned(picture: Picture, size: Size, turn: int) -> Pixels:
    return turn_upright(picture.rgb(turn_size(size, turn)), turn)


@dataclass(frozen=True)
class _Side:
    file: File
    grey: Pixels
    """At full size, turned as the first of the pair is shown."""
    steps: Floats | None
    """Of a JPEG's luma."""
    to_stored: tuple[int, int]
    """The turns that lead from `grey` to the JPEG's own pixels."""

    @classmethod
    def of(cls, file: File, page: Picture, turn: int) -> "_Side":
        steps, orientation = None, 1
        if file.profile.format == "JPEG":
            with files.open_file(file.source) as stream:
                header = read_header(stream, "JPEG")
            orientation = exif_orientation(header) or 1
            if table := getattr(header, "quantization", {}).get(0):
                steps = np.array(table, np.float32).clip(1)
        grey = turn_upright(page.grey(), turn)
        return cls(file, grey, steps, (inverse(turn), inverse(orientation)))

    def as_stored(self, grey: Pixels) -> Pixels:
        return turn_upright(turn_upright(grey, self.to_stored[0]), self.to_stored[1])

    def rounding_of(self, other: "_Side") -> Rounding | None:
        if self.steps is None:
            return None
        ours, theirs = self.as_stored(self.grey), self.as_stored(other.grey)
        same_blocks = ours.shape == theirs.shape and self.to_stored == other.to_stored
        return rounding(ours, self.steps, theirs, other.steps if same_blocks else None)


def _by_size(
    a: _Side, b: _Side, about_a: Rounding | None, about_b: Rounding | None
) -> tuple[int, Advantage]:
    """The larger leads, unless it shows signs of having been made from the smaller."""
    if a.grey.size < b.grey.size:
        lead, advantage = _by_size(b, a, about_b, about_a)
        return -lead, advantage
    if about_b and about_b.distance < 0.21:  # The larger carries the smaller's JPEG blocks.
        return -1, "enlarged"
    spectra = Spectra.of([(a.grey, b.grey)])
    # Enlarging dulls the finest detail most. So does sharpening a reduction, by comparison, so the
    # less the dulling, the more exactly must the smaller account for the larger.
    middle = spectra.ratio(3, 10)
    dulling, distance = spectra.ratio(17, 20) / middle, about_a.distance if about_a else 0.5
    enlarged = (
        (distance < 0.31 and (dulling < 0.85 or spectra.cliff < 0.04))
        or (distance < 0.39 and dulling < 0.7)
        or (distance < 0.7 and dulling < 0.45 and spectra.cliff < 0.2)
        or (distance < 1 and dulling < 0.3 and spectra.cliff < 0.1)
    )
    # Far under a quarter, it is the smaller that carries the larger's blocks.
    return (-1, "enlarged") if enlarged and distance > 0.23 and middle < 1.2 else (1, "detail")


def _by_generation(a: _Side, b: _Side, about_a: Rounding | None, about_b: Rounding | None) -> int:
    """The lead of the one that was encoded fewer times, or more finely from one source."""
    if _coarseness(a) < _coarseness(b):
        return -_by_generation(b, a, about_b, about_a)
    if about_a is None:
        return 0
    if b.steps is None:
        ours, theirs = a.file.profile, b.file.profile
        converted = theirs.format in _WEB_FORMATS and len(theirs.extras) <= len(ours.extras)
        if about_a.distance <= 0.15:
            return 1
        return -1 if about_a.beyond < (0.005 if converted else 0.03) else int(converted)
    if about_b is None or _coarseness(a) == _coarseness(b):
        return 0
    assert a.steps is not None
    if _coarseness(a) > 2.2 * _coarseness(b):
        return 1 if about_a.distance < 0.17 else -1
    # Turning keeps the blocks in place if the sides are whole numbers of them.
    if a.to_stored == b.to_stored or not any(side % 8 for side in a.grey.shape):
        crosswise = sum(turn > 4 for turn in a.to_stored + b.to_stored) % 2
        steps = a.steps.reshape(8, 8).T.ravel() if crosswise else a.steps
        filling = gap_filling(b.as_stored(b.grey), b.steps, steps)
        if filling is not None:
            return 1 if filling < 0.7 else -1
    return 1 if about_b.beyond < min(0.025, about_a.beyond + 0.005) else -1


def _coarseness(side: _Side) -> float:
    return 0.0 if side.steps is None else float(side.steps.sum())
