"""What a catalogue tells its caller."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from twinprint.errors import TwinprintError
from twinprint.media.walk import CLUTTER
from twinprint.records import (
    DEFAULT_COLLECTION,
    Kind,
    Match,
    Polygon,
    Refusal,
    Segment,
    Similar,
    member_name,
)

FileProgress = Callable[[str, float, float | None], None]
"""Told, on another thread, a long file's name, the seconds read and, if known, its duration."""

PARTIAL = "The file is cut off or damaged; only the part that decodes was used."

_log = logging.getLogger("twinprint")


@dataclass(frozen=True)
class Result:
    """The answer for one query."""

    query: str
    kind: Kind | None = None
    matches: tuple[Match, ...] = ()
    """Best first, one for each original."""
    error: TwinprintError | None = None
    warnings: tuple[str, ...] = ()
    partial: bool = False
    """Whether the query is cut off or damaged, so that only a part of it was searched."""
    skipped: str | None = None
    """Why it was not searched, if it was met in a folder or container and is no media."""
    size: tuple[int, int] | None = None
    duration: float | None = None
    digest: str | None = None
    similar: tuple[Similar, ...] = ()
    """Originals that resemble the query and are no matches, the closest first."""
    member: str | None = None
    """Where it is in `query`, if that is a document or archive."""
    members: tuple["Result", ...] = ()
    """If this answers for a whole container: the answer for each thing in it."""
    ongoing: bool = False
    """In a stream: whether these copies are still playing. Each is told of again when it ends."""

    @property
    def name(self) -> str:
        return member_name(self.query, self.member)

    def checked(self) -> list[Match]:
        """The matches, after raising any error and logging any warnings."""
        if self.error:
            raise about(self.query, self.error)
        log_warnings(self.query, self.warnings)
        return list(self.matches)

    def to_json(self) -> dict[str, Any]:
        """As `find --json` prints it."""
        return {
            "query": self.query,
            "member": self.member,
            "kind": self.kind,
            "error": self.error and str(self.error),
            "matches": [match_to_json(match) for match in self.matches],
            "similar": [
                {"original": each.original, "why": each.why} | named_collection(each.collection)
                for each in self.similar
            ],
            "partial": self.partial,
            "warnings": list(self.warnings),
            "skipped": self.skipped,
            **({"ongoing": True} if self.ongoing else {}),
        }

    @classmethod
    def of_container(cls, members: Sequence["Result"]) -> "Result":
        """Each original stands once, with its best match. `member` is that of the best of all."""
        if len(members) == 1 and not members[0].member:
            return members[0]
        query = members[0].query
        best: dict[tuple[str, str], Match] = {}
        matches = (match for each in members for match in each.matches)
        for match in sorted(matches, key=lambda m: (m.allowed, -m.score)):
            best.setdefault((match.collection, match.original), match)
        similar = {(s.collection, s.original): s for each in members for s in each.similar}
        searched = [each for each in members if each.kind]
        errors = [each.error for each in members if each.error]
        notes = [
            f"{each.member}: {note}" if each.member else str(note)
            for each in members
            for note in (*each.warnings, each.error, each.skipped)
            if note and note != CLUTTER
        ]
        top = next(iter(best.values()), None)
        shown = next((each for each in searched if top in each.matches), None)
        return cls(
            query,
            kind=shown.kind if shown else next((each.kind for each in searched), None),
            matches=tuple(best.values()),
            error=errors[0] if errors and not searched else None,
            warnings=tuple(notes),
            partial=any(each.partial or each.error for each in members),
            skipped=None if searched or errors else members[0].skipped,
            similar=tuple(each for name, each in similar.items() if name not in best),
            member=top.member if top else None,
            members=tuple(members),
        )


@dataclass(frozen=True)
class Comparison(Result):
    """The answer for two files."""

    refusal: Refusal | None = None
    """None for a match, and after an error."""

    def to_json(self) -> dict[str, Any]:
        """As `compare --json` prints it."""
        return super().to_json() | {"refusal": self.refusal and _refusal_to_json(self.refusal)}


def named_collection(collection: str) -> dict[str, str]:
    """A similar original's collection is given unless it is the default one."""
    return {} if collection == DEFAULT_COLLECTION else {"collection": collection}


def match_to_json(match: Match) -> dict[str, Any]:
    return {
        "original": match.original,
        "label": match.label,
        "collection": match.collection,
        "allowed": match.allowed,
        "member": match.member,
        "method": match.method,
        "score": float(match.score),
        "raw": float(match.raw),
        "decided_by": match.decided_by,
        "relation": match.relation,
        "channels": list(match.channels),
        "soundtrack": match.soundtrack,
        "mirrored": bool(match.mirrored),
        "region": match.region and _corners(match.region, 1),
        "original_region": match.original_region and _corners(match.original_region, 4),
        "changes": [_corners(change, 1) for change in match.changes],
        "segments": list(map(_segment_to_json, match.segments)),
        "sound_segments": list(map(_segment_to_json, match.sound_segments)),
        "coverage": match.coverage and _figures(asdict(match.coverage)),
        "pages": match.pages and [int(page) for page in match.pages],
        "evidence": _figures(dict(match.evidence)),
    }


def _segment_to_json(segment: Segment) -> dict[str, Any]:
    speed = segment.speed and _rounded(segment.speed, 3)
    of_sound = segment.tracks and {
        "tempo": speed,
        "pitch": _rounded(segment.pitch or 0, 2),
        "tracks": list(segment.tracks),
    }
    path = [
        {
            "time": _rounded(at.time, 3),
            "region": _corners(at.region, 1),
            "original_region": _corners(at.original_region, 4),
        }
        for at in segment.path
    ]
    return {
        "query": [_rounded(time, 3) for time in segment.query],
        "original": [_rounded(time, 3) for time in segment.original],
        "speed": speed,
        **(of_sound or {}),
        **({"path": path, "common": segment.common} if path else {}),
    }


def _refusal_to_json(refusal: Refusal) -> dict[str, Any]:
    finding = refusal.finding
    return {
        "decided_by": refusal.decided_by,
        "reason": refusal.reason,
        "score": float(finding.score) if finding and finding.is_scored else None,
        "evidence": _figures(dict(finding.evidence)) if finding else {},
    }


def about(name: str, error: TwinprintError) -> TwinprintError:
    """The same kind of error, naming the file."""
    named = type(error)(f"{name}: {error}")
    named.__cause__ = error
    return named


def log_warnings(name: str, warnings: tuple[str, ...]) -> None:
    for warning in warnings:
        _log.warning("%r: %s", name, warning)


def _rounded(value: float, digits: int) -> float:
    return round(float(value), digits) + 0.0  # The sum turns -0.0 into 0.0.


def _corners(polygon: Polygon, digits: int) -> list[list[float]]:
    return [[_rounded(value, digits) for value in point] for point in polygon]


def _figures(figures: dict[str, float]) -> dict[str, float]:
    return {name: _rounded(value, 4) for name, value in figures.items()}
