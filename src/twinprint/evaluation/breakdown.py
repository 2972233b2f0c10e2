"""Where a method's errors come from: its misses by stage, and its answers to look-alikes."""

from collections import Counter
from collections.abc import Sequence

from twinprint.evaluation.metrics import MISSES, Outcome
from twinprint.evaluation.records import DataSet, Section, Table

_ALL = "all of the above"


def misses_by_stage(title: str, data: DataSet, outcome: Outcome) -> Section | None:
    missed = outcome.missed()
    if not missed:
        return None

    def count(edit: str | None) -> dict[str, int]:
        copies = [copy for copy in missed if edit in (None, copy.query.edit)]
        stages = Counter(copy.lost_at for copy in copies)
        return {
            "missed": len(copies),
            **{stage.replace(" ", "_"): stages[stage] for stage in MISSES},
            "similar": sum(bool(copy.match and copy.match.why) for copy in copies),
        }

    groups = {edit: count(edit) for edit in sorted({copy.query.edit for copy in missed})}
    total = count(None)
    rows = [*groups.items(), *[(_ALL, total)] * (len(groups) > 1)]
    table = Table(
        "Copies missed at the default threshold",
        [data.grouping.capitalize(), "Missed", *map(str.capitalize, MISSES), "Called similar"],
        [[name, *figures.values()] for name, figures in rows],
        "No candidate: the search did not offer the original. Not registered: it could not be laid "
        "over the query. Refused: it scored too low. Those called similar are among these.",
    )
    return Section(
        title=f"{title} of {outcome.run.method}",
        tables=[table],
        results=total | {"groups": groups},
    )


def strangers_by_kind(title: str, outcomes: Sequence[Outcome]) -> Section | None:
    def count(outcome: Outcome, kind: str) -> dict[str, int]:
        part = outcome.where(lambda query: not query.truth and query.edit == kind)
        return {
            "queries": len(part.queries),
            "with_false_match": len(part.accused()),
            "called_similar": len(part.called_similar()),
        }

    kinds = sorted({q.edit for outcome in outcomes for q in outcome.queries if not q.truth})
    if not kinds:
        return None
    figures = {o.run.method: {kind: count(o, kind) for kind in kinds} for o in outcomes}
    columns = {"Queries": [max(e[kind]["queries"] for e in figures.values()) for kind in kinds]}
    for method, each in figures.items():
        columns[f"{method}: false"] = [each[kind]["with_false_match"] for kind in kinds]
        if any(similar := [each[kind]["called_similar"] for kind in kinds]):
            columns[f"{method}: similar"] = similar
    rows = [list(row) for row in zip(kinds, *columns.values(), strict=True)]
    rows += [[_ALL, *map(sum, columns.values())]] * (len(kinds) > 1)
    table = Table(
        "Queries that copy nothing",
        ["Kind", *columns],
        rows,
        "False: it got a match. Similar: it got none, and an original was called similar to it. "
        "A method that called none similar has no such column.",
    )
    return Section(title=title, tables=[table], results=figures)
