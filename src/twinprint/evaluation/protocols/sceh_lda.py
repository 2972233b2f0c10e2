"""The experiment on pictures of Nikolaidis and Pitas (section 2.5)."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from twinprint.evaluation.data_sets import corpus_part
from twinprint.evaluation.library import Item
from twinprint.evaluation.plans import seed_of
from twinprint.evaluation.protocols.common import (
    Decision,
    as_strangers,
    cast,
    count_errors,
    decide,
    methods_of,
    out_of,
    sample,
    unseen_first,
)
from twinprint.evaluation.protocols.other_attacks import other_attacks
from twinprint.evaluation.records import Cell, DataSet, Query, Run, Section, Table, Truth
from twinprint.evaluation.runs import run_method
from twinprint.evaluation.study import Study
from twinprint.media import Pixels, Still, open_media
from twinprint.media.attacks import Attack
from twinprint.methods.sceh_lda.training import ATTACKS

ORIGINALS, SOURCES, STRANGERS = 2000, 200, 232
Attacks = Callable[[np.random.Generator], Sequence[Attack]]


class QuerySet(NamedTuple):
    name: str
    attacks: Attacks
    published: str
    """The paper's equal error rate."""


_SETS = (
    QuerySet("training attacks", lambda _: ATTACKS, "1.1%"),
    QuerySet("other parameters", other_attacks, "3%"),
)


def protocol(study: Study) -> list[Section]:
    methods = methods_of(study, "sceh-lda", "image")
    roles = cast(unseen_first(corpus_part(study, "photos"), study), ORIGINALS, SOURCES, STRANGERS)
    originals = {item.name: item.path for item in roles.originals}
    sources = sample(roles.sources, study)
    unedited = as_strangers(sample(roles.strangers, study)) + [
        Query(name=item.name, kind="image", source=item.path, truth=(Truth(item.name),))
        for item in sources
    ]
    sections = []
    for query_set in _SETS:
        data = DataSet(originals, unedited + copies_of(sources, query_set.attacks, study.seed))
        runs = [run_method(name, data, study.workshop) for name in methods]
        sections.append(_section(query_set, data, runs))
    return sections


def copies_of(sources: Sequence[Item], attacks: Attacks, seed: int) -> list[Query]:
    return [
        Query(
            name=f"{item.name}-{number:02}-{attack.kind}",
            kind="image",
            source=partial(_attacked, item.path, attack),
            truth=(Truth(item.name),),
            edit=attack.kind,
        )
        for item in sources
        for number, attack in enumerate(attacks(np.random.default_rng(seed_of(seed, item.name))))
    ]


def _attacked(path: Path, attack: Attack) -> Pixels:
    return attack(_read(path))


@lru_cache(maxsize=1)
def _read(path: Path) -> Pixels:
    with open_media(path) as still:
        assert isinstance(still, Still)
        return next(still.pages()).rgb()


def equal_error(decisions: Sequence[Decision]) -> tuple[float, float]:
    """Equation 2's FP and FN, at the threshold that makes the larger of them least."""
    ranked = sorted((each for each in decisions if each.original), key=lambda each: -each.score)
    copies = sum(bool(each.query.truth) for each in decisions)
    right = np.cumsum([0, *(each.right for each in ranked)])
    rates = np.array([(np.arange(len(right)) - right) / len(decisions), 1 - right / copies]).T
    # A threshold cannot fall between equal scores.
    rates = rates[np.diff([np.inf, *(each.score for each in ranked), -np.inf]) < 0]
    false_positive, false_negative = min(rates.tolist(), key=lambda pair: (max(pair), sum(pair)))
    return false_positive, false_negative


def _measure(run: Run, queries: Sequence[Query], kinds: Sequence[str]) -> dict[str, Any]:
    decisions = decide(run, queries)
    false_positive, false_negative = equal_error(decisions)
    missed = [d.query.edit for d in decisions if d.score < run.threshold or not d.right]
    return {
        "equal_error_rate": max(false_positive, false_negative),
        "false_positive_rate": false_positive,
        "false_negative_rate": false_negative,
        **count_errors(decisions, run.threshold)._asdict(),
        "missed_by_attack": {kind: missed.count(kind) for kind in kinds},
    }


def _section(query_set: QuerySet, data: DataSet, runs: Sequence[Run]) -> Section:
    edits = [query.edit for query in data.queries]
    kinds = list(dict.fromkeys(attack.kind for attack in ATTACKS))
    results = {run.method: _measure(run, data.queries, kinds) for run in runs}
    rates = "equal_error_rate", "false_positive_rate", "false_negative_rate"
    rows: list[list[Cell]] = [
        [
            method,
            *(f"{each[rate]:.2%}" for rate in rates),
            each["misclassified"],
            out_of(each["rejected"], each["copies"]),
            out_of(each["accepted"], each["strangers"]),
        ]
        for method, each in results.items()
    ]
    errors = Table(
        "Errors",
        ["Method", "Equal error", "FP", "FN", "Misclassified", "Rejected", "Strangers accepted"],
        [["The paper", query_set.published, *[None] * 5], *rows],
        "FP and FN are equation 2's, over the queries made, at the threshold where the larger is "
        "least. That larger one is the equal error rate; they differ where the curves never "
        "cross. The counts are at each method's default threshold.",
    )
    by_attack = Table(
        "Copies misclassified or rejected at the default threshold",
        ["Attack", "Copies", *results],
        [
            [kind, edits.count(kind), *(e["missed_by_attack"][kind] for e in results.values())]
            for kind in kinds
        ],
    )
    return Section(
        title=f"Nikolaidis and Pitas, pictures: {query_set.name}",
        notes=[f"{len(data.originals):,} originals and {len(data.queries):,} queries."],
        tables=[errors, by_attack],
        results=results,
    )
