"""Where a catalogue's truth is kept: originals, their fingerprints and "not a copy" pairs."""

import os
import re
from pathlib import Path

from twinprint.errors import CatalogueError, UsageError
from twinprint.extras import require_cluster_extra
from twinprint.store.base import Store
from twinprint.store.keys import key_of, split_key
from twinprint.store.records import (
    URL_START,
    Collection,
    Event,
    Fingerprint,
    Info,
    ListChanges,
    ListedHash,
    NotCopy,
    Original,
    Place,
    Publication,
    Registered,
    Registration,
)
from twinprint.store.sqlite import SqliteStore

__all__ = [
    "Collection",
    "Event",
    "Fingerprint",
    "Info",
    "ListChanges",
    "ListedHash",
    "NotCopy",
    "Original",
    "Place",
    "Publication",
    "Registered",
    "Registration",
    "Store",
    "default_folder",
    "key_of",
    "open_store",
    "split_key",
]

# One slash will do, because that is what a URL has left after a trip through `Path`.
_POSTGRES = re.compile(
    r"""\s*(["']?)(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?:[/\\]/?(?P<rest>.*?)\1\s*""",
    re.IGNORECASE | re.DOTALL,
)
_KEYWORDS = re.compile(r"(^|[\s;])(password|dbname)\s*=", re.IGNORECASE)


def open_store(location: str | os.PathLike[str] | None = None, *, known: bool = False) -> Store:
    """The store at `location`, else at TWINPRINT_CATALOGUE, else in the user's data folder.

    Nothing is read or created yet. A server that does not answer is waited for only once it is
    `known` to be there.
    """
    if location is None:
        location = os.environ.get("TWINPRINT_CATALOGUE") or default_folder()
    text = os.fspath(location)
    if not text:
        raise UsageError("The catalogue's location is empty; name a folder.")
    if url := _POSTGRES.fullmatch(text):
        require_cluster_extra("A Postgres catalogue", "psycopg")
        from twinprint.store.postgres import PostgresStore

        return PostgresStore(f"postgresql://{url['rest']}", known=known)
    # Taken for a folder's name, these would show their password.
    if URL_START.search(text) or _KEYWORDS.search(text):
        raise CatalogueError("A catalogue's location must be a folder or a postgresql:// URL.")
    return SqliteStore(Path(os.path.expanduser(text)).absolute())  # noqa: PTH111 (never raises)


def default_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("twinprint", appauthor=False) / "catalogue"
