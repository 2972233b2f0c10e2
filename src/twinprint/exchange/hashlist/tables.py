"""Hash lists in lines: CSV under a header, or text in which the hash shows what the rest is."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice
from typing import TYPE_CHECKING

from twinprint.errors import FormatError
from twinprint.exchange.hashlist import entries
from twinprint.exchange.hashlist.entries import HEX, ListedHash, is_number, located
from twinprint.exchange.hashlist.json_forms import parse_signal
from twinprint.methods.pdq.hashes import Row

if TYPE_CHECKING:
    from _csv import Reader

VIDEO_MARK = "# video: "
"""Starts the comment that names the frames below it."""

_DELIMITERS = ",;\t|"
_WHOLE_HASH = re.compile(rf"(?<![^\s\"',;|]){HEX.pattern}(?![^\s\"',;|])", re.IGNORECASE)
# python-threatexchange puts the type of a signal before it.
_TYPE = re.compile(r"\s*v?pdq(?:\s+|\s*[,;]\s*)(?=\[|\"?[0-9a-f]{64})", re.IGNORECASE)
# Meta's hasher prints hash,quality,name and quotes nothing, so the name is the rest of the line.
_UNQUOTED_NAME = re.compile(r'([0-9a-f]{64})([,;\t])(\d+)\2(?!\s*"(?:[^"]|"")*"(?:\2|$))(.*)')
_TITLE_LINES = 50


@dataclass
class _Cells:
    hash: str = ""
    quality: str = ""
    name: str = ""
    label: str = ""
    frame: str = ""
    seconds: str = ""
    second_of_three: str | None = None
    """The cell after the hash in `hex,quality,name` or `hex,name,label`, which look alike."""


@dataclass
class _Video:
    frames: dict[float, Row] = field(default_factory=dict)
    labels: set[str] = field(default_factory=set)


def read_lines(lines: Iterator[str]) -> Iterator[ListedHash]:
    """The stills in order, then the videos, whose rows a spreadsheet may have sorted apart."""
    top = list(islice(lines, _TITLE_LINES))
    header, lines = _find_header(top), chain(top, lines)
    videos: defaultdict[str, list[_Video]] = defaultdict(lambda: [_Video()])
    for number, cells in _under_header(lines, *header) if header else _without_header(lines):
        with located(f"line {number}"):
            if not (cells.frame or cells.seconds):
                yield parse_signal(cells.hash, cells.quality, cells.name, cells.label)
                continue
            if not cells.seconds:
                raise FormatError("the frame has no time in seconds")
            row = entries.parse_row(cells.hash, cells.quality, cells.frame, cells.seconds)
            place = row.number if cells.frame else row.seconds
            same_name = videos[cells.name]
            # Lists are often joined end to end: a frame that comes again starts the next video.
            if same_name[-1].frames.get(place, row) != row:
                same_name.append(_Video())
            same_name[-1].frames[place] = row
            same_name[-1].labels.add(cells.label)
    for name, same_name in videos.items():
        for video in same_name:
            label = ", ".join(sorted(video.labels - {""}))
            yield entries.video(list(video.frames.values()), name, label)


def _find_header(lines: Sequence[str]) -> tuple[int, str] | None:
    """The header's place and delimiter: of the lines above the first hash, the last that fits."""
    header = None
    for place, line in enumerate(lines):
        if _WHOLE_HASH.search(line):
            break
        delimiter = max(_DELIMITERS, key=line.count)
        with located(f"line {place + 1}"):
            if not _is_comment(line) and "hash" in entries.find_columns(_split(line, delimiter)):
                header = place, delimiter
    return header


def _under_header(lines: Iterator[str], place: int, delimiter: str) -> Iterator[tuple[int, _Cells]]:
    header = next(islice(lines, place, None))
    titles, width = _split(header, delimiter), header.count(delimiter) + 1
    columns = entries.find_columns(titles)
    if "frame" not in columns and titles[columns.get("seconds", 0)].lower() == "timestamp":
        # Without frame numbers, it is the date of an entry.
        columns.pop("seconds")
    reader = _reader(lines, delimiter)
    number = place + 2
    try:
        for row in reader:
            cells = _trim(row)
            if (
                cells
                and cells != titles
                and not _is_comment(delimiter.join(cells), among_rows=True)
            ):
                if len(cells) > width:
                    raise FormatError(f"line {number}: there are more cells than in the header")
                values = {
                    key: _unguard(cells[at]) for key, at in columns.items() if at < len(cells)
                }
                yield number, _Cells(**values)
            number = place + reader.line_num + 2
    except csv.Error as error:
        raise FormatError(f"line {number}: broken CSV ({error})") from error


def _without_header(lines: Iterator[str]) -> Iterator[tuple[int, _Cells]]:
    video = ""
    first_with: dict[bool, int] = {}
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if line.startswith(VIDEO_MARK):
            video = line.removeprefix(VIDEO_MARK).rstrip(_DELIMITERS)
        elif line.strip(_DELIMITERS + '" ') and not _is_comment(line):
            with located(f"line {number}"):
                cells = _parse_line(line)
                if cells.second_of_three is not None:
                    first_with.setdefault(is_number(cells.second_of_three), number)
                if len(first_with) > 1:
                    raise FormatError(
                        f"a number follows the hash on line {first_with[True]}, and a name on line "
                        f"{first_with[False]}; add a header such as hash,quality,name"
                    )
            if cells.seconds:
                cells.name = video
            yield number, cells


def _parse_line(line: str) -> _Cells:
    if tag := _TYPE.match(line):
        line = line[tag.end() :]
    if line.startswith("["):
        return _Cells(line)
    found = _WHOLE_HASH.search(line)
    if not found:
        if not re.search(r"[\s,;|]", line):
            return _Cells(line)
        raise FormatError(
            f"there is no PDQ hash of 64 hex digits in {entries.quote(line)}, "
            "nor a header with a column called hash"
        )
    before, after = line[: found.start()].rstrip(" \"'"), line[found.end() :].lstrip(" \"'")
    delimiter = next((mark for mark in after[:1] + before[-1:] if mark in _DELIMITERS), None)
    if plain := _UNQUOTED_NAME.fullmatch(line):
        cells = _trim([plain[1], plain[3], plain[4].rstrip(plain[2])])
    elif delimiter:
        cells = _split(line, delimiter)
    else:
        first, _, rest = after.partition(" ")
        words = [first, rest.strip()] if is_number(first) else [after]
        cells = _trim([*filter(None, [before.lstrip("\"'")]), found[0], *words])
    parsed = _by_position(cells)
    if len(cells) == 3 and cells[0] == parsed.hash and cells[1]:
        parsed.second_of_three = cells[1]
    return parsed


def _by_position(cells: list[str]) -> _Cells:
    match list(dropwhile(lambda cell: not cell, cells)):
        case [frame, quality, hash_, seconds] if HEX.fullmatch(hash_) and is_number(frame):
            return _Cells(hash_, quality, frame=frame, seconds=seconds or "nothing")
        case [name, hash_, *rest] if not HEX.fullmatch(name):
            quality = rest.pop(0) if rest and is_number(rest[0]) else ""
            if HEX.fullmatch(hash_) and len(rest) <= 1:
                return _Cells(hash_, quality, name, *rest)
        case [hash_, quality, *rest] if not quality or is_number(quality):
            # A number in place of the name may be a frame's time.
            if len(rest) <= 2 and not (rest and is_number(rest[0])):
                return _Cells(hash_, quality, *rest)
        case [hash_, *rest] if len(rest) <= 2 and not any(map(HEX.fullmatch, rest)):
            return _Cells(hash_, "", *rest)
    raise FormatError(
        "it is not clear what the cells are; add a header such as hash,quality,name,label "
        "or frame,quality,hash,seconds"
    )


def _is_comment(line: str, *, among_rows: bool = False) -> bool:
    """Under a header, a row whose first cell starts with # may still be a row."""
    return line.lstrip(' "').startswith(("#", "sep=")) and not (
        among_rows and _WHOLE_HASH.search(line)
    )


def _reader(lines: Iterator[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return _trim(next(_reader(iter([line]), delimiter), []))
    except csv.Error:
        # In text, a quote is part of a name.
        return _trim(line.split(delimiter))


def _trim(cells: list[str]) -> list[str]:
    """Without the padding and empty columns that spreadsheets add."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _unguard(cell: str) -> str:
    guarded = cell.startswith("'") and (
        entries.FORMULA_START.match(cell) or HEX.fullmatch(cell[1:])
    )
    return cell[1:] if guarded else cell
