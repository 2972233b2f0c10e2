"""Hash lists in JSON."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from twinprint.errors import FormatError, TooLittleDetail, UsageError
from twinprint.exchange.hashlist import entries
from twinprint.exchange.hashlist.entries import ListedHash, located
from twinprint.methods import DEFAULT_METHOD, get_method
from twinprint.methods.pdq.hashes import MIN_QUALITY, Row


def parse_hash(text: str) -> bytes:
    """The `pdq` fingerprint of 64 hex digits, or of a vPDQ list of "hex,quality,seconds"."""
    try:
        fingerprint = parse_signal(text).fingerprint
    except FormatError as error:
        raise FormatError(f"The hash cannot be read: {error}.") from error
    if fingerprint is None:
        raise TooLittleDetail(f"No frame has a quality of {MIN_QUALITY} or more.")
    return fingerprint


def parse_signal(signal: object, quality: str = "", name: str = "", label: str = "") -> ListedHash:
    """A still's hash, or a video's list of frames, which may still be in JSON."""
    if isinstance(signal, str) and signal.lstrip().startswith("["):
        signal = load(signal)
    if isinstance(signal, list):
        return entries.video([_frame(*item) for item in enumerate(signal)], name, label)
    return entries.still(entries.parse_row(_text(signal), quality), name, label)


def load(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        raise FormatError(f"broken JSON at {line}column {error.colno} ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise FormatError("the JSON is nested too deeply or holds an endless number") from error


def read_value(value: object) -> Iterator[ListedHash]:
    """The entries in a whole document, or in one line of JSON Lines."""
    if isinstance(value, list) and not _is_frames(value):
        for number, item in enumerate(value, 1):
            with located(f"item {number}"):
                yield _read_object(item) if isinstance(item, dict) else parse_signal(item)
    elif isinstance(value, dict) and not _is_record(value):
        for name, signal in value.items():
            with located(f"key {entries.quote(name)}"):
                yield parse_signal(signal, name=name)
    elif isinstance(value, dict) and _is_wrapper(value):
        yield from read_value(value["hashes"])
    else:
        yield _read_object(value) if isinstance(value, dict) else parse_signal(value)


def _is_frames(items: list[Any]) -> bool:
    return bool(items) and isinstance(items[0], str) and "," in items[0]


def _is_record(value: dict[str, Any]) -> bool:
    return "fingerprint" in value or "hash" in entries.find_columns(list(value))


def _is_wrapper(value: dict[str, Any]) -> bool:
    return isinstance(value.get("hashes"), list) and not _is_frames(value["hashes"])


def _read_object(record: dict[str, Any]) -> ListedHash:
    values = list(record.values())
    fields = {key: values[at] for key, at in entries.find_columns(list(record)).items()}
    quality, name, label = (_text(fields.get(key)) for key in ("quality", "name", "label"))
    if "fingerprint" in record and "hash" not in fields:
        return _read_fingerprint(record, name, label)
    if "frame" in fields or "seconds" in fields:
        raise FormatError('give a video as one list of "hex,quality,seconds"')
    return parse_signal(fields.get("hash"), quality, name, label)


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
