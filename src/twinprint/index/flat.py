"""An index whose keys are few for each fingerprint, and lie in one mapped file.

The file holds the keys of every fingerprint up to a serial number. So opening it asks the database
only for the later ones, however many there are in all. Keys of removed fingerprints do no harm, as
long as the method ranks no key against another, and stay until they are many.

Its first line is a CRC-32 of all the rest, and its second a `_Heading` in JSON. Then come the
serial numbers, the ids and the keys. Its name is `KEYS_VERSION-DIGITS.flat`,
where the digits rise with the last serial number.
"""

import json
import mmap
import secrets
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from twinprint import files
from twinprint.index.key_files import Derived, Keys
from twinprint.index.live import LiveIndex
from twinprint.index.source import Keyed, Numbered, Revision, Source
from twinprint.workers import alive

_PAGE = 2000
"""Fingerprints that are read from the database at a time."""
_MOST_UNSAVED = 1000
"""Keys that each process may derive for itself."""
_MOST_STALE = 0.25
_SPOT_CHECKS = 16


class FlatKeyed(Keyed, Protocol):
    def keys_of_many(self, fingerprints: Sequence[bytes]) -> tuple[NDArray[np.intp], Keys]:
        """For each key, the position of its fingerprint; and the keys. A damaged one gives none."""


class FlatSource(Source, Protocol):
    def fingerprint_page(
        self, method: str, after: int, limit: int, verify: bool
    ) -> list[Numbered]: ...

    def newest_up_to(self, method: str, serial: int) -> tuple[int, int] | None: ...


class _Rows(NamedTuple):
    """One for each key, in order of serial number."""

    serials: NDArray[np.int64]
    ids: NDArray[np.int64]
    keys: Keys


class _Heading(NamedTuple):
    last_serial: int = 0
    removals: int = 0
    """The store's count of them when the first keys were read."""
    fingerprints: int = 0
    keyless: Sequence[int] = ()
    """The ids of those that gave no key, which are looked at again at each opening."""


class FlatIndex(LiveIndex):
    _store: FlatSource
    _method: FlatKeyed

    def __init__(self, store: FlatSource, method: FlatKeyed) -> None:
        super().__init__(store, method)
        self._flat_files = _FlatFiles(store.folder, method.name, method.keys_version)
        self._heading = _Heading()
        self._parts: list[_Rows] = []
        self._unsaved = 0
        self._flat_stamps: list[tuple[str, int, int]] = []

    def reconcile(self, *, distrust: bool = False) -> dict[int, Keys]:
        """Bring the file up to date; with `distrust`, from nothing. No keys are left loose.

        Without it, the new fingerprints have only just been written, and are not verified.
        """
        self._open(self._store.revision(self._method.name), anew=distrust, verify=distrust)
        return {}

    def seal(self) -> None:
        self.reconcile()

    def _current(self) -> Any:
        now = self._store.revision(self._method.name)
        is_open = self._index is not None and self._flat_files.stamps() == self._flat_stamps
        if not is_open or (now != self._seen and not self._is_in_step(now)):
            self._open(now, anew=False)
        elif now != self._seen:
            self._fill_from(self._read_later())
            self.damaged = set(filter(self._store.fetch, self.damaged))
            if self._unsaved > _MOST_UNSAVED:
                self._save()
        self._seen = now
        return self._index

    def _open(self, now: Revision, *, anew: bool, verify: bool = True) -> None:
        self._index, self._parts, self._unsaved, self.damaged = None, [], 0, set()
        self._flat_stamps = self._flat_files.stamps()
        key_type = self._method.keys_of_many([])[1].dtype
        for name in [] if anew else sorted(self._flat_files.names(), reverse=True):
            if found := self._flat_files.read(name, key_type):
                self._heading, self._parts = found[0], [found[1]]
                if self._is_in_step(now):
                    self._derive(self._heading.keyless)
                    break
        else:
            self._heading, self._parts, anew = _Heading(removals=now.removals), [], True
        self._read_later(verify)
        if anew or self._unsaved > _MOST_UNSAVED:
            self._save()
        self._index = self._method.new_index()
        self._fill_from(self._parts)

    def _is_in_step(self, now: Revision) -> bool:
        """False if many keys are stale, or if a restored database gave old serials anew."""
        heading = self._heading
        if not 0 <= now.removals - heading.removals <= _MOST_STALE * heading.fingerprints:
            return False
        if now.last_serial < heading.last_serial and now.removals == heading.removals:
            return False
        spots = {heading.last_serial * n // _SPOT_CHECKS for n in range(1, _SPOT_CHECKS + 1)}
        stored = (self._store.newest_up_to(self._method.name, spot) for spot in spots)
        return all(self._holds(*each) for each in stored if each)

    def _holds(self, serial: int, id_: int) -> bool:
        return id_ in self._heading.keyless or any(
            id_ in part.ids[slice(*part.serials.searchsorted((serial, serial + 1)))]
            for part in self._parts
        )

    def _read_later(self, verify: bool = True) -> list[_Rows]:
        """Take in the fingerprints that follow those held, and give their keys."""
        first, name = len(self._parts), self._method.name
        while page := self._store.fingerprint_page(name, self._heading.last_serial, _PAGE, verify):
            alive()
            serials, ids, data = zip(*page, strict=True)
            owners, keys = self._method.keys_of_many(data)
            numbers = np.array([serials, ids], np.int64)
            self._parts.append(_Rows(numbers[0][owners], numbers[1][owners], keys))
            keyless = np.delete(numbers[1], owners).tolist()
            self.damaged.difference_update(ids)
            self._derive(keyless)
            self._unsaved += len(keys)
            self._heading = self._heading._replace(
                last_serial=serials[-1],
                fingerprints=self._heading.fingerprints + len(page),
                keyless=[*self._heading.keyless, *keyless],
            )
        return self._parts[first:]

    def _fill_from(self, parts: list[_Rows]) -> None:
        for part in parts:
            self._index.add(part.ids, part.keys)

    def _save(self) -> None:
        self._unsaved = 0
        self._flat_files.replace(self._heading, self._parts)
        self._flat_stamps = self._flat_files.stamps()
        for name in self._files.names():  # The first release kept these keys loose.
            self._files.delete(name)


class _FlatFiles(Derived):
    suffix = "flat"

    def read(self, name: str, key_type: np.dtype[Any]) -> tuple[_Heading, _Rows] | None:
        """Mapped. None if the file has gone or is damaged."""
        with suppress(OSError, ValueError), (self._folder / name).open("rb") as file:
            checksum, line = int(file.readline()), file.readline()
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            data = np.frombuffer(mapped, np.uint8, offset=file.tell())
            if zlib.crc32(data.data, zlib.crc32(line)) == checksum:
                count = len(data) // (16 + key_type.itemsize)
                serials, ids = data[: 16 * count].view("<i8").reshape(2, count)
                keys = data[16 * count :].view(key_type)
                return _Heading(*json.loads(line)), _Rows(serials, ids, keys)
        return None

    def stamps(self) -> list[tuple[str, int, int]]:
        """What changes if a file is written to or replaced."""
        with suppress(OSError):
            statuses = ((name, (self._folder / name).stat()) for name in sorted(self.names()))
            return [(name, each.st_ctime_ns, each.st_size) for name, each in statuses]
        return []

    def replace(self, heading: _Heading, parts: list[_Rows]) -> None:
        """Put one file in place of all. It is skipped on a full or read-only disk."""
        line = json.dumps(heading).encode()
        pieces: list[bytes | memoryview] = [
            line + b" " * (-(len(line) + 1) % 16) + b"\n",  # The arrays must be aligned.
            *(part.serials.astype("<i8", copy=False).data for part in parts),
            *(part.ids.astype("<i8", copy=False).data for part in parts),
            *(part.keys.view(np.uint8).data for part in parts),
        ]
        checksum = 0
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum)
        outdated = self.names()
        with suppress(OSError):
            if parts:
                self._make_folder()
                path = self._folder / self._name(
                    f"{heading.last_serial:016x}{secrets.token_hex(24)}"
                )
                with files.write_privately(path, overwrite=True) as file:
                    file.writelines([b"%15d\n" % checksum, *pieces])
            for name in outdated:
                self.delete(name)
            self.sweep()
