"""What the shared SQL needs of a database."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, ClassVar, Generic, Protocol, TypeVar
from weakref import WeakSet

from twinprint.errors import UsageError

T = TypeVar("T")

MOST_VALUES = 999
"""In one statement, for SQLite before 3.32."""


class Connection(Protocol):
    def execute(self, statement: str, values: Sequence[Any] = ..., /) -> Any:
        """Gives a DB-API cursor. Each `?` in the statement stands for a value."""

    def executemany(self, statement: str, values: Iterable[Sequence[Any]], /) -> Any: ...

    def close(self) -> None: ...


ConnectionT = TypeVar("ConnectionT", bound=Connection)


class UnreadableRow(Exception):
    """Raised inside a transaction, for the database to report as damage."""


class Database(ABC, Generic[ConnectionT]):
    """Lends each thread a connection for one transaction. Any failure is a `CatalogueError`."""

    PUT_FINGERPRINT: ClassVar[str]
    """Takes id, method, version and data. It replaces any row of that id, under a new serial."""

    def __init__(self) -> None:
        self._idle: list[ConnectionT] = []
        self._closed = False
        _DATABASES.add(self)

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def read(self, work: Callable[[Connection], T]) -> T:
        """Do `work`, which asks a single query and may be called again."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Connection]:
        """For any number of queries, which all see the same moment."""

    @abstractmethod
    def write(self, work: Callable[[Connection], T], *, repeatable: bool = True) -> T:
        """Commit `work` once or not at all. Writers take turns.

        If it is `repeatable`, it may be called again after it has been rolled back.
        """

    @abstractmethod
    def insert_all(self, connection: Connection, into: str, rows: Iterable[Sequence[Any]]) -> None:
        """In order, by the quickest way. `into` is a table with its columns in brackets."""

    @abstractmethod
    def faults(self, connection: Connection) -> list[str]:
        """What the database itself can tell of its damage."""

    def in_bulk(self, connection: Connection) -> AbstractContextManager[None]:
        """Around work on very many rows."""
        return nullcontext()

    def close(self) -> None:
        self._closed = True
        self.drop_idle()

    def drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def ask(self, query: str, *values: Any) -> list[Any]:
        return self.read(lambda connection: connection.execute(query, values).fetchall())

    def _take_idle(self) -> ConnectionT | None:
        if self._closed:
            raise UsageError("The catalogue has been closed.")
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _give_back(self, connection: ConnectionT, reusable: bool) -> None:
        if reusable and not self._closed:
            self._idle.append(connection)
        else:
            connection.close()


_DATABASES: WeakSet[Database[Any]] = WeakSet()


def _before_fork() -> None:
    """A child would talk on its parent's socket, or count on file locks that it does not hold."""
    for database in list(_DATABASES):
        database.drop_idle()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork)


def every_row(
    connection: Connection, table: str, key: str, columns: str, *, page: int
) -> Iterator[tuple[Any, ...]]:
    """A whole table in the order of its unique `key`, with only `page` rows in memory."""
    select, rest = f"SELECT {key}, {columns} FROM {table}", f"ORDER BY {key} LIMIT {page}"
    found = connection.execute(f"{select} {rest}").fetchall()
    while found:
        yield from (row[1:] for row in found)
        found = connection.execute(f"{select} WHERE {key} > ? {rest}", found[-1][:1]).fetchall()
