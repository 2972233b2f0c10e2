"""What the demo's steps share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from twinprint.catalogue import Catalogue


@dataclass(frozen=True)
class Stage:
    folder: Path
    catalogue: Catalogue

    def path(self, part: str, name: str) -> Path:
        """Where to write the file `name`, in the demo's subfolder `part`."""
        (self.folder / part).mkdir(exist_ok=True)
        return self.folder / part / name


@dataclass(frozen=True)
class Chapter:
    title: str
    rows: Sequence[Sequence[str]]
    """A table; its heading is the first row."""
