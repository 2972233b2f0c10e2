"""The user's own ground truth: a CSV file that pairs queries with the originals they hold."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from twinprint.errors import FormatError, UsageError
from twinprint.evaluation.challenges import TIME_COLUMNS
from twinprint.evaluation.library import Item, survey
from twinprint.evaluation.records import UNEDITED, DataSet, Query, Truth
from twinprint.evaluation.study import Study
from twinprint.exchange.hashlist.entries import FORMULA_START
from twinprint.media.limits import MAX_SECONDS
from twinprint.records import Segment

_COLUMNS = {name: name for name in ("query_id", "reference_id", "edit", *TIME_COLUMNS)} | {
    "ref_id": "reference_id"
}
_REQUIRED = {"query_id", "reference_id"}
_SECONDS = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)


def labelled_set(truth: Path, queries: Path, study: Study) -> DataSet:
    """The study's folder holds the originals. A query that the truth omits is a stranger."""
    rows = list(_rows(truth))
    asked, problems = survey([queries], study.workshop)
    originals, more_problems = survey([study.folder], study.workshop, without=asked)
    for items, folder in ((asked, queries), (originals, study.folder)):
        if not items:
            raise UsageError(f"{folder} holds no pictures or videos of its own.")
    find_query, find_original = _Finder(asked, queries), _Finder(originals, study.folder)
    held: dict[Item, dict[str, set[Segment]]] = defaultdict(dict)
    edits: dict[Item, str] = {}
    for line, row in rows:
        try:
            if not row["query_id"]:
                raise FormatError("query_id is empty.")
            query = find_query(row["query_id"])
            edits[query] = row["edit"] or edits.get(query, "")
            if row["reference_id"]:
                original = find_original(row["reference_id"]).name
                held[query].setdefault(original, set()).update(_segments(row))
        except FormatError as error:
            raise FormatError(f"{truth}, line {line}: {error}") from None
    labelled = [
        Query(
            name=item.name,
            kind=item.kind,
            source=item.path,
            edit=edits.get(item) or UNEDITED,
            truth=tuple(
                Truth(name, segments=tuple(sorted(segments, key=lambda s: (s.query, s.original))))
                for name, segments in sorted(held[item].items())
            ),
        )
        for item in asked
    ]
    paths = {item.name: item.path for item in originals}
    return DataSet(paths, labelled, problems=[*more_problems, *problems])


class _Finder:
    """Finds a file by its path or by any ending of that, with or without its extension."""

    def __init__(self, items: Sequence[Item], folder: Path) -> None:
        self._folder = folder
        self._items: dict[str, set[Item]] = defaultdict(set)
        self._exact = {_normal(item.name): item for item in items}
        for item in items:
            for path in (item.path, item.path.with_suffix("")):
                for first in range(len(path.parts)):
                    ending = Path(*path.parts[first:]).as_posix()
                    self._items[_normal(ending)].add(item)

    def __call__(self, name: str) -> Item:
        key = _normal(name).removeprefix("./")
        key = key.removeprefix("'") if FORMULA_START.match(key) else key
        items = {self._exact[key]} if key in self._exact else self._items.get(key)
        if not items:
            raise FormatError(f"no readable picture or video in {self._folder} is called {name!r}.")
        if len(items) > 1:
            raise FormatError(f"{name!r} could be {len(items)} files; give its path and extension.")
        return next(iter(items))


def _normal(name: str) -> str:
    text = name.encode(errors="backslashreplace").decode()
    return unicodedata.normalize("NFC", text).replace("\\", "/").strip()


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header with its line, by column. Titles and empty rows are passed over."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FormatError(f"{path} is not UTF-8 text; save it as CSV UTF-8.") from None
    for delimiter in ",;\t|":
        lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            header = next((h for h in map(_header, lines) if _REQUIRED.issubset(h)), None)
            body = [(lines.line_num, cells) for cells in lines if "".join(cells).strip()]
        except csv.Error as error:
            raise FormatError(f"{path}, line {lines.line_num}: {error}.") from None
        if header:
            break
    else:
        raise FormatError(f"{path} has no header with the columns query_id and reference_id.")
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise FormatError(f"{path} has two columns for {twice}.")
    for line, cells in body:
        if _header(cells) == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise FormatError(f"{path}, line {line}: the row has more cells than the header.")
        yield line, defaultdict(str, zip(header, map(str.strip, cells), strict=False))


def _header(cells: Sequence[str]) -> list[str]:
    """The known name of each column, or nothing."""
    known = {name.replace("_", ""): column for name, column in _COLUMNS.items()}
    return [known.get(re.sub(r"[\W_]", "", cell.lower()), "") for cell in cells]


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
