"""What is particular to a store in a folder."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from twinprint.store.records import Review
from twinprint.store.sql.database import Connection
from twinprint.store.sql.store import SqlStore
from twinprint.store.sqlite import reviews
from twinprint.store.sqlite.database import SqliteDatabase
from twinprint.store.sqlite.schema import FORMAT


class SqliteStore(SqlStore[SqliteDatabase]):
    _FORMAT = FORMAT
    _HAS_TABLE = "SELECT 1 FROM sqlite_master WHERE name = ?"
    is_local = True

    def __init__(self, folder: Path) -> None:
        super().__init__(SqliteDatabase(folder))
        self.folder = folder
        self.location = self.address = str(folder)

    def flush(self) -> None:
        self.database.checkpoint()

    def annex(self, name: str) -> None:
        return None

    def remove(self, keys: Iterable[str]) -> None:
        super().remove(keys)
        self.database.checkpoint()  # The log still holds what was erased.

    def release(self, keys: Iterable[str]) -> dict[str, str | None]:
        fates = super().release(keys)
        self.database.checkpoint()
        return fates

    def remove_collection(self, collection: str) -> int:
        removed = super().remove_collection(collection)
        self.database.checkpoint()
        return removed

    def _reviews(self, connection: Connection) -> Iterator[Review]:
        return reviews.read(self.folder)

    def _restore(self, connection: Connection, entries: list[Review]) -> None:
        """They are committed a moment before the originals. A kill between leaves them alone."""
        reviews.write(self.folder, entries)

    def _disk_bytes(self) -> int:
        total = 0
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size if path.is_file() else 0
        return total
