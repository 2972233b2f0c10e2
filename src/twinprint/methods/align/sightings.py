"""Lay one picture of an original over a query, and weigh how well they agree."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

from twinprint.features.keypoints import Floats
from twinprint.methods.align import twins
from twinprint.methods.align.changes import Changes, find_changes
from twinprint.methods.align.evidence import gather
from twinprint.methods.align.overlay import Overlay
from twinprint.methods.align.score import model
from twinprint.methods.align.thumbnail import View
from twinprint.search.placement import Placement
from twinprint.search.settling import Fit, nudge, polish, settle

SURE = 3.0
"""Log odds past which no other placement of the same original is tried."""
_FEWEST_CORNERS = 1.5  # as evidence counts them; with no more, a copy is less likely than not
_CAPTION_SHARE = 0.37  # of a picture; two lines of large type take less
_STARK = 5.6  # contrast, as evidence counts it; 95% of copies of training photos have under 5.3
_PLAIN = 0.4  # the share of what agrees that is one tone; 99% of such copies have under 0.3
_STICKER_CELLS = 2.7  # as evidence counts them, which is about 14
# Log odds. On training clips it costs no plain grab and 5% of edited ones, and turns away a third
# of the other moments of a scene that would match: those that differ most.
_ALL_ASTRAY = 10.0


@dataclass(frozen=True)
class Sighting:
    """A picture of an original, laid over the query and scored."""

    picture: int
    placement: Placement
    overlay: Overlay | None = None
    """None for a twin, which needs no closer look."""
    evidence: dict[str, float] = field(default_factory=dict)
    negative: bool = False
    """Whether it is the query's negative that was laid under."""
    unrest: Floats | None = None
    """For a frame that a still was grabbed from, how far each pixel of the overlay may be off."""
    between: bool = False
    """Whether the still fell between two frames, which excuses what differs from either."""
    astray: float = 0.0
    """The share of what moves around that frame that the still shows otherwise."""

    @cached_property
    def log_odds(self) -> float:
        if self.overlay is None:
            return twins.LOG_ODDS
        log_odds = model("still_score" if self.unrest is None else "frame_score").weigh(
            self.evidence
        )
        log_odds += SURE * self.between - _ALL_ASTRAY * self.astray
        if self.placement.whole:
            return log_odds
        # One blob or edge can be moved and turned to fit any other, and a row of a list or a
        # pattern to fit the next. Little agreement needs one picture to lie within the other.
        return min(
            log_odds,
            5 * (self.evidence["agreeing_corners"] - _FEWEST_CORNERS),
            20 * (self.evidence["contained"] + self.agreeing - 0.85),
            self._unless_an_overlay(),
        )

    def _unless_an_overlay(self) -> float:
        """The most log odds, given that two strangers may carry one caption or sticker.

        A caption is a small part of both, either stark or on a plain ground. A sticker makes them
        overlap in a few cells, with neither picture inside the other.
        """
        evidence = self.evidence
        share = max(self.placement.original_share, self.placement.query_share)
        mildness = _STARK - evidence["original_contrast_agreeing"]
        ground = min(evidence["original_ground_agreeing"], evidence["query_ground_agreeing"])
        extent = evidence["agreeing_cells"] - _STICKER_CELLS
        return min(
            max(60 * (share - _CAPTION_SHARE), min(20 * mildness, 40 * (_PLAIN - ground))),
            max(20 * (evidence["contained"] - 0.7), 5 * extent),
        )

    @property
    def is_twin(self) -> bool:
        return self.overlay is None

    @property
    def agreeing(self) -> float:
        """The share of the original's texture that the query has too."""
        return self.evidence["agreeing"] if self.overlay else 1.0

    def changes(self) -> Changes:
        changes = find_changes(self.overlay, self.unrest) if self.overlay else Changes()
        return replace(changes, recoloured=True) if self.negative else changes


def verify(
    original: View, query: View, guess: Placement, picture: int = 0, slack: float = math.inf
) -> Sighting | None:
    """Settle a guess and weigh the evidence. None if the pixels do not follow the guess."""
    fit = settle(original.grey, query.grey, guess, slack)
    if fit is None:
        return None
    return _weighed(original, query, polish(original.grey, query.grey, fit), picture)


def _weighed(original: View, query: View, fit: Fit, picture: int) -> Sighting:
    overlay = Overlay(original, query, fit.placement)
    return Sighting(picture, fit.placement, overlay, gather(fit, overlay))


def or_as_a_tile(found: Sighting, original: View, query: View) -> Sighting:
    """A photo cut to fit a collage is judged on what is left of it, if that is a good part."""
    placement = found.placement
    if not -6 < found.log_odds < SURE or placement.query_share > 0.5 or found.agreeing < 0.35:
        return found
    tile = replace(placement, bounds=found.changes().bounds)
    if not 0.45 < tile.query_share / placement.query_share < 0.9:
        return found
    fit = nudge(original.grey, query.grey, tile)
    if fit is None:
        return found
    cut = _weighed(original, query, replace(fit, placement=tile), found.picture)
    cut = replace(cut, evidence=cut.evidence | {"contained": 1.0, "query_share": 1.0})  # a crop
    # The cut was chosen to leave the best part, so that part must be beyond doubt.
    return cut if cut.log_odds > 2 * SURE else found
