"""An XMP packet's properties, whichever of RDF's spellings it uses."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from twinprint.dupes.metadata.fields import MOST_BYTES, Fields, Span, text

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_SYNTAX = {f"{_RDF}about", f"{_RDF}parseType", "about"}
_WRAPPERS = {"{adobe:ns:meta/}xmpmeta", "{adobe:ns:meta/}xapmeta"}
_HARMLESS = {
    f"{{http://{space}/}}{name}"
    for space, names in {
        "ns.adobe.com/xap/1.0": "CreatorTool MetadataDate",
        "ns.adobe.com/xap/1.0/mm": "InstanceID",
        "ns.adobe.com/tiff/1.0": "Orientation ImageWidth ImageLength XResolution YResolution "
        "ResolutionUnit BitsPerSample Compression PhotometricInterpretation Software",
        "ns.adobe.com/exif/1.0": "PixelXDimension PixelYDimension ColorSpace",
        "ns.adobe.com/photoshop/1.0": "ColorMode ICCProfile",
        "purl.org/dc/elements/1.1": "format",
    }.items()
    for name in names.split()
}


def read(packet: Span) -> Fields:
    if packet.length > MOST_BYTES:
        raise ValueError("too long")
    root = ElementTree.fromstring(packet.read().strip(b"\0 \r\n\t"))
    for graph in root if root.tag in _WRAPPERS else [root]:
        if graph.tag != f"{_RDF}RDF":
            raise ValueError("no RDF")
        for description in graph:
            for name, value in _properties(description):
                if name not in _HARMLESS:
                    for item in _items(value):
                        yield from text(name, item)


def _properties(element: Element) -> list[tuple[str, Element | str]]:
    found: list[tuple[str, Element | str]] = [p for p in element.items() if p[0] not in _SYNTAX]
    for child in element:
        found += _properties(child) if child.tag == f"{_RDF}Description" else [(child.tag, child)]
    return found


def _items(value: Element | str) -> list[str]:
    """An array's items count one by one, so that a list of keywords holds any shorter one."""
    if not isinstance(value, str) and len(value) == 1 and not value.attrib:
        if value[0].tag in (f"{_RDF}Bag", f"{_RDF}Alt"):
            return [_spelt(item) for item in value[0]]
        if value[0].tag == f"{_RDF}Seq":
            return [f"{place} {_spelt(item)}" for place, item in enumerate(value[0])]
    return [_spelt(value)]


def _spelt(value: Element | str) -> str:
    if isinstance(value, str):
        return value.strip()
    parts = [(name, _spelt(each)) for name, each in _properties(value) if each != "x-default"]
    words = (value.text or "").strip()
    # The sort is stable, so an array keeps its order.
    return words + "".join(f"<{n} {len(s)} {s}>" for n, s in sorted(parts, key=lambda p: p[0]))
