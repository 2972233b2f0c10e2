"""A method's index, kept in step with the database, which is the truth."""

import random
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from twinprint.errors import FormatError
from twinprint.methods.base import Method
from twinprint.store import Store
from twinprint.store.index_files import IndexFiles, Keys, join
from twinprint.store.records import Revision
from twinprint.workers import alive, report

_CHUNK = 128
"""Fingerprints whose keys are derived and saved together."""
_FEW = 8
"""The keys of up to this many new fingerprints are quicker to derive than to look for."""
_BATCH = 32 << 20
"""Bytes of keys in one call of `Index.add`."""
_SAVE_INTERVAL = 5.0
"""Seconds of `add` whose keys a kill can lose, to be derived again by the next search."""
_MOST_REMOVED = 0.05
"""The share of removed fingerprints that an index in memory may hold; they can crowd out others."""


class CatalogueIndex:
    """Loaded when first asked for. It belongs to one thread."""

    def __init__(self, store: Store, method: Method[Any]) -> None:
        self._store, self._method = store, method
        self._files = IndexFiles(store.folder, method.name, method.keys_version)
        self._index: Any = None
        self._ids: set[int] = set()
        self._read: set[str] = set()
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
            lacking = set(new) - self._ids
            keys = self._derive(lacking) if len(lacking) <= _FEW else self._gather(lacking)
            self._fill(self._index, keys)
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

    def reconcile(self) -> dict[int, Keys]:
        """Every fingerprint's keys. Files that are lost, damaged or mostly stale are replaced."""
        self.damaged.clear()
        self._files.sweep()
        # In this order, a file that is written meanwhile is never taken for stale.
        names = self._files.names()
        live = set(self._store.fingerprint_ids(self._method.name))
        found: dict[int, Keys] = {}
        for name in names:
            alive()
            held = self._files.read(name)
            wanted = {id_: held[id_] for id_ in held.keys() & live}
            found |= wanted
            if 2 * len(wanted) <= len(held):
                self._files.delete(name)
                self._files.add(wanted)
        self._read = set(names)
        return found | self._gather(live - found.keys())

    def _gather(self, ids: set[int]) -> dict[int, Keys]:
        """Take keys from files not yet read, and derive and save the rest.

        Workers that lack the same keys share the work without a word: each takes the chunks in an
        order of its own, and reads what the others have saved.
        """
        order = sorted(ids)
        chunks = [order[start : start + _CHUNK] for start in range(0, len(order), _CHUNK)]
        random.shuffle(chunks)
        found: dict[int, Keys] = {}
        for done, chunk in enumerate(chunks):
            report(done, len(chunks))
            if all(id_ in found for id_ in chunk):
                continue
            for name in set(self._files.names()) - self._read:
                found.update(item for item in self._files.read(name).items() if item[0] in ids)
                self._read.add(name)
            derived = self._derive(id_ for id_ in chunk if id_ not in found)
            self._files.add(derived)
            found |= derived
        return found

    def _derive(self, ids: Iterable[int]) -> dict[int, Keys]:
        derived = {}
        for id_ in ids:
            if (data := self.fetch(id_)) is not None:
                try:
                    derived[id_] = self._method.keys(data)
                except FormatError:
                    self.damaged.add(id_)
        return derived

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


class NewKeys:
    """Collects the keys that `add` derives, and saves them from time to time."""

    def __init__(self, catalogue: Path) -> None:
        self._catalogue = catalogue
        self._unsaved: dict[tuple[str, int], dict[int, Keys]] = {}
        self._last_save = time.monotonic()

    def take(self, method: str, keys_version: int, id_: int, keys: Keys) -> None:
        self._unsaved.setdefault((method, keys_version), {})[id_] = keys
        if time.monotonic() - self._last_save >= _SAVE_INTERVAL:
            self.save()

    def save(self) -> None:
        while self._unsaved:
            (method, keys_version), keys = self._unsaved.popitem()
            IndexFiles(self._catalogue, method, keys_version).add(keys)
        self._last_save = time.monotonic()
