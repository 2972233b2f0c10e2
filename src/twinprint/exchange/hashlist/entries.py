"""An entry of a hash list, and the values that it is made from."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from twinprint.errors import FormatError
from twinprint.media.limits import MAX_SECONDS
from twinprint.methods import DIGEST_SIZES
from twinprint.methods.pdq.hashes import MIN_QUALITY, Hashes, Row, still_fingerprint
from twinprint.store.records import ListedHash

HEX = re.compile(r"(?:0x)?([0-9a-f]{64})", re.IGNORECASE)
MD5_HEX = re.compile(r"(?:0x)?([0-9a-f]{32})", re.IGNORECASE)
FORMULA_START = re.compile(r"[' ]*[=+\-@\t\r]")
"""A cell that a spreadsheet would run. In CSV, one more quote is put before it."""

_COLUMNS = {
    "hash": "hash hashes hex pdq pdqhash pdqhex hashpdq hashvalue vpdq vpdqhash signal signalstr "
    "signalval indicator",
    "sha256": "sha256 sha256hash sha256sum hashsha256",
    "md5": "md5 md5hash md5sum hashmd5 videomd5 photomd5",
    "type": "signaltype hashtype indicatortype type",
    "quality": "quality pdqquality",
    "name": "name filename file filepath path original id url",
    "label": "label labels category tag tags",
    "tags": "tags",
    "collab": "collab",
    "frame": "frame framenumber",
    "seconds": "seconds timestamp",
}
_NUMBER = re.compile(r"\d{1,12}(?:[.,]\d*)?(?:e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""1,000 would be read as 1."""
_MAX_FRAME = 2**32 - 1


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def still(digits: str, quality: str = "", name: str = "", label: str = "") -> ListedHash:
    bits = _parse_hex(digits)
    level = _quality(quality)
    fingerprint = still_fingerprint(bits, level) if level >= MIN_QUALITY else None
    return ListedHash(name or f"pdq:{bits.hex()}", "image", fingerprint, label or None)


def video(rows: Sequence[Row], name: str = "", label: str = "") -> ListedHash:
    """An unnamed video is given its name by `read_hash_list`."""
    if not rows:
        raise FormatError("the video has no frames")
    hashes = Hashes.of("video", sorted(rows, key=lambda row: (row.seconds, row.number)))
    fingerprint = hashes.to_bytes() if hashes.usable.any() else None
    return ListedHash(name, "video", fingerprint, label or None)


def exact(method: str, digits: str, name: str = "", label: str = "") -> ListedHash:
    """From a file's SHA-256 or MD5."""
    data = _parse_hex(digits, method.upper(), DIGEST_SIZES[method])
    return ListedHash(name or f"{method}:{data.hex()}", "file", data, label or None, method)


def parse_row(hash_: str, quality: str = "", frame: str = "", seconds: str = "") -> Row:
    """A frame from its values as text."""
    return Row(
        _parse_hex(hash_.strip()),
        _quality(quality),
        _whole("frame number", frame or "0", _MAX_FRAME),
        _number("time in seconds", seconds or "0", MAX_SECONDS),
    )


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def plain(title: str) -> str:
    """A title or a type, without case, punctuation or a remark in brackets."""
    return re.sub(r"\([^()]*\)|[\W_]", "", title).lower()


@lru_cache(maxsize=256)
def find_columns(*titles: str) -> dict[str, int]:
    """Where each known column is among a header's titles, or an object's keys."""
    words = list(map(plain, titles))
    columns = {}
    for column, names in _COLUMNS.items():
        if title := next((name for name in names.split() if name in words), None):
            if words.count(title) > 1:
                raise FormatError(f"two columns are called {title}")
            columns[column] = words.index(title)
    return columns


def has_hashes(columns: dict[str, int]) -> bool:
    return not columns.keys().isdisjoint(("hash", *DIGEST_SIZES))


def type_in_title(title: str) -> str:
    return "pdq" if "pdq" in title.lower() else ""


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


@lru_cache(maxsize=256)
def _quality(text: str) -> int:
    """A hash of unknown quality is trusted."""
    return _whole("quality", text or "100", 100)


def _parse_hex(text: str, what: str = "PDQ", size: int = 32) -> bytes:
    digits = text if len(text) == 2 * size else text.strip().lower().removeprefix("0x")
    try:
        if len(data := bytes.fromhex(digits)) == size == len(digits) / 2:
            return data
    except ValueError:
        pass
    if not text:
        raise FormatError("the hash is missing")
    if re.fullmatch(r"\d[.,]?\d*E\+\d+", text):
        raise FormatError(
            f"a spreadsheet has rounded the hash to {text}; format the column as text"
        )
    raise FormatError(f"{quote(text)} is no {what} hash, which has {2 * size} hex digits")


def _number(what: str, text: str, most: int) -> float:
    if not is_number(text) or (value := float(text.replace(",", "."))) > most:
        raise FormatError(f"the {what} must be a number from 0 to {most}, not {quote(text)}")
    return value


def _whole(what: str, text: str, most: int) -> int:
    if _THOUSANDS.fullmatch(text) or (value := _number(what, text, most)) % 1:
        raise FormatError(f"the {what} must be a plain whole number, not {quote(text)}")
    return int(value)
