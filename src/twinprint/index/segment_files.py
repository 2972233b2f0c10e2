"""Files of sorted keys, which a search maps and never loads. Any of them may be lost.

A file never changes. Its first line lists its arrays in JSON, each with its name, type and shape.
They follow, each padded to 64 bytes, as that line is. Its name is `KEYS_VERSION-SHA256.segment`.

A file that has been found to match its name is given a fixed date. Any write moves the date, so
only a file with another date has to be read whole.
"""

import hashlib
import json
import math
import mmap
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from twinprint import files
from twinprint.index.key_files import Derived
from twinprint.index.postings import Postings

_SOUND = 946_684_800  # the start of 2000
_ALIGNMENT = 64
_PIECE = 64 << 20
_FIXED = "starts", "ids", "sizes", "owners", "places"


class SegmentFiles(Derived):
    """One method's files. `alive` is called now and then during long work."""

    suffix = "segment"

    def __init__(
        self, catalogue: Path, method: str, keys_version: int, alive: Callable[[], None]
    ) -> None:
        super().__init__(catalogue, method, keys_version)
        self._alive = alive

    def open(self, name: str, *, distrust: bool = False) -> Postings | None:
        """None if the file has gone or is damaged. With `distrust`, its date counts for nothing."""
        try:
            with (self._folder / name).open("rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                if distrust or os.fstat(file.fileno()).st_mtime != _SOUND:
                    digest = hashlib.sha256()
                    while piece := file.read(_PIECE):
                        digest.update(piece)
                        self._alive()
                    if name != self._name(digest.hexdigest()):
                        return None
                    self._vouch_for(name)
            return _laid_over(data)
        except (OSError, ValueError):
            return None

    def stamps(self, names: Iterable[str]) -> list[tuple[float, int]] | None:
        """Dates and sizes, which change if a file is written to. None if one has gone."""
        try:
            return [(s.st_mtime, s.st_size) for s in ((self._folder / n).stat() for n in names)]
        except OSError:
            return None

    def add(self, segment: Postings) -> str:
        """Gives the new file's name. Raises `OSError` on a full or read-only disk."""
        arrays = {name: getattr(segment, name) for name in _FIXED} | segment.columns
        layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
        pieces = []
        header = memoryview(f"{json.dumps(layout)}\n".encode())
        for data in header, *(array.ravel().data.cast("B") for array in arrays.values()):
            pieces += [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)]
            pieces.append(memoryview(bytes(-len(data) % _ALIGNMENT)))
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
        name = self._name(digest.hexdigest())
        with files.write_privately(self._folder / name, overwrite=True) as file:
            for piece in pieces:
                file.write(piece)
                self._alive()
        self._vouch_for(name)
        return name

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until no other process is moving keys between files, where that can be known.

        SQLite lends its file lock, which works on every system and ends with its process.
        """
        lock = None
        with suppress(OSError, sqlite3.Error):
            self._make_folder()
            (self._folder / "lock").touch(0o600)
            lock = sqlite3.connect(self._folder / "lock", timeout=1, isolation_level=None)
        with closing(lock or sqlite3.connect(":memory:")) as connection:
            while _is_taken(connection):
                self._alive()
            yield

    def _vouch_for(self, name: str) -> None:
        with suppress(OSError):
            os.utime(self._folder / name, (_SOUND, _SOUND))


def _is_taken(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _laid_over(data: mmap.mmap) -> Postings:
    """Raises `ValueError` if the file is cut short."""
    layout, arrays = json.loads(data.readline()), {}
    end = data.tell()
    for name, dtype, shape in layout:
        start = end + -end % _ALIGNMENT
        arrays[name] = np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
        end = start + arrays[name].nbytes
    fixed = {name: arrays.pop(name) for name in _FIXED}
    return Postings(**fixed, columns=arrays, live=None)
