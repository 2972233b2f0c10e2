"""Where sealed files and their media come from and go to."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from twinprint.errors import UsageError
from twinprint.files import write_privately
from twinprint.media import files

StrPath = str | os.PathLike[str]
Stored = StrPath | bytes
"""A path or a file's bytes: what a worker process can be handed."""


def open_source(source: Stored | IO[bytes]) -> IO[bytes]:
    """A seekable file at its start. Closing it leaves a caller's own file open."""
    if isinstance(source, str | os.PathLike):
        return files.open_path(source)
    file = io.BytesIO(source) if isinstance(source, bytes) else files.borrow(source)
    file.seek(0)
    return file


def length_of(file: IO[bytes]) -> int:
    """Leaves the file at its start."""
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    return length


def refuse_existing(path: StrPath) -> None:
    """Fail now, before the slow work, where `create` would fail after it."""
    if not os.fspath(path):
        raise UsageError("The file to write has an empty name.")
    if os.path.lexists(path):
        raise UsageError(f"{os.fspath(path)} already exists, and is never overwritten.")
    if not Path(path).parent.is_dir():
        raise UsageError(f"There is no folder {Path(path).parent} to write in.")


@contextmanager
def create(path: StrPath) -> Iterator[IO[bytes]]:
    """A new file, with mode 0600, that appears only if the block ends well."""
    try:
        with write_privately(Path(path), overwrite=False) as file:
            yield file
    except FileExistsError:
        refuse_existing(path)
        raise
