"""Files that only their owner can read, and that appear whole or not at all."""

import errno
import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

_PREFIX, _SUFFIX = ".twinprint-", ".tmp"
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_DESCRIPTORS = Path("/proc/self/fd")
_STALE_AFTER = 600
"""Seconds without a write after which a temporary file's writer is taken for dead."""


@contextmanager
def write_privately(path: Path, *, overwrite: bool, tag: str = "") -> Iterator[IO[bytes]]:
    """A file that becomes `path` if the block ends well. Raises `FileExistsError` if it may not.

    With a `tag`, what a kill leaves behind is at `temporary_path`. Without, it leaves nothing where
    files can be nameless, and elsewhere what `remove_stale_temporaries` finds.
    """
    temporary = temporary_path(path.parent, tag or secrets.token_hex(8))
    try:
        nameless = None if tag else _open_nameless(path.parent)
        with nameless or open(temporary, "xb", opener=partial(os.open, mode=0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                _give_name(file, temporary if overwrite else path)
        if overwrite:
            temporary.replace(path)
        elif not nameless:
            _link(temporary, path)
    except OSError as error:
        # A full disk names no file, and the temporary name means nothing to the user.
        if error.filename == os.fspath(temporary) or error.errno in NO_ROOM:
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def cache_folder() -> Path:
    """Where this user keeps what can be made again. It may not exist yet."""
    import platformdirs

    chosen = os.environ.get("TWINPRINT_CACHE")
    folder = chosen or platformdirs.user_cache_dir("twinprint", appauthor=False)
    return Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111 (never raises)


def temporary_path(folder: Path, tag: str) -> Path:
    return folder / f"{_PREFIX}{tag}{_SUFFIX}"


def is_temporary(name: str) -> bool:
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def remove_stale_temporaries(folder: Path) -> None:
    """Delete what killed writers left behind, where that is allowed."""
    for path in folder.glob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _STALE_AFTER:
                path.unlink()


def _open_nameless(folder: Path) -> IO[bytes] | None:
    """Linux has such files, on most of its file systems."""
    if sys.platform == "linux" and _DESCRIPTORS.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb")
    return None


def _give_name(file: IO[bytes], path: Path) -> None:
    try:
        # Only when it is given a descriptor does Python follow the link that stands for the file.
        os.link(_DESCRIPTORS / str(file.fileno()), path, src_dir_fd=file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _link(source: Path, path: Path) -> None:
    try:
        os.link(source, path)
    except OSError:
        # Either the name is taken, or this file system (exFAT, some shares) has no links.
        if os.path.lexists(path):
            raise FileExistsError(path) from None
        source.rename(path)
