"""Callers' media, in forms that can be sent to a worker."""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias, TypeVar

from twinprint.catalogue.distant import SharedFile, Unpacked, stamp
from twinprint.catalogue.results import PARTIAL, FileProgress
from twinprint.catalogue.urls import Download, Url
from twinprint.errors import CatalogueError, MediaError, OtherChannel, TwinprintError, UsageError
from twinprint.files import NO_ROOM
from twinprint.media import Media, Progress, Source, files
from twinprint.media.files import no_temporary_room
from twinprint.media.limits import MAX_STILL_BYTES, check_bytes
from twinprint.media.walk import (
    CLUTTER,
    MEDIA_EXTENSIONS,
    SOUND_EXTENSIONS,
    has_media_name,
    is_clutter,
    is_excluded,
    walk,
)
from twinprint.records import Channel, member_name
from twinprint.workers import alive

Named: TypeAlias = tuple[str | int, Source]
Sources: TypeAlias = Source | Url | Iterable[Source | Url | Named]
"""One source or several, which may come with names. A path or a URL may be a folder."""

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
    is_named: bool = False
    """Whether the caller chose the name."""
    member: str | None = None
    """Its place in the document or archive that the other fields describe."""
    as_whole: bool = False
    """Whether it stands for a container's bytes, and not for what is in it."""
    is_container: bool = False
    """Whether it has been taken for one, or is from one."""
    root: Path | None = None
    """The folder that was given, if it was found in one."""
    neighbours_are_read: bool = False
    """Whether the files that a web page refers to are left to the rest of the batch."""
    exclude: tuple[str, ...] = ()

    def skipped_for(self, error: TwinprintError, channels: tuple[Channel, ...] = ()) -> str | None:
        """The reason, if this failure is no error. `channels` are those that were asked for."""
        if isinstance(error, OtherChannel) and (self.root or self.member or self.url):
            return str(error)
        name = PurePath(self.member or self.name)
        if self.required or ("sound" in channels and has_media_name(name, SOUND_EXTENSIONS)):
            return None
        return CLUTTER if is_clutter(name) else str(error)

    def for_other_machines(self) -> "Item":
        try:
            if isinstance(self.source, str) and not self.error:
                self.source = SharedFile(stamp(self.source), self.source)
            elif isinstance(self.source, Unpacked) and isinstance(self.source.content, str):
                check_bytes(self.source.size, MAX_STILL_BYTES)
                self.source = replace(self.source, content=Path(self.source.content).read_bytes())
        except MediaError as error:
            self.error = error
        return self

    def watcher(self, progress: FileProgress | None) -> Progress | None:
        return partial(progress, member_name(self.name, self.member)) if progress else None


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_one(sources: Any) -> bool:
    """Whether this is a single file or picture, as against a folder or a collection."""
    if is_path(sources):
        return not os.path.isdir(sources)  # noqa: PTH112 (never raises, and "" is no folder)
    if isinstance(sources, Url):
        return not sources.is_folder()
    return is_content(sources)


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


def named_item(name: str | int, source: Any) -> Item:
    """One row of a data set. A bad one costs only itself."""
    try:
        item = item_of(source)
    except UsageError as error:
        item = Item("", error=MediaError(str(error)))
    item.name, item.is_named = os.fsdecode(name) if is_path(name) else str(name), True  # type: ignore[arg-type]
    return item


def globs_of(exclude: str | Iterable[str]) -> tuple[str, ...]:
    return (exclude,) if isinstance(exclude, str) else tuple(exclude)


def is_pair(source: object) -> bool:
    return isinstance(source, tuple | list) and len(source) == 2


def items_of(sources: Any, catalogue: Path, exclude: tuple[str, ...] = ()) -> Iterator[Item]:
    """Every file and picture of `sources`, streamed, leaving out the catalogue's own files."""
    remaining = iter([sources] if is_path(sources) or is_content(sources) else sources)
    others: list[Any] = []

    def paths() -> Iterator[Any]:
        for source in remaining:
            if not is_path(source):
                others.append(source)
                return
            yield source

    own = Path(os.path.realpath(catalogue))
    while True:
        for entry in walk(paths(), exclude=exclude):
            # Closing a second handle on the database would drop SQLite's locks on it.
            unlikely = not entry.error and entry.path.suffix.lower() not in MEDIA_EXTENSIONS
            if unlikely and entry.path.resolve().is_relative_to(own):
                continue
            item = item_of(entry.path)
            item.required, item.exclude = entry.required, exclude
            item.root = entry.root and entry.root.absolute()
            item.error = MediaError(entry.error) if entry.error else None
            yield item
        if not others:
            return
        other = others.pop()
        if isinstance(other, Url):
            yield from _items_at(other, exclude)
        elif not is_pair(other):
            yield item_of(other)
        elif not is_excluded(PurePath(str(other[0])), exclude):
            yield named_item(*other)


def _items_at(url: Url, exclude: tuple[str, ...] = ()) -> Iterator[Item]:
    for each in url.walk(exclude):
        yield Item(
            each.name,
            each.file,
            required=each.required,
            error=each.error,
            url=each.name,
            exclude=exclude,
        )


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


def is_content(source: object) -> bool:
    content = isinstance(source, bytes | bytearray | memoryview) or _is_array(source)
    return content or hasattr(source, "read") or not isinstance(source, Iterable)


def _is_array(source: object) -> bool:
    """NumPy's, or a tensor. Told without importing NumPy, which is slow."""
    dtype = str(getattr(source, "dtype", "object"))
    return hasattr(source, "__array__") and not dtype.startswith(("object", "str", "<U"))


def _portable(source: object) -> object:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if hasattr(source, "__array__"):
        import numpy as np

        array = np.asarray(source)
        channels_first = array.ndim == 3 and array.shape[0] <= 4 < array.shape[2]
        return np.moveaxis(array, 0, 2) if channels_first else array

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
