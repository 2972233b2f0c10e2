"""Whose sidecar each file in a folder is, going by names alone and whatever their case.

Any file that is no picture or video, and is named after one, is a sidecar.
"""

import os
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

_TAKEOUT_LENGTH = 46
"""Google Takeout cuts a sidecar's name to this, and then adds any "(1)", and ".json"."""
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?(\.[^.]*)?", re.DOTALL)
# Sidecars whose names change the picture's, and how to change it back.
_RESPELT = (
    (re.compile(r"(.*_)o(\d.*\.aae)"), r"\1\2"),  # Apple's IMG_O0001.aae
    (re.compile(r"(.*)_\d\d(\.\w+\.xmp)"), r"\1\2"),  # darktable's second edit, IMG_01.jpg.xmp
    (re.compile(r"(.*)m\d\d(\.xml)"), r"\1\2"),  # Sony's C0001M01.XML
)
# For each kind of sidecar, the stems of the edited versions that share their original's.
_EDITED = {
    ".json": re.compile(r"(.*)-[^\d-]+"),  # Takeout's IMG-edited, in the account's language
    ".aae": re.compile(r"(.*_)e(\d.*)"),  # Apple's IMG_E0001
}


def unnumbered(name: str) -> str:
    """IMG(1).jpg was uploaded as IMG.jpg."""
    stem, _, extension = _parts(name)
    return stem + extension


class Folder:
    def __init__(self, media: Iterable[str], others: Iterable[str]) -> None:
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        self._stems: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(media):
            self._names[_folded(name)].append(name)
            self._stems[_stem(name)].append(name)
        self._sorted = sorted(self._names)
        self.owners = {name: self._owners(_folded(name)) for name in sorted(others)}
        self._borrowers: defaultdict[str, list[str]] = defaultdict(list)
        self.sidecars: dict[str, list[str]] = {}
        """Of each picture or video: its own, and those that it shares with its original."""
        for sidecar, owners in self.owners.items():
            for owner in owners:
                self.sidecars.setdefault(owner, []).append(sidecar)
        for kind, pattern in _EDITED.items():
            self._lend(kind, pattern)

    def namesakes(self, name: str) -> list[str]:
        return [other for other in self._stems.get(_stem(name), ()) if other != name]

    def users(self, sidecar: str) -> list[str]:
        return self.owners[sidecar] + self._borrowers[sidecar]

    def _owners(self, sidecar: str) -> list[str]:
        if sidecar.startswith("._"):  # macOS keeps a file's attributes there.
            return self._names.get(sidecar[2:]) or self._owners(sidecar[2:])
        body, number, extension = _parts(sidecar)
        if extension == ".json":
            if len(os.fsencode(body)) >= _TAKEOUT_LENGTH and (cut := self._cut_to(body, number)):
                return cut
            if number and body + number not in self._stems:
                # IMG.jpg(1).json is of IMG(1).jpg, though that be in another part of the export.
                wholes = (_parts(start) for start in _beginnings(body + extension))
                names = (self._names.get(f"{stem}{own}{number}{end}") for stem, own, end in wholes)
                return next(filter(None, names), [])
        respelt = (form.sub(to, sidecar) for form, to in _RESPELT if form.fullmatch(sidecar))
        for spelling in sidecar, *respelt:
            for start in _beginnings(spelling):
                if found := self._names.get(start, []) + self._stems.get(start, []):
                    return list(dict.fromkeys(found))
        return []

    def _cut_to(self, start: str, number: str) -> list[str]:
        """Long names that begin alike get numbered sidecars too, so any may be the owner."""
        later = range(bisect_left(self._sorted, start), len(self._sorted))
        alike = list(takewhile(lambda key: key.startswith(start), (self._sorted[n] for n in later)))
        keys = [key for key in alike if _parts(key)[1] == number] or alike
        return [name for key in keys for name in self._names[key]]

    def _lend(self, kind: str, edited: re.Pattern[str]) -> None:
        """The original itself need not be there."""
        described: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for sidecar in self.owners:
            body, number, extension = _parts(_folded(sidecar))
            if extension == kind:
                for start in _beginnings(body + extension):
                    described[start, number].append(sidecar)
        for key, names in self._names.items():
            stem, number, _ = _parts(key)
            if not (match := edited.fullmatch(stem)):
                continue
            for name in names:
                if any(each.lower().endswith(kind) for each in self.sidecars.get(name, ())):
                    continue
                for sidecar in described["".join(match.groups()), number]:
                    self._borrowers[sidecar].append(name)
                    self.sidecars.setdefault(name, []).append(sidecar)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _stem(name: str) -> str:
    return "".join(_parts(_folded(name))[:2])


def _parts(name: str) -> tuple[str, ...]:
    """IMG, (1) and .jpg."""
    match = _NUMBERED.fullmatch(name)
    return match.groups("") if match else (name, "", "")


def _beginnings(name: str) -> list[str]:
    """Every beginning of the name that a dot follows, longest first."""
    return [name[:end] for end in range(len(name) - 1, 0, -1) if name[end] == "."]
