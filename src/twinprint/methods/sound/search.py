"""The stages in order, for a query of any length, ten seconds at a time."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from twinprint.methods.base import Fetch
from twinprint.methods.sound import decide
from twinprint.methods.sound.decide import Piece, odds
from twinprint.methods.sound.fingerprint import Track, tracks_of
from twinprint.methods.sound.follow import Pair, bridged
from twinprint.methods.sound.index import Searchable
from twinprint.methods.sound.looks import Look
from twinprint.methods.sound.query import Query, QueryTrack
from twinprint.methods.sound.register import Excerpt, register
from twinprint.methods.sound.retrieve import Candidate, ballot, candidates
from twinprint.records import Finding
from twinprint.workers import alive

_STEP = 172
"""Frames: 5.5 s. Each excerpt is two steps long, so that five seconds lie whole in one."""
_WORTH_A_LOOK = 4.5
"""Standard deviations by which the original's peaks are heard, before chance is measured."""
_AS_GOOD = 0.85
_UNREGISTERED = Finding(score=0.0, raw=0.0, decided_by="registration", channels=("sound",))


class Search:
    def __init__(self, query: Query, index: Searchable, fetch: Fetch) -> None:
        self._query, self._index = query, index
        self._tracks = lru_cache(16)(lambda id_: tracks_of(data) if (data := fetch(id_)) else [])
        self._pieces: dict[int, list[Piece]] = defaultdict(list)
        self._refused: dict[int, Look | None] = {}
        self._frames: dict[int, int] = {}

    def findings(self) -> dict[int, Finding]:
        for track in self._query.tracks:
            for excerpt, offered in self._retrieved(track):
                by_original = defaultdict(list)
                for candidate in offered:
                    by_original[candidate.id].append(candidate)
                for id_, lines in by_original.items():
                    self._try(id_, excerpt, lines)
        frames = max((track.frames for track in self._query.tracks), default=0)
        found = {
            id_: decide.refusal(best) if best else _UNREGISTERED
            for id_, best in self._refused.items()
        }
        for id_, pieces in self._pieces.items():
            if pieces:
                found[id_] = decide.finding(bridged(pieces), frames, self._frames[id_])
        return found

    def _retrieved(self, track: QueryTrack) -> Iterator[tuple[Excerpt, list[Candidate]]]:
        earlier = None
        for start in range(0, track.frames, _STEP):
            alive()
            end = min(start + _STEP, track.frames)
            votes = ballot(track.stored, start, end, self._index)
            if earlier or end == track.frames:
                excerpt = Excerpt(track, start - _STEP, end)
                both = earlier.joined(votes) if earlier else votes
                yield excerpt, candidates(both, (excerpt.start + excerpt.end) / 2)
            earlier = votes

    def _try(self, id_: int, excerpt: Excerpt, offered: list[Candidate]) -> None:
        seeds = []
        for candidate in offered:
            if self._is_known(id_, excerpt.track, candidate.frame):
                continue
            if not (original := self._track_at(id_, candidate.line.original(candidate.frame))):
                continue
            self._refused.setdefault(id_, None)
            line = candidate.line._replace(offset=candidate.line.offset - original.origin)
            registered, pair = register(excerpt, original, line), Pair(excerpt.track, original)
            if registered.significance() > _WORTH_A_LOOK and (seed := pair.look(registered)):
                seeds.append((pair, seed))
        for pair, seed in sorted(seeds, key=lambda each: -each[1].support * each[1].evidence.rows):
            if not self._is_known(id_, pair.query, (seed.start + seed.end) / 2):
                self._follow(id_, pair, seed)

    def _follow(self, id_: int, pair: Pair, seed: Look) -> None:
        if odds(seed.evidence) > 0:
            piece = pair.follow(seed)
            if decide.is_long_enough(piece, pair.query.frames, pair.original.frames):
                self._pieces[id_].append(piece)
                self._frames[id_] = max(track.frames for track in self._tracks(id_))
                other = pair.roomiest(seed)
                if other and odds(other.evidence) > 0 and other.support > _AS_GOOD * seed.support:
                    self._pieces[id_].append(pair.follow(other))
                return
        best = self._refused[id_]
        if not best or seed.evidence.margin > best.evidence.margin:
            self._refused[id_] = seed

    def _is_known(self, id_: int, track: QueryTrack, frame: float) -> bool:
        pieces = self._pieces.get(id_, ())
        return any(p.tracks[0] == track.number and p.start <= frame <= p.end for p in pieces)

    def _track_at(self, id_: int, frame: float) -> Track | None:
        """None if the original has been removed."""
        tracks = [track for track in self._tracks(id_) if track.frames]
        return next((t for t in reversed(tracks) if t.origin <= max(frame, 0) + 4), None)
