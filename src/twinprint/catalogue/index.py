"""A method's index, kept in step with the database, which is the truth."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from twinprint.errors import FormatError
from twinprint.methods.base import Method
from twinprint.store import Store
from twinprint.store.index_files import IndexFiles, Keys, join
from twinprint.store.records import Revision
from twinprint.workers import alive

_WORTH_A_FILE = 256 << 10
"""Bytes of fingerprints. The keys of fewer are derived at each start, in a few milliseconds."""
_BATCH = 32 << 20
"""Bytes of keys in one file, and in one call of `Index.add`."""
_MOST_REMOVED = 0.05
"""The share of removed fingerprints that an index in memory may hold; they can crowd out others."""


class CatalogueIndex:
    """Loaded when first asked for. It belongs to one thread."""

    def __init__(self, store: Store, method: Method[Any]) -> None:
        self._store, self._method = store, method
        self._files = IndexFiles(store.folder, method.name, method.keys_version)
        self._index: Any = None
        self._ids: set[int] = set()
        self._seen = Revision(0, 0)
        self.damaged: set[int] = set()
        """The ids of fingerprints that turned out to be unreadable."""

    def current(self) -> Any:
        """The method's index, with every fingerprint that has been committed."""
        now = self._store.revision(self._method.name)
        removed = now.removals - self._seen.removals
        if self._index is None or removed > _MOST_REMOVED * len(self._ids):
            self._index = None
            self._ids.clear()
            index = self._method.new_index()
            self._fill(index, self.reconcile())
            self._index, self._seen = index, now
        elif now.last_serial > self._seen.last_serial:
            new = self._store.fingerprint_ids(self._method.name, after=self._seen.last_serial)
            self.damaged.difference_update(new)
            derived = self._derive(set(new) - self._ids)
            self._fill(self._index, {id_: keys for id_, keys, _ in derived})
            self._seen = Revision(now.last_serial, self._seen.removals)
        return self._index

    def fetch(self, id_: int) -> bytes | None:
        """The bytes of a fingerprint, unless it is removed or damaged."""
        alive()
        fingerprint = self._store.fetch(id_)
        if fingerprint and fingerprint.id != id_:
            self.damaged.add(id_)
            return None
        return fingerprint.data if fingerprint else None

    def save_new(self) -> None:
        """Write a file for the latest fingerprints, without reading the other files."""
        serial = self._store.revision(self._method.name).last_serial
        new = self._store.fingerprint_ids(self._method.name, after=self._files.last_serial())
        for _ in self._derive_and_save(new, serial):
            pass

    def reconcile(self) -> dict[int, Keys]:
        """Every fingerprint's keys. Files that are lost, damaged or mostly stale are replaced."""
        self.damaged.clear()
        self._files.sweep()
        # In this order, a file that is written meanwhile is never taken for stale.
        names = self._files.names()
        serial = self._store.revision(self._method.name).last_serial
        missing = set(self._store.fingerprint_ids(self._method.name))
        found: dict[int, Keys] = {}
        for name in names:
            alive()
            held = self._files.read(name)
            wanted = held.keys() & missing
            if 2 * len(wanted) > len(held):
                found.update((id_, held[id_]) for id_ in wanted)
                missing -= wanted
            else:
                self._files.delete(name)
        found.update(self._derive_and_save(missing, serial))
        return found

    def _derive(self, ids: Iterable[int]) -> Iterator[tuple[int, Keys, int]]:
        """Each id with its keys and the length of its fingerprint."""
        for id_ in sorted(ids):
            if (data := self.fetch(id_)) is not None:
                try:
                    yield id_, self._method.keys(data), len(data)
                except FormatError:
                    self.damaged.add(id_)

    def _derive_and_save(self, ids: Iterable[int], serial: int) -> Iterator[tuple[int, Keys]]:
        unsaved: dict[int, Keys] = {}
        read = size = 0
        for id_, keys, length in self._derive(ids):
            yield id_, keys
            unsaved[id_] = keys
            read, size = read + length, size + keys.nbytes
            if size >= _BATCH:
                self._files.write(unsaved, serial)
                unsaved, size = {}, 0
        if unsaved and read >= _WORTH_A_FILE:
            self._files.write(unsaved, serial)

    def _fill(self, index: Any, keys: dict[int, Keys]) -> None:
        # In order of id, so that ties fall the same way whatever the catalogue's history.
        order = sorted(keys)
        batch: dict[int, Keys] = {}
        size = 0
        for id_ in order:
            batch[id_] = keys.pop(id_)
            size += batch[id_].nbytes
            if size >= _BATCH or not keys:
                alive()
                table, rows = join(batch)
                index.add(np.repeat(table["id"], table["count"]), rows)
                batch, size = {}, 0
        self._ids.update(order)
