"""The experiment on video of Nikolaidis and Pitas (section 4)."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from twinprint.evaluation.data_sets import corpus_part
from twinprint.evaluation.library import Item, corpus_groups
from twinprint.evaluation.plans import seed_of
from twinprint.evaluation.protocols.attacked_clips import ClipAttack, make_copies
from twinprint.evaluation.protocols.common import (
    as_strangers,
    cast,
    count_errors,
    decide,
    methods_of,
    out_of,
    sample,
    unseen_first,
)
from twinprint.evaluation.records import Cell, DataSet, Query, Run, Section, Table, Truth
from twinprint.evaluation.runs import run_method
from twinprint.evaluation.study import Study
from twinprint.media.clips import mpeg4
from twinprint.methods.macbeth_vote.fingerprint import NOISE, QUANTISER, SCALE

ORIGINALS, SOURCES, STRANGERS = 589, 100, 300


class Copy(NamedTuple):
    """One of the copies that is made of each source."""

    query_set: str
    steps: str
    as_trained: bool
    """Whether it has training's parameters, or others."""


_SINGLE = "scale", "noise", "mpeg4"
_PAIRS = "scale noise", "noise mpeg4", "scale mpeg4"
COPIES = (
    *(Copy("A", steps, True) for steps in ("", *_SINGLE)),
    *(Copy("B", steps, False) for steps in _SINGLE),
    *(Copy(f"C: {steps}", steps, trained) for steps in _PAIRS for trained in (True, False)),
)
_PUBLISHED_REJECTED = {
    "A": "0%",
    "B": "0%",
    "C: scale noise": "0%",
    "C: noise mpeg4": "1.5%",
    "C: scale mpeg4": "0.5%",
}


def protocol(study: Study) -> list[Section]:
    methods = methods_of(study, "macbeth-vote", "video")
    roles = cast(unseen_first(corpus_part(study, "clips"), study), ORIGINALS, SOURCES, STRANGERS)
    queries = copies_of(sample(roles.sources, study), COPIES, study)
    queries += as_strangers(sample(roles.strangers, study))
    data = DataSet({item.name: item.path for item in roles.originals}, queries)
    by_file = corpus_groups(study.folder)
    groups = {
        item.name: by_file.get(item.path.name) for item in (*roles.originals, *roles.strangers)
    }
    results = {
        name: _measure(run_method(name, data, study.workshop), queries, groups) for name in methods
    }
    return [
        Section(
            title="Nikolaidis and Pitas, video",
            notes=[f"{len(data.originals):,} originals and {len(queries):,} queries."],
            tables=[_table(results)],
            results=results,
        )
    ]


def copies_of(sources: Sequence[Item], copies: Sequence[Copy], study: Study) -> list[Query]:
    wanted = [(item, copy) for item in sources for copy in copies]
    plan = [(item, _attack(copy, seed_of(study.seed, item.name, *copy))) for item, copy in wanted]
    return [
        Query(
            name=f"{item.name}-{COPIES.index(copy):02}",
            kind="video",
            source=source,
            truth=(Truth(item.name),),
            edit=copy.query_set,
        )
        for (item, copy), source in zip(wanted, make_copies(plan, study.workshop), strict=True)
    ]


def _attack(copy: Copy, seed: int) -> ClipAttack:
    scale, noise, quantiser = SCALE, NOISE, QUANTISER
    if not copy.as_trained:  # The paper says only that they differ.
        rng = np.random.default_rng(seed)
        scale, noise = rng.uniform(0.5, 0.95), rng.uniform(0.02, 0.2)
        quantiser = int(rng.choice([2, 3, 5, 6, 7, 8]))
    return ClipAttack(
        scale=scale if "scale" in copy.steps else 1,
        noise=noise if "noise" in copy.steps else 0,
        codec=mpeg4(quantiser) if "mpeg4" in copy.steps else None,
        seed=seed,
    )


def _measure(run: Run, queries: Sequence[Query], groups: Mapping[Any, Any]) -> dict[str, Any]:
    decisions = decide(run, queries)
    strangers = [each for each in decisions if not each.query.truth]
    sets = {name: [d for d in decisions if d.query.edit == name] for name in _PUBLISHED_REJECTED}
    results: dict[str, Any] = {
        name: count_errors(members, run.threshold)._asdict()
        for name, members in (sets | {"D": strangers}).items()
    }
    results["D"]["accepted_in_own_group"] = sum(
        groups[each.query.name] == groups[each.original]
        for each in strangers
        if each.score >= run.threshold and groups[each.query.name]
    )
    return results


def _table(results: Mapping[str, Any]) -> Table:
    def row(name: str, error: str, published: str | None) -> list[Cell]:
        whole = "strangers" if name == "D" else "copies"
        counts = (out_of(each[name][error], each[name][whole]) for each in results.values())
        return [name, error.replace("_", " "), published, *counts]

    rows = []
    for name, rejected in _PUBLISHED_REJECTED.items():
        rows += [row(name, "misclassified", "0%"), row(name, "rejected", rejected)]
    rows += [row("D", "accepted", "3.3%"), row("D", "accepted_in_own_group", None)]
    return Table(
        "Errors at each method's default threshold",
        ["Set", "Error", "The paper", *results],
        rows,
        "A has the originals and training's attacks, B other parameters, C two attacks at once "
        "and D strangers. A stranger's own group holds other stretches of its video or scene.",
    )
