"""The server's state in a private folder: an SQLite file of records, and the files beside it."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from twinprint import files
from twinprint.errors import CatalogueError
from twinprint.server.state.base import FORMAT
from twinprint.server.state.records import INDEXES, SqlState, refuse_newer
from twinprint.store.sql.database import Connection, T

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
{";".join(INDEXES)};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class FolderState(SqlState):
    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, folder / "files"
        self._lock = threading.RLock()
        with self._explained():
            for each in (folder, self._files):
                each.mkdir(0o700, exist_ok=True)
            path = folder / "state.sqlite"
            if not path.exists():
                path.touch(0o600)
            self._database = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            [(version,)] = self._ask("PRAGMA user_version")
            if version > FORMAT:
                self.close()
            refuse_newer(version, folder)
            self._database.executescript(_SCHEMA)

    def now(self) -> float:
        return time.time()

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

    def sweep(self) -> None:
        files.remove_stale_temporaries(self._files)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _ask(self, query: str, *values: Any) -> list[Any]:
        with self._lock, self._explained():
            return self._database.execute(query, values).fetchall()

    def _write(self, work: Callable[[Connection], T]) -> T:
        with self._lock, self._explained(), self._database:
            self._ask("BEGIN IMMEDIATE")
            return work(self._database)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = str(getattr(error, "strerror", None) or error).lower()
            raise CatalogueError(
                f"The server's state in {self._folder} cannot be used: {cause}."
            ) from error
