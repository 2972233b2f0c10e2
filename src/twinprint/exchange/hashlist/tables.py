"""Hash lists in lines: CSV under a header, or text in which the hash shows what the rest is."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice
from typing import TYPE_CHECKING

from twinprint.errors import FormatError
from twinprint.exchange.hashlist import entries, meta_forms
from twinprint.exchange.hashlist.cells import Cells
from twinprint.exchange.hashlist.entries import HEX, MD5_HEX, is_number, located
from twinprint.exchange.hashlist.json_forms import read_cells
from twinprint.exchange.hashlist.types import Types
from twinprint.methods.pdq.hashes import Row
from twinprint.store.records import ListedHash

if TYPE_CHECKING:
    from _csv import Reader

VIDEO_MARK = "# video: "
"""Starts the comment that names the frames below it."""

_DELIMITERS = ",;\t|"
_WHOLE_HASH, _WHOLE_MD5 = (
    re.compile(rf"(?<![^\s\"',;|]){digits.pattern}(?![^\s\"',;|])", re.IGNORECASE)
    for digits in (HEX, MD5_HEX)
)
_BARE = re.compile(r"(?:(pdq) )?([0-9a-f]{64})")
# Meta's hasher prints hash,quality,name and quotes nothing, so the name is the rest of the line.
_UNQUOTED_NAME = re.compile(r'([0-9a-f]{64})([,;\t])(\d+)\2(?!\s*"(?:[^"]|"")*"(?:\2|$))(.*)')
_TITLE_LINES = 50

# All the frames of a video may be in one cell, and the default allows under half an hour.
csv.field_size_limit(max(csv.field_size_limit(), 16 << 20))


@dataclass
class _Video:
    frames: dict[float, Row] = field(default_factory=dict)
    labels: set[str] = field(default_factory=set)


def read_lines(lines: Iterator[str], types: Types) -> Iterator[ListedHash]:
    """The stills in order, then the videos, whose rows a spreadsheet may have sorted apart."""
    top = list(islice(lines, _TITLE_LINES))
    header, lines = _find_header(top), chain(top, lines)
    videos: defaultdict[str, list[_Video]] = defaultdict(lambda: [_Video()])
    for number, cells in _under_header(lines, *header) if header else _without_header(lines):
        try:
            if cells.frame or cells.seconds:
                _take_frame(cells, videos[cells.name])
            else:
                yield from read_cells(cells, types)
        except FormatError as error:
            raise FormatError(f"line {number}: {error}") from error
    for name, same_name in videos.items():
        for video in same_name:
            label = ", ".join(sorted(video.labels - {""}))
            yield entries.video(list(video.frames.values()), name, label)


def _take_frame(cells: Cells, same_name: list[_Video]) -> None:
    if not cells.seconds:
        raise FormatError("the frame has no time in seconds")
    row = entries.parse_row(cells.hash, cells.quality, cells.frame, cells.seconds)
    place = row.number if cells.frame else row.seconds
    # Lists are often joined end to end: a frame that comes again starts the next video.
    if same_name[-1].frames.get(place, row) != row:
        same_name.append(_Video())
    same_name[-1].frames[place] = row
    same_name[-1].labels.add(cells.label)


def _find_header(lines: Sequence[str]) -> tuple[int, str] | None:
    """The header's place and delimiter: of the lines above the first hash, the last that fits."""
    header = None
    for place, line in enumerate(lines):
        if _has_hash(line) or meta_forms.parse_line(line.strip()):
            break
        delimiter = max(_DELIMITERS, key=line.count)
        with located(f"line {place + 1}"):
            titles = [] if _is_comment(line) else _split(line, delimiter)
            if entries.has_hashes(entries.find_columns(*titles)):
                header = place, delimiter
    return header


def _under_header(lines: Iterator[str], place: int, delimiter: str) -> Iterator[tuple[int, Cells]]:
    header = next(islice(lines, place, None))
    titles, width = _split(header, delimiter), header.count(delimiter) + 1
    columns = dict(entries.find_columns(*titles))
    if "frame" not in columns and titles[columns.get("seconds", 0)].lower() == "timestamp":
        # Without frame numbers, it is the date of an entry.
        columns.pop("seconds")
    title = entries.plain(titles[columns["hash"]]) if "hash" in columns else ""
    titled_type = entries.type_in_title(title)
    reader = _reader(lines, delimiter)
    number = place + 2
    try:
        for row in reader:
            row = _trim(row)
            if row and row != titles and (row[0].isalnum() or not _is_comment_row(row, delimiter)):
                if (count := len(row)) > width:
                    raise FormatError(f"line {number}: there are more cells than in the header")
                cells = Cells()
                for column, at in columns.items():
                    if at < count:
                        cell = row[at]
                        setattr(cells, column, _unguard(cell) if cell[:1] == "'" else cell)
                cells.type = cells.type or titled_type
                if title == "signalstr" and "collab" in columns:
                    meta_forms.with_opinion(cells, cells.collab, cells.label, cells.tags.split())
                yield number, cells
            number = place + reader.line_num + 2
    except csv.Error as error:
        raise FormatError(f"line {number}: broken CSV ({error})") from error


def _without_header(lines: Iterator[str]) -> Iterator[tuple[int, Cells]]:
    video, in_free_text = "", False
    first_with: dict[bool, int] = {}
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if bare := _BARE.fullmatch(line):
            in_free_text = False
            yield number, Cells(bare[2], type=bare[1] or "")
        elif line.startswith(VIDEO_MARK):
            video = line.removeprefix(VIDEO_MARK).rstrip(_DELIMITERS)
        elif line.strip(_DELIMITERS + '" ') and not _is_comment(line):
            cells = meta_forms.parse_line(line)
            if not cells and in_free_text and not _has_hash(line):
                continue
            try:
                if not cells:
                    type_, rest = meta_forms.split_type(line)
                    cells = _parse_line(rest)
                    cells.type = type_
                if cells.second_of_three is not None:
                    first_with.setdefault(is_number(cells.second_of_three), number)
                if len(first_with) > 1:
                    raise FormatError(
                        f"a number follows the hash on line {first_with[True]}, and a name on line "
                        f"{first_with[False]}; add a header such as hash,quality,name"
                    )
            except FormatError as error:
                raise FormatError(f"line {number}: {error}") from error
            if cells.seconds:
                cells.name = video
            in_free_text = cells.type in meta_forms.FREE_TEXT
            yield number, cells


def _parse_line(line: str) -> Cells:
    if line.startswith("["):
        return Cells(line)
    found = _has_hash(line)
    if not found:
        if not re.search(r"[\s,;|]", line):
            return Cells(line)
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
    parsed = _by_position(cells, HEX if len(found[1]) == 64 else MD5_HEX)
    if len(cells) == 3 and cells[0] == parsed.hash and cells[1]:
        parsed.second_of_three = cells[1]
    return parsed


def _by_position(cells: list[str], digits: re.Pattern[str]) -> Cells:
    match list(dropwhile(lambda cell: not cell, cells)):
        case [frame, quality, hash_, seconds] if HEX.fullmatch(hash_) and is_number(frame):
            return Cells(hash_, quality, frame=frame, seconds=seconds or "nothing")
        case [name, hash_, *rest] if not digits.fullmatch(name):
            quality = rest.pop(0) if rest and is_number(rest[0]) else ""
            if digits.fullmatch(hash_) and len(rest) <= 1:
                return Cells(hash_, quality, name, *rest)
        case [hash_, name, *rest] if digits is MD5_HEX and len(rest) <= 1:  # It has no quality.
            return Cells(hash_, "", name, *rest)
        case [hash_, quality, *rest] if not quality or is_number(quality):
            # A number in place of the name may be a frame's time.
            if len(rest) <= 2 and not (rest and is_number(rest[0])):
                return Cells(hash_, quality, *rest)
        case [hash_, *rest] if len(rest) <= 2 and not any(map(digits.fullmatch, rest)):
            return Cells(hash_, "", *rest)
    raise FormatError(
        "it is not clear what the cells are; add a header such as hash,quality,name,label "
        "or frame,quality,hash,seconds"
    )


def _has_hash(line: str) -> re.Match[str] | None:
    return _WHOLE_HASH.search(line) or _WHOLE_MD5.search(line)


def _is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith(("#", "sep="))


def _is_comment_row(row: list[str], delimiter: str) -> bool:
    """Under a header, a row whose first cell starts with # may still be a row."""
    return _is_comment(row[0]) and not _has_hash(delimiter.join(row))


def _reader(lines: Iterator[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return _trim(line.split(delimiter))
    try:
        return _trim(next(_reader(iter([line]), delimiter), []))
    except csv.Error:
        # In text, a quote is part of a name.
        return _trim(line.split(delimiter))


def _trim(cells: list[str]) -> list[str]:
    """Without the padding and empty columns that spreadsheets add."""
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _unguard(cell: str) -> str:
    """Of a cell that starts with a quote."""
    is_hash = HEX.fullmatch(cell[1:]) or MD5_HEX.fullmatch(cell[1:])
    return cell[1:] if is_hash or entries.FORMULA_START.match(cell) else cell
