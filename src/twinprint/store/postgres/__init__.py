"""The store that several machines share: one schema of a PostgreSQL database."""

from twinprint.store.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
