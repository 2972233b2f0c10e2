"""Writing a hash list, one file's hashes at a time."""

import base64
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from twinprint.exchange.hashlist.entries import guarded
from twinprint.exchange.hashlist.tables import VIDEO_MARK
from twinprint.methods import DIGEST_SIZES, get_method
from twinprint.methods.pdq.hashes import MIN_QUALITY, Hashes, Row
from twinprint.store.records import ListedHash, Original

_FOLDERS = re.compile(r"^.*[/\\](?=.)", re.DOTALL)
_CSV_COLUMNS = "file", "hash", "quality", "label", "frame", "seconds"


def header_lines(form: str, method: str = "pdq") -> list[str]:
    columns = ("file", method, "label") if method in DIGEST_SIZES else _CSV_COLUMNS
    return [_csv(columns)] if form == "csv" else []


def as_listed(original: Original, method: str, data: bytes, label: str | None) -> ListedHash:
    """A stored fingerprint, with only those of a video's frames that a list holds."""
    if method == "pdq" and original.kind == "video":
        hashes = Hashes.from_bytes(data)
        data = replace(hashes, table=hashes.table[hashes.listed]).to_bytes()
    if method in DIGEST_SIZES:
        return ListedHash(original.name, original.kind, data, label, method)
    known = get_method(method)
    return ListedHash(original.name, original.kind, data, label, known.name, known.version)


def without_folders(entries: Iterable[ListedHash]) -> Iterator[ListedHash]:
    """Each under the last part of its name, and a number if an earlier one has that."""
    seen: Counter[str] = Counter()
    for entry in entries:
        name = _FOLDERS.sub("", entry.name)
        seen[name] += 1
        yield entry._replace(name=name + f" [{seen[name]}]" * (seen[name] > 1))


def list_lines(entry: ListedHash, form: str, *, alone: bool = False) -> Iterator[str]:
    """The entry's lines in the form text, csv, json or threatexchange.

    As text, a video that is `alone` in its list is not named, which is the form of Meta's tools.
    Names are as given: a caller that prints text must escape their line breaks.
    """
    assert entry.fingerprint is not None
    if entry.method in DIGEST_SIZES:
        yield _digest_line(entry, entry.fingerprint.hex(), form)
    elif entry.method != "pdq":
        data = base64.b64encode(entry.fingerprint).decode()
        yield _json(
            entry, kind=entry.kind, method=entry.method, version=entry.version, fingerprint=data
        )
    elif entry.kind == "video":
        yield from _video_lines(entry, Hashes.from_bytes(entry.fingerprint).rows(), form, alone)
    else:
        # A page's first row is of the picture as it is shown.
        pages = {row.number: row for row in reversed(Hashes.from_bytes(entry.fingerprint).rows())}
        yield from _still_lines(entry, list(reversed(pages.values())), form)


def _digest_line(entry: ListedHash, digits: str, form: str) -> str:
    if form == "csv":
        return _csv((entry.name, digits, entry.label or ""))
    if form == "json":
        return _json(entry, **{entry.method: digits})
    if form == "text":
        return f"{entry.method} {digits} {entry.name}"
    return f"{'video_md5' if entry.method == 'md5' else entry.method} {digits}"


def _still_lines(entry: ListedHash, pages: Sequence[Row], form: str) -> Iterator[str]:
    for row in pages:
        digits = row.hash.hex()
        if form == "text":
            yield f"{digits},{row.quality},{entry.name}"
        elif form == "csv":
            yield _csv((entry.name, digits, row.quality, entry.label or "", "", ""))
        elif form == "json":
            page = {"page": row.number + 1} if len(pages) > 1 else {}
            yield _json(entry, hash=digits, quality=row.quality, **page)
        elif row.quality >= MIN_QUALITY:
            # This form cannot carry the quality, so a reader could not discard the hash.
            yield f"pdq {digits}"


def _video_lines(entry: ListedHash, frames: Sequence[Row], form: str, alone: bool) -> Iterator[str]:
    if form == "text":
        if not alone:
            yield VIDEO_MARK + entry.name
        for row in frames:
            yield f"{row.number},{row.quality},{row.hash.hex()},{row.seconds:.3f}"
    elif form == "csv":
        for bits, quality, number, seconds in frames:
            yield _csv((entry.name, bits.hex(), quality, entry.label or "", number, seconds))
    else:
        signal = [f"{row.hash.hex()},{row.quality},{row.seconds:.3f}" for row in frames]
        yield _json(entry, vpdq=signal) if form == "json" else f"vpdq {json.dumps(signal)}"


def _json(entry: ListedHash, **fields: Any) -> str:
    label = {"label": entry.label} if entry.label else {}
    return json.dumps({"file": entry.name, **fields, **label})


def _csv(cells: Sequence[object]) -> str:
    # A spreadsheet that splits at semicolons or tabs must not find a formula after one.
    quoted = any(";" in str(cell) or "\t" in str(cell) for cell in cells)
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC if quoted else csv.QUOTE_MINIMAL)
    writer.writerow(map(guarded, cells))
    return line.getvalue().removesuffix("\r\n")
