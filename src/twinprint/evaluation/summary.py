"""The standard sections of a report, from several runs on one data set."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, median
from typing import Any

from twinprint.evaluation import charts
from twinprint.evaluation.breakdown import misses_by_stage, strangers_by_kind
from twinprint.evaluation.cells import percent
from twinprint.evaluation.challenges import write_answers, write_truth
from twinprint.evaluation.copies import FIXED_CAMERA
from twinprint.evaluation.metrics import END_TOLERANCE, Outcome, judge, queries_needed, share
from twinprint.evaluation.peers import PEERS
from twinprint.evaluation.records import Cell, DataSet, Run, Section, Table
from twinprint.evaluation.study import Study
from twinprint.evaluation.worst import worst_errors

Figures = dict[str, dict[str, Any]]
"""Named figures for each method."""
Column = tuple[str, str, Callable[[Any], Cell] | None]
"""A heading, the name of its figure, and how to write that."""

_SHORT_PIECES = "compilation-1s"
_HARDEST = frozenset({"chain", "filmed-screen", _SHORT_PIECES})
_WITHOUT_STRENGTH = frozenset(
    {"mirror", "reverse", "compress", "compilation-2s", _SHORT_PIECES, FIXED_CAMERA}
)


def summarise(data: DataSet, runs: Sequence[Run], study: Study) -> list[Section]:
    """Also writes the truth, and each run's answers, in the challenges' CSV formats."""
    write_truth(data, study.workshop.folder)
    for run in runs:
        write_answers(data, run, study.workshop.folder)
    outcomes = [outcome for run in runs if (outcome := judge(run, data.queries)).queries]
    if not outcomes:
        return []
    name = data.name.capitalize()
    ours = [outcome for outcome in outcomes if outcome.run.method not in PEERS]
    sections = [
        _accuracy(f"{name}: accuracy", data, outcomes),
        _by_edit(f"{name}: by {data.grouping}", data, outcomes),
        strangers_by_kind(f"{name}: look-alikes", outcomes) if data.has_kinds else None,
        *(misses_by_stage(f"{name}: misses", data, each) for each in ours),
        _times(f"{name}: times", outcomes),
        _thresholds(f"{name}: thresholds", outcomes, study.false_rate),
        _costs(f"{name}: time and size", outcomes),
        *(worst_errors(f"{name}: worst errors", data, each, study.workshop) for each in ours),
    ]
    return [section for section in sections if section]


def _table(title: str, figures: Figures, columns: Sequence[Column], note: str = "") -> Table:
    """A row for each method. A column in which none has a figure is left out."""
    columns = [c for c in columns if any(each[c[1]] is not None for each in figures.values())]
    rows = [
        [method, *(_cell(each[key], write) for _, key, write in columns)]
        for method, each in figures.items()
    ]
    return Table(title, ["Method", *(heading for heading, _, _ in columns)], rows, note)


def _cell(figure: Any, write: Callable[[Any], Cell] | None) -> Cell:
    return write(figure) if write and figure is not None else figure


def _each(outcomes: Sequence[Outcome], measure: Callable[[Outcome], dict[str, Any]]) -> Figures:
    return {outcome.run.method: measure(outcome) for outcome in outcomes}


def _accuracy(title: str, data: DataSet, outcomes: Sequence[Outcome]) -> Section:
    def measure(outcome: Outcome) -> dict[str, Any]:
        overlaps = outcome.region_overlaps()
        return {
            "threshold": outcome.run.threshold,
            "queries": len(outcome.queries),
            "copies": len(outcome.copies),
            "found": len(outcome.found()),
            "recall": outcome.recall(),
            "false_matches": len(outcome.false_matches()),
            "queries_with_false_match": len(outcome.accused()),
            "false_per_1000": 1000 * len(outcome.accused()) / len(outcome.queries),
            "recall_before_first_false_match": outcome.recall_above(outcome.highest_wrong_score()),
            "micro_ap": outcome.micro_ap(),
            "median_region_overlap": median(overlaps) if overlaps else None,
        }

    figures = _each(outcomes, measure)
    columns: list[Column] = [
        ("Threshold", "threshold", "{:.5g}".format),
        ("Copies found", "recall", percent),
        ("False matches", "false_matches", None),
        ("Per 1,000", "false_per_1000", "{:.1f}".format),
        ("Found before any false", "recall_before_first_false_match", percent),
        ("Micro AP", "micro_ap", "{:.3f}".format),
        ("Region overlap", "median_region_overlap", "{:.3f}".format),
    ]
    copies = sum(len(query.truth) for query in data.queries)
    strangers = sum(not query.truth for query in data.queries)
    note = (
        "A false match is any reported original that the query does not hold; per 1,000 counts "
        "the queries that have any. Region overlap is the median intersection over union. "
        "Dots on the curves mark the default thresholds."
    )
    return Section(
        title=title,
        notes=[
            f"{len(data.originals):,} originals and {len(data.queries):,} queries. "
            f"{strangers:,} of the queries are strangers, and the rest hold "
            f"{copies:,} copies."
        ],
        tables=[_table("At each method's default threshold", figures, columns, note)],
        figures=[charts.roc(outcomes), charts.precision_recall(outcomes)] if copies else [],
        results=figures,
    )


def _by_edit(title: str, data: DataSet, outcomes: Sequence[Outcome]) -> Section | None:
    queries = [copy.query for outcome in outcomes for copy in outcome.copies]
    edits = sorted({query.edit for query in queries}, key=lambda edit: (edit in _HARDEST, edit))
    if not any(query.strength is not None for query in queries) and len(edits) < 2:
        return None
    groups = {edit: {edit} for edit in edits if edit not in _HARDEST}
    if groups and len(groups) < len(edits):
        groups["all of the above"] = set(groups)
    groups |= {edit: {edit} for edit in edits if edit in _HARDEST}

    def measure(outcome: Outcome) -> dict[str, Any]:
        found = outcome.found()
        return {
            name: {
                "copies": sum(copy.query.edit in group for copy in outcome.copies),
                "found": sum(copy.query.edit in group for copy in found),
            }
            for name, group in groups.items()
        }

    figures = _each(outcomes, measure)
    rows = [
        [
            name,
            max(each[name]["copies"] for each in figures.values()),
            *(percent(share(e[name]["found"], e[name]["copies"])) for e in figures.values()),
        ]
        for name in groups
    ]
    graded = {query.edit for query in queries if query.strength is not None} - _WITHOUT_STRENGTH
    columns = [data.grouping.capitalize(), "Copies", *figures]
    return Section(
        title=title,
        tables=[Table("Copies found at the default threshold", columns, rows)],
        figures=[charts.against_strength(outcomes, sorted(graded))] if graded else [],
        results=figures,
    )


def _times(title: str, outcomes: Sequence[Outcome]) -> Section | None:
    if not any(copy.truth.segments for outcome in outcomes for copy in outcome.copies):
        return None

    def measure(outcome: Outcome) -> dict[str, Any]:
        timing = outcome.where(lambda query: query.edit != _SHORT_PIECES).timing()
        camera = outcome.where(lambda query: query.edit == FIXED_CAMERA)
        later = camera.where(lambda query: not query.truth)
        figures = {
            "segments": timing.segments,
            "ends_within_tolerance": timing.share_within,
            "spurious_segments": timing.spurious,
            "recall_of_2s_pieces": outcome.where(
                lambda q: q.edit == "compilation-2s"
            ).piece_recall(),
            "recall_of_1s_pieces": outcome.where(lambda q: q.edit == _SHORT_PIECES).piece_recall(),
            "camera_stretches_at_own_time": camera.piece_recall(END_TOLERANCE),
        }
        if not any(copy.match and copy.match.segments for copy in outcome.copies):
            figures = dict.fromkeys(figures)
        return figures | {
            "other_camera_stretches": len(later.queries),
            "other_camera_stretches_matched": len(later.false_matches()) if later.queries else None,
        }

    figures = _each(outcomes, measure)
    columns: list[Column] = [
        ("Segments", "segments", None),
        (f"Ends within {END_TOLERANCE} s", "ends_within_tolerance", percent),
        ("Spurious", "spurious_segments", None),
        ("2 s pieces", "recall_of_2s_pieces", percent),
        ("1 s pieces", "recall_of_1s_pieces", percent),
        ("Camera: own time", "camera_stretches_at_own_time", percent),
        ("Camera: false", "other_camera_stretches_matched", None),
    ]
    note = (
        "Segments are those of the copies that were found, except 1-second pieces. Each has four "
        "ends, two in each video, and all four are wrong if it was not reported. A piece of a "
        "compilation is found if a reported segment overlaps it in both videos. Of a fixed camera, "
        "a copied stretch must get its own time and any other stretch must not match."
    )
    table = _table("Segments at the default threshold", figures, columns, note)
    return Section(title=title, tables=[table], results=figures) if table.columns[1:] else None


def _thresholds(title: str, outcomes: Sequence[Outcome], rate: float) -> Section:
    def measure(outcome: Outcome) -> dict[str, Any]:
        threshold = outcome.threshold_for(rate)
        return {
            "false_rate": rate,
            "default": outcome.run.threshold,
            "threshold": threshold,
            "recall": None if threshold is None else outcome.recall(threshold),
        }

    figures = _each(outcomes, measure)
    columns: list[Column] = [
        ("Default", "default", "{:.5g}".format),
        ("Lowest safe threshold", "threshold", str),
        ("Copies found", "recall", percent),
    ]
    count, needed = max(len(outcome.queries) for outcome in outcomes), queries_needed(rate)
    if count < needed:
        notes = [
            f"{count:,} queries cannot show that at most {100 * rate:g}% get a false match: "
            f"that takes {needed:,}."
        ]
        return Section(title=title, notes=notes, results=figures)
    note = (
        "It holds with 95% confidence, for media like this and a catalogue of this size. "
        "A method has none if its false matches reach a score of 1."
    )
    caption = f"For a false match in at most {100 * rate:g}% of queries"
    return Section(title=title, tables=[_table(caption, figures, columns, note)], results=figures)


def _costs(title: str, outcomes: Sequence[Outcome]) -> Section:
    def measure(outcome: Outcome) -> dict[str, Any]:
        registration, answers = outcome.run.registration, outcome.run.answers
        failed: Mapping[str, str] = {name: a.error for name, a in answers.items() if a.error}
        return {
            "ms_to_register": share(1000 * registration.seconds, registration.count),
            "ms_to_search": 1000 * fmean(answer.seconds for answer in answers.values()),
            "bytes_stored": share(registration.stored_bytes, registration.count),
            "originals_left_out": dict(registration.errors),
            "queries_unanswered": failed,
        }

    figures = _each(outcomes, measure)
    columns: list[Column] = [
        ("Register, ms", "ms_to_register", None),
        ("Search, ms", "ms_to_search", None),
        ("Bytes", "bytes_stored", None),
        ("Originals left out", "originals_left_out", len),
        ("Queries unanswered", "queries_unanswered", len),
    ]
    note = (
        "CPU time on one core, with decoding. Bytes are the fingerprint and its index keys. "
        "results.json says why each file was left out; a query without an answer counts as a miss."
    )
    table = _table("The mean for one file", figures, columns, note)
    return Section(title=title, tables=[table], results=figures)
