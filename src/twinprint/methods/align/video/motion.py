"""Named figures that tell a copied stretch of video from the same scene at another time.

The pictures of both agree. Only in a copy do their changes over time agree too.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from twinprint.features.keypoints import Floats
from twinprint.methods.align.video.strips import Strip, blurred, cells

IN_STEP = 0.7
"""The `sureness` of a correlation of 0.5, which coding noise does not reach."""


def gather(query: Strip, original: Strip) -> dict[str, float]:
    """Both hold paired frames."""
    picture, energy, query_energy = _cell_agreement(query.detail, original.detail)
    textured = np.minimum(energy, 0.3)
    figures = {
        "frames": float(np.log(len(query.detail))),
        "textured": float((energy > 0.1).mean()),
        "agreeing": _mean(picture > 0.7, textured),
        **_spread("picture", picture, textured),
    }
    # Under an inset the original does not show, and under a blend its motion is as faint as it is.
    shown, contrast = (
        (4 * picture - 0.6).clip(0.02, 1),
        picture * np.sqrt(query_energy / (energy + 1e-4)),
    )
    inside = np.broadcast_to(query.inside, query.detail.shape)
    means = [strip.detail.sum(0) / (inside.sum(0) + 1e-6) for strip in (query, original)]
    changes = [(query.detail - means[0]) * inside, (original.detail - means[1]) * inside]
    # A filmed screen shakes and flickers, and two pans over one scene change alike.
    # What is left without any such change of the whole frame tells most.
    whole = _whole_frame_changes(means[1])
    own = [c - (c.reshape(len(c), -1) @ whole @ whole.T).reshape(c.shape) for c in changes]
    quick = [np.diff(c, axis=0, append=c[-1:]) for c in own]
    for name, pair in ("motion", changes), ("own", own), ("quick", quick):
        agreement, moving, query_moving = _cell_agreement(*pair)
        weight = moving**1.5 * shown
        gain = agreement * np.sqrt(query_moving / (moving + 1e-6)) / np.maximum(contrast, 0.3)
        figures |= _spread(name, agreement, weight)
        figures[f"{name}_gain"] = _mean(gain.clip(-0.5, 1.2), weight)
        figures[f"{name}_of_query"] = _mean(agreement, query_moving**1.5 * shown)
        figures[f"{name}_amount"] = float(np.log(moving.mean() + 1e-4))
        figures[f"{name}_peak"] = float(np.log(moving.max() + 1e-3))
        figures[f"{name}_query_amount"] = float(np.log(_mean(query_moving, shown) + 1e-4))
        if name == "own":
            figures["picture_where_moving"] = float(sureness(_mean(picture, moving**2)))
            figures["moving_cells"] = float(np.log1p(moving.sum() ** 2 / (moving @ moving + 1e-9)))
    return figures | _by_frame(*own)


def products(evidence: Mapping[str, float]) -> dict[str, float]:
    """Agreement counts by how long it lasts, and the lack of it by how much there was to follow."""
    lasting = np.exp(evidence["frames"] / 2) / 4
    moving = np.clip((evidence["own_peak"] + 5) / 3, 0, 1)
    names = "own_50%", "quick_50%", "own_gain", "moment_20%", "normal_speed"
    found = {f"lasting_{name}": lasting * evidence[name] for name in names}
    found |= {f"lost_{name}": moving * (1 - evidence[f"{name}_gain"]) for name in ("own", "motion")}
    return found | {"motionless_log_odds": (1 - moving) * evidence["still_log_odds"]}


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


def sureness(correlation: Any) -> Any:
    """Spreads out the correlations near 1, where the differences matter."""
    return -np.log(1.003 - np.minimum(correlation, 1))


def _mean(values: Any, weight: Floats) -> float:
    return float(values @ weight / (weight.sum() + 1e-12))


def _spread(name: str, correlations: Floats, weight: Floats) -> dict[str, float]:
    shares = 0.2, 0.5, 0.85
    values = np.quantile(correlations, shares, weights=weight + 1e-12, method="inverted_cdf")
    return {f"{name}_{s:.0%}": float(v) for s, v in zip(shares, sureness(values), strict=True)}
