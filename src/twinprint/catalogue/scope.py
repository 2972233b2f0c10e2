"""Which collections a search covers, and what allow-lists make of its matches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from twinprint.catalogue.results import Result
from twinprint.errors import UsageError
from twinprint.methods import LIST_METHOD
from twinprint.records import DEFAULT_COLLECTION, Match, Span, length_of
from twinprint.store import Collection, Store

Collections = str | Iterable[str] | None

NOTHING_TO_LIST = "There is no PDQ hash to list; add originals with --method pdq, or import a list."

_SAME_PART = 0.9
"""The intersection over union, in area and in time, from which two matches are of one thing."""


@dataclass(frozen=True)
class Scope:
    searched: Mapping[str, Collection] = field(
        default_factory=lambda: {DEFAULT_COLLECTION: Collection(DEFAULT_COLLECTION)}
    )
    """Every enabled allow-list is among them, whatever was asked for."""
    unreported: frozenset[str] = frozenset()
    """The allow-lists whose own matches are left out."""
    is_whole: bool = True

    @classmethod
    def of(cls, store: Store, names: Collections = None) -> "Scope":
        """The collections of these names, or with none, all that are enabled."""
        held = {each.name: each for each in store.collections()}
        chosen = {names} if isinstance(names, str) else set(names or ())
        for name in sorted(chosen):
            if not require_collection(store, name).enabled:  # "No match" would pass for a search.
                raise UsageError(f"The collection {name} is disabled.")
        searched = {
            name: each
            for name, each in held.items()
            if each.enabled and (each.allow or name in chosen or not chosen)
        }
        silent = {name for name, each in searched.items() if each.allow == "silence"}
        unreported = searched.keys() - chosen if chosen else silent
        return cls(searched, frozenset(unreported), len(searched) == len(held))

    def settle(self, result: Result) -> Result:
        """Mark or drop the matches that an allow-list accounts for."""
        lists = {name: each.allow for name, each in self.searched.items() if each.allow}
        if not lists:
            return result
        permits = [match for match in result.matches if match.collection in lists]
        matches = []
        for match in result.matches:
            if match.collection in lists:
                if match.collection not in self.unreported:
                    matches.append(replace(match, allowed=True))
                continue
            rulings = {lists[p.collection] for p in permits if _accounts_for(p, match, result)}
            if "silence" not in rulings:
                matches.append(replace(match, allowed=bool(rulings)))
        similar = tuple(each for each in result.similar if each.collection not in self.unreported)
        return replace(result, matches=tuple(matches), similar=similar)


def require_collection(store: Store, name: str) -> Collection:
    for each in store.collections():
        if each.name == name:
            return each
    raise UsageError(f"The catalogue has no collection called {name}.")


def listable(store: Store, collections: Collections) -> list[str]:
    """The collections that a table should list. What is allowed is none of a server's business."""
    scope = Scope.of(store, collections)
    asked = [collections] if isinstance(collections, str) else list(collections or ())
    if allowing := [name for name in asked if scope.searched[name].allow]:
        raise UsageError(f"The collection {allowing[0]} is an allow-list, which no table lists.")
    names = [name for name, each in scope.searched.items() if not each.allow]
    if not names or LIST_METHOD not in store.holdings():
        raise UsageError(NOTHING_TO_LIST)
    return names


def _accounts_for(permit: Match, match: Match, query: Result) -> bool:
    """Whether both are of one part of the query, which is no nearer to the other original."""
    if permit.relation:
        is_as_near = permit.relation != "altered" and not permit.changes
    else:  # A hash cannot tell what was changed, so it must be at least as close.
        is_as_near = permit.score >= match.score
    across, down = (_overlap(_extent(permit, query, n), _extent(match, query, n)) for n in (0, 1))
    return (
        is_as_near
        and set(match.channels) <= set(permit.channels)
        and ("picture" in permit.channels) == ("picture" in match.channels)
        and (permit.pages or (1,))[0] == (match.pages or (1,))[0]
        and across * down >= _SAME_PART
        and _overlap(_times(permit, query), _times(match, query)) >= _SAME_PART
    )


def _extent(match: Match, query: Result, axis: int) -> list[Span]:
    """A match with no region is of the whole picture."""
    if not match.region:
        return [(0, query.size[axis] if query.size else 1)]
    values = [point[axis] for point in match.region]
    return [(min(values), max(values))]


def _times(match: Match, query: Result) -> list[Span]:
    spans = [segment.query for segment in match.segments if segment.query != (0, 0)]
    return spans or [(0, query.duration or 1)]


def _overlap(first: Sequence[Span], second: Sequence[Span]) -> float:
    """The intersection over the union."""
    union = length_of([*first, *second])
    return (length_of(first) + length_of(second) - union) / union if union else 0
