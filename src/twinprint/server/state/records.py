"""The records, in SQL that both SQLite and Postgres take."""

import json
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from twinprint.errors import CatalogueError
from twinprint.server.state.base import FORMAT, Record, State
from twinprint.store.sql.database import Connection, T

INDEXES = (
    "CREATE INDEX IF NOT EXISTS records_in_order ON records (collection, serial)",
    "CREATE INDEX IF NOT EXISTS records_by_status ON records (collection, status, serial)",
)
_ONE = "FROM records WHERE collection = ? AND key = ?"
_PUT = """
INSERT INTO records (collection, key, status, json) VALUES (?, ?, ?, ?)
ON CONFLICT (collection, key) DO UPDATE SET status = excluded.status, json = excluded.json
"""


class SqlState(State):
    @abstractmethod
    def _ask(self, query: str, *values: Any) -> list[Any]: ...

    @abstractmethod
    def _write(self, work: Callable[[Connection], T]) -> T:
        """In one transaction, with no other writer of records."""

    def get(self, collection: str, key: str) -> Record | None:
        return _first(self._ask(f"SELECT json {_ONE}", collection, key))

    def change(
        self, collection: str, key: str, edit: Callable[[Record | None], Record | None]
    ) -> Record | None:
        def work(connection: Connection) -> Record | None:
            found = connection.execute(f"SELECT json {_ONE}", (collection, key)).fetchall()
            record = edit(_first(found))
            if record is None:
                connection.execute(f"DELETE {_ONE}", (collection, key))
            else:
                connection.execute(
                    _PUT, (collection, key, record.get("status"), json.dumps(record))
                )
            return record

        return self._write(work)

    def page(
        self, collection: str, *, status: str | None = None, after: int = 0, limit: int
    ) -> list[tuple[int, Record]]:
        narrowed, values = ("AND status = ?", [status]) if status else ("", [])
        query = f"""SELECT serial, json FROM records WHERE collection = ? {narrowed}
                    AND serial > ? ORDER BY serial LIMIT ?"""
        found = self._ask(query, collection, *values, after, limit)
        return [(serial, json.loads(text)) for serial, text in found]

    def count(self, collection: str, status: str) -> int:
        query = "SELECT count(*) FROM records WHERE collection = ? AND status = ?"
        return self._ask(query, collection, status)[0][0]


def refuse_newer(version: int, place: object) -> None:
    if version > FORMAT:
        raise CatalogueError(
            f"The server's state in {place} has format {version}, and this release "
            f"reads up to {FORMAT}; upgrade twinprint."
        )


def _first(rows: list[Any]) -> Record | None:
    return json.loads(rows[0][0]) if rows else None
