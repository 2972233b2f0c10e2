"""Retrieval: landmarks that are found in one original vote for where the query lies in it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twinprint.index.checked import spread
from twinprint.methods.sound.fingerprint import Track
from twinprint.methods.sound.index import Searchable
from twinprint.methods.sound.landmarks import HEIGHTS, MOST_CHANGE, Places, probes_of
from twinprint.methods.sound.register import Line

_MOST_READ = 80_000
"""Keys for each second of the query. It keeps the cost level as a catalogue grows."""
_SPAN_SLACK = 2.5
_CLUSTERS, _PLAIN_CANDIDATES, _CHANGED_CANDIDATES, _FOR_ONE_ORIGINAL = 24, 10, 5, 3
_SURE_VOTES, _MOST_CLUSTERS = 30, 400
"""Clusters of so many votes are taken beyond those numbers: many originals may hold one sound."""
_TEMPOS = MOST_CHANGE ** np.linspace(-1, 1, 25)
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64).view(np.int64)
_OFFSET_BITS = 29


class Votes(NamedTuple):
    """Landmarks of the query that were found in an original."""

    id: NDArray[np.int64]
    query: NDArray[np.float64]
    original: NDArray[np.int64]
    """Frames, with the original's tracks laid end to end."""
    shift: NDArray[np.float32]
    """In `HEIGHTS`ths of an octave, by which the query is higher."""
    tempo: NDArray[np.float32]

    def joined(self, other: "Votes") -> "Votes":
        both: tuple[Any, Any] = self, other
        return Votes(*(np.hstack(columns) for columns in zip(*both, strict=True)))

    def pick(self, which: Any) -> "Votes":
        return Votes(*(column[which] for column in self))


class Ballot(NamedTuple):
    plain: Votes
    """Those that fit the original's own tempo and pitch."""
    changed: Votes
    """Those of triples, at any tempo and pitch."""

    def joined(self, other: "Ballot") -> "Ballot":
        return Ballot(self.plain.joined(other.plain), self.changed.joined(other.changed))


class Candidate(NamedTuple):
    id: int
    line: Line
    """To the original's tracks laid end to end."""
    votes: int
    frame: float
    """Of the query, amid the votes."""


def ballot(track: Track, start: int, end: int, index: Searchable) -> Ballot:
    """The votes of the landmarks that begin in this stretch of the query."""
    probes = probes_of(track, start, end)
    order = np.argsort(probes.first, kind="stable")  # The index is then read from front to back.
    counts = np.empty(len(order), np.intp)
    counts[order] = index.count(probes.first[order], probes.last[order])
    order = order[_affordable(counts, probes.rank, _MOST_READ * (end - start) // 31)[order]]
    hits = index.read(probes.first[order], probes.last[order])
    span = probes.span[order].take(hits.range)
    shift = probes.height[order].take(hits.range) - hits.height
    theirs, triple = hits.span * np.float32(0.25), probes.is_triple[order].take(hits.range)
    plain = (np.abs(theirs - span) <= _SPAN_SLACK) & (~triple | (np.abs(shift) <= 1))
    changed = triple & (theirs <= span * MOST_CHANGE + 1) & (span <= theirs * MOST_CHANGE + 1)
    changed &= np.abs(shift) <= np.log2(MOST_CHANGE) * HEIGHTS

    def votes(which: Places) -> Votes:
        tempo = ((theirs[which] + 2) / (span[which] + 2)).clip(1 / MOST_CHANGE, MOST_CHANGE)
        frame = probes.frame[order].take(hits.range[which])
        return Votes(hits.id[which], frame, hits.frame[which], shift[which], tempo)

    return Ballot(votes(plain.nonzero()[0]), votes(changed.nonzero()[0]))


def _affordable(counts: Places, ranks: Places, budget: int) -> NDArray[np.bool_]:
    """The probes that promise most for the keys that they read: strong peaks in rare cells."""
    chosen = counts > 0
    if counts.sum() > budget:
        order = np.argsort(counts * (ranks + 4) ** 2, kind="stable")
        chosen[order[counts[order].cumsum() > budget]] = False
    return chosen


def candidates(votes: Ballot, centre: float) -> list[Candidate]:
    """The likeliest lines through a stretch of the query that lies around `centre`."""
    plain, changed = votes
    offsets = plain.original - plain.query
    found = [_plain(plain.pick(each)) for each in _clusters(plain.id, offsets, 3)]
    chosen = _best(found, _PLAIN_CANDIDATES, [])
    # Each vote stands in the two nearest steps of pitch.
    changed = changed.pick(np.tile(np.arange(len(changed.id)), 2))
    steps = np.floor(changed.shift / 2 + np.repeat([0, 0.5], len(changed.id) // 2)).astype(np.int64)
    steps = 2 * steps + np.repeat([0, 1], len(steps) // 2)
    offsets = changed.original + changed.tempo * (centre - changed.query)
    groups = changed.id + steps * _MIXERS[1]
    found = [_changed(changed.pick(each)) for each in _clusters(groups, offsets, 16)]
    return sorted(chosen + _best(found, _CHANGED_CANDIDATES, chosen), key=lambda each: -each.votes)


def _clusters(groups: NDArray[np.int64], offsets: Any, width: int) -> Iterator[Places]:
    """The fullest sets of votes of one group whose offsets are within `width` frames."""
    keys = groups * _MIXERS[0] >> _OFFSET_BITS << _OFFSET_BITS
    keys += offsets.astype(np.int64) + (1 << _OFFSET_BITS - 2)
    ranked = np.sort(keys)
    firsts = (ranked[1:] - ranked[:-1] <= width).nonzero()[0]
    for least in (3, 5):  # In a large catalogue, most are there by chance.
        if len(firsts) > 2000:
            firsts = (ranked[least - 1 :] - ranked[: 1 - least] <= width).nonzero()[0]
    sizes = np.searchsorted(ranked, ranked[firsts] + width, "right") - firsts
    lowest: list[int] = []
    in_group: Counter[int] = Counter()
    order = np.argsort(-sizes, kind="stable")
    tops, sizes = ranked[firsts[order]], sizes[order]
    while len(tops) and len(lowest) < (_MOST_CLUSTERS if sizes[0] >= _SURE_VOTES else _CLUSTERS):
        top = int(tops[0])
        lowest.append(top)
        in_group[top >> _OFFSET_BITS] += 1
        if in_group[top >> _OFFSET_BITS] < 2 * _FOR_ONE_ORIGINAL:
            others = (tops < top - 2 * width) | (tops > top + 2 * width)
        else:
            others = tops >> _OFFSET_BITS != top >> _OFFSET_BITS
        tops, sizes = tops[others], sizes[others]
    marked = np.zeros(1 << 16, bool)
    marked[spread(np.array(lowest, np.intp), np.full(len(lowest), width + 1)) & 0xFFFF] = True
    likely = marked[keys & 0xFFFF].nonzero()[0]
    for top in lowest:
        yield likely[(keys[likely] >= top) & (keys[likely] <= top + width)]


def _plain(votes: Votes) -> Candidate:
    return _candidate(votes, 1.0, 1.0)


def _changed(votes: Votes) -> Candidate:
    """Of the tempos in turn, the one that brings most votes onto one line."""
    _, once = np.unique(votes.original * 4096 + votes.query.astype(int) % 4096, return_index=True)
    votes = votes.pick(once[:: len(once) // 48 + 1])
    offsets = (votes.original - _TEMPOS[:, None] * votes.query)[:, :, None]
    near = np.abs(offsets - offsets.transpose(0, 2, 1)) < 2
    fitness = near.sum(2) - np.abs(np.log(_TEMPOS / np.mean(votes.tempo)))[:, None]
    best, middle = np.unravel_index(fitness.argmax(), fitness.shape)
    votes, tempo = votes.pick(near[best, middle]), _TEMPOS[best]
    found = _candidate(votes, float(tempo), 2 ** (float(np.mean(votes.shift)) / HEIGHTS))
    return found._replace(votes=found.votes * (len(once) // 48 + 1))


def _candidate(votes: Votes, tempo: float, ratio: float) -> Candidate:
    """A chord gives many votes at once, so each moment of the original counts once."""
    offset = float(np.mean(np.sort(votes.original - tempo * votes.query)))
    moments = len(set(votes.original.tolist()))
    middle = float(np.sort(votes.query)[len(votes.query) // 2])
    return Candidate(int(votes.id.min()), Line(offset, tempo, ratio), moments, middle)


def _best(found: list[Candidate], count: int, known: list[Candidate]) -> list[Candidate]:
    chosen: list[Candidate] = []
    for each in sorted(found, key=lambda each: -each.votes):
        ours = [other for other in chosen if other.id == each.id]
        earlier = ours + [other for other in known if other.id == each.id]
        repeated = any(other.line.meets(each.line, each.frame) for other in earlier)
        if each.votes >= 2 and len(ours) < _FOR_ONE_ORIGINAL and not repeated:
            chosen.append(each)
    return chosen[:count] + [each for each in chosen[count:] if each.votes >= _SURE_VOTES / 2]
