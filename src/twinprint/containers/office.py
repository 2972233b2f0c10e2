"""Office Open XML (ECMA-376), OpenDocument and EPUB: where in the document each picture is."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from twinprint.containers import web
from twinprint.containers.members import Part, within
from twinprint.containers.package import LOCKED, Package
from twinprint.errors import MediaError

Use = tuple[str | None, str]
"""The slide or sheet, if the document has such, and the entry or address that it shows."""

_NO_PICTURES = re.compile(
    r"(?i).*(?:/|\.(?:xml|rels|vml|rdf|x?html?|css|js|opf|ncx|smil|[ot]tf|odttf|fntdata|woff2?))"
    r"|mimetype|layout-cache|(?!.*embeddings/).*\.bin|(?:docProps|Thumbnails)/thumbnail\.\w+"
)
"""A document's text, settings and fonts, and the preview of its first page."""
_SHOWN = {"image", "video", "audio", "media"}
_LEADS_TO_PICTURES = {"drawing", "vmlDrawing", "chart", "chartUserShapes", "diagramData"}
_UNITS = {"sldId": "slide", "sheet": "sheet"}


def reader_of(package: Package) -> Callable[[Package], Iterator[Part]] | None:
    if "[Content_Types].xml" in package.entries:
        return lambda package: _parts(package, _office_uses(package))
    if {"META-INF/manifest.xml", "mimetype"} <= package.entries.keys():
        return lambda package: _parts(package, _open_document_uses(package))
    return _book_parts if "META-INF/container.xml" in package.entries else None


def _parts(package: Package, uses: Iterable[Use]) -> Iterator[Part]:
    """Then whatever else is there, such as a master's pictures, by its path."""
    counts: Counter[str | None] = Counter()
    used = set()
    for unit, target in dict.fromkeys(uses):
        counts[unit] += 1
        used.add(target)
        place = within(unit, f"picture {counts[unit]}") or ""
        if entry := package.entries.get(target):
            yield package.part(entry, place)
        else:
            yield Part.unsearched(place, web.elsewhere(target))
    for name, entry in package.entries.items():
        if name not in used and not _NO_PICTURES.fullmatch(name):
            yield package.part(entry)


class _Relationship(NamedTuple):
    kind: str
    target: str


def _relationships(package: Package, name: str) -> dict[str, _Relationship]:
    folder, base = posixpath.split(name)
    found = {}
    for tag, about in package.elements(posixpath.join(folder, "_rels", f"{base}.rels")):
        if tag == "Relationship":
            target = about["Target"]
            if about.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
                target = target if target in package.entries else unquote(target)
            found[about["Id"]] = _Relationship(posixpath.basename(about["Type"]), target)
    return found


def _office_uses(package: Package) -> Iterator[Use]:
    for kind, main in _relationships(package, "").values():
        if kind != "officeDocument":
            continue
        related = _relationships(package, main)
        yield from ((None, target) for target in _shown_by(package, main, set()))
        if not {"slide", "worksheet"} & {each.kind for each in related.values()}:
            continue
        units = (each for each in package.elements(main) if each.tag in _UNITS)
        for number, (tag, about) in enumerate(units, 1):
            if part := related.get(about.get("id", "")):
                unit = f"{_UNITS[tag]} {about.get('name', number)}"
                yield from ((unit, target) for target in _shown_by(package, part.target, set()))


def _shown_by(package: Package, name: str, seen: set[str]) -> Iterator[str]:
    """In the order of the text. A sheet's cells are not read just to order its drawings."""
    seen.add(name)
    related = _relationships(package, name)
    shown = {id_: each.target for id_, each in related.items() if each.kind in _SHOWN}
    if len(shown) > 1:
        for _, about in package.elements(name):
            yield from (shown.pop(value) for value in about.values() if value in shown)
    yield from shown.values()
    for kind, target in related.values():
        if kind in _LEADS_TO_PICTURES and target not in seen:
            yield from _shown_by(package, target, seen)


def _open_document_uses(package: Package) -> Iterator[Use]:
    if any(each.tag == "encryption-data" for each in package.elements("META-INF/manifest.xml")):
        raise MediaError(LOCKED)
    body = unit = None
    pages = 0
    for tag, about in package.elements("content.xml"):
        if body is None and tag in ("text", "presentation", "spreadsheet", "drawing"):
            body = tag
        elif tag == "page":
            pages += 1
            unit = f"{'slide' if body == 'presentation' else 'page'} {pages}"
        elif tag == "table" and body == "spreadsheet":
            unit = f"sheet {about.get('name', '')}"
        elif tag in ("image", "plugin") and about.get("href"):
            yield unit, about["href"].removeprefix("./")


def _book_parts(package: Package) -> Iterator[Part]:
    listed = package.elements("META-INF/encryption.xml")
    locked = {unquote(about["URI"]) for tag, about in listed if tag == "CipherReference"}
    for name, entry in package.entries.items():
        if name.lower().endswith((".xhtml", ".html", ".htm")):
            if name in locked:
                raise MediaError(LOCKED)
            yield from web.packed_parts(package.read(name), name)
        elif not _NO_PICTURES.fullmatch(name):
            yield Part.failed(name, MediaError(LOCKED)) if name in locked else package.part(entry)
