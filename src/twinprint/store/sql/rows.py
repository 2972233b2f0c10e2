"""Records as rows, and back."""

import json
from typing import Any

from twinprint.store.records import NotCopy, Original
from twinprint.store.sql.database import UnreadableRow

COLUMNS = (
    "name, kind, added, path, file_size, modified_ns, changed_ns, inode, digest, width, height, "
    "duration, label, warnings, partial"
)
FINGERPRINT = "method, version, CAST(data AS BLOB)"
"""In SQLite, damage can turn the bytes into another type."""


def encode(text: str | None) -> bytes | None:
    return None if text is None else text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return str(data, "utf-8", "surrogatepass")


def from_original(original: Original) -> tuple[Any, ...]:
    """Values for `COLUMNS`."""
    return (
        encode(original.name),
        original.kind,
        original.added,
        encode(original.path),
        original.file_size,
        original.modified_ns,
        original.changed_ns,
        original.inode,
        original.digest and bytes.fromhex(original.digest),
        *(original.size or (None, None)),
        original.duration,
        encode(original.label),
        json.dumps(original.warnings),
        original.partial,
    )


def to_original(row: tuple[Any, ...]) -> Original:
    name, kind, added, path, file_size, modified_ns, changed_ns, inode, digest, *rest = row
    width, height, duration, label, warnings, partial = rest
    try:
        if kind not in ("image", "video"):
            raise ValueError(kind)
        return Original(
            name=decode(name),
            kind=kind,
            added=added,
            path=None if path is None else decode(path),
            file_size=file_size,
            modified_ns=modified_ns,
            changed_ns=changed_ns,
            inode=inode,
            digest=digest and digest.hex(),
            size=None if width is None else (width, height),
            duration=duration,
            label=None if label is None else decode(label),
            warnings=tuple(json.loads(warnings)),
            partial=bool(partial),
        )
    except (ValueError, TypeError, AttributeError) as error:
        raise UnreadableRow("an original's record is unreadable") from error


def to_not_copy(row: tuple[bytes, bytes, float]) -> NotCopy:
    first, second, added = row
    return NotCopy((first.hex(), second.hex()), added)
