"""Callers' media, in forms that can be sent to a worker."""

import hashlib
import os
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar

from twinprint.catalogue.distant import SharedFile, stamp
from twinprint.catalogue.results import PARTIAL, FileProgress
from twinprint.catalogue.urls import Download, Url
from twinprint.errors import CatalogueError, MediaError, TwinprintError, UsageError
from twinprint.files import NO_ROOM
from twinprint.media import Media, Progress, Source, files
from twinprint.media.walk import MEDIA_EXTENSIONS, walk
from twinprint.workers import alive

Sources: TypeAlias = Source | Url | Iterable[Source | Url]
"""One source or several. A path or a URL may be a folder."""

T = TypeVar("T")

_CHUNK = 1 << 20
_LARGEST_MESSAGE = 32 << 20
"""A longer file object reaches its worker through a temporary file."""


@dataclass
class Item:
    """One file or picture of a batch."""

    name: str
    """A path as it was given, or a placeholder such as <bytes>."""
    source: Any = None
    path: str | None = None
    """Absolute, if it is one of the caller's files."""
    required: bool = True
    """If not, failing to read it only means that it is no media."""
    error: TwinprintError | None = None
    url: str | None = None

    def for_other_machines(self) -> "Item":
        if isinstance(self.source, str) and not self.error:
            try:
                self.source = SharedFile(stamp(self.source), self.source)
            except MediaError as error:
                self.error = error
        return self

    def watcher(self, progress: FileProgress | None) -> Progress | None:
        return partial(progress, self.name) if progress else None


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_one(sources: Any) -> bool:
    """Whether this is a single file or picture, as against a folder or a collection."""
    if is_path(sources):
        return not os.path.isdir(sources)  # noqa: PTH112 (never raises, and "" is no folder)
    if isinstance(sources, Url):
        return not sources.is_folder()
    return _is_content(sources)


def absolute(path: str | os.PathLike[str]) -> str:
    """With its symbolic links kept, but for those that a `..` has to climb out of."""
    whole = Path(path).absolute()
    if ".." not in whole.parts:
        return str(whole)
    after = len(whole.parts) - whole.parts[::-1].index("..")
    return str(Path(os.path.realpath(Path(*whole.parts[:after])), *whole.parts[after:]))


def item_of(source: Any) -> Item:
    """A single source, which must not be a folder."""
    if is_path(source):
        name = os.fsdecode(source)
        path = absolute(name) if name else name
        return Item(name, path, path)
    if isinstance(source, Download):
        return Item(source.name, source, url=source.name)
    if isinstance(source, Url):
        if source.is_folder():
            return Item(source.name, error=MediaError("This is a folder, not a file."))
        return next(_items_at(source))
    item = Item(f"<{type(source).__name__}>")
    try:
        if hasattr(source, "read"):
            _take_file(source, item)
        else:
            item.source = _portable(source)
    except MediaError as error:
        item.error = error
    except (OSError, ValueError) as error:
        item.error = MediaError(files.describe_failure(error))
    return item


def items_of(sources: Any, catalogue: Path) -> Iterator[Item]:
    """Every file and picture of `sources`, streamed, leaving out the catalogue's own files."""
    remaining = iter([sources] if is_path(sources) or _is_content(sources) else sources)
    others: list[Source | Url] = []

    def paths() -> Iterator[Any]:
        for source in remaining:
            if not is_path(source):
                others.append(source)
                return
            yield source

    own = Path(os.path.realpath(catalogue))
    while True:
        for entry in walk(paths()):
            # Closing a second handle on the database would drop SQLite's locks on it.
            unlikely = not entry.error and entry.path.suffix.lower() not in MEDIA_EXTENSIONS
            if unlikely and entry.path.resolve().is_relative_to(own):
                continue
            item = item_of(entry.path)
            item.required = entry.required
            item.error = MediaError(entry.error) if entry.error else None
            yield item
        if not others:
            return
        other = others.pop()
        yield from _items_at(other) if isinstance(other, Url) else [item_of(other)]


def _items_at(url: Url) -> Iterator[Item]:
    for each in url.walk():
        yield Item(each.name, each.file, required=each.required, error=each.error, url=each.name)


def outcome(wait: Callable[[], T]) -> T | TwinprintError:
    """A file's result or its error. A fault of the catalogue or the call ends the batch."""
    try:
        return wait()
    except (CatalogueError, UsageError):
        raise
    except TwinprintError as error:
        return error


def digest_of(source: Any, algorithm: str = "sha256") -> str:
    """That of a fetched `Item.source`: of a file's bytes, or of pixels and their layout."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    if isinstance(source, bytes):
        digest.update(source)
        return digest.hexdigest()
    if isinstance(source, str) or hasattr(source, "read"):
        with files.open_file(source) as file:
            try:
                while chunk := file.read(_CHUNK):
                    digest.update(chunk)
                    alive()
            except OSError as error:
                raise MediaError(files.describe_failure(error)) from error
        return digest.hexdigest()
    if _is_array(source):
        layout = f"{source.dtype.str} {source.shape}"
    else:
        layout = f"{source.mode} {source.size} {source.getpalette()}"
    digest.update(layout.encode() + source.tobytes())
    return digest.hexdigest()


def warnings_of(media: Media) -> list[str]:
    """What to tell the user once `media` has been read."""
    return list(media.warnings) or ([PARTIAL] if media.partial else [])


def _is_content(source: object) -> bool:
    content = isinstance(source, bytes | bytearray | memoryview) or _is_array(source)
    return content or hasattr(source, "read") or not isinstance(source, Iterable)


def _is_array(source: object) -> bool:
    """Told without importing NumPy, which is slow."""
    return "numpy" in sys.modules and isinstance(source, sys.modules["numpy"].ndarray)


def _portable(source: object) -> object:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if _is_array(source):
        import numpy as np

        return np.asarray(source)

    from PIL import Image

    if not isinstance(source, Image.Image):
        raise UsageError(
            "Give a path, bytes, a binary file, a Pillow image or an array, "
            f"not {type(source).__name__}."
        )
    # A copy is a plain image with no file behind it. Pickling would drop a palette's alpha.
    picture = source.copy()
    return picture.convert("RGBA") if picture.palette and picture.has_transparency_data else picture


def _take_file(stream: IO[bytes], item: Item) -> None:
    with files.borrow(stream) as file:
        length = file.seek(0, os.SEEK_END)
        file.seek(0)
        if length <= _LARGEST_MESSAGE:
            item.source = file.read()
            return
        try:
            descriptor, item.source = tempfile.mkstemp(prefix="twinprint-")
        except OSError as error:
            raise no_temporary_room(error) from error
        weakref.finalize(item, Path(item.source).unlink, missing_ok=True)
        try:
            with os.fdopen(descriptor, "wb") as copy:
                while chunk := file.read(_CHUNK):
                    copy.write(chunk)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise no_temporary_room(error) from error
            raise


def no_temporary_room(error: OSError) -> CatalogueError:
    """The machine's fault, which must not be put down to the file."""
    cause = "is full" if error.errno in NO_ROOM else "is full or cannot be written"
    return CatalogueError(f"The temporary folder {cause}; make room, or set TMPDIR to another.")
