"""Find the originals that one picture holds: guess, place, verify."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from twinprint.methods.align import candidates, twins
from twinprint.methods.align.candidates import CLOSE_LOOK, GLANCE, LOOK, Candidate, Effort, look
from twinprint.methods.align.changes import unrest_of
from twinprint.methods.align.gallery import Gallery
from twinprint.methods.align.index import AlignIndex
from twinprint.methods.align.moments import (
    lies_between,
    likest_frame,
    nearby_moment,
    unmatched_motion,
)
from twinprint.methods.align.reel import Reel
from twinprint.methods.align.sightings import SURE, Sighting, or_as_a_tile, verify
from twinprint.methods.align.thumbnail import View
from twinprint.search import geometry
from twinprint.search.placement import Placement

_OUTLINE_MISSES, _KEYPOINT_MISSES, _TRIES_EACH = 2, 6, 3
_LEAST_KINSHIP = 2.0
# Pixels, as `settle` counts them. Of 801 copies of training photos, all kept to the first and 99.5%
# to the second, which is for a query that is already explained.
_SLACK, _SLACK_FOR_KIN = 1.0, 0.65


class PictureSearch:
    """The search for one query. `best` holds the best sighting of each original so far."""

    def __init__(self, query: View, index: AlignIndex, gallery: Gallery) -> None:
        self.best: dict[int, Sighting] = {}
        self._query, self._index, self._gallery = query, index, gallery
        self._tries: Counter[int] = Counter()
        self._slack = _SLACK

    def run(self) -> None:
        grey = self._query.grey
        self._try(candidates.by_outline(self._index, grey.pixels, np.eye(3)), _OUTLINE_MISSES)
        if twin := next(((id_, s) for id_, s in self._sure() if s.is_twin), None):
            self._try_kin(*twin)
            return
        if self._explained() < 0.9:
            self._try(candidates.by_outline_within_bars(self._index, grey), _OUTLINE_MISSES)
        self._look(LOOK if self._explained() < 0.9 else GLANCE)
        if grey.pixels.size > 2.5 * LOOK.area and self._explained() < 0.9:
            self._look(CLOSE_LOOK)
        self._try_versions()
        if not self._sure():
            self._try_negative()

    def run_as(self, id_: int, picture: int, stored: View) -> None:
        """For a query that this picture of an original was made from. It may never be read."""
        frame = geometry.stretch(stored.size, self._query.size)
        self.best[id_] = twin = Sighting(picture, Placement(frame, stored.size, self._query.size))
        self._try(candidates.by_outline(self._index, stored.grey.pixels, frame), _OUTLINE_MISSES)
        self._try_kin(id_, twin)

    def _sure(self) -> list[tuple[int, Sighting]]:
        return [(id_, found) for id_, found in self.best.items() if found.log_odds > SURE]

    def _explained(self) -> float:
        """The largest share of the query that one original accounts for."""
        shares = (s.placement.query_share * s.agreeing for _, s in self._sure())
        return max(shares, default=0.0)

    def _look(self, effort: Effort) -> None:
        self._try(look(self._index, self._query.grey, effort, dict(self._sure())), _KEYPOINT_MISSES)

    def _try_kin(self, id_: int, twin: Sighting) -> None:
        """A crop of the query may be registered too, or a picture that holds it."""
        frame, known = twin.placement.transform, dict(self._sure())
        self._slack = _SLACK_FOR_KIN
        kin = candidates.by_kinship(self._index, (id_, twin.picture), frame, _LEAST_KINSHIP, known)
        self._try(kin, _KEYPOINT_MISSES)
        self._try_versions()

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
        found = verify(original, query, placement, guess.picture, self._slack)
        return found and or_as_a_tile(found, original, query)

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
        return replace(
            found,
            unrest=unrest_of(list(around), found.overlay),
            between=lies_between(reel, query, (number, found.placement)),
            astray=unmatched_motion(reel, query, (number, found.placement)),
        )
