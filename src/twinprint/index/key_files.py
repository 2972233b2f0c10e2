"""Files of index keys. They derive from the database, so any of them may be lost.

A file never changes. It holds two arrays in NumPy's format: a table of fingerprint ids with the
number of keys of each, then all the keys. Its name is `KEYS_VERSION-SHA256.keys`.
"""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from twinprint import files

Keys = NDArray[Any]

_NAME = re.compile(r"(?P<version>\d+)-[0-9a-f]{64}\.(?P<suffix>\w+)")
_TABLE = np.dtype([("id", "<i8"), ("count", "<i8")])
_MERGED = 8
"""So many files of one order of size become one, which keeps their number low."""
_SETTLED = 4 << 20
"""A file of this many bytes is merged no further."""


def _join(keys: Mapping[int, Keys]) -> tuple[NDArray[Any], Keys]:
    """The table of ids and counts, and all the keys in one array."""
    table = np.array([(id_, len(rows)) for id_, rows in keys.items()], _TABLE)
    # NumPy's own concatenation compares structured types field by field, for every array.
    data = np.concatenate([rows.ravel().view(np.uint8) for rows in keys.values()])
    return table, data.view(next(iter(keys.values())).dtype)


def flatten(keys: Mapping[int, Keys]) -> tuple[NDArray[np.int64], Keys]:
    """All the keys in one array, in order of id, and the id of each."""
    table, rows = _join(dict(sorted(keys.items())))
    return np.repeat(table["id"], table["count"]), rows


class Derived:
    """One method's files of one kind. Deleting is skipped on a read-only disk."""

    suffix: ClassVar[str]

    def __init__(self, catalogue: Path, method: str, keys_version: int) -> None:
        self._folder = catalogue / "index" / method
        self._version = keys_version

    def names(self) -> list[str]:
        return [name[0] for name in self._list() if int(name["version"]) == self._version]

    def size(self, names: Iterable[str]) -> int:
        """The bytes of those files that are still there."""
        total = 0
        for name in names:
            with suppress(OSError):
                total += (self._folder / name).stat().st_size
        return total

    def delete(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / name).unlink()

    def sweep(self) -> None:
        """Delete what earlier releases and killed writers left."""
        files.remove_stale_temporaries(self._folder)
        for name in self._list():
            if int(name["version"]) < self._version:
                self.delete(name[0])

    def _make_folder(self) -> None:
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(0o700, exist_ok=True)

    def _name(self, digest: str) -> str:
        return f"{self._version}-{digest}.{self.suffix}"

    def _list(self) -> list[re.Match[str]]:
        try:
            names = [_NAME.fullmatch(path.name) for path in self._folder.iterdir()]
        except OSError:
            return []
        return [name for name in names if name and name["suffix"] == self.suffix]


class KeyFiles(Derived):
    """Loose keys, which a search loads. Writing is skipped on a full or read-only disk."""

    suffix = "keys"

    def read(self, name: str) -> dict[int, Keys]:
        """The keys by fingerprint id; none if the file has gone or is damaged."""
        try:
            data = (self._folder / name).read_bytes()
        except OSError:
            return {}
        if name != self._name_of(data):
            return {}
        stream = io.BytesIO(data)
        table = np.load(stream)
        np.lib.format.read_magic(stream)
        *_, dtype = np.lib.format.read_array_header_1_0(stream)
        keys = np.frombuffer(data, dtype, offset=stream.tell())  # `np.load` would copy them twice
        ends = np.cumsum(table["count"]).tolist()
        rows = zip(table.tolist(), ends, strict=True)
        return {id_: keys[end - count : end] for (id_, count), end in rows}

    def add(self, keys: Mapping[int, Keys]) -> None:
        """Store keys in a new file, and merge small files that have piled up."""
        with suppress(OSError):
            self._write(keys)
            while crowd := self._crowd():
                merged = {id_: rows for name in crowd for id_, rows in self.read(name).items()}
                for name in set(crowd) - {self._write(merged)}:
                    (self._folder / name).unlink(missing_ok=True)

    def _write(self, keys: Mapping[int, Keys]) -> str | None:
        if not keys:
            return None
        buffer = io.BytesIO()
        for array in _join(dict(sorted(keys.items()))):
            np.save(buffer, array, allow_pickle=False)
        data = buffer.getvalue()
        name = self._name_of(data)
        self._make_folder()
        with files.write_privately(self._folder / name, overwrite=True) as file:
            file.write(data)
        return name

    def _crowd(self) -> list[str]:
        by_order = defaultdict(list)
        for name in self.names():
            if (size := (self._folder / name).stat().st_size) < _SETTLED:
                by_order[size.bit_length() // 3].append(name)
        return next((names for names in by_order.values() if len(names) >= _MERGED), [])

    def _name_of(self, data: bytes) -> str:
        return self._name(hashlib.sha256(data).hexdigest())
