"""An entry of a hash list, and the values that it is made from."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from twinprint.errors import FormatError
from twinprint.media.limits import MAX_SECONDS
from twinprint.methods.pdq.hashes import MIN_QUALITY, VERSION, Hashes, Row
from twinprint.records import Kind

HEX = re.compile(r"(?:0x)?([0-9a-f]{64})", re.IGNORECASE)
FORMULA_START = re.compile(r"[' ]*[=+\-@\t\r]")
"""A cell that a spreadsheet would run. In CSV, one more quote is put before it."""

_COLUMNS = {
    "hash": "hash hashes hex pdq pdqhash pdqhex hashpdq hashvalue vpdq vpdqhash signal indicator",
    "quality": "quality pdqquality",
    "name": "name filename file filepath path original id url",
    "label": "label labels category tag tags",
    "frame": "frame framenumber",
    "seconds": "seconds timestamp",
}
_NUMBER = re.compile(r"\d{1,12}(?:[.,]\d*)?(?:e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""1,000 would be read as 1."""
_MAX_FRAME = 2**32 - 1


@dataclass(frozen=True, slots=True)
class ListedHash:
    name: str
    kind: Kind
    fingerprint: bytes | None
    """None if its quality is too low for it to match anything."""
    label: str | None = None
    method: str = "pdq"
    version: int = VERSION

    @property
    def qualified_name(self) -> str:
        """A name for when other content already has its own."""
        return f"{self.name} [{digest(self.fingerprint or b'')}]"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def still(row: Row, name: str = "", label: str = "") -> ListedHash:
    return _entry("image", [row], name or f"pdq:{row.hash.hex()}", label)


def video(rows: Sequence[Row], name: str = "", label: str = "") -> ListedHash:
    """An unnamed video is given its name by `read_hash_list`."""
    if not rows:
        raise FormatError("the video has no frames")
    return _entry("video", sorted(rows, key=lambda row: (row.seconds, row.number)), name, label)


def _entry(kind: Kind, rows: Sequence[Row], name: str, label: str) -> ListedHash:
    usable = any(row.quality >= MIN_QUALITY for row in rows)
    return ListedHash(
        name, kind, Hashes.of(kind, rows).to_bytes() if usable else None, label or None
    )


def parse_row(hash_: str, quality: str = "", frame: str = "", seconds: str = "") -> Row:
    """A row from its values as text. A hash of unknown quality is trusted."""
    return Row(
        _parse_hex(hash_.strip()),
        _whole("quality", quality or "100", 100),
        _whole("frame number", frame or "0", _MAX_FRAME),
        _number("time in seconds", seconds or "0", MAX_SECONDS),
    )


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def find_columns(titles: Sequence[str]) -> dict[str, int]:
    """Where each known column is among a header's titles, or an object's keys."""
    plain = [re.sub(r"\([^()]*\)|[\W_]", "", title).lower() for title in titles]
    columns = {}
    for column, names in _COLUMNS.items():
        if title := next((name for name in names.split() if name in plain), None):
            if plain.count(title) > 1:
                raise FormatError(f"two columns are called {title}")
            columns[column] = plain.index(title)
    return columns


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where in the list an error is."""
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{place}: {error}") from error


def guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell


def quote(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def _parse_hex(text: str) -> bytes:
    if found := HEX.fullmatch(text):
        return bytes.fromhex(found[1])
    if not text:
        raise FormatError("the hash is missing")
    if re.fullmatch(r"\d[.,]?\d*E\+\d+", text):
        raise FormatError(
            f"a spreadsheet has rounded the hash to {text}; format the column as text"
        )
    raise FormatError(f"{quote(text)} is no PDQ hash, which has 64 hex digits")


def _number(what: str, text: str, most: int) -> float:
    if not is_number(text) or (value := float(text.replace(",", "."))) > most:
        raise FormatError(f"the {what} must be a number from 0 to {most}, not {quote(text)}")
    return value


def _whole(what: str, text: str, most: int) -> int:
    if _THOUSANDS.fullmatch(text) or (value := _number(what, text, most)) % 1:
        raise FormatError(f"the {what} must be a plain whole number, not {quote(text)}")
    return int(value)
