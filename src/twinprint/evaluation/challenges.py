"""The CSV formats of the Image and Video Similarity Challenges."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from twinprint.evaluation.records import DataSet, Run
from twinprint.records import Kind, Segment
from twinprint.reports.tables import Cell, write_rows

TIME_COLUMNS = ("query_start", "query_end", "ref_start", "ref_end")
_ID_COLUMNS: dict[Kind, tuple[str, str]] = {
    "image": ("query_id", "reference_id"),
    "video": ("query_id", "ref_id"),
    "audio": ("query_id", "ref_id"),
}


def write_truth(data: DataSet, folder: Path) -> None:
    rows = [
        (query.kind, query.name, truth.original, (), truth.segments)
        for query in data.queries
        for truth in query.truth
    ]
    _write(folder, f"{data.name}-truth", data, (), rows)


def write_answers(data: DataSet, run: Run, folder: Path) -> None:
    """Every candidate that was scored, since the challenges choose their own threshold."""
    rows = [
        (query.kind, query.name, match.original, (float(match.score),), match.segments)
        for query in data.queries
        if query.name in run.answers
        for match in run.answers[query.name].matches
        if match.is_scored
    ]
    _write(folder, f"{data.name}-{run.method.replace(':', '-')}", data, ("score",), rows)


def _write(
    folder: Path,
    stem: str,
    data: DataSet,
    columns: Sequence[str],
    rows: Sequence[tuple[Kind, str, str, Sequence[float], Sequence[Segment]]],
) -> None:
    kinds = {query.kind for query in data.queries}
    for kind in kinds:
        timed = kind != "image"
        path = folder / (f"{stem}.csv" if len(kinds) == 1 else f"{stem}-{kind}.csv")
        header = [*_ID_COLUMNS[kind], *columns, *(TIME_COLUMNS if timed else ())]
        body = (
            [query, original, *values, *times]
            for row_kind, query, original, values, segments in rows
            if row_kind == kind
            for times in (_times(segments) if timed else [()])
        )
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            write_rows(file, [header, *body])


def _times(segments: Sequence[Segment]) -> Iterable[Sequence[Cell]]:
    """A row for each segment, or one of empty cells where the times are not known."""
    rows = [[round(float(time), 3) for time in (*each.query, *each.original)] for each in segments]
    return rows or [[None] * len(TIME_COLUMNS)]
