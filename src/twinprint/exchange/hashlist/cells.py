"""What a line, row or object says of one entry, as text."""

from dataclasses import dataclass


@dataclass(slots=True)
class Cells:
    hash: str = ""
    quality: str = ""
    name: str = ""
    label: str = ""
    frame: str = ""
    seconds: str = ""
    type: str = ""
    sha256: str = ""
    md5: str = ""
    collab: str = ""
    tags: str = ""
    second_of_three: str | None = None
    """The cell after the hash in `hex,quality,name` or `hex,name,label`, which look alike."""
