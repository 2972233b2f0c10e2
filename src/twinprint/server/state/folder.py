"""The server's state in a private folder: an SQLite file of records, and the files beside it."""

import json
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from twinprint import files
from twinprint.errors import CatalogueError
from twinprint.server.state.base import FORMAT, Record, State

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA secure_delete = ON;
PRAGMA synchronous = NORMAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    status TEXT,
    json TEXT NOT NULL,
    UNIQUE (collection, key)
);
CREATE INDEX IF NOT EXISTS records_in_order ON records (collection, serial);
CREATE INDEX IF NOT EXISTS records_by_status ON records (collection, status, serial);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_ONE = "FROM records WHERE collection = ? AND key = ?"
_PUT = """
INSERT INTO records (collection, key, status, json) VALUES (?, ?, ?, ?)
ON CONFLICT (collection, key) DO UPDATE SET status = excluded.status, json = excluded.json
"""


class FolderState(State):
    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, folder / "files"
        self._lock = threading.RLock()
        with self._explained():
            for each in (folder, self._files):
                each.mkdir(0o700, exist_ok=True)
            files.remove_stale_temporaries(self._files)
            path = folder / "state.sqlite"
            if not path.exists():
                path.touch(0o600)
            self._database = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            [(version,)] = self._ask("PRAGMA user_version")
            if version > FORMAT:
                self.close()
                raise CatalogueError(
                    f"The server's state in {folder} has format {version}, and this release "
                    f"reads up to {FORMAT}; upgrade twinprint."
                )
            self._database.executescript(_SCHEMA)

    def get(self, collection: str, key: str) -> Record | None:
        found = self._ask(f"SELECT json {_ONE}", collection, key)
        return json.loads(found[0][0]) if found else None

    def change(
        self, collection: str, key: str, edit: Callable[[Record | None], Record | None]
    ) -> Record | None:
        with self._lock, self._explained(), self._database:
            self._ask("BEGIN IMMEDIATE")
            record = edit(self.get(collection, key))
            if record is None:
                self._ask(f"DELETE {_ONE}", collection, key)
            else:
                self._ask(_PUT, collection, key, record.get("status"), json.dumps(record))
            return record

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

    def keep_file(self, key: str, content: IO[bytes]) -> None:
        with self._explained(), files.write_privately(self._files / key, overwrite=True) as file:
            content.seek(0)
            shutil.copyfileobj(content, file)

    def file(self, key: str) -> Path | None:
        path = self._files / key
        return path if path.is_file() else None

    def drop_file(self, key: str) -> None:
        with self._explained():
            (self._files / key).unlink(missing_ok=True)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _ask(self, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explained():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = str(getattr(error, "strerror", None) or error).lower()
            raise CatalogueError(
                f"The server's state in {self._folder} cannot be used: {cause}."
            ) from error
