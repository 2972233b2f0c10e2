"""A still that was grabbed from a video: which frame it is, and what the motion there says."""

from dataclasses import replace

import numpy as np

from twinprint.methods.align.fingerprint.proxy import RATE, Proxy
from twinprint.methods.align.fingerprint.thumbnail import View
from twinprint.methods.align.register.placement import Placement
from twinprint.methods.align.retrieve.voting import Candidate
from twinprint.methods.align.verify.changes import variation_of
from twinprint.methods.align.verify.pairs import Pair
from twinprint.methods.align.video.moments import Moment, likest_frame, nearby_moment, verified
from twinprint.methods.align.video.strips import Track, cells

_AROUND = 2 * RATE
_FAINT = 0.03  # squared detail; a cell that changes less than this hardly moves
# Log odds. Chosen on training clips, where they lose 1% of true grabs and every other moment.
_BETWEEN, _ALL_UNMATCHED = 6.0, -16.0


def grab(proxy: Proxy, query: View, guess: Candidate, placement: Placement) -> Pair | None:
    moment = nearby_moment(proxy, query, guess, placement)
    if moment is None:
        return None
    number = likest_frame(proxy, query, moment)
    if (pair := verified(proxy.view(number), query, moment[1])) is None:
        return None
    moment = number, pair.placement
    around = [proxy.view(n) for n in range(max(0, number - 1), min(proxy.count, number + 2))]
    motion = _BETWEEN * _lies_between(proxy, query, moment)
    motion += _ALL_UNMATCHED * _unmatched_motion(proxy, query, moment)
    return replace(pair, picture=number, variation=variation_of(around), motion_log_odds=motion)


def _lies_between(proxy: Proxy, picture: View, moment: Moment) -> bool:
    """Whether a picture is more like a frame than the frames beside it are, as one between is."""
    number, placement = moment
    others = [n for n in (number - 1, number + 1) if 0 <= n < proxy.count]
    if not others or placement.contained < 0.95:
        return False
    track = Track({0: placement})
    frame = track.original([proxy.view(number).grey])
    beside = frame.likeness(track.original(proxy.view(n).grey for n in others)).max()
    return bool(frame.likeness(track.query([picture.grey])) > max(beside, 0.6))


def _unmatched_motion(proxy: Proxy, picture: View, moment: Moment) -> float:
    """The share of what moves around a frame that a picture shows otherwise, from 0 to 1.

    Another moment of a fixed camera agrees in all the rest. Noise and coding, which differ all
    over, and the change from one frame to the next are allowed for.
    """
    number, placement = moment
    track = Track({0: placement})
    first, frames = track.around(proxy, number - _AROUND, number + _AROUND)
    frame, apart = frames.detail[number - first], abs(np.arange(len(frames.faint)) + first - number)
    changes = cells((frames.detail - frame) ** 2)
    moving, step = np.median(changes[apart <= _AROUND], 0), changes[apart <= 1].max(0)
    differing = cells((track.query([picture.grey]).detail[0] - frame) ** 2)
    noise = 6 * np.quantile(differing, 0.35)
    shares = ((differing - noise - step) / (moving + _FAINT)).clip(0, 1)
    return float(shares @ moving**2 / (moving @ moving + 1e-12))
