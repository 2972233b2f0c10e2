"""One move or undo at a time in a folder. The system frees the lock of a run that is killed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twinprint.errors import UsageError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Raises `UsageError` if another run holds it. It leaves no file behind."""
    try:
        descriptor = _take(folder)
    except (BlockingIOError, FileExistsError):
        raise UsageError(
            f"Another twinprint is moving files to or from {folder}; run again when it has ended."
        ) from None
    try:
        yield
    finally:
        os.close(descriptor)


if sys.platform == "win32":

    def _take(folder: Path) -> int:
        return os.open(folder / ".twinprint-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)

else:
    import fcntl

    def _take(folder: Path) -> int:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor
