"""What the server needs of its storage. tests/server/test_state.py holds each kind to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from twinprint.errors import CatalogueError
from twinprint.server.tidying import tidying

Record = dict[str, Any]
"""Any JSON object. It can be looked up by its "status", if it has one."""

_PAGE = 200


class DamagedRecord(CatalogueError):
    """One record cannot be read. The others can."""


class State(ABC):
    """Records in named collections, and files. Threads and processes may share one.

    Each call is one transaction, and raises `CatalogueError` if the storage fails. Keys are ASCII;
    those of files are made by the server, of letters, digits and dashes.
    """

    @abstractmethod
    def get(self, collection: str, key: str) -> Record | None:
        """Raises `DamagedRecord`. To `change`, such a one is none; `page` passes over it."""

    @abstractmethod
    def change(
        self,
        collection: str,
        key: str,
        edit: Callable[[Record | None], Record | None],
        *,
        to_end: bool = False,
    ) -> Record | None:
        """Replace a record by what `edit` makes of it, and return that. None is no record.

        With `to_end`, it counts as newly created.
        """

    @abstractmethod
    def page(
        self, collection: str, *, status: str | None = None, after: int = 0, limit: int
    ) -> list[tuple[int, Record]]:
        """Records in the order of their creation, each with the `after` that follows it."""

    @abstractmethod
    def count(self, collection: str, status: str) -> int: ...

    @abstractmethod
    def now(self) -> float:
        """Seconds since 1970, on a clock that all who share the state read alike."""

    @abstractmethod
    def keep_file(self, key: str, content: IO[bytes]) -> None:
        """Store `content` from its start, wholly or not at all."""

    @abstractmethod
    def file(self, key: str) -> Path | None:
        """Where this process and its workers can read the file."""

    @abstractmethod
    def has_file(self, key: str) -> bool: ...

    @abstractmethod
    def file_keys(self, prefix: str) -> list[str]: ...

    @abstractmethod
    def read_file(self, key: str) -> Iterator[bytes]:
        """In parts, making no copy. There are none if there is no such file."""

    @abstractmethod
    def rename_file(self, key: str, new_key: str) -> None:
        """For files that are named by content: any that has the new key is the same."""

    @abstractmethod
    def faults(self) -> Iterator[str]:
        """What is wrong with the records, each as a clause."""

    @abstractmethod
    def drop_file(self, key: str) -> None: ...

    @abstractmethod
    def sweep(self) -> None:
        """Erase what is left of files that are no longer kept."""

    @abstractmethod
    def close(self) -> None: ...

    @contextmanager
    def keeping(self, key: str, content: IO[bytes] | None) -> Iterator[None]:
        """Store any `content` before the block commits its record, and drop it if that fails."""
        if content:
            self.keep_file(key, content)
        try:
            yield
        except BaseException:
            if content:
                with tidying():
                    self.drop_file(key)
            raise

    def put(self, collection: str, key: str, record: Record) -> None:
        self.change(collection, key, lambda _: record)

    def amend(self, collection: str, key: str, **fields: Any) -> Record | None:
        """Set fields of a record, if it is still there."""
        return self.change(collection, key, lambda record: record and record | fields)

    def delete(self, collection: str, key: str) -> None:
        self.change(collection, key, lambda _: None)

    def each(self, collection: str, status: str | None = None) -> Iterator[Record]:
        after = 0
        while page := self.page(collection, status=status, after=after, limit=_PAGE):
            yield from (record for _, record in page)
            after = page[-1][0]
