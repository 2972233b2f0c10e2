"""What is particular to a store in Postgres."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from twinprint import files
from twinprint.errors import CatalogueError
from twinprint.store.postgres.database import PostgresDatabase
from twinprint.store.postgres.schema import FORMAT, SERVER, SIZE
from twinprint.store.postgres.server import Server
from twinprint.store.records import Review
from twinprint.store.sql import reviews
from twinprint.store.sql.database import Connection
from twinprint.store.sql.store import SqlStore


class PostgresStore(SqlStore[PostgresDatabase]):
    _FORMAT = FORMAT
    _HAS_TABLE = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"
    is_local = False

    def __init__(self, url: str, *, known: bool = False) -> None:
        self._server = Server(url, known=known)
        super().__init__(PostgresDatabase(self._server))
        self.location, self.address = self._server.location, url

    @cached_property
    def folder(self) -> Path:  # type: ignore[override]
        """A cache, named for the catalogue itself: a URL may come to stand for another."""
        [(identity,)] = self.database.ask("SELECT identity FROM catalogue")
        folder = files.cache_folder() / "postgres" / identity.hex
        try:
            for each in (folder.parent.parent, folder.parent, folder):
                each.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise CatalogueError(
                f"The cache folder {folder} cannot be created ({error.strerror}); "
                "set TWINPRINT_CACHE to a folder that you may write to."
            ) from error
        return folder

    def flush(self) -> None:
        """The server has made each commit durable."""

    def annex(self, name: str) -> str:
        return self._server.url_of(f"twinprint_{name}")

    def _reviews(self, connection: Connection) -> Iterator[Review]:
        if _has_state(connection):
            yield from reviews.read(connection)

    def _restore(self, connection: Connection, entries: list[Review]) -> None:
        for statement in () if _has_state(connection) else SERVER:
            connection.execute(statement)
        reviews.write(connection, entries)

    def _disk_bytes(self) -> int:
        return int(self.database.ask(SIZE)[0][0])


def _has_state(connection: Connection) -> bool:
    if connection.execute("SELECT to_regclass('server') IS NULL").fetchone()[0]:
        return False
    reviews.require_format(connection.execute("SELECT format FROM server").fetchone()[0])
    return True
