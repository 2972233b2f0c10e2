"""From a keyframe that resembles a picture, to the very frame that it shows."""

import numpy as np

from twinprint.methods.align.fingerprint.proxy import RATE, Proxy
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.homography import refine, register
from twinprint.methods.align.register.placement import Placement
from twinprint.methods.align.register.tracking import Fit, likeness
from twinprint.methods.align.retrieve.voting import Candidate
from twinprint.methods.align.verify.pairs import Pair, verify
from twinprint.methods.align.video.strips import WIDEST_REACH, Track
from twinprint.search.geometry import Points
from twinprint.search.pyramid import Pyramid

Moment = tuple[int, Placement]
"""The number of a frame, and where it lies in the picture."""

_LEAST_SHARE = 0.25  # of a `Fit` of two frames that are worth following


def registered(frame: View, picture: View, guess: Placement, inliers: Points | None) -> Fit | None:
    """Each frame is another chance to fit, so a good part of the patches must."""
    fit = register(frame.grey, picture.grey, guess, inliers)
    return fit if fit and fit.share >= _LEAST_SHARE else None


def verified(frame: View, picture: View, guess: Placement) -> Pair | None:
    fit = registered(frame, picture, guess, None)
    return verify(frame, picture, fit) if fit else None


def nearby_moment(
    proxy: Proxy, picture: View, guess: Candidate, placement: Placement
) -> Moment | None:
    """Step through time for as long as the frames fit better, following the camera as it moves.

    For a well supported guess, the frames around are tried even if its own does not fit at all.
    """
    number = guess.picture
    fit = registered(proxy.view(number), picture, placement, guess.inliers)
    if fit is None and guess.support > 2 and placement.plausible:
        number, _ = _likest(proxy, picture, Track({0: placement}), number, RATE)
        fit = registered(proxy.view(number), picture, placement, None)
    if fit is None:
        return None
    best = number, fit.placement
    most = _merit(proxy.view(number).grey, picture.grey, fit.placement)
    for step in (1, -1):
        (other, placement), worse = best, 0
        while (
            worse < 2 and 0 <= (other := other + step) < proxy.count and abs(other - number) <= 12
        ):
            frame = proxy.view(other).grey
            if (fit := refine(frame, picture.grey, placement)) is None:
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


def likest_frame(proxy: Proxy, picture: View, moment: Moment) -> int:
    """The frame that fits best through a placement, for as long as the camera stays put."""
    track = Track({0: moment[1]})
    for reach in (4 * RATE, 30 * RATE, WIDEST_REACH):
        number, goes_on = _likest(proxy, picture, track, moment[0], reach)
        if not goes_on:
            break
    return number


def _likest(proxy: Proxy, picture: View, track: Track, middle: int, reach: int) -> tuple[int, bool]:
    """The likest frame within reach, and whether the same scene goes on beyond it."""
    first, frames = track.around(proxy, middle - reach, middle + reach)
    alike = track.query([picture.grey]).likeness(frames)[0]
    return first + int(np.argmax(alike)), proxy.goes_on(first, alike > 0.7 * alike.max())
