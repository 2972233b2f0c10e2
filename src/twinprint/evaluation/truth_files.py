"""Read a CSV file that a person made, and find the files that it names."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from twinprint.errors import FormatError
from twinprint.exchange.hashlist.entries import FORMULA_START


class Finder:
    """Gives a file's key for its path or for any ending of that, with or without its extension."""

    def __init__(self, files: Mapping[str, Path], folder: Path) -> None:
        self._folder = folder
        self._keys: dict[str, set[str]] = defaultdict(set)
        self._exact = {_normal(key): key for key in files}
        for key, file in files.items():
            for path in (file, file.with_suffix("")):
                for first in range(len(path.parts)):
                    ending = Path(*path.parts[first:]).as_posix()
                    self._keys[_normal(ending)].add(key)

    def __call__(self, name: str) -> str:
        text = _normal(name).removeprefix("./")
        text = text.removeprefix("'") if FORMULA_START.match(text) else text
        keys = {self._exact[text]} if text in self._exact else self._keys.get(text)
        if not keys:
            raise FormatError(f"no readable picture or video in {self._folder} is called {name!r}.")
        if len(keys) > 1:
            raise FormatError(f"{name!r} could be {len(keys)} files; give its path and extension.")
        return next(iter(keys))


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{path}, line {line}: {error}") from None


def read_rows(
    path: Path, columns: Mapping[str, str], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header with its line, by column. Titles and empty rows are passed over.

    `columns` gives the column that each heading stands for.
    """
    known = {name.replace("_", ""): column for name, column in columns.items()}

    def headings(cells: Sequence[str]) -> list[str]:
        return [known.get(re.sub(r"[\W_]", "", cell.lower()), "") for cell in cells]

    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FormatError(f"{path} is not UTF-8 text; save it as CSV UTF-8.") from None
    for delimiter in ",;\t|":
        lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            header = next((h for h in map(headings, lines) if set(required).issubset(h)), None)
            body = [(lines.line_num, cells) for cells in lines if "".join(cells).strip()]
        except csv.Error as error:
            raise FormatError(f"{path}, line {lines.line_num}: {error}.") from None
        if header:
            break
    else:
        raise FormatError(f"{path} has no header with the columns {' and '.join(required)}.")
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise FormatError(f"{path} has two columns for {twice}.")
    for line, cells in body:
        if headings(cells) == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise FormatError(f"{path}, line {line}: the row has more cells than the header.")
        yield line, defaultdict(str, zip(header, map(str.strip, cells), strict=False))


def _normal(name: str) -> str:
    text = name.encode(errors="backslashreplace").decode()
    return unicodedata.normalize("NFC", text).replace("\\", "/").strip()
