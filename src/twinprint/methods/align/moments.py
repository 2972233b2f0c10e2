"""From a keyframe that resembles a picture, to the very frame that it shows."""

import numpy as np

from twinprint.methods.align.reel import RATE, Reel
from twinprint.methods.align.strips import WIDEST_REACH, Trail, cells
from twinprint.methods.align.thumbnail import View
from twinprint.search.placement import Placement
from twinprint.search.pyramid import Pyramid
from twinprint.search.settling import likeness, nudge, settle

Moment = tuple[int, Placement]
"""The number of a frame, and where it lies in the picture."""

_AROUND = 2 * RATE
_FAINT = 0.03  # squared detail; a cell that changes less than this hardly moves


def nearby_moment(reel: Reel, picture: View, guess: Moment, *, insist: bool) -> Moment | None:
    """Step through time for as long as the frames fit better, following the camera as it moves.

    With `insist`, the frames around are tried even if the guessed one does not fit at all.
    """
    number, placement = guess
    fit = settle(reel.view(number).grey, picture.grey, placement)
    if fit is None and insist and placement.plausible:
        number, _ = _likest(reel, picture, Trail(placement), number, RATE)
        fit = settle(reel.view(number).grey, picture.grey, placement)
    if fit is None:
        return None
    best = number, fit.placement
    most = _merit(reel.view(number).grey, picture.grey, fit.placement)
    for step in (1, -1):
        (other, placement), worse = best, 0
        while worse < 2 and 0 <= (other := other + step) < reel.count and abs(other - number) <= 12:
            frame = reel.view(other).grey
            if (fit := nudge(frame, picture.grey, placement)) is None:
                break
            placement, worse = fit.placement, worse + 1
            if (alike := _merit(frame, picture.grey, placement)) > most + 0.003:
                best, most, worse = (other, placement), alike, 0
        if best[0] > number + 1:
            break
    return best


def _merit(frame: Pyramid, picture: Pyramid, placement: Placement) -> float:
    """Every frame of a pan fits somewhere. The right one holds the picture, or lies within it."""
    return likeness(frame, picture, placement) + 0.5 * placement.contained


def likest_frame(reel: Reel, picture: View, moment: Moment) -> int:
    """The frame that fits best through a placement, for as long as the camera stays put."""
    trail = Trail(moment[1])
    for reach in (4 * RATE, 30 * RATE, WIDEST_REACH):
        number, goes_on = _likest(reel, picture, trail, moment[0], reach)
        if not goes_on:
            break
    return number


def lies_between(reel: Reel, picture: View, moment: Moment) -> bool:
    """Whether a picture is more like a frame than the frames beside it are, as one between is."""
    number, placement = moment
    others = [n for n in (number - 1, number + 1) if 0 <= n < reel.count]
    if not others or placement.contained < 0.95:
        return False
    trail = Trail(placement)
    frame = trail.original([reel.view(number)])
    beside = frame.likeness(trail.original(map(reel.view, others))).max()
    return bool(frame.likeness(trail.query([picture])) > max(beside, 0.6))


def unmatched_motion(reel: Reel, picture: View, moment: Moment) -> float:
    """The share of what moves around a frame that a picture shows otherwise, from 0 to 1.

    Another moment of a fixed camera agrees in all the rest. Noise and coding, which differ all
    over, and the change from one frame to the next are allowed for.
    """
    number, placement = moment
    trail = Trail(placement)
    first, frames = trail.around(reel, number - _AROUND, number + _AROUND)
    frame, apart = frames.detail[number - first], abs(np.arange(len(frames.blank)) + first - number)
    changes = cells((frames.detail - frame) ** 2)
    moving, step = np.median(changes[apart <= _AROUND], 0), changes[apart <= 1].max(0)
    differing = cells((trail.query([picture]).detail[0] - frame) ** 2)
    noise = 6 * np.quantile(differing, 0.35)
    shares = ((differing - noise - step) / (moving + _FAINT)).clip(0, 1)
    return float(shares @ moving**2 / (moving @ moving + 1e-12))


def _likest(reel: Reel, picture: View, trail: Trail, middle: int, reach: int) -> tuple[int, bool]:
    """The likest frame within reach, and whether the same scene goes on beyond it."""
    first, frames = trail.around(reel, middle - reach, middle + reach)
    alike = trail.query([picture]).likeness(frames)[0]
    return first + int(np.argmax(alike)), reel.goes_on(first, alike > 0.7 * alike.max())
