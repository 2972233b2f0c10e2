"""What a store holds."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from twinprint.records import Kind

Change = Literal["added", "updated", "moved", "duplicate", "unchanged"]

MOST_PLACES = 100
"""So many files of equal bytes are looked at to tell whether one more has moved from there."""
REVIEWED = "confirmations", "flags", "groups"
"""The server's collections that hold verdicts."""
URL_START = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Place:
    """A name, and the file that it stood for when that was last read."""

    name: str
    path: str | None = None
    """Where the file was. It may since have changed or gone."""
    file_size: int | None = None
    modified_ns: int | None = None
    changed_ns: int | None = None
    """The file's ctime, which also moves when a tool edits it and restores its modified time.

    For a file at a URL, a number derived from its entity tag.
    """
    inode: int | None = None
    """The file's number on its disk."""

    def is_missing(self) -> bool:
        """Whether it had a file, and nothing is at that path now."""
        return self.path is not None and not os.path.exists(self.path)  # noqa: PTH110 (never raises)

    def fields(self) -> dict[str, Any]:
        """Those of a `Place` alone."""
        return {each.name: getattr(self, each.name) for each in fields(Place)}


@dataclass(frozen=True, kw_only=True)
class Original(Place):
    """A registered content, at its first place. A hash list gives no file, digest or size."""

    kind: Kind
    added: float
    """Seconds since 1970, when this content was first registered."""
    digest: str | None = None
    """SHA-256 of the content, in hex."""
    size: tuple[int, int] | None = None
    """Width and height, as a viewer shows it."""
    duration: float | None = None
    label: str | None = None
    warnings: tuple[str, ...] = ()
    partial: bool = False
    has_other_places: bool = field(default=False, compare=False)
    """Whether `Store.places` has any to give."""

    @property
    def is_located(self) -> bool:
        """Whether it is called by its file's path or URL, and not by a name that was chosen."""
        return self.name == self.path or bool(
            self.digest and self.path is None and URL_START.match(self.name)
        )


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
    places: tuple[Place, ...] = ()
    """Where else the same bytes are."""


@dataclass(frozen=True)
class Registered:
    """What became of a registration."""

    change: Change
    name: str
    """Of the original that has this content now."""
    earlier: str | None = None
    """If the name stood for other content: what that original is called now."""
    moved_from: str | None = None


@dataclass(frozen=True)
class NotCopy:
    """A person's verdict that neither of two contents copies the other."""

    digests: tuple[str, str]
    """In ascending order."""
    added: float


@dataclass(frozen=True)
class Review:
    """One of the server's records that holds a verdict. Raises `ValueError` if it can be none."""

    collection: str
    key: str
    record: dict[str, Any]

    def __post_init__(self) -> None:
        if not (
            self.collection in REVIEWED
            and re.fullmatch("[0-9a-f-]{1,129}", self.key)
            and isinstance(self.record, dict)
            and self.record.get("id", self.key) == self.key
            and self.record.get("status") in (None, "waiting", "decided")
        ):
            raise ValueError("it is no record of a review")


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
