"""What a catalogue needs of its database. tests/store/test_contract.py holds each store to it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from pathlib import Path
from typing import Any

from twinprint.index.source import Numbered, Revision
from twinprint.store.records import (
    Collection,
    Event,
    Fingerprint,
    Holding,
    Info,
    ListChanges,
    ListedHash,
    ListMode,
    NotCopy,
    Original,
    Place,
    Publication,
    Registered,
    Registration,
    Review,
)

Entry = Registration | NotCopy | Review | Collection | Event


class Store(ABC):
    """Any number of threads and processes may share one. Each call is one transaction.

    Until `create` has been called by someone, every other call raises `CatalogueError`, as it
    does for any failure of the database. Originals and places are asked for by their `key`.
    """

    location: str
    """To be shown: it holds no password."""
    address: str
    """What `open_store` takes to open this store in another process. Never show it."""
    is_local: bool
    """Whether only this machine may open it."""
    folder: Path
    """The local folder that holds the index files, and that `add` and `find` never walk into."""

    @abstractmethod
    def create(self) -> None:
        """Make an empty store, unless there is one."""

    @abstractmethod
    def exists(self) -> bool:
        """Whether anyone has called `create`."""

    @abstractmethod
    def flush(self) -> None:
        """Make what is committed survive a power cut."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def shard(self, number: int, count: int) -> "Store":
        """A view for one of `count` indexes, from 0, that share out the fingerprints.

        It lists only its share of them, and has a `folder` of its own, which may not exist yet.
        """

    @abstractmethod
    def annex(self, key: str) -> str | None:
        """The address of a separate store on this one's server, if it has a server."""

    # Originals

    @abstractmethod
    def register(
        self, registration: Registration, *, gone: AbstractSet[str] = frozenset()
    ) -> Registered:
        """Record that a name stands for this content. No original is ever lost by it.

        Other content that had the name keeps its label and fingerprints, under another of its
        paths or as `NAME (earlier DIGEST)`. A known content stays the one original, with its other
        methods, its `added` time and, unless there is a new one, its label. It moves to a new path
        if its own name is among `gone`, whose files are no longer there, and otherwise gains a
        place. Only a chosen name or a second label makes a second original of it. All of this is
        within its collection, which is created if need be.
        """

    @abstractmethod
    def remove(self, keys: Iterable[str]) -> None:
        """Forget these originals, with all their places, and erase what no other one has."""

    @abstractmethod
    def release(self, keys: Iterable[str]) -> dict[str, str | None]:
        """As `remove`, but a path takes only itself away while its content has another.

        For each original that had any of these keys: by its former key, its name now, or None.
        """

    @abstractmethod
    def set_label(self, key: str, label: str | None) -> bool:
        """False if there is no such original."""

    @abstractmethod
    def original(self, key: str) -> Original | None:
        """The one of this key, or with a further place of this key."""

    @abstractmethod
    def places(self, key: str, *, limit: int | None = None) -> list[Place]:
        """An original's further places, in order of name."""

    @abstractmethod
    def place(self, key: str) -> Place | None:
        """The further place of this key."""

    @abstractmethod
    def places_below(self, prefix: str) -> list[Place]:
        """The further places whose keys start with `prefix`."""

    @abstractmethod
    def originals(
        self,
        *,
        prefix: str = "",
        after: str | None = None,
        limit: int,
        collection: str | None = None,
    ) -> list[Original]:  # fmt: skip
        """A page of one collection's or all, by key. `prefix` is of names, and `after` a key.

        With a `prefix` and no `collection`, that is the default one.
        """

    @abstractmethod
    def with_digest(
        self, digest: str, *, limit: int | None = None, collection: str | None = None
    ) -> list[Original]:
        """The originals of this content, earliest first."""

    @abstractmethod
    def fingerprints_of(self, digest: str, method: str) -> set[int | None]:
        """The ids of a method's fingerprints of this content, and None if it was too blank."""

    @abstractmethod
    def blanks(self, digest: str, method: str) -> list[Original]:
        """The originals of this content that have too little detail for a method."""

    @abstractmethod
    def with_fingerprint(self, fingerprint_id: int) -> list[Original]: ...

    # Collections

    @abstractmethod
    def collections(self) -> list[Collection]:
        """In the order of their keys, so the default one is first. Cheap."""

    @abstractmethod
    def count(self, collection: str) -> int: ...

    @abstractmethod
    def configure(self, collection: str, **settings: Any) -> Collection:
        """Change these fields of a collection, which is created if need be."""

    @abstractmethod
    def remove_collection(self, collection: str) -> int:
        """With its originals, which are counted. The default one stays, empty."""

    @abstractmethod
    def take_list(
        self,
        collection: str,
        hashes: Sequence[ListedHash],
        mode: ListMode,
        *,
        dry_run: bool = False,
        approve: Callable[[ListChanges], None] | None = None,
    ) -> ListChanges:  # fmt: skip
        """Put in all of `hashes`, whose names differ, or none. `approve` may raise to prevent it.

        Where a name stands for other content, "merge" qualifies the new entry's and "replace" keeps
        the old as by `register`. "sync" makes the collection equal to the list.
        """

    # The record

    @abstractmethod
    def record(self, action: str, collection: str | None, **details: Any) -> None:
        """Append an event. The store's own changes do so themselves: see `store.actors`."""

    @abstractmethod
    def events(self, *, after: int = 0, limit: int) -> list[tuple[int, Event]]:
        """Oldest first, each with the `after` that follows it."""

    @abstractmethod
    def last_event(self) -> int:
        """The `after` that follows the newest."""

    # Fingerprints

    @abstractmethod
    def versions(self, key: str) -> dict[str, int]:
        """The methods that have fingerprinted an original, each with its version."""

    @abstractmethod
    def fingerprint(self, key: str, method: str) -> Fingerprint | None: ...

    @abstractmethod
    def fetch(self, fingerprint_id: int) -> Fingerprint | None:
        """As stored. If it is damaged, its `id` is no longer the one asked for."""

    @abstractmethod
    def fingerprint_ids(self, method: str, *, after: int = 0) -> list[int]:
        """The method's fingerprints with a serial number above `after`."""

    @abstractmethod
    def fingerprint_page(self, method: str, after: int, limit: int, verify: bool) -> list[Numbered]:
        """Those with a serial number above `after`, in its order. `verify` empties damaged data."""

    @abstractmethod
    def newest_up_to(self, method: str, serial: int) -> tuple[int, int] | None:
        """The serial number and the id of the last fingerprint that is no later than `serial`."""

    @abstractmethod
    def revision(self, method: str) -> Revision:
        """Cheap enough to ask before every search."""

    @abstractmethod
    def holdings(self) -> dict[str, Holding]:
        """By method. Cheap, and empty only if the store has no originals."""

    @abstractmethod
    def other_methods(self, searched: Sequence[str]) -> list[str]:
        """The methods of the originals that have none of `searched`. It reads every link."""

    # "Not a copy" pairs

    @abstractmethod
    def add_not_copy(self, pair: NotCopy) -> None: ...

    @abstractmethod
    def remove_not_copy(self, digests: tuple[str, str]) -> bool:
        """False if there was no such pair."""

    @abstractmethod
    def not_copies(self, digest: str | None = None) -> list[NotCopy]:
        """Every pair, or those that hold `digest`."""

    @abstractmethod
    def confirmations(self) -> set[frozenset[str]]:
        """The pairs of digests that have been confirmed as copies on the review page."""

    # Blinded tables. They are no part of a `dump`.

    @abstractmethod
    def publish(self, publication: Publication, secret: bytes, file: bytes) -> None: ...

    @abstractmethod
    def publications(self) -> list[Publication]:
        """Newest first."""

    @abstractmethod
    def secret_of(self, identifier: str) -> bytes | None:
        """Of one of the `publications`; None if it has since been retired."""

    @abstractmethod
    def published_file(self, identifier: str) -> Iterator[bytes]:
        """That of one of the `publications`, in parts."""

    @abstractmethod
    def retire(self, identifier: str) -> None:
        """Erase one of the `publications`, with its secret."""

    # The whole

    @abstractmethod
    def dump(self) -> Generator[Entry, None, None]:
        """Everything as it was at one moment, streamed; then the review page's verdicts."""

    @abstractmethod
    def load(self, entries: Iterable[Entry], *, replace: bool = False) -> Counter[str]:
        """Take all the entries or, after any exception, none. Entries do not merge with each other.

        Counts the originals as "added", "updated" or "unchanged". Raises `UsageError` where new
        content has a name that stands for other content here, unless `replace` is set: then those
        are kept as by `register`, and counted as "earlier".
        """

    @abstractmethod
    def info(self) -> Info: ...

    @abstractmethod
    def problems(self) -> list[str]:
        """Read everything, and give a sentence for each fault."""


def damage_report(name: str, method: str) -> str:
    return (
        f"The {method} fingerprint of {name} is damaged; "
        "add that file again with --force, or remove it."
    )
