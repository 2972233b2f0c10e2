"""What the papers' protocols share."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from twinprint.errors import UsageError
from twinprint.evaluation.library import Item
from twinprint.evaluation.plans import shuffled
from twinprint.evaluation.records import Query, Run
from twinprint.evaluation.split import is_training
from twinprint.evaluation.study import Study
from twinprint.methods import get_method
from twinprint.records import Kind

T = TypeVar("T")


class Roles(NamedTuple):
    originals: Sequence[Item]
    sources: Sequence[Item]
    """The originals that copies are made of."""
    strangers: Sequence[Item]


def methods_of(study: Study, own: str, kind: Kind) -> tuple[str, ...]:
    """The user's choice, or the protocol's own method in both variants and `align`."""
    if study.edits:
        raise UsageError("This protocol makes its paper's edits: leave out --edit.")
    for name in study.methods:
        if kind not in get_method(name).kinds:
            raise UsageError(f"The method {name} takes no {kind}s, so it cannot run this protocol.")
    return study.methods or (f"{own}:paper", own, "align")


def unseen_first(items: Sequence[Item], study: Study) -> list[Item]:
    """Shuffled, with the files that a threshold or score may have been fitted on at the end."""
    return sorted(shuffled(items, study.seed, "papers"), key=lambda item: is_training(item.path))


def cast(items: Sequence[Item], originals: int, sources: int, strangers: int) -> Roles:
    """Take the sources, then the strangers, from the front. Too few items share out in ratio."""
    if len(items) < 2:
        raise UsageError("This protocol needs at least two files.")
    ratio = min(1, len(items) / (originals + strangers))
    sources, strangers = max(1, int(ratio * sources)), max(1, int(ratio * strangers))
    others = [*items[:sources], *items[sources + strangers :]]
    return Roles(others[:originals], items[:sources], items[sources : sources + strangers])


def sample(items: Sequence[T], study: Study) -> Sequence[T]:
    """The share that the study's scale asks for. A smaller sample is part of a larger one."""
    return items[: math.ceil(study.scale * len(items))]


def as_strangers(items: Sequence[Item]) -> list[Query]:
    return [Query(name=item.name, kind=item.kind, source=item.path) for item in items]


class Decision(NamedTuple):
    """Nikolaidis and Pitas judge a query by the one original that scores best."""

    query: Query
    original: str | None
    score: float

    @property
    def right(self) -> bool:
        return any(truth.original == self.original for truth in self.query.truth)


class Errors(NamedTuple):
    copies: int
    strangers: int
    misclassified: int
    """Copies given the wrong original."""
    rejected: int
    """Copies given none."""
    accepted: int
    """Strangers given one."""


def decide(run: Run, queries: Sequence[Query]) -> list[Decision]:
    return [
        Decision(query, matches[0].original, matches[0].score)
        if (matches := run.answers[query.name].matches)
        else Decision(query, None, -math.inf)
        for query in queries
    ]


def count_errors(decisions: Sequence[Decision], threshold: float) -> Errors:
    copies = [each for each in decisions if each.query.truth]
    strangers = [each for each in decisions if not each.query.truth]
    return Errors(
        copies=len(copies),
        strangers=len(strangers),
        misclassified=sum(each.score >= threshold and not each.right for each in copies),
        rejected=sum(each.score < threshold for each in copies),
        accepted=sum(each.score >= threshold for each in strangers),
    )


def out_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})"
