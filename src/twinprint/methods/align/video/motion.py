"""Named figures that tell a copied stretch of video from the same scene at another time.

The pictures of both agree. Only in a copy do their changes over time agree too.
"""

from collections.abc import Mapping

import numpy as np

from twinprint.features.keypoints import Floats
from twinprint.methods.align.fingerprint.proxy import RATE
from twinprint.methods.align.video.score import model
from twinprint.methods.align.video.strips import blurred, cells

_FAINTEST = -5.6  # as `motion_peak` counts it; below this there is only coding noise


def gather(query: Floats, original: Floats) -> dict[str, float]:
    """Both hold the detail of paired frames, with shape (frames, height, width)."""
    picture, energy, _ = _cell_agreement(query, original)
    textured = np.minimum(energy, 0.3)
    figures = {
        "frames": float(np.log(len(query))),
        "textured": float((energy > 0.1).mean()),
        "agreeing": float((picture > 0.7) @ textured / (textured.sum() + 1e-6)),
        **_spread("picture", picture, textured),
    }
    changes = [frames - frames.mean(0) for frames in (query, original)]
    # A filmed screen shakes and flickers, and two pans over one scene change alike.
    # What is left without any such change of the whole frame tells most.
    whole = _whole_frame_changes(original.mean(0))
    own = [c - (c.reshape(len(c), -1) @ whole @ whole.T).reshape(c.shape) for c in changes]
    quick = [np.diff(c, axis=0, append=c[-1:]) for c in own]
    for name, pair in ("motion", changes), ("own", own), ("quick", quick):
        agreement, moving, query_moving = _cell_agreement(*pair)
        figures |= _spread(name, agreement, moving**1.5)
        figures[f"{name}_of_query"] = _mean(agreement, query_moving**1.5)
        figures[f"{name}_amount"] = float(np.log(moving.mean() + 1e-4))
        figures[f"{name}_peak"] = float(np.log(moving.max() + 1e-3))
        figures[f"{name}_query_peak"] = float(np.log(query_moving.max() + 1e-3))
        if name == "own":
            figures["picture_where_moving"] = float(_sureness(np.array(_mean(picture, moving**2))))
            figures["moving_cells"] = float(np.log1p(moving.sum() ** 2 / (moving @ moving + 1e-9)))
    return figures | _by_frame(*own)


def log_odds(evidence: Mapping[str, float]) -> float:
    """That a run in which something moves is a copy."""
    # Among all the lines tried, one passer-by may step like another. A copy follows all of the
    # motion, and the more so if it needs an unusual speed to do it.
    names = "own_20%", "quick_50%", "own_of_query", "moment_20%"
    breadth = sum(evidence[name] for name in names) / len(names)
    most = 12 * (breadth - (0.2 if evidence["normal_speed"] else 0.42))
    return min(most, max(in_step(evidence), model().weigh(evidence)))


def in_step(evidence: Mapping[str, float]) -> float:
    """The log odds that motion gives by following closely for a second or more, however faint.

    The model has seen few runs that are so long or move so little, and would doubt them.
    """
    log_seconds = evidence["frames"] - np.log(RATE)
    if log_seconds < 0 or evidence["motion_peak"] < _FAINTEST:
        return -np.inf
    # Captions and logos on a black start change in step too, but not for long.
    if evidence["agreeing"] * (1 if log_seconds > 1.1 else evidence["textured"]) < 0.45:
        return -np.inf
    needed = 1.3 - 0.3 * min(1.5, log_seconds)
    # Two people may walk one path, and two pans overlap, if the line is free to fit them.
    needed += 0.3 * (1 - evidence["normal_speed"]) + 0.6 * (evidence["lead"] < -0.1)
    needed += 1.0 * (evidence["contained"] < 0.88)
    allowance = 4 + 3 * min(1.5, log_seconds)  # over what one pair of frames shows
    return float(min(evidence["still_log_odds"] + allowance, 4 * (evidence["own_50%"] - needed)))


def _cell_agreement(query: Floats, original: Floats) -> tuple[Floats, Floats, Floats]:
    """For each cell over all frames: the correlation, and each side's energy, original first."""
    product, energy, query_energy = (
        cells(np.einsum("tyx,tyx->yx", a, b) / len(query))
        for a, b in ((query, original), (original, original), (query, query))
    )
    return (
        (product / np.sqrt(energy * query_energy + 1e-7)).astype(np.float32),
        energy,
        query_energy,
    )


def _by_frame(query: Floats, original: Floats) -> dict[str, float]:
    """Whether the changes agree all along, or by luck at one moment."""
    where = blurred((original * original).mean(0), 2.0)
    product, energy, query_energy = (
        np.einsum("tyx,tyx->t", a * where, b)
        for a, b in ((query, original), (original, original), (query, query))
    )
    agreement = product / np.sqrt(energy * query_energy + 1e-9)
    return _spread("moment", agreement, np.ones(len(agreement), np.float32))


def _whole_frame_changes(picture: Floats) -> Floats:
    """Orthonormal columns that span small changes of a picture's contrast, place and shape."""
    down, across = np.gradient(picture)
    y, x = np.indices(picture.shape, np.float32) / max(picture.shape)
    changes = [picture] + [slope * by for slope in (down, across) for by in (1, x, y)]
    return np.linalg.qr(np.reshape(changes, (len(changes), -1)).T)[0]


def _sureness(correlation: Floats) -> Floats:
    """Spreads out the correlations near 1, where the differences matter."""
    return -np.log(1.003 - np.minimum(correlation, 1))


def _mean(values: Floats, weight: Floats) -> float:
    return float(values @ weight / (weight.sum() + 1e-12))


def _spread(name: str, correlations: Floats, weight: Floats) -> dict[str, float]:
    shares = 0.2, 0.5, 0.85
    values = np.quantile(correlations, shares, weights=weight + 1e-12, method="inverted_cdf")
    return {f"{name}_{s:.0%}": float(v) for s, v in zip(shares, _sureness(values), strict=True)}
