"""The verdicts of a catalogue in a folder, which its server keeps in a database of its own."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from twinprint.errors import CatalogueError
from twinprint.store.records import Review
from twinprint.store.sql import reviews
from twinprint.store.sqlite.database import PATIENCE, attach, cannot_write, frozen_mode

SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    status TEXT,
    json TEXT NOT NULL,
    UNIQUE (collection, key)
);
{";".join(reviews.INDEXES)};
PRAGMA user_version = {reviews.FORMAT};
COMMIT;
"""
_FILE = Path("server", "state.sqlite")


def read(folder: Path) -> Iterator[Review]:
    with _explained(path := folder / _FILE), ExitStack() as stack:
        if not path.exists():
            return
        try:
            connection, version = _open(stack, path, "mode=rw")
        except sqlite3.Error as error:
            if not cannot_write(error):
                raise
            connection, version = _open(stack, path, frozen_mode(path))
        if version:
            connection.execute("BEGIN")
            yield from reviews.read(connection)


def write(folder: Path, entries: Iterable[Review]) -> None:
    with _explained(path := folder / _FILE), ExitStack() as stack:
        if not path.exists():
            path.parent.mkdir(0o700, exist_ok=True)
            path.touch(0o600)
        connection, version = _open(stack, path, "mode=rw")
        if not version:
            connection.executescript(SCHEMA)
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            reviews.write(connection, entries)


def _open(stack: ExitStack, path: Path, mode: str) -> tuple[sqlite3.Connection, int]:
    """With its format, which is 0 until the table has been made."""
    connection = stack.enter_context(closing(attach(path, mode, PATIENCE)))
    connection.text_factory = partial(str, errors="replace")
    [(version,)] = connection.execute("PRAGMA user_version")
    reviews.require_format(version)
    return connection, version


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CatalogueError(
            f"The review page's verdicts in {path} cannot be used ({cause}); "
            "to go on without them, move that file away."
        ) from error
