"""Files of index keys. They derive from the database, so any of them may be lost.

A file never changes. It holds two arrays in NumPy's format: a table of fingerprint ids with the
number of keys of each, then all the keys. Its name is `KEYS_VERSION-SERIAL-SHA256.keys`.
"""

import hashlib
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinprint import files

Keys = NDArray[Any]

_NAME = re.compile(r"(?P<version>\d+)-(?P<serial>\d+)-(?P<checksum>[0-9a-f]{64})\.keys")
_TABLE = np.dtype([("id", "<i8"), ("count", "<i8")])


def join(keys: Mapping[int, Keys]) -> tuple[NDArray[Any], Keys]:
    """The table of ids and counts, and all the keys in one array."""
    table = np.array([(id_, len(rows)) for id_, rows in keys.items()], _TABLE)
    # NumPy's own concatenation compares structured types field by field, for every array.
    data = bytearray().join(rows.tobytes() for rows in keys.values())
    return table, np.frombuffer(data, next(iter(keys.values())).dtype)


class IndexFiles:
    """One method's files. Writing and deleting are skipped on a full or read-only disk."""

    def __init__(self, catalogue: Path, method: str, keys_version: int) -> None:
        self._folder = catalogue / "index" / method
        self._version = keys_version

    def names(self) -> list[str]:
        return [name[0] for name in self._list() if int(name["version"]) == self._version]

    def last_serial(self) -> int:
        """The newest fingerprint that a file was written for. It is a hint, not a promise."""
        return max((int(name.split("-")[1]) for name in self.names()), default=0)

    def read(self, name: str) -> dict[int, Keys]:
        """The keys by fingerprint id; none if the file has gone or is damaged."""
        try:
            data = (self._folder / name).read_bytes()
        except OSError:
            return {}
        if not name.endswith(f"-{hashlib.sha256(data).hexdigest()}.keys"):
            return {}
        stream = io.BytesIO(data)
        table, keys = np.load(stream), np.load(stream)
        parts = np.split(keys, np.cumsum(table["count"])[:-1])
        return dict(zip(table["id"].tolist(), parts, strict=True))

    def write(self, keys: Mapping[int, Keys], serial: int) -> None:
        buffer = io.BytesIO()
        for array in join(keys):
            np.save(buffer, array, allow_pickle=False)
        name = f"{self._version}-{serial}-{hashlib.sha256(buffer.getbuffer()).hexdigest()}.keys"
        with suppress(OSError):
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(0o700, exist_ok=True)
            with files.write_privately(self._folder / name, overwrite=True) as file:
                file.write(buffer.getbuffer())

    def delete(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / name).unlink()

    def sweep(self) -> None:
        """Delete what earlier releases and killed writers left."""
        files.remove_stale_temporaries(self._folder)
        for name in self._list():
            if int(name["version"]) < self._version:
                self.delete(name[0])

    def _list(self) -> list[re.Match[str]]:
        try:
            paths = sorted(self._folder.iterdir())
        except OSError:
            return []
        return [name for path in paths if (name := _NAME.fullmatch(path.name))]
