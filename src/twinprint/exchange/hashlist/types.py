"""Which type of hash each entry is, and a count of what was assumed or passed over."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from twinprint.errors import FormatError
from twinprint.exchange.hashlist.entries import MD5_HEX, plain

TYPES = "pdq", "vpdq", "sha256", "md5"

_SPELLINGS = {
    prefix + name: name for name in TYPES for prefix in ("", "hash", "photo", "video", "hashvideo")
}
_OF_MEDIA = "", "image", "photo", "picture", "video"
"""A column called `type` may hold these, which say nothing of the hash."""


@dataclass
class Types:
    """One for each reading of a list."""

    default: str | None = None
    """For the entries that state none."""
    assumed: Counter[str] = field(default_factory=Counter)
    """How many were taken for each type by their length alone."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many were passed over, by their type or for the reason that the list gives."""

    def resolve(self, stated: str, digits: str, quality: str = "") -> str | None:
        """One of `TYPES`, or None for an entry to pass over."""
        if (known := spelt(stated)) is None:
            self.skipped[stated] += 1
            return None
        if known := known or self.default:
            return known
        if quality:
            return "pdq"
        guess = "md5" if len(digits) < 64 and MD5_HEX.fullmatch(digits) else "pdq"
        self.assumed[guess] += 1
        if len(self.assumed) > 1:  # A line that was cut off must not pass for an MD5.
            raise FormatError("hashes of 32 and of 64 hex digits are mixed; add a column `type`")
        return guess


@lru_cache(maxsize=256)
def spelt(stated: str) -> str | None:
    """One of `TYPES`, an empty text if none is stated, or None for any other."""
    word = plain(stated)
    return "" if word in _OF_MEDIA else _SPELLINGS.get(word)
