"""What a store holds."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from twinprint.records import Kind

Change = Literal["added", "updated", "unchanged"]


@dataclass(frozen=True, kw_only=True)
class Original:
    """A registered picture or video. One from a hash list has no file, digest or size."""

    name: str
    kind: Kind
    added: float
    """Seconds since 1970, when this content was first registered under this name."""
    path: str | None = None
    """Where its file was. That file may since have changed or gone."""
    file_size: int | None = None
    modified_ns: int | None = None
    changed_ns: int | None = None
    """The file's ctime, which also moves when a tool edits it and restores its modified time.

    For a file at a URL, a number derived from its entity tag.
    """
    inode: int | None = None
    """The file's number on its disk, by which it is known after a move."""
    digest: str | None = None
    """SHA-256 of the content, in hex."""
    size: tuple[int, int] | None = None
    """Width and height, as a viewer shows it."""
    duration: float | None = None
    label: str | None = None
    warnings: tuple[str, ...] = ()
    partial: bool = False

    def is_missing(self) -> bool:
        """Whether it had a file, and nothing is at that path now."""
        return self.path is not None and not os.path.exists(self.path)  # noqa: PTH110 (never raises)


@dataclass(frozen=True)
class Fingerprint:
    method: str
    version: int
    data: bytes | None
    """None records that the original has too little detail for this method."""

    @cached_property
    def id(self) -> int | None:
        """A positive 63-bit hash of all three fields, so an id always means the same bytes."""
        if self.data is None:
            return None
        digest = hashlib.sha256(f"{self.method}\0{self.version}\0".encode())
        digest.update(self.data)
        return int.from_bytes(digest.digest()[:8]) >> 1 or 1


@dataclass(frozen=True)
class Registration:
    """An original with its fingerprints: at least one, and at most one for each method."""

    original: Original
    fingerprints: tuple[Fingerprint, ...]


@dataclass(frozen=True)
class NotCopy:
    """A person's verdict that neither of two contents copies the other."""

    digests: tuple[str, str]
    """In ascending order."""
    added: float


@dataclass(frozen=True)
class Holding:
    """How many originals have a fingerprint of one method."""

    originals: int
    newest_version: int


@dataclass(frozen=True, kw_only=True)
class Info:
    location: str
    format: int
    images: int
    videos: int
    methods: Mapping[str, int]
    """How many originals each method has fingerprinted."""
    not_copies: int
    disk_bytes: int

    @property
    def originals(self) -> int:
        return self.images + self.videos
