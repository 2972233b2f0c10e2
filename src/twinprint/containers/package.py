"""The entries of a ZIP file: as parts, and as XML."""

import stat
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO, NamedTuple, NoReturn
from xml.parsers import expat

from twinprint.containers.limits import Budget, check_text
from twinprint.containers.members import Part
from twinprint.containers.tars import LINK
from twinprint.errors import MediaError
from twinprint.workers import alive

LOCKED = "It is locked with a password or DRM; search an unlocked copy."

_ENCRYPTED, _UTF8 = 0x1, 0x800
"""APPNOTE.TXT, section 4.4.4."""
_CHUNK = 1 << 16


class Element(NamedTuple):
    """Names have lost their namespaces, which differ between a standard's editions."""

    tag: str
    attributes: dict[str, str]


class Package:
    def __init__(self, archive: zipfile.ZipFile, budget: Budget) -> None:
        self._archive, self._budget = archive, budget
        self.entries = archive.NameToInfo

    def part(self, entry: zipfile.ZipInfo, place: str | None = None) -> Part:
        name = _name_of(entry)
        if stat.S_ISLNK(entry.external_attr >> 16):
            return Part.unsearched(place or name, LINK)
        return Part(place or name, partial(self._open, entry), name, entry.file_size)

    def read(self, name: str) -> bytes:
        entry = self.entries[name]
        check_text(entry.file_size)
        self._budget.spend(entry.file_size)
        with self._open(entry) as stream:
            return stream.read(entry.file_size)

    def elements(self, name: str) -> Iterator[Element]:
        """Those of an XML entry, in order and streamed; none if there is no such entry."""
        if not (entry := self.entries.get(name)):
            return
        self._budget.spend(entry.file_size)
        found: list[Element] = []

        def start(tag: str, attributes: dict[str, str]) -> None:
            found.append(Element(_local(tag), {_local(k): v for k, v in attributes.items()}))

        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EntityDeclHandler = start, _refuse_entity
        with self._open(entry) as stream:
            while chunk := stream.read(_CHUNK):
                alive()
                parser.Parse(chunk)
                yield from found
                found.clear()

    def _open(self, entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.flag_bits & _ENCRYPTED:
            raise MediaError(LOCKED)
        try:
            return self._archive.open(entry)
        except NotImplementedError as error:
            raise MediaError("It is compressed in a way that is not read; unpack it.") from error


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS and Linux tools write UTF-8 without setting its flag."""
    if not entry.flag_bits & _UTF8:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _refuse_entity(*_: object) -> NoReturn:
    raise MediaError("The document is damaged: its XML declares an entity.")
