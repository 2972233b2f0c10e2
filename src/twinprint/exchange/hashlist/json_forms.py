"""Hash lists in JSON."""

import base64
import json
from collections.abc import Iterator
from itertools import starmap
from typing import Any

from twinprint.errors import FormatError, TooLittleDetail, UsageError
from twinprint.exchange.hashlist import entries
from twinprint.exchange.hashlist.cells import Cells
from twinprint.exchange.hashlist.entries import located
from twinprint.exchange.hashlist.types import Types
from twinprint.methods import DEFAULT_METHOD, DIGEST_SIZES, get_method
from twinprint.methods.pdq.hashes import MIN_QUALITY, Row
from twinprint.store.records import ListedHash


def parse_hash(text: str) -> bytes:
    """The `pdq` fingerprint of 64 hex digits, or of a vPDQ list of "hex,quality,seconds"."""
    fingerprint = parse_one(text, "pdq").fingerprint
    assert fingerprint is not None
    return fingerprint


def parse_one(text: str, type_: str | None = None) -> ListedHash:
    """A hash to search with. Without a `type_`, its length or form tells."""
    try:
        [entry] = read_cells(Cells(text.strip()), Types(type_))
    except FormatError as error:
        raise FormatError(f"The hash cannot be read: {error}.") from error
    if entry.fingerprint is None:
        raise TooLittleDetail(f"No frame has a quality of {MIN_QUALITY} or more.")
    return entry


def read_cells(cells: Cells, types: Types) -> list[ListedHash]:
    """An entry for each of its hashes, under one name. A video's is a list of frames in JSON."""
    signal, name, label, found = cells.hash, cells.name, cells.label, []
    has_digests = cells.sha256 or cells.md5
    if signal or not has_digests:
        is_list = signal.startswith("[")
        type_ = types.resolve(cells.type or "vpdq" * is_list, signal, cells.quality)
        if type_ in DIGEST_SIZES:
            found.append(entries.exact(type_, signal, name, label))
        elif type_ and is_list:
            found.append(entries.video([*starmap(_frame, enumerate(load(signal)))], name, label))
        elif type_:
            found.append(entries.still(signal, cells.quality, name, label))
    for method in DIGEST_SIZES if has_digests else ():
        if digits := getattr(cells, method):
            found.append(entries.exact(method, digits, found[0].name if found else name, label))
    return found


def load(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        raise FormatError(f"broken JSON at {line}column {error.colno} ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise FormatError("the JSON is nested too deeply or holds an endless number") from error


def read_value(value: object, types: Types) -> Iterator[ListedHash]:
    """The entries in a whole document, or in one line of JSON Lines."""
    if isinstance(value, list) and not _is_frames(value):
        for number, item in enumerate(value, 1):
            with located(f"item {number}"):
                yield from _read_item(item, types)
    elif isinstance(value, dict) and not _is_record(value):
        for name, signal in value.items():
            with located(f"key {entries.quote(name)}"):
                yield from read_cells(Cells(_signal(signal), name=name), types)
    elif isinstance(value, dict) and _is_wrapper(value):
        yield from read_value(value["hashes"], types)
    else:
        yield from _read_item(value, types)


def _is_frames(items: list[Any]) -> bool:
    return bool(items) and isinstance(items[0], str) and "," in items[0]


def _is_record(value: dict[str, Any]) -> bool:
    is_banked = isinstance(value.get("signals"), dict)
    return is_banked or "fingerprint" in value or entries.has_hashes(entries.find_columns(*value))


def _is_wrapper(value: dict[str, Any]) -> bool:
    return isinstance(value.get("hashes"), list) and not _is_frames(value["hashes"])


def _read_item(item: object, types: Types) -> list[ListedHash]:
    if not isinstance(item, dict):
        return read_cells(Cells(_signal(item)), types)
    titles, values = list(item), list(item.values())
    columns = entries.find_columns(*titles)
    cells = Cells()
    for column, at in columns.items():
        setattr(cells, column, (_signal if column == "hash" else _text)(values[at]))
    if isinstance(item.get("signals"), dict):
        return _read_banked(item, cells, types)
    if "fingerprint" in item and "hash" not in columns:
        return [_read_fingerprint(item, cells.name, cells.label)]
    if "frame" in columns or "seconds" in columns:
        raise FormatError('give a video as one list of "hex,quality,seconds"')
    if "hash" in columns:
        cells.type = cells.type or entries.type_in_title(titles[columns["hash"]])
    return read_cells(cells, types)


def _read_banked(record: dict[str, Any], cells: Cells, types: Types) -> list[ListedHash]:
    """One content of a bank in Meta's Hasher-Matcher-Actioner."""
    if record.get("enabled") is False:
        types.skipped["disabled"] += 1
        return []
    found: list[ListedHash] = []
    for type_, signal in record["signals"].items():
        if signal:
            name = found[0].name if found else cells.name
            found += read_cells(Cells(_signal(signal), "", name, cells.label, type=type_), types)
    return found


def _signal(value: object) -> str:
    return json.dumps(value) if isinstance(value, list) else _text(value)


def _read_fingerprint(record: dict[str, Any], name: str, label: str) -> ListedHash:
    """What `hash` prints for the methods other than `pdq`."""
    if record.get("method") == DEFAULT_METHOD:  # Reading one would run a decoder in this process.
        raise FormatError(f"{DEFAULT_METHOD} fingerprints travel in exports only")
    try:
        method = get_method(_text(record.get("method")))
        data = base64.b64decode(_text(record["fingerprint"]), validate=True)
        method.keys(data)
    except (ValueError, UsageError, FormatError) as error:
        raise FormatError(f"the fingerprint cannot be read ({str(error).rstrip('.')})") from error
    kind, version = record.get("kind"), record.get("version", 0)
    if kind not in tuple(method.kinds) or version not in range(1, method.version + 1):
        raise FormatError(f"the kind or version is not one that {method.name} has in this release")
    name = name or f"{method.name}:{entries.digest(data)}"
    return ListedHash(name, kind, data, label or None, method.name, int(version))


def _frame(number: int, item: object) -> Row:
    with located(f"frame {number + 1}"):
        values = [value.strip() for value in _text(item).split(",")]
        if len(values) != 3 or not all(values):
            raise FormatError(f'expected "hex,quality,seconds", not {entries.quote(_text(item))}')
        return entries.parse_row(values[0], values[1], str(number), values[2])


def _text(value: object) -> str:
    """A value as a cell would hold it. A list of labels becomes one."""
    if isinstance(value, str):
        return value.strip()
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise FormatError("expected text or a number, not a list or object")
    return ", ".join(str(item).strip() for item in items if item is not None)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result and result[key] != value:
            raise FormatError(f"the key {entries.quote(key)} is given twice")
        result[key] = value
    return result
