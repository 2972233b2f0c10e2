"""The embedded store: one SQLite file in the catalogue's folder."""

from twinprint.store.sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
