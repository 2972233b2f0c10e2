"""What an index needs of a store and of a method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

Numbered = tuple[int, int, bytes]
"""A fingerprint's serial number, id and bytes."""


@dataclass(frozen=True)
class Revision:
    """Changes whenever a method's set of fingerprints does."""

    last_serial: int
    """Fingerprints are numbered in the order in which they are committed."""
    removals: int


class Stored(Protocol):
    @property
    def id(self) -> int | None: ...

    @property
    def data(self) -> bytes | None: ...


class Source(Protocol):
    """See `store.Store`."""

    folder: Path

    def revision(self, method: str) -> Revision: ...

    def fingerprint_ids(self, method: str, *, after: int = 0) -> list[int]: ...

    def fetch(self, fingerprint_id: int) -> Stored | None: ...

    def shard(self, number: int, count: int) -> "Source": ...


class Keyed(Protocol):
    """See `methods.base.Method`."""

    name: ClassVar[str]
    keys_version: ClassVar[int]
    cells: ClassVar[int | None]

    def keys(self, fingerprint: bytes) -> Any: ...

    def new_index(self) -> Any: ...
