"""The store that several machines share: the schema `twinprint` of a PostgreSQL database."""

from twinprint.store.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
