"""Files that a worker fetches from a URL, or must find on another machine."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import IO, Any

from twinprint.errors import MediaError
from twinprint.media import files


def stamp(path: str) -> dict[str, Any]:
    """The fields of an `Original` that show whether its file has been touched."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError) as error:
        raise MediaError(files.describe_failure(error)) from error
    # The database's integers have 63 bits and a sign, which some file systems exceed.
    return {
        "file_size": status.st_size,
        "modified_ns": max(-(2**63), min(status.st_mtime_ns, 2**63 - 1)),
        "changed_ns": max(-(2**63), min(status.st_ctime_ns, 2**63 - 1)),
        "inode": status.st_ino % 2**63,
    }


def is_as_stamped(path: str, facts: dict[str, Any]) -> bool:
    now = stamp(path)
    return all(now[fact] == facts[fact] for fact in ("file_size", "modified_ns"))


@dataclass(frozen=True)
class DistantFile(ABC):
    facts: dict[str, Any]
    """As `stamp` gives them, and as the caller saw them. Empty if nothing would show a change."""

    @abstractmethod
    def fetch(self) -> AbstractContextManager[str | bytes | IO[bytes]]: ...


@dataclass(frozen=True)
class SharedFile(DistantFile):
    """One of the caller's files. On another machine, its path might lead to any other."""

    path: str

    def fetch(self) -> AbstractContextManager[str]:
        if not (os.path.exists(self.path) and is_as_stamped(self.path, self.facts)):  # noqa: PTH110
            raise MediaError(
                "A worker sees another file at this path, or none; "
                "mount the folder at the same path on every machine."
            )
        return nullcontext(self.path)


@dataclass(frozen=True, repr=False)
class Unpacked(DistantFile):
    """A member of a document or archive. The facts are its container's."""

    content: bytes | str
    """Or the path of a temporary file, which lasts as long as this does in the caller."""
    size: int

    def fetch(self) -> AbstractContextManager[str | bytes]:
        return nullcontext(self.content)


def fetched(source: Any) -> AbstractContextManager[Any]:
    """An `Item.source` in a form that `open_media` and `digest_of` take."""
    return source.fetch() if isinstance(source, DistantFile) else nullcontext(source)


def with_fetched(function: Callable[..., Any], source: Any, *arguments: Any) -> Any:
    with fetched(source) as at_hand:
        return function(at_hand, *arguments)


def facts_of(source: Any, path: str | None) -> dict[str, Any]:
    if isinstance(source, DistantFile):
        return source.facts
    return stamp(path) if path else {}
