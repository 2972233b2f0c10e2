"""Find the originals that one picture holds: guess, place, verify."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twinprint.features.keypoints import Floats
from twinprint.methods.align import candidates, twins
from twinprint.methods.align.candidates import Candidate
from twinprint.methods.align.changes import Changes, find_changes, unrest_of
from twinprint.methods.align.evidence import gather
from twinprint.methods.align.gallery import Gallery
from twinprint.methods.align.index import AlignIndex
from twinprint.methods.align.keys import keypoints_at
from twinprint.methods.align.moments import lies_between, likest_frame, nearby_moment
from twinprint.methods.align.overlay import Overlay
from twinprint.methods.align.reel import Reel
from twinprint.methods.align.score import model
from twinprint.methods.align.thumbnail import AREA, View
from twinprint.search.placement import Placement
from twinprint.search.pyramid import Pyramid
from twinprint.search.settling import Fit, nudge, polish, settle

SURE = 3.0
"""Log odds past which no other placement of the same original is tried."""
_FEWEST_CORNERS = 1.5  # as evidence counts them; with no more, a copy is less likely than not
_OUTLINE_MISSES, _KEYPOINT_MISSES, _TRIES_EACH = 2, 6, 3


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

    @cached_property
    def log_odds(self) -> float:
        if self.overlay is None:
            return twins.LOG_ODDS
        log_odds = model("still_score" if self.unrest is None else "frame_score").weigh(
            self.evidence
        )
        log_odds += SURE * self.between
        if self.placement.whole:
            return log_odds
        # One blob or edge can be moved and turned to fit any other, and a row of a list or a
        # pattern to fit the next. Little agreement needs one picture to lie within the other.
        return min(
            log_odds,
            5 * (self.evidence["agreeing_corners"] - _FEWEST_CORNERS),
            20 * (self.evidence["contained"] + self.agreeing - 0.85),
        )

    @property
    def agreeing(self) -> float:
        """The share of the original's texture that the query has too."""
        return self.evidence["agreeing"] if self.overlay else 1.0

    def changes(self) -> Changes:
        changes = find_changes(self.overlay, self.unrest) if self.overlay else Changes()
        return replace(changes, recoloured=True) if self.negative else changes


def verify(original: View, query: View, guess: Placement, picture: int = 0) -> Sighting | None:
    """Settle a guess and weigh the evidence. None if the pixels do not follow the guess."""
    fit = settle(original.grey, query.grey, guess)
    if fit is None:
        return None
    return _weighed(original, query, polish(original.grey, query.grey, fit), picture)


def _weighed(original: View, query: View, fit: Fit, picture: int) -> Sighting:
    overlay = Overlay(original, query, fit.placement)
    return Sighting(picture, fit.placement, overlay, gather(fit, overlay))


def _or_as_a_tile(found: Sighting, original: View, query: View) -> Sighting:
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


def look(
    index: AlignIndex, grey: Pyramid, effort: Effort, known: Container[int] = ()
) -> Iterator[Candidate]:
    """The candidates that a query's keypoints vote for. A small query is enlarged a little."""
    points = keypoints_at(grey, min(effort.area, max(2 * grey.pixels.size, AREA)), effort.points)
    return candidates.by_keypoints(index, points, effort.least_support, known)


class PictureSearch:
    """The search for one query. `best` holds the best sighting of each original so far."""

    def __init__(self, query: View, index: AlignIndex, gallery: Gallery) -> None:
        self.best: dict[int, Sighting] = {}
        self._query, self._index, self._gallery = query, index, gallery
        self._tries: Counter[int] = Counter()

    def run(self) -> dict[int, Sighting]:
        grey = self._query.grey
        self._try(candidates.by_outline(self._index, grey.pixels, np.eye(3)), _OUTLINE_MISSES)
        if self._explained() < 0.9:
            self._try(candidates.by_outline_within_bars(self._index, grey), _OUTLINE_MISSES)
        self._look(LOOK if self._explained() < 0.9 else GLANCE)
        if grey.pixels.size > 2.5 * LOOK.area and self._explained() < 0.9:
            self._look(CLOSE_LOOK)
        self._try_versions()
        if not self._sure():
            self._try_negative()
        return self.best

    def _sure(self) -> list[tuple[int, Sighting]]:
        return [(id_, found) for id_, found in self.best.items() if found.log_odds > SURE]

    def _explained(self) -> float:
        """The largest share of the query that one original accounts for."""
        shares = (s.placement.query_share * s.agreeing for _, s in self._sure())
        return max(shares, default=0.0)

    def _look(self, effort: Effort) -> None:
        self._try(look(self._index, self._query.grey, effort, dict(self._sure())), _KEYPOINT_MISSES)

    def _try_versions(self) -> None:
        """Votes are split among versions of one picture, so look for those of each one found."""
        seen: set[int] = set()
        for id_, found in self._sure():
            whole = found.placement.whole
            if not whole and id_ not in seen and (original := self._gallery[id_]):
                grey, frame = original.view(found.picture).grey.pixels, found.placement.transform
                versions = list(candidates.by_outline(self._index, grey, frame))
                seen.update(version.id for version in versions)
                self._try((v for v in versions if v.support > 0.4), 1)

    def _try_negative(self) -> None:
        """Light and dark may be swapped. That is looked for only in a whole picture."""
        negative = ~self._query.grey.pixels
        if close := list(candidates.by_outline(self._index, negative, np.eye(3), 0.4)):
            search = PictureSearch(View(~self._query.colour.pixels), self._index, self._gallery)
            search._try(close, 1)
            self.best |= {id_: replace(found, negative=True) for id_, found in search._sure()}

    def _try(self, guesses: Iterable[Candidate], misses: int) -> None:
        """Verify guesses in order, until so many have come to nothing."""
        for guess in guesses:
            known = self.best.get(guess.id)
            if (known and known.log_odds > SURE) or self._tries[guess.id] >= _TRIES_EACH:
                continue
            if (original := self._gallery[guess.id]) is None:
                continue
            view = original.view(guess.picture)
            placement = guess.placement(view.size, self._query.size)
            if known and known.picture == guess.picture and known.placement.near(placement, 4):
                continue
            self._tries[guess.id] += 1
            if isinstance(original, Reel):
                found = self._in_reel(original, guess, placement)
            else:
                found = self._in_still(view, guess, placement)
            if found and (known is None or found.log_odds > known.log_odds):
                self.best[guess.id] = found
            if found is None or found.log_odds < 0:
                misses -= 1
                if not misses:
                    return

    def _in_still(self, original: View, guess: Candidate, placement: Placement) -> Sighting | None:
        query = self._query
        if guess.anchors is None and twins.is_twin(original, query, placement):
            return Sighting(guess.picture, placement.whole or placement)
        if not guess.is_worth_trying(original.grey, query.grey, placement):
            return None
        found = verify(original, query, placement, guess.picture)
        return found and _or_as_a_tile(found, original, query)

    def _in_reel(self, reel: Reel, guess: Candidate, placement: Placement) -> Sighting | None:
        query = self._query
        if not guess.is_worth_trying(reel.view(guess.picture).grey, query.grey, placement):
            return None
        moment = nearby_moment(reel, query, (guess.picture, placement), insist=guess.support > 2)
        if moment is None:
            return None
        number = likest_frame(reel, query, moment)
        found = verify(reel.view(number), query, moment[1], number)
        if found is None or found.overlay is None:
            return None
        around = map(reel.view, range(max(0, number - 1), min(reel.count, number + 2)))
        between = lies_between(reel, query, (number, found.placement))
        return replace(found, unrest=unrest_of(list(around), found.overlay), between=between)
