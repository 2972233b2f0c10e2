"""What a file says of when it was made, and by whom. Nothing here tells where."""

import re
from collections.abc import Iterable
from typing import IO

from twinprint.dupes.metadata import fields_of_picture
from twinprint.dupes.metadata.fields import Field
from twinprint.media import signatures
from twinprint.media.sound import read_tags

_LONGEST, _MOST = 300, 4
# EXIF's tag, XMP's property, IPTC's dataset, and a PNG's or a container's tag.
_NAMES = {
    "Captured": r"exif 36867 \w+|.*}(DateTimeOriginal|DateCreated)|iptc 2:55 .*|creation.time|date",
    "Creator": r"exif 315 \w+|.*dc/elements/1.1/}creator|iptc 2:80 .*|artist|author",
    "Credit": r"{http://ns.adobe.com/photoshop/1.0/}Credit|iptc 2:110 .*",
    "Copyright": r"exif 33432 \w+|.*dc/elements/1.1/}rights|iptc 2:116 .*|copyright",
}
_DATE = re.compile(r"(\d{4})[:-]?(\d\d)[:-]?(\d\d)(?:[ T](\d\d:\d\d:\d\d)(?:\.\d+)?)?(Z?)")


def credits_of(file: IO[bytes]) -> dict[str, list[str]]:
    """Every heading, with the different values that the file has for it."""
    form = signatures.still_format(file.read(signatures.HEAD_LENGTH))
    fields: Iterable[Field] = (
        fields_of_picture(file, form) if form else (Field(*tag) for tag in read_tags(file).items())
    )
    found: dict[str, list[str]] = {heading: [] for heading in _NAMES}
    for name, value in fields:
        for heading, names in _NAMES.items():
            if isinstance(value, str | bytes) and re.fullmatch(names, name, re.IGNORECASE):
                _note(found[heading], _worded(name, value, is_date=heading == "Captured"))
    return found


def _worded(name: str, value: str | bytes, *, is_date: bool) -> str:
    if isinstance(value, bytes):
        is_utf8 = value.decode(errors="ignore").encode() == value
        value = value.decode("utf-8" if is_utf8 else "latin-1")
    if name.startswith("{"):  # Without an item's place in its list, or its language.
        value = re.sub(r"^\d+ (?=.)" * name.endswith("creator"), "", value).partition("<{")[0]
    if is_date and (date := _DATE.match(value)):
        day, time, zone = "-".join(date.group(1, 2, 3)), date[4], "UTC" if date[5] else ""
        value = " ".join(filter(None, (day, time, zone, value[date.end() :])))
    return " ".join(value.replace("\0", " ").split())[:_LONGEST]


def _note(values: list[str], value: str) -> None:
    """Unless it only repeats one, or its start, or one whose accents have become "?"."""
    mangled = (each.encode().decode("ascii", "replace").replace("\ufffd", "?") for each in values)
    if not any(each.startswith(value) for each in (*values, *mangled)):
        values[:] = [*(each for each in values if not value.startswith(each)), value][:_MOST]
