"""Put a placement into the words and coordinates that users see."""

from dataclasses import replace

import numpy as np

from twinprint.media import Size
from twinprint.methods.align.changes import Changes
from twinprint.methods.align.score import POSSIBLE, chance
from twinprint.methods.align.sightings import Sighting
from twinprint.records import ALL_OF_IT, Coverage, Finding, Polygon, Relation
from twinprint.search import geometry
from twinprint.search.geometry import Points
from twinprint.search.placement import Placement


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


def still_finding(sighting: Sighting, size: Size) -> Finding:
    """`size` is that of the query."""
    placement, possible = sighting.placement, sighting.log_odds > POSSIBLE
    changes = sighting.changes() if possible else Changes()
    if changes.bounds is not None:
        placement = replace(placement, bounds=changes.bounds)
    relation: Relation = "altered" if changes else "same" if placement.whole else "part"
    region, original_region = regions(placement, size)
    shares = (1.0, 1.0) if placement.whole else (placement.query_share, placement.original_share)
    return Finding(
        score=chance(sighting.log_odds),
        raw=sighting.log_odds,
        relation=relation if possible else None,
        mirrored=placement.mirrored,
        region=region,
        original_region=original_region,
        changes=tuple(in_query(patch, placement, size) for patch in changes.patches),
        coverage=Coverage(*(round(min(1.0, share), 3) for share in shares)),
        evidence={
            "agreeing_share": round(sighting.agreeing, 3),
            "changed_share": round(changes.share, 3),
            "recoloured": float(changes.recoloured),
        },
    )
