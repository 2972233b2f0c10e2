"""What earlier runs learnt. All of it can be learnt again, so a damaged cache is started afresh."""

import hashlib
import json
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_VERSION = 1
"""Raise it when a profile, a sketch or a verdict would come out differently."""
_SAVE_INTERVAL = 2.0
"""Seconds of work that a kill can lose."""
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Cache:
    """JSON values by key. Several processes may share one. A failure only sets `trouble`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute() / f"dupes-{_VERSION}"
        self.trouble: str | None = None
        self._path = self.folder / "cache.sqlite"
        self._unsaved: dict[str, Any] = {}
        self._last_save = time.monotonic()
        self._database: sqlite3.Connection | None = None
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=30)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT)"
            )
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def get(self, key: str) -> Any:
        if key in self._unsaved or self._database is None:
            return self._unsaved.get(key)
        try:
            query = "SELECT value FROM entries WHERE key = ?"
            row = self._database.execute(query, (key,)).fetchone()
            return row and json.loads(row[0])
        except (sqlite3.Error, ValueError) as error:
            self._give_up(error)
            return None

    def put(self, key: str, value: Any) -> None:
        self._unsaved[key] = value
        if time.monotonic() - self._last_save > _SAVE_INTERVAL:
            self._save()

    def close(self) -> None:
        self._save()
        if self._database is not None:
            self._database.close()

    def _save(self) -> None:
        if self._database is not None and self._unsaved:
            rows = ((key, json.dumps(value)) for key, value in self._unsaved.items())
            try:
                with self._database:
                    self._database.executemany("REPLACE INTO entries VALUES (?, ?)", rows)
                self._unsaved.clear()
            except sqlite3.Error as error:
                self._give_up(error)
        self._last_save = time.monotonic()

    def _give_up(self, error: Exception) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None
        cause = getattr(error, "strerror", None) or error
        self.trouble = f"The cache cannot be used ({cause}), so the next run will read everything."
        if isinstance(error, ValueError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            with suppress(OSError):
                self._path.unlink()
