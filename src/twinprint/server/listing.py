"""A line in memory for each record of a queue, by which it is counted, filtered and ordered."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from twinprint.records import Kind
from twinprint.server.state import Record, State
from twinprint.server.verdicts import Digests, Status, Verdict

Outcome = Literal[Verdict, "removed"]
Reference = tuple[str, str | None]
"""An original's id and digest, as they were when it was found."""


class Pair(NamedTuple):
    digests: Digests | None
    originals: tuple[Reference, ...]
    collection: str
    score: float
    outcome: Outcome | None


class Line(NamedTuple):
    rank: int
    """Lowest first, among those of its status."""
    id: str
    status: Status
    name: str
    kind: str
    pairs: tuple[Pair, ...]

    @property
    def cursor(self) -> str:
        return f"{self.rank}_{self.id}"


def folded(text: str) -> str:
    """Alike for any case, and for accents that are composed or, as a Mac saves them, not."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", text).casefold())


@dataclass(frozen=True)
class Filter:
    """It admits a record if all of this holds for one of its pairs."""

    search: str = ""
    kind: Kind | None = None
    collection: str | None = None
    min_score: float = 0
    max_score: float = 1
    outcome: Outcome | None = None

    def test(self, words_for: Callable[[Reference], str]) -> Callable[[Line, Pair], bool]:
        search, words = folded(self.search), cache(lambda each: folded(words_for(each)))

        def admits(line: Line, pair: Pair) -> bool:
            return (
                self.kind in (None, line.kind)
                and self.collection in (None, pair.collection)
                and self.outcome in (None, pair.outcome)
                and self.min_score <= pair.score <= self.max_score
                and (search in line.name or any(search in words(o) for o in pair.originals))
            )

        return admits


class Listing:
    """Whoever saves a record moves it to the end, so catching up costs only what has changed."""

    def __init__(self, state: State, collection: str, line_of: Callable[[Record], Line]) -> None:
        self._state, self._collection, self._line_of = state, collection, line_of
        self.lines: dict[str, Line] = {}
        self._after = 0

    def catch_up(self) -> None:
        self._read()
        stored = sum(self._state.count(self._collection, each) for each in ("waiting", "decided"))
        if stored < len(self.lines):  # Another server has deleted some.
            self.lines, self._after = {}, 0
            self._read()

    def note(self, record: Record) -> None:
        self.lines[record["id"]] = self._line_of(record)

    def with_pair(self, wanted: Callable[[Pair], bool]) -> Iterable[str]:
        return [line.id for line in self.lines.values() if any(map(wanted, line.pairs))]

    def _read(self) -> None:
        while page := self._state.page(self._collection, after=self._after, limit=500):
            for _, record in page:
                self.note(record)
            self._after = page[-1][0]
