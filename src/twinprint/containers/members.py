"""What a format's reader gives, and what the caller gets."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NoReturn

from twinprint.containers.limits import Budget
from twinprint.errors import MediaError, NotMediaError


@dataclass(frozen=True)
class Part:
    """Something in a container, still unread. It is valid until the next is taken."""

    place: str
    """In words, such as "slide 4, picture 1"; in an archive, its path. Never used as a path."""
    open: Callable[[], IO[bytes]]
    file_name: str = ""
    size: int = 0
    """What the container says that it unpacks to, if it says."""

    @classmethod
    def of(cls, place: str, content: bytes, file_name: str = "") -> "Part":
        return cls(place, lambda: io.BytesIO(content), file_name)

    @classmethod
    def failed(cls, place: str, error: MediaError) -> "Part":
        def refuse() -> NoReturn:
            raise error

        return cls(place, refuse)

    @classmethod
    def unsearched(cls, place: str, reason: str) -> "Part":
        return cls.failed(place, NotMediaError(reason))


@dataclass(frozen=True)
class Member:
    """A picture, video or sound from a container, or something in it that gave none."""

    place: str | None
    """None for the container as a whole."""
    content: bytes | str | None = None
    """The bytes, or the path of a temporary file that the receiver deletes."""
    size: int = 0
    error: MediaError | None = None
    required: bool = True
    """If not, an error only means that it is no media."""


@dataclass(frozen=True)
class Surroundings:
    """The files that a web page may refer to."""

    folder: Path | None = None
    """The page's own. Without one, no reference is followed."""
    root: Path | None = None
    """No reference is followed out of this one."""
    read_anyway: bool = False
    """Whether those files are read in their own right, and so are not the page's members."""


@dataclass(frozen=True)
class Reading:
    """What a format's reader is told."""

    file_name: str
    surroundings: Surroundings
    folder: str
    """For large members, under names of our own."""
    on_disk: bool = False
    """Whether small members go there too."""
    exclude: tuple[str, ...] = ()
    budget: Budget = field(default_factory=Budget)
    depth: int = 1


def within(outer: str | None, inner: str | None) -> str | None:
    return ", ".join(filter(None, (outer, inner))) or None
