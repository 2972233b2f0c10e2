"""Media at URLs such as s3://, through fsspec."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any

from twinprint.catalogue.distant import DistantFile
from twinprint.errors import ContainerError, MediaError, NotMediaError, TwinprintError
from twinprint.extras import require_cluster_extra
from twinprint.media import files, limits
from twinprint.media.walk import PASSED_OVER, has_media_name, is_excluded, is_passed_over
from twinprint.store.records import URL_START
from twinprint.workers import TIME_LIMIT, alive

_PASSWORD = re.compile(r"(://[^/@:\s\[]*):(?:[^/]*|(?!\d+/)[^@]*)@")
_SIGNED = re.compile(r"\?(?:[^\s?]*&)?(?:[\w-]*signature|sig|[\w-]*token)=[^\s'\"]*", re.IGNORECASE)
_SIGNING = re.compile(
    r"(?:x-(?:amz|goog|oss)-[\w-]+|[\w-]*(?:signature|token|accesskeyid)|googleaccessid|expires"
    r"|policy|key-pair-id|sig|s[eiprstv]|sip|spr|srt|sk\w+)=.*",
    re.IGNORECASE,
)
"""The parameters that change each time that one object's URL is signed."""
_VERSIONS = ("ETag", "etag", "Last-Modified", "LastModified", "last_modified", "mtime", "modify")
"""What fsspec's file systems call the details that change with a file's content."""
_CHUNK = 8 << 20


def is_url(text: str) -> bool:
    return URL_START.match(text) is not None


def without_secrets(text: str) -> str:
    """With no password or signature left in any URL."""
    return _SIGNED.sub("", _PASSWORD.sub(r"\1@", text))


def name_of(url: str) -> str:
    """Without secrets. What else a signed query holds may name the object, or be a secret too, so
    a short digest stands for it."""
    signed = _SIGNED.search(url)
    parameters = signed[0][1:].split("&") if signed else []
    rest = [each for each in parameters if each and not _SIGNING.fullmatch(each)]
    digest = hashlib.sha256(os.fsencode("&".join(sorted(rest)))).hexdigest()[:8]
    return without_secrets(url) + f"#{digest}" * bool(rest)


@dataclass(frozen=True)
class Listed:
    name: str
    file: "Download | None"
    required: bool = True
    error: MediaError | None = None


class Url:
    """A file or folder at a URL. A plain string is always a path, so that none is ever fetched."""

    def __init__(self, url: str) -> None:
        require_cluster_extra("Reading from a URL", "fsspec")
        self._url = url
        self.name = name_of(url)

    def __repr__(self) -> str:
        return f"Url({self.name!r})"

    def is_folder(self) -> bool:
        return isinstance(self._top, dict) and self._top["type"] == "directory"

    def local_path(self) -> str | None:
        if not self._url.startswith(("file://", "local://")):
            return None
        with self.system() as (_, path):
            return path

    def walk(self, exclude: Sequence[str] = ()) -> Iterator[Listed]:
        """Every file at or below it, in order of name. Folders are listed one at a time."""
        if isinstance(self._top, MediaError):
            yield Listed(self.name, None, error=self._top)
            return
        pending, top = [(self.name, self._top)], PurePosixPath(self.name)
        while pending:
            name, details = pending.pop()
            named, path = details is self._top, PurePosixPath(name)
            if is_excluded(path, exclude, top):
                continue
            if any(map(is_passed_over, (path, *path.parents)[: len(path.parts) - len(top.parts)])):
                yield Listed(name, None, False, MediaError(PASSED_OVER))
            elif details["type"] != "directory":
                required, size = named or has_media_name(path), details.get("size") or 0
                # A token may itself choose the object, and then equal facts prove nothing.
                facts = {} if _SIGNED.search(self._url) else _facts(details)
                file = Download(facts, self, details["name"], name, size, required)
                yield Listed(name, file, required)
            else:
                try:
                    pending += reversed(self._children(name, details["name"]))
                except MediaError as error:
                    yield Listed(name, None, error=error)

    @contextmanager
    def system(self) -> Iterator[tuple[Any, str]]:
        """The file system and this URL's path in it. Whatever it raises becomes a `MediaError`."""
        import fsspec

        try:
            system, path = fsspec.url_to_fs(self._url, **_options(self._url))
            system.invalidate_cache()  # SFTP and FTP fail on the option that turns it off.
            yield system, path
        except TwinprintError:
            raise
        except Exception as error:  # Each library behind fsspec has exceptions of its own.
            # Its HTTP reader says that a file is not found, whatever kept it away.
            cause: Any = error.__cause__ or error
            if isinstance(error, FileNotFoundError) and not isinstance(cause, OSError):
                cause = error if getattr(cause, "status", 404) == 404 else cause
            message = files.describe_failure(cause).replace("..", ".")
            raise MediaError(" ".join(without_secrets(message).split())) from None

    @cached_property
    def _top(self) -> dict[str, Any] | MediaError:
        try:
            with self.system() as (system, path):
                return system.info(path)
        except MediaError as error:
            return error

    def _children(self, name: str, folder: str) -> list[tuple[str, dict[str, Any]]]:
        """Two may have one name: in a bucket, an object can be called as a prefix is."""
        with self.system() as (system, _):
            listing = _listing(system, folder)
        children = [(f"{name.removesuffix('/')}/{below}", each) for below, each in listing]
        return sorted(children, key=lambda child: child[0])


@dataclass(frozen=True, repr=False)
class Download(DistantFile):
    url: Url
    path: str
    """In the URL's file system. It is never parsed as a URL, so it may hold any character."""
    name: str
    size: int
    """0 if the server does not say."""
    required: bool
    """If not, the download stops early when it shows itself to be no media."""

    @property
    def identity(self) -> tuple[str, str]:
        """The same for s3://b/a and s3a://key@b/a."""
        return self.url.name.partition("://")[2].partition("/")[0].rpartition("@")[2], self.path

    @contextmanager
    def fetch(self) -> Iterator[IO[bytes]]:
        """The copy has no name, so a worker that is killed leaves nothing behind."""
        limits.check_bytes(self.size, limits.MAX_VIDEO_BYTES)
        doubted = not self.required
        with tempfile.TemporaryFile() as copy:
            with self.url.system() as (system, _), system.open(self.path, block_size=0) as file:
                while chunk := file.read(_CHUNK):
                    copy.write(chunk)
                    limits.check_bytes(copy.tell(), limits.MAX_VIDEO_BYTES)
                    alive()
                    if doubted and copy.tell() >= _CHUNK:
                        doubted = False
                        _refuse_other_content(copy)
            copy.seek(0)
            yield copy


def _listing(system: Any, folder: str) -> list[tuple[str, dict[str, Any]]]:
    """Each entry with its name in the folder. A key may have an empty part, as a//b has. No folder
    can be listed under such a name, so everything below it comes at once."""
    folder = folder.rstrip("/")
    bucket, _, key = folder.partition("/")
    listing = []
    if "s3" in system.protocol and key.startswith("/"):
        top, prefix = bucket, f"{key}/"
    else:
        top, prefix = folder, ""
        for each in system.ls(folder, detail=True):
            if each["name"].rstrip("/") != folder:
                listing.append((each["name"].rstrip("/").rpartition("/")[2], each))
            elif each["name"] != folder and each["type"] == "directory":
                prefix = "/"
    found = system.find(top, prefix=prefix, detail=True) if prefix else {}
    for path, each in found.items():
        # Some tools put an empty object into a bucket to stand for a folder.
        if path.startswith(f"{top}/{prefix}") and not path.endswith("/"):
            listing.append((path.removeprefix(f"{folder}/"), each))
    return listing


def _options(url: str) -> dict[str, Any]:
    """Left alone, aiohttp ends any download after five minutes, ignores `https_proxy`, and
    rewrites escapes, which breaks a signature."""
    if not url.startswith(("http://", "https://")):
        return {}
    from aiohttp import ClientTimeout

    patience = ClientTimeout(sock_connect=TIME_LIMIT / 4, sock_read=TIME_LIMIT)
    return {
        "encoded": url.isascii() and " " not in url,
        "client_kwargs": {"timeout": patience, "trust_env": True},
    }


def _refuse_other_content(beginning: IO[bytes]) -> None:
    from twinprint.media import open_any

    try:
        open_any(beginning).close()
    except ContainerError:
        pass
    except NotMediaError:
        raise
    except MediaError:
        pass  # It may only be that the rest is missing.
    beginning.seek(0, os.SEEK_END)


def _facts(details: dict[str, Any]) -> dict[str, Any]:
    """A digest of the entity tag or the like stands in for a local file's ctime."""
    version = next((details[key] for key in _VERSIONS if details.get(key)), None)
    if version is None:
        return {}
    changed = int.from_bytes(hashlib.sha256(str(version).encode()).digest()[:7])
    return {"file_size": details.get("size"), "changed_ns": changed}
