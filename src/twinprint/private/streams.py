"""Where sealed files and their media come from."""

import io
import os
from typing import IO

from twinprint.media import files
from twinprint.output_file import StrPath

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
