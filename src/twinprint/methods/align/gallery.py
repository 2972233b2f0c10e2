"""The originals that one search looks at."""

from functools import lru_cache

from twinprint.errors import FormatError
from twinprint.methods.align import pages, reel
from twinprint.methods.align.pages import Pages
from twinprint.methods.align.reel import Reel
from twinprint.methods.base import Fetch


def opened(fingerprint: bytes, *, trusted: bool = False) -> Pages | Reel:
    if fingerprint.startswith(pages.TAG):
        return Pages(fingerprint, trusted=trusted)
    if fingerprint.startswith(reel.TAG):
        return Reel(fingerprint)
    raise FormatError("The bytes are no fingerprint of the method align.")


class Gallery:
    """Opens fingerprints by id, and keeps the latest open."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._open = lru_cache(maxsize=12)(self._load)

    def __getitem__(self, id_: int) -> Pages | Reel | None:
        """None if the original has been removed."""
        return self._open(id_)

    def _load(self, id_: int) -> Pages | Reel | None:
        fingerprint = self._fetch(id_)
        return None if fingerprint is None else opened(fingerprint, trusted=True)
