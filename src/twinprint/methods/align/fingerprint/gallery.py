"""The originals that one search looks at."""

from functools import lru_cache

from twinprint.errors import FormatError
from twinprint.media import Still
from twinprint.methods.align.fingerprint import pages, proxy
from twinprint.methods.align.fingerprint.pages import Pages
from twinprint.methods.align.fingerprint.proxy import Proxy
from twinprint.methods.base import Fetch


def opened(fingerprint: bytes, *, trusted: bool = False) -> Pages | Proxy:
    if fingerprint.startswith(pages.TAG):
        return Pages(fingerprint, trusted=trusted)
    if fingerprint.startswith(proxy.TAG):
        return Proxy(fingerprint)
    raise FormatError("The bytes are no fingerprint of the method align.")


class Gallery:
    """Opens fingerprints by id, and keeps the latest open."""

    def __init__(self, fetch: Fetch, at_hand: Still | None = None) -> None:
        """`at_hand` is the original itself, where there is only one."""
        self._fetch, self._at_hand = fetch, at_hand
        self._open = lru_cache(maxsize=12)(self._load)

    def __getitem__(self, id_: int) -> Pages | Proxy | None:
        """None if the original has been removed."""
        return self._open(id_)

    def _load(self, id_: int) -> Pages | Proxy | None:
        fingerprint = self._fetch(id_)
        if fingerprint is None:
            return None
        if self._at_hand:
            return pages.PagesAtHand(fingerprint, self._at_hand)
        return opened(fingerprint, trusted=True)
