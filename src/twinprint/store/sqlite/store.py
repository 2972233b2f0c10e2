"""The `Store` interface in SQL."""

from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from twinprint.errors import CatalogueError
from twinprint.store.base import Entry, Store, damage_report
from twinprint.store.records import (
    Change,
    Fingerprint,
    Holding,
    Info,
    NotCopy,
    Original,
    Registration,
    Revision,
)
from twinprint.store.sqlite import audit, rows, writing
from twinprint.store.sqlite.database import Database
from twinprint.store.sqlite.rows import COLUMNS, encode
from twinprint.store.sqlite.schema import FORMAT

_BY_NAME = "original = (SELECT id FROM originals WHERE name = ?)"
_FINGERPRINTS = """
    SELECT links.method, links.version, data, links.fingerprint
    FROM links LEFT JOIN fingerprints ON fingerprints.id = links.fingerprint
"""


class SqliteStore(Store):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.location = str(folder)
        self._database = Database(folder)

    def create(self) -> None:
        self._database.create()

    def flush(self) -> None:
        self._database.checkpoint()

    def close(self) -> None:
        self._database.close()

    def register(self, registration: Registration) -> Change:
        with self._database.writing() as connection:
            return writing.register(connection, registration, replace=True)

    def remove(self, names: Iterable[str]) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                "DELETE FROM originals WHERE name = ?", ((encode(name),) for name in names)
            )
        self._database.checkpoint()  # The log still holds what was erased.

    def rename(self, name: str, new_name: str) -> bool:
        return self._change(
            "UPDATE OR IGNORE originals SET name = ? WHERE name = ?", encode(new_name), encode(name)
        )

    def set_label(self, name: str, label: str | None) -> bool:
        return self._change(
            "UPDATE originals SET label = ? WHERE name = ?", encode(label), encode(name)
        )

    def original(self, name: str) -> Original | None:
        return next(iter(self._originals("name = ?", encode(name))), None)

    def originals(
        self, *, prefix: str = "", after: str | None = None, limit: int
    ) -> list[Original]:
        start = prefix if after is None else max(prefix, after + "\0")
        end = (encode(prefix) or b"") + b"\xff"  # No UTF-8 holds this byte.
        return self._originals(
            "name >= ? AND name < ? ORDER BY name LIMIT ?", encode(start), end, limit
        )

    def with_digest(
        self, digest: str, *, inode: int | None = None, limit: int | None = None
    ) -> list[Original]:
        content, most = bytes.fromhex(digest), -1 if limit is None else limit
        if inode is None:
            return self._originals("digest = ? LIMIT ?", content, most)
        return self._originals("digest = ? AND inode = ? LIMIT ?", content, inode, most)

    def blanks(self, digest: str, method: str) -> list[Original]:
        return self._originals(
            """digest = ? AND (SELECT fingerprint IS NULL FROM links
                               WHERE original = originals.id AND method = ?)""",
            bytes.fromhex(digest),
            method,
        )

    def with_fingerprint(self, fingerprint_id: int) -> list[Original]:
        return self._originals(
            "id IN (SELECT original FROM links WHERE fingerprint = ?)", fingerprint_id
        )

    def versions(self, name: str) -> dict[str, int]:
        return dict(self._ask(f"SELECT method, version FROM links WHERE {_BY_NAME}", encode(name)))

    def fingerprint(self, name: str, method: str) -> Fingerprint | None:
        query = f"{_FINGERPRINTS} WHERE {_BY_NAME} AND links.method = ?"
        found = self._ask(query, encode(name), method)
        return _verified(name, *found[0]) if found else None

    def fetch(self, fingerprint_id: int) -> Fingerprint | None:
        query = "SELECT method, version, CAST(data AS BLOB) FROM fingerprints WHERE id = ?"
        found = self._ask(query, fingerprint_id)
        return Fingerprint(*found[0]) if found else None

    def fingerprint_ids(self, method: str, *, after: int = 0) -> list[int]:
        query = "SELECT id FROM fingerprints WHERE method = ? AND serial > ?"
        return [fingerprint_id for (fingerprint_id,) in self._ask(query, method, after)]

    def revision(self, method: str) -> Revision:
        [(last_serial, removals)] = self._ask(
            """SELECT (SELECT max(serial) FROM fingerprints WHERE method = ?),
                      (SELECT sum(removals) FROM methods WHERE method = ?)""",
            method,
            method,
        )
        return Revision(last_serial or 0, removals or 0)

    def holdings(self) -> dict[str, Holding]:
        found = self._ask(
            "SELECT method, sum(originals), max(version) FROM methods WHERE originals GROUP BY 1"
        )
        return {method: Holding(count, version) for method, count, version in found}

    def add_not_copy(self, pair: NotCopy) -> None:
        with self._database.writing() as connection:
            writing.add_not_copy(connection, pair)

    def remove_not_copy(self, digests: tuple[str, str]) -> bool:
        return self._change(
            "DELETE FROM not_copies WHERE first = ? AND second = ?", *map(bytes.fromhex, digests)
        )

    def not_copies(self, digest: str | None = None) -> list[NotCopy]:
        if digest is None:
            found = self._ask("SELECT * FROM not_copies ORDER BY 1, 2")
        else:
            query = "SELECT * FROM not_copies WHERE first = ? OR second = ?"
            found = self._ask(query, *[bytes.fromhex(digest)] * 2)
        return list(map(rows.to_not_copy, found))

    def dump(self) -> Generator[Entry, None, None]:
        with self._database.reading() as connection:
            for row in connection.execute(f"SELECT id, {COLUMNS} FROM originals ORDER BY name"):
                original = rows.to_original(row[1:])
                found = connection.execute(f"{_FINGERPRINTS} WHERE original = ?", row[:1])
                yield Registration(original, tuple(_verified(original.name, *f) for f in found))
            yield from map(rows.to_not_copy, connection.execute("SELECT * FROM not_copies"))

    def load(self, entries: Iterable[Entry], *, replace: bool = False) -> Counter[Change]:
        changes: Counter[Change] = Counter()
        with self._database.writing() as connection:
            for entry in entries:
                if isinstance(entry, NotCopy):
                    writing.add_not_copy(connection, entry)
                else:
                    changes[writing.register(connection, entry, replace=replace)] += 1
        return changes

    def info(self) -> Info:
        kinds = dict(self._ask("SELECT kind, count(*) FROM originals GROUP BY 1"))
        disk_bytes = 0
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError):
                disk_bytes += path.stat().st_size if path.is_file() else 0
        return Info(
            location=self.location,
            format=FORMAT,
            images=kinds.get("image", 0),
            videos=kinds.get("video", 0),
            methods={method: held.originals for method, held in self.holdings().items()},
            not_copies=self._ask("SELECT count(*) FROM not_copies")[0][0],
            disk_bytes=disk_bytes,
        )

    def problems(self) -> list[str]:
        with self._database.reading() as connection:
            return audit.problems(connection)

    def _ask(self, query: str, *values: Any) -> list[Any]:
        with self._database.glancing() as connection:
            return connection.execute(query, values).fetchall()

    def _change(self, statement: str, *values: Any) -> bool:
        with self._database.writing() as connection:
            return connection.execute(statement, values).rowcount > 0

    def _originals(self, condition: str, *values: Any) -> list[Original]:
        with self._database.glancing() as connection:
            found = connection.execute(f"SELECT {COLUMNS} FROM originals WHERE {condition}", values)
            return list(map(rows.to_original, found.fetchall()))


def _verified(name: str, method: str, version: int, data: Any, stored_id: int) -> Fingerprint:
    fingerprint = Fingerprint(method, version, data if isinstance(data, bytes) else None)
    if fingerprint.id != stored_id:
        raise CatalogueError(damage_report(name, method))
    return fingerprint
