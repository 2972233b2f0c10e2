"""Find the originals that one picture holds: guess, place, verify."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twinprint.methods.align import candidates
from twinprint.methods.align.candidates import Candidate
from twinprint.methods.align.evidence import gather
from twinprint.methods.align.gallery import Gallery
from twinprint.methods.align.index import AlignIndex
from twinprint.methods.align.keys import keypoints_at
from twinprint.methods.align.moments import likest_frame, nearby_moment
from twinprint.methods.align.overlay import Overlay
from twinprint.methods.align.reel import Reel
from twinprint.methods.align.score import model
from twinprint.methods.align.thumbnail import AREA, View
from twinprint.search.placement import Placement, polish, settle
from twinprint.search.pyramid import Pyramid

SURE = 3.0
"""Log odds past which no other placement of the same original is tried."""
_OUTLINE_MISSES, _KEYPOINT_MISSES, _TRIES_EACH = 2, 6, 3
# Pixels and keypoints of a look: a glance where one original already explains the whole query,
# a full look otherwise, and a close one where a large query still has room for small copies.
GLANCE, LOOK, CLOSE_LOOK = (AREA, 128), (110_000, 420), (420_000, 1200)


@dataclass(frozen=True)
class Sighting:
    """A picture of an original, laid over the query and scored."""

    picture: int
    overlay: Overlay
    evidence: dict[str, float]
    negative: bool = False
    """Whether it is the query's negative that was laid under."""

    @cached_property
    def log_odds(self) -> float:
        return model("still_score").weigh(self.evidence)

    @property
    def placement(self) -> Placement:
        return self.overlay.window.placement


def verify(original: View, query: View, guess: Placement, picture: int = 0) -> Sighting | None:
    """Settle a guess and weigh the evidence. None if the pixels do not follow the guess."""
    fit = settle(original.grey, query.grey, guess)
    if fit is None:
        return None
    fit = polish(original.grey, query.grey, fit)
    overlay = Overlay(original, query, fit.placement)
    return Sighting(picture, overlay, gather(fit, overlay))


def look(index: AlignIndex, grey: Pyramid, area: int, count: int) -> Iterator[Candidate]:
    """The candidates that `count` keypoints vote for. A small query is enlarged a little."""
    points = keypoints_at(grey, min(area, max(2 * grey.pixels.size, AREA)), count)
    return candidates.by_keypoints(index, points)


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
        self._look(*(LOOK if self._explained() < 0.9 else GLANCE))
        if grey.pixels.size > 2.5 * LOOK[0] and self._explained() < 0.9:
            self._look(*CLOSE_LOOK)
        self._try_versions()
        if not self._sure():
            self._try_negative()
        return self.best

    def _sure(self) -> list[tuple[int, Sighting]]:
        return [(id_, found) for id_, found in self.best.items() if found.log_odds > SURE]

    def _explained(self) -> float:
        """The largest share of the query that one original accounts for."""
        shares = (s.placement.query_share * s.evidence["agreeing"] for _, s in self._sure())
        return max(shares, default=0.0)

    def _look(self, area: int, count: int) -> None:
        self._try(look(self._index, self._query.grey, area, count), _KEYPOINT_MISSES)

    def _try_versions(self) -> None:
        """Votes are split among versions of one picture, so look for those of each one found."""
        seen: set[int] = set()
        for id_, found in self._sure():
            whole = found.placement.original_share * found.placement.query_share > 0.95
            if not whole and id_ not in seen and (original := self._gallery[id_]):
                grey, frame = original.view(found.picture).grey.pixels, found.placement.transform
                versions = list(candidates.by_outline(self._index, grey, frame))
                seen.update(version.id for version in versions)
                self._try((v for v in versions if v.support > 0.4), 1)

    def _try_negative(self) -> None:
        """Light and dark may be swapped. That is looked for only in a whole picture."""
        guesses = candidates.by_outline(self._index, ~self._query.grey.pixels, np.eye(3))
        if close := [guess for guess in guesses if guess.support > 0.4]:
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
                found = verify(view, self._query, placement, guess.picture)
            if found and (known is None or found.log_odds > known.log_odds):
                self.best[guess.id] = found
            if found is None or found.log_odds < 0:
                misses -= 1
                if not misses:
                    return

    def _in_reel(self, reel: Reel, guess: Candidate, placement: Placement) -> Sighting | None:
        query = self._query
        moment = nearby_moment(reel, query, (guess.picture, placement), insist=guess.support > 2)
        if moment is None:
            return None
        number = likest_frame(reel, query, moment)
        return verify(reel.view(number), query, moment[1], number)
