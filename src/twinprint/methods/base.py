"""What every method provides, and what a catalogue provides to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import UsageError
from twinprint.media import Media, Video
from twinprint.records import Finding, Kind

Fetch = Callable[[int], bytes | None]
"""Gives the fingerprint with an id, or None if it has been removed."""


class Index(Protocol):
    """A search structure in memory. It is filled from keys, and grows between searches."""

    def add(self, ids: NDArray[np.int64], keys: NDArray[Any]) -> None:
        """Take a batch of keys; `ids[i]` is the id of the fingerprint that gave `keys[i]`."""


IndexT = TypeVar("IndexT", bound=Index)


class Method(ABC, Generic[IndexT]):
    """One way to recognise copies.

    A *fingerprint* is stored data: every later release must read it. Its *keys* are the rows
    that an index holds. They derive from the fingerprint alone, so they may change freely.
    A fingerprint's id is a positive 63-bit number that the catalogue derives from its bytes.
    """

    name: ClassVar[str]
    """The name that fingerprints are stored under. Variants of a method share it."""
    version: ClassVar[int]
    """Of the fingerprint's layout and parameters."""
    keys_version: ClassVar[int]
    """Raise it when `keys` changes, and catalogues rebuild their index files."""
    cells: ClassVar[int | None] = None
    """Set by a method whose index can `attach` `Postings`, and so search keys where they lie on
    disk. Its keys have a field `cell`, which is below this."""
    kinds: ClassVar[frozenset[Kind]]
    threshold: ClassVar[float]
    """The lowest score reported by default."""

    @abstractmethod
    def fingerprint(self, media: Media) -> bytes:
        """Describe an original. Raises `TooLittleDetail` for blank media."""

    @abstractmethod
    def keys(self, fingerprint: bytes) -> NDArray[Any]:
        """A one-dimensional array of one fixed, structured dtype.

        Raises `FormatError` if the bytes are no fingerprint of this method.
        """

    @abstractmethod
    def new_index(self) -> IndexT:
        """An empty index. It needs no training."""

    @abstractmethod
    def search(self, query: Media, index: IndexT, fetch: Fetch) -> dict[int, Finding]:
        """Every candidate that was scored, by fingerprint id, whatever its score.

        A method with stages also gives each candidate that it could not register, with a score of 0
        and `decided_by="registration"`. Raises `TooLittleDetail` for a blank query.
        """

    def search_registered(
        self, own: int, query: Media, index: IndexT, fetch: Fetch
    ) -> dict[int, Finding]:
        """As `search`, for the very file that the fingerprint `own` was made from."""
        return self.search(query, index, fetch)

    def search_fingerprint(self, query: bytes, index: IndexT, fetch: Fetch) -> dict[int, Finding]:
        """As `search`, for a query known only by its fingerprint. Not every method can.

        Raises `FormatError` if the bytes are no fingerprint of this method.
        """
        raise UsageError(f"The method {self.name} needs the query itself, not its fingerprint.")

    def watch(
        self, query: Video, index: Callable[[], IndexT], fetch: Fetch
    ) -> Iterator[tuple[dict[int, Finding], dict[int, Finding]]]:
        """As `search`, for a video that may never end, in memory that does not grow.

        Every few seconds it gives the copies that have ended, once each, and those that go on.
        `index` gives the index as it is by then. Not every method can.
        """
        raise UsageError(f"The method {self.name} cannot watch a stream; give it a file.")

    def compare(self, fingerprint: bytes, query: Media) -> Finding | None:
        """Search a catalogue of one."""
        return self.search(query, self.index_of(fingerprint), lambda _: fingerprint).get(1)

    def index_of(self, fingerprint: bytes) -> IndexT:
        """An index in which this fingerprint alone has the id 1."""
        index, keys = self.new_index(), self.keys(fingerprint)
        index.add(np.ones(len(keys), np.int64), keys)
        return index

    def compare_media(self, original: Media, fingerprint: bytes, query: Media) -> Finding | None:
        """As `compare`, with the original at hand, so that a method may look at its own pixels.

        `fingerprint` was just made of `original`, which can be read again.
        """
        return self.compare(fingerprint, query)
