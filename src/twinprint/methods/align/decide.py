"""From a verified pair to a finding: a match or a resemblance, with its relation and reason."""

from typing import get_args

import numpy as np

from twinprint.media import Size
from twinprint.methods.align.register.placement import Placement
from twinprint.methods.align.verify.changes import Changes
from twinprint.methods.align.verify.pairs import Pair
from twinprint.methods.align.verify.verifier import POSSIBLE, REFUTED, THRESHOLD, chance
from twinprint.records import ALL_OF_IT, Coverage, Finding, Polygon, Relation, Why
from twinprint.search import geometry
from twinprint.search.geometry import Points

UNREGISTERED = Finding(score=0.0, raw=REFUTED, decided_by="registration")
_UNRELATED = 0.25  # of the likeliest resemblance


def in_query(points: Points, placement: Placement, size: Size) -> Polygon:
    """`points` of the query's view, in the pixels of the query at its full `size`."""
    full = ((points + 0.5) * np.divide(size, placement.query_size)).clip(0, size)
    return tuple((x, y) for x, y in full.round(1).tolist())


def regions(placement: Placement, size: Size) -> tuple[Polygon, Polygon]:
    """The shared part in the query and in the original, from the original's top left corner on.

    Slivers that only rounding has cut off are put back, so a plain copy has four corners.
    """
    if whole := placement.whole:
        return in_query(whole.outline, whole, size), ALL_OF_IT
    corners = geometry.simplified(placement.original_region, 1.5)
    corners = np.roll(corners, -int(corners.sum(1).argmin()), axis=0)
    shares = ((corners + 0.5) / placement.original_size).clip(0, 1)
    shares = np.where(
        np.abs(shares - 0.5) > 0.5 - 0.6 / np.array(placement.original_size), shares.round(), shares
    )
    points = geometry.apply(placement.transform, corners)
    frame = geometry.corners(placement.query_size)
    for edge in frame[0], frame[2]:
        points = np.where(np.abs(points - edge) < 0.8 * max(1.0, placement.zoom), edge, points)
    return in_query(points, placement, size), tuple((x, y) for x, y in shares.round(4).tolist())


def still_finding(pair: Pair, size: Size) -> Finding:
    """`size` is that of the query."""
    score, possible = chance(pair.log_odds), pair.log_odds > POSSIBLE
    placement, changes = (pair.shown, pair.changes()) if possible else (pair.placement, Changes())
    relation: Relation = "altered" if changes.altered else "same" if placement.whole else "part"
    region, original_region = regions(placement, size)
    shares = (1.0, 1.0) if placement.whole else (placement.query_share, placement.original_share)
    evidence: dict[str, float] = {}
    if score >= THRESHOLD:  # The mask means something only for a copy.
        evidence["agreeing_share"] = pair.agreeing
        evidence["changed_share"] = min(1.0, changes.area / geometry.area(placement.region))
        evidence["recoloured"] = float(changes.recoloured)
    if pair.weighing:
        evidence["inliers"] = pair.inliers
        evidence |= {f"chance_{kind}": value for kind, value in pair.weighing.chances.items()}
    if pair.variation is not None:
        evidence["motion_log_odds"] = pair.motion_log_odds
    return Finding(
        score=score,
        raw=pair.log_odds,
        relation=relation if possible else None,
        decided_by="verification" if pair.weighing else "comparison",
        why=_resemblance(pair) if score < THRESHOLD else None,
        mirrored=placement.mirrored,
        region=region,
        original_region=original_region,
        changes=tuple(in_query(patch, placement, size) for patch in changes.patches),
        coverage=Coverage(*(round(min(1.0, share), 3) for share in shares)),
        evidence={name: round(value, 3) for name, value in evidence.items()},
    )


def _resemblance(pair: Pair) -> Why | None:
    """What else than a copy the query is likeliest to be, unless that is unrelated."""
    assert pair.weighing
    chances = pair.weighing.chances
    if pair.weighing.log_odds > pair.log_odds and chances["copy"] >= THRESHOLD:
        return "scene"  # It is the motion that tells of another moment.
    why = max(get_args(Why), key=lambda kind: chances.get(kind, 0))
    return why if chances["unrelated"] < _UNRELATED * chances[why] else None
