"""The `Store` interface in SQL."""

import copy
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

from twinprint.errors import CatalogueError
from twinprint.index.source import Revision
from twinprint.store.base import Entry, Store, damage_report
from twinprint.store.records import (
    Fingerprint,
    Holding,
    Info,
    NotCopy,
    Original,
    Place,
    Registered,
    Registration,
    Review,
)
from twinprint.store.sql import audit, places, removing, rows, writing
from twinprint.store.sql.database import Connection, Database, every_row
from twinprint.store.sql.rows import FINGERPRINT, PLACE, SELECTED, encode

DatabaseT = TypeVar("DatabaseT", bound=Database[Any])

_NO_LIMIT = 2**63 - 1
_BY_NAME = "original = (SELECT id FROM originals WHERE name = ?)"
_PLACES = f"SELECT {PLACE} FROM places"
_FINGERPRINTS = """
    SELECT links.method, links.version, data, links.fingerprint
    FROM links LEFT JOIN fingerprints ON fingerprints.id = links.fingerprint
"""


class SqlStore(Store, Generic[DatabaseT]):
    _FORMAT: ClassVar[int]

    def __init__(self, database: DatabaseT) -> None:
        self.database = database
        self._in_shard = ""
        """What narrows a listing of fingerprints to this shard's."""

    def create(self) -> None:
        self.database.create()

    def exists(self) -> bool:
        return self.database.exists()

    def close(self) -> None:
        self.database.close()

    def shard(self, number: int, count: int) -> Self:
        view = copy.copy(self)
        view._in_shard = f"AND id % {count:d} = {number:d}"
        view.folder = self.folder / f"shard-{number + 1}-of-{count}"
        return view

    def register(self, registration: Registration, *, gone: Collection[str] = ()) -> Registered:
        def work(connection: Connection) -> Registered:
            return writing.Writer(self.database, connection, gone=gone).register(registration)

        return self.database.write(work)

    def remove(self, names: Iterable[str]) -> None:
        values = [(encode(name),) for name in names]
        statement = "DELETE FROM originals WHERE name = ?"
        self.database.write(lambda connection: connection.executemany(statement, values))

    def release(self, names: Iterable[str]) -> dict[str, str | None]:
        taken = set(names)
        return self.database.write(lambda connection: removing.release(connection, taken))

    def set_label(self, name: str, label: str | None) -> bool:
        return self._change(
            "UPDATE originals SET label = ? WHERE name = ?", encode(label), encode(name)
        )

    def original(self, name: str) -> Original | None:
        found = self.database.read(lambda connection: places.holder(connection, name))
        return found.original if found else None

    def places(self, name: str, *, limit: int | None = None) -> list[Place]:
        return self._places(f"{_BY_NAME} ORDER BY name LIMIT ?", encode(name), limit or _NO_LIMIT)

    def place(self, name: str) -> Place | None:
        return next(iter(self._places("name = ?", encode(name))), None)

    def places_below(self, prefix: str) -> list[Place]:
        return self._places("name >= ? AND name < ? ORDER BY name", encode(prefix), _end(prefix))

    def originals(
        self, *, prefix: str = "", after: str | None = None, limit: int
    ) -> list[Original]:
        start = prefix if after is None else max(prefix, after + "\0")
        return self._originals(
            "name >= ? AND name < ? ORDER BY name LIMIT ?", encode(start), _end(prefix), limit
        )

    def with_digest(self, digest: str, *, limit: int | None = None) -> list[Original]:
        condition = "digest = ? ORDER BY id LIMIT ?"
        return self._originals(condition, bytes.fromhex(digest), limit or _NO_LIMIT)

    def fingerprints_of(self, digest: str, method: str) -> set[int | None]:
        query = """SELECT (SELECT coalesce(fingerprint, 0) FROM links
                           WHERE original = originals.id AND method = ?)
                   FROM originals WHERE digest = ?"""
        found = self.database.ask(query, method, bytes.fromhex(digest))
        return {id_ or None for (id_,) in found if id_ is not None}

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
        return dict(
            self.database.ask(f"SELECT method, version FROM links WHERE {_BY_NAME}", encode(name))
        )

    def fingerprint(self, name: str, method: str) -> Fingerprint | None:
        query = f"{_FINGERPRINTS} WHERE {_BY_NAME} AND links.method = ?"
        found = self.database.ask(query, encode(name), method)
        return _verified(name, *found[0]) if found else None

    def fetch(self, fingerprint_id: int) -> Fingerprint | None:
        query = f"SELECT {FINGERPRINT} FROM fingerprints WHERE id = ?"
        found = self.database.ask(query, fingerprint_id)
        return Fingerprint(*found[0]) if found else None

    def fingerprint_ids(self, method: str, *, after: int = 0) -> list[int]:
        query = f"SELECT id FROM fingerprints WHERE method = ? AND serial > ? {self._in_shard}"
        return [fingerprint_id for (fingerprint_id,) in self.database.ask(query, method, after)]

    def revision(self, method: str) -> Revision:
        [(last_serial, removals)] = self.database.ask(
            """SELECT (SELECT max(serial) FROM fingerprints WHERE method = ?),
                      (SELECT sum(removals) FROM methods WHERE method = ?)""",
            method,
            method,
        )
        return Revision(last_serial or 0, int(removals or 0))

    def holdings(self) -> dict[str, Holding]:
        found = self.database.ask(
            """SELECT method, sum(originals), max(version) FROM methods WHERE originals != 0
               GROUP BY 1 ORDER BY 1"""
        )
        return {method: Holding(int(count), version) for method, count, version in found}

    def other_methods(self, searched: Sequence[str]) -> list[str]:
        among = " OR ".join(["method = ?"] * len(searched)) or "false"
        query = f"""SELECT DISTINCT method FROM links AS own WHERE NOT ({among}) AND NOT EXISTS
                    (SELECT 1 FROM links WHERE original = own.original AND ({among})) ORDER BY 1"""
        return [method for (method,) in self.database.ask(query, *searched, *searched)]

    def add_not_copy(self, pair: NotCopy) -> None:
        self.database.write(lambda connection: writing.add_not_copy(connection, pair))

    def remove_not_copy(self, digests: tuple[str, str]) -> bool:
        return self._change(
            "DELETE FROM not_copies WHERE first = ? AND second = ?", *map(bytes.fromhex, digests)
        )

    def not_copies(self, digest: str | None = None) -> list[NotCopy]:
        if digest is None:
            found = self.database.ask("SELECT * FROM not_copies ORDER BY 1, 2")
        else:
            query = "SELECT * FROM not_copies WHERE first = ? OR second = ?"
            found = self.database.ask(query, *[bytes.fromhex(digest)] * 2)
        return list(map(rows.to_not_copy, found))

    def dump(self) -> Generator[Entry, None, None]:
        linked = f"{_FINGERPRINTS} WHERE original = ? ORDER BY links.method"
        placed = f"{_PLACES} WHERE original = ? ORDER BY name"
        with self.database.snapshot() as connection:
            for row in every_row(connection, "originals", "name", f"id, {SELECTED}", page=1000):
                original = rows.to_original(row[1:])
                found = connection.execute(linked, row[:1])
                fingerprints = tuple(_verified(original.name, *each) for each in found)
                further = connection.execute(placed, row[:1]) if original.has_other_places else ()
                yield Registration(original, fingerprints, tuple(map(rows.to_place, further)))
            pairs = connection.execute("SELECT * FROM not_copies ORDER BY 1, 2")
            yield from map(rows.to_not_copy, pairs)
            yield from self._reviews(connection)

    def load(self, entries: Iterable[Entry], *, replace: bool = False) -> Counter[str]:
        def take_all(connection: Connection) -> Counter[str]:
            changes: Counter[str] = Counter()
            reviews = []
            [(last_id,)] = connection.execute("SELECT max(id) FROM originals")
            writer = writing.Writer(self.database, connection, replace, last_id=last_id or 0)
            for entry in entries:
                if isinstance(entry, NotCopy):
                    writing.add_not_copy(connection, entry)
                elif isinstance(entry, Review):
                    reviews.append(entry)
                else:
                    done = writer.register(entry)
                    placed = done.change in ("moved", "duplicate")
                    changes["updated" if placed else done.change] += 1
                    changes.update(["earlier"] * bool(done.earlier))
            if reviews:
                self._restore(connection, reviews)
            return changes

        return self.database.write(take_all, repeatable=isinstance(entries, list))

    def info(self) -> Info:
        kinds = dict(self.database.ask("SELECT kind, count(*) FROM originals GROUP BY 1"))
        return Info(
            location=self.location,
            format=self._FORMAT,
            images=kinds.get("image", 0),
            videos=kinds.get("video", 0),
            methods={method: held.originals for method, held in self.holdings().items()},
            not_copies=self.database.ask("SELECT count(*) FROM not_copies")[0][0],
            disk_bytes=self._disk_bytes(),
        )

    def problems(self) -> list[str]:
        return audit.problems(self.database)

    @abstractmethod
    def _reviews(self, connection: Connection) -> Iterator[Review]: ...

    @abstractmethod
    def _restore(self, connection: Connection, entries: list[Review]) -> None:
        """The last step of a transaction."""

    @abstractmethod
    def _disk_bytes(self) -> int: ...

    def _change(self, statement: str, *values: Any) -> bool:
        return self.database.write(
            lambda connection: connection.execute(statement, values).rowcount > 0
        )

    def _originals(self, condition: str, *values: Any) -> list[Original]:
        found = self.database.read(lambda connection: places.select(connection, condition, *values))
        return [row.original for row in found]

    def _places(self, condition: str, *values: Any) -> list[Place]:
        def find(connection: Connection) -> list[Place]:
            found = connection.execute(f"{_PLACES} WHERE {condition}", values)
            return list(map(rows.to_place, found.fetchall()))

        return self.database.read(find)


def _end(prefix: str) -> bytes:
    """What every name with this prefix comes before."""
    return (encode(prefix) or b"") + b"\xff"  # No UTF-8 holds this byte.


def _verified(name: str, method: str, version: int, data: Any, stored_id: int) -> Fingerprint:
    fingerprint = Fingerprint(method, version, data if isinstance(data, bytes) else None)
    if fingerprint.id != stored_id:
        raise CatalogueError(damage_report(name, method))
    return fingerprint
