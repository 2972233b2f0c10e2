"""The user's own ground truth: a CSV file that pairs queries with the originals they hold."""

import re
from collections import defaultdict
from pathlib import Path

from twinprint.errors import FormatError, UsageError
from twinprint.evaluation.challenges import TIME_COLUMNS
from twinprint.evaluation.library import survey
from twinprint.evaluation.records import UNEDITED, DataSet, Query, Truth
from twinprint.evaluation.study import Study
from twinprint.evaluation.truth_files import Finder, at_line, read_rows
from twinprint.media.limits import MAX_SECONDS
from twinprint.records import Segment

_COLUMNS = {name: name for name in ("query_id", "reference_id", "edit", *TIME_COLUMNS)} | {
    "ref_id": "reference_id"
}
_REQUIRED = ("query_id", "reference_id")
_SECONDS = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)


def labelled_set(truth: Path, queries: Path, study: Study) -> DataSet:
    """The study's folder holds the originals. A query that the truth omits is a stranger."""
    rows = list(read_rows(truth, _COLUMNS, _REQUIRED))
    asked, problems = survey([queries], study.workshop)
    originals, more_problems = survey([study.folder], study.workshop, without=asked)
    for items, folder in ((asked, queries), (originals, study.folder)):
        if not items:
            raise UsageError(f"{folder} holds no pictures or videos of its own.")
    paths = {item.name: item.path for item in originals}
    find_query = Finder({item.name: item.path for item in asked}, queries)
    find_original = Finder(paths, study.folder)
    held: dict[str, dict[str, set[Segment]]] = defaultdict(dict)
    edits: dict[str, str] = {}
    for line, row in rows:
        with at_line(truth, line):
            if not row["query_id"]:
                raise FormatError("query_id is empty.")
            query = find_query(row["query_id"])
            edits[query] = row["edit"] or edits.get(query, "")
            if row["reference_id"]:
                original = find_original(row["reference_id"])
                held[query].setdefault(original, set()).update(_segments(row))
    labelled = [
        Query(
            name=item.name,
            kind=item.kind,
            source=item.path,
            edit=edits.get(item.name) or UNEDITED,
            truth=tuple(
                Truth(name, segments=tuple(sorted(segments, key=lambda s: (s.query, s.original))))
                for name, segments in sorted(held[item.name].items())
            ),
        )
        for item in asked
    ]
    return DataSet(paths, labelled, problems=[*more_problems, *problems])


def _segments(row: dict[str, str]) -> list[Segment]:
    if not any(row[column] for column in TIME_COLUMNS):
        return []
    start, end, first, last = (_seconds(column, row[column]) for column in TIME_COLUMNS)
    if start > end:
        raise FormatError("query_start is later than query_end.")
    return [Segment((start, end), (min(first, last), max(first, last)), None)]


def _seconds(column: str, cell: str) -> float:
    # 1,250 may be a thousand and more; no other number with one comma can.
    ambiguous = re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell)
    text = cell.replace(",", ".")
    if ambiguous or not _SECONDS.fullmatch(text):
        raise FormatError(f"{column} is {cell!r}; write seconds with a decimal point, as in 62.5.")
    if (seconds := float(text)) > MAX_SECONDS:
        raise FormatError(f"{column} is past the longest video, of {MAX_SECONDS:,} seconds.")
    return seconds
