"""A name is unique within its collection. A *key* is the two as one text, unique in a store.

In the default collection a name is its own key, as every name was in format 1. Any other's keys
share a prefix, so one range of the index of names holds a whole collection, in order.
"""

from twinprint.errors import UsageError
from twinprint.records import DEFAULT_COLLECTION

_MARK = "\U0010ffff"
"""The last code point, which Unicode reserves for a program's own use."""


def key_of(collection: str, name: str) -> str:
    return name if collection == DEFAULT_COLLECTION else f"{_MARK}{collection}{_MARK}{name}"


def split_key(key: str) -> tuple[str, str]:
    """The collection and the name."""
    if key.startswith(_MARK) and key.count(_MARK) > 1:
        _, collection, name = key.split(_MARK, 2)
        return collection, name
    return DEFAULT_COLLECTION, key


def key_range(collection: str, prefix: str = "") -> tuple[bytes, bytes]:
    """In UTF-8, where the keys of the names with this prefix begin, and what they come before."""
    start = key_of(collection, prefix).encode("utf-8", "surrogatepass")
    return start, (start + b"\xff" if start else _MARK.encode())  # No UTF-8 holds 0xff.


def require_plain(name: str) -> None:
    """A name must not pass for a key into another collection."""
    if name.startswith(_MARK):
        raise UsageError("A name cannot begin with the noncharacter U+10FFFF.")
