"""Where a catalogue's truth is kept: originals, their fingerprints and "not a copy" pairs."""

import os
import re
from pathlib import Path

from twinprint.errors import CatalogueError, UsageError
from twinprint.store.base import Store
from twinprint.store.records import Fingerprint, Info, NotCopy, Original, Registration
from twinprint.store.sqlite import SqliteStore

__all__ = ["Fingerprint", "Info", "NotCopy", "Original", "Registration", "Store", "open_store"]

# One slash will do, because that is what a URL has left after a trip through `Path`.
_URL = re.compile(r"([a-z][a-z0-9+]+)://|(postgres(?:ql)?(?:\+\w+)?):[/\\]", re.IGNORECASE)


def open_store(location: str | os.PathLike[str] | None = None) -> Store:
    """The store at `location`, else at TWINPRINT_CATALOGUE, else in the user's data folder.

    Nothing is read or created yet.
    """
    if location is None:
        location = os.environ.get("TWINPRINT_CATALOGUE") or _default_folder()
    text = os.fspath(location)
    if not text:
        raise UsageError("The catalogue's location is empty; name a folder.")
    if url := _URL.match(text):
        raise CatalogueError(
            f"Catalogues at {url[1] or url[2]}:// URLs are not supported; name a folder instead."
        )
    return SqliteStore(Path(os.path.expanduser(text)).absolute())  # noqa: PTH111 (never raises)


def _default_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("twinprint", appauthor=False) / "catalogue"
