"""What is known of each file and pair, and what `find_duplicates` tells its caller."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from twinprint.records import Kind, Relation

Difference = Literal["content", "colour", "tone", "shot", "sound"]
"""Why two files that look alike are not duplicates."""
Advantage = Literal["detail", "enlarged", "generation", "length", "motion"]
"""What one duplicate has over another: the other has less detail, is enlarged, was encoded
again, is shorter, or has fewer frames."""

Progress = Callable[[str, int, int], None]
"""Told the stage, and how many of its steps are done out of how many. Raising stops the work."""

SKETCH_SIDE = 24


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What one reading of a content tells."""

    kind: Kind
    format: str
    size: tuple[int, int]
    duration: float | None = None
    rate: float = 1.0
    """Frames a second, on average."""
    pages: int = 1
    area: int = 0
    """The pixels of all pages."""
    sounds: int = 0
    """Tracks that are not silent."""
    transparent: bool = False
    deep: bool = False
    """Whether it has more than 8 bits a channel."""
    taken: str | None = None
    """When the camera says that it was taken."""
    extras: tuple[str, ...] = ()
    """Metadata, tracks and further pictures, as the package `metadata` names them."""
    blank: bool = False
    partial: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def is_raw(self) -> bool:
        return self.format == "RAW"


@dataclass(frozen=True)
class Lead:
    """Which of two duplicates has the better picture."""

    sign: int = 0
    """1 for the first, -1 for the second, 0 for neither."""
    advantage: Advantage | None = None
    proved: bool = True
    """Whether the other is shown to hold nothing more. If not, `sign` is a guess."""

    def __neg__(self) -> "Lead":
        return replace(self, sign=-self.sign)

    @staticmethod
    def of_all(pages: Sequence["Lead"]) -> "Lead":
        first = next((page for page in pages if page.sign), pages[0])
        agreed = all(page.proved and page.sign in (0, first.sign) for page in pages)
        return replace(first, proved=agreed)


@dataclass(frozen=True)
class Verdict:
    """What a close look at two files showed."""

    difference: Difference | None
    lead: int = 0
    """1 if the first has the better picture, -1 if the second has, 0 if neither."""
    advantage: Advantage | None = None
    turned: bool = False
    damaged: Sequence[bool] = (False, False)
    """Whether decoding all of each showed damage."""
    doubtful: bool = False
    """Whether one seems to be the other with some bytes changed, and neither shows damage."""
    proved: bool = True
    """Whether the picture that does not lead is shown to hold nothing more than the other."""
    mirrored: bool = False
    better_sound: Sequence[bool] = (False, False)
    """Whether the sound of each holds, or may hold, something that the other's lacks."""

    @classmethod
    def of(cls, lead: Lead, turn: int) -> "Verdict":
        advantage = lead.advantage if lead.sign else None
        return cls(None, lead.sign, advantage, turn != 1, proved=lead.proved)

    def swapped(self) -> "Verdict":
        return replace(
            self, lead=-self.lead, damaged=self.damaged[::-1], better_sound=self.better_sound[::-1]
        )


@dataclass(frozen=True, kw_only=True)
class File:
    name: str
    """As it was given, or below a folder that was."""
    path: str
    """Absolute, or a URL without its secrets."""
    source: Any = field(compare=False, repr=False)
    """What `fetched` takes, or has given."""
    digest: str
    bytes: int
    modified_ns: int
    linked: bool
    """Whether its bytes have another name too, so that removing this one frees nothing."""
    reference: bool
    profile: Profile
    preference: int = 0
    """Above 0 in a folder whose copies are preferred; the higher, the more."""
    given: bool = False
    """Whether it came with a name in place of a path, and so is no file of the caller's."""

    @property
    def is_local(self) -> bool:
        return isinstance(self.source, str) and not self.given

    def is_unchanged(self) -> bool:
        try:
            status = Path(self.path).stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.bytes, self.modified_ns)

    def to_json(self) -> dict[str, Any]:
        return {
            "file": self.name,
            "bytes": self.bytes,
            "format": self.profile.format,
            "size": list(self.profile.size),
            "duration": self.profile.duration,
            "reference": self.reference,
        }


@dataclass(frozen=True)
class Member:
    file: File
    reason: str
    """Why it is the best copy, or how it falls short of that one."""
    keep: str | None
    """Why it should stay, or None if nothing is lost without it."""


@dataclass(frozen=True)
class Group:
    members: tuple[Member, ...]
    """The best copy, then those that were each confirmed against it."""

    @property
    def best(self) -> File:
        return self.members[0].file

    @property
    def spare(self) -> list[File]:
        return [member.file for member in self.members if member.keep is None]

    @property
    def saving(self) -> int:
        """Bytes that the spare copies take."""
        return sum(file.bytes for file in self.spare if not file.linked)

    def to_json(self) -> dict[str, Any]:
        return {
            "files": [member.file.name for member in self.members],
            "kind": self.best.profile.kind,
            "saving": self.saving,
            "members": [
                member.file.to_json() | {"reason": member.reason, "keep": member.keep}
                for member in self.members
            ],
        }


@dataclass(frozen=True)
class Relative:
    """Two files that share content and are not duplicates. Each stands for its group."""

    holder: File
    """The one that holds more of the other."""
    other: File
    relation: Relation
    reason: str
    """What `other` is to `holder`."""

    def to_json(self) -> dict[str, Any]:
        return self.other.to_json() | {"relation": self.relation, "reason": self.reason}


@dataclass(frozen=True)
class Problem:
    name: str
    message: str
    fatal: bool = True
    """If not, it is a warning, and the file was used."""


@dataclass(frozen=True)
class Duplicates:
    groups: tuple[Group, ...]
    """Largest saving first."""
    relatives: tuple[Relative, ...]
    problems: tuple[Problem, ...]
    files: tuple[File, ...]
    """Every picture and video that was read."""
    skipped: int
    """Files that are not media, or that an earlier run moved aside."""
    unread: tuple[Problem, ...] = ()
    """Those of them that are not media, each with the reason."""
    leaks: bool = False
    """Whether `spare` means that a file leaks a reference, and not that it holds nothing more."""

    @property
    def saving(self) -> int:
        return sum(group.saving for group in self.groups)

    def families(self) -> list[tuple[Group, list[Relative]]]:
        """Each group with its best copy's relatives; then, alone, the other files with any."""
        held: dict[File, list[Relative]] = {}
        for relative in self.relatives:
            held.setdefault(relative.holder, []).append(relative)
        families = [(group, held.pop(group.best, [])) for group in self.groups]
        alone = [(Group((Member(file, "", "the only copy"),)), kin) for file, kin in held.items()]
        return families + alone
