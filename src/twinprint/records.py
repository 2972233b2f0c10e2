"""The values that cross module boundaries. Nothing here imports a numeric library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["image", "video", "audio"]
Channel = Literal["picture", "sound"]
OriginalKind = Literal[Kind, "file"]
"""Of a `file`, a list has given only a digest."""
DEFAULT_COLLECTION = "default"
Relation = Literal["same", "part", "altered"]
Why = Literal["template", "scene", "redrawn", "sound"]
RESEMBLANCES: Mapping[Why, str] = {
    "template": "one template, filled in otherwise",
    "scene": "another shot of one scene",
    "redrawn": "one layout, with none of the original's detail",
    "sound": "its sound, under other pictures",
}
Soundtrack = Literal["same", "changed", "replaced", "added", "removed"]
Stage = Literal["retrieval", "registration", "verification", "comparison"]
"""`retrieval`: the index offered no candidate. `registration`: the original could not be laid over
the query. `verification`: the verifier weighed the registered pixels. `comparison`: the two agree
at every pixel, and needed no verifier."""
Point = tuple[float, float]
Polygon = tuple[Point, ...]
Span = tuple[float, float]
ALL_OF_IT: Polygon = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
"""A whole picture, in shares of its width and height."""
SOUNDTRACKS: Mapping[Soundtrack, str] = {
    "same": "with its sound",
    "changed": "its sound is changed or covered",
    "replaced": "another soundtrack",
    "added": "sound was added",
    "removed": "without its sound",
}


def clock(seconds: float, *, tenths: bool = True) -> str:
    """A time as a player shows it, such as 1:02.5 or 1:00:02.5."""
    whole, tenth = divmod(round(max(seconds, 0) * 10), 10)
    hours = f"{whole // 3600}:{whole // 60 % 60:02}" if whole >= 3600 else f"{whole // 60}"
    return f"{hours}:{whole % 60:02}" + f".{tenth}" * tenths


def clock_span(span: Span) -> str:
    return "–".join(dict.fromkeys(map(clock, span)))


def length_of(spans: Iterable[Span]) -> float:
    """The time that any of the spans covers."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


@dataclass(frozen=True)
class Position:
    """Where a copy lies at one time of the query. The polygons are as a `Finding`'s."""

    time: float
    region: Polygon
    original_region: Polygon


@dataclass(frozen=True)
class Segment:
    """A copied stretch of time, in seconds. Each span runs from its lower end to its higher.

    `speed` is seconds of the original for each second of the query, negative for reverse play.
    A still's side is (0, 0). `speed` is None where either side is a still or nothing moves.
    """

    query: Span
    original: Span
    speed: float | None
    pitch: float | None = None
    """For sound, the semitones by which the query is higher. Its `speed` is the tempo."""
    tracks: tuple[int, int] | None = None
    """For sound, the track of the query and of the original, from 1."""
    path: tuple[Position, ...] = ()
    """Where the picture lies at the start, and again as it pans or zooms, if the method tells."""
    common: bool = False
    """Whether other originals hold this footage too, as episodes do their titles."""

    def tempo_and_pitch(self) -> str:
        """For sound: clauses that each begin with a comma, for those that have changed."""
        tempo, pitch = self.speed or 1.0, self.pitch or 0.0
        shift = f", {abs(pitch):.1f} semitones {'higher' if pitch > 0 else 'lower'}"
        return f", at {tempo:.2f}× tempo" * (abs(tempo - 1) > 0.01) + shift * (abs(pitch) > 0.1)

    def original_at(self, time: float) -> float:
        """The time in the original that goes with this one in the query."""
        speed = self.speed or 1.0
        return self.original[speed < 0] + speed * (time - self.query[0])


@dataclass(frozen=True)
class Coverage:
    """The share of each side that the copy spans, from 0 to 1: of its time for a video, of its
    area for a still."""

    query: float
    original: float


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What a method learnt by comparing a query with one fingerprint.

    Polygons in the query are in its upright pixels, measured from the top left corner of the
    picture. Polygons in the original are in shares of its width and height.
    """

    score: float
    """From 0 to 1; higher is surer."""
    raw: float
    """The method's own figure, such as a distance."""
    relation: Relation | None = None
    decided_by: Stage | None = None
    """The stage that settled the score, for a method that has stages."""
    why: Why | None = None
    """How the query resembles the original, if it does and is not shown to be a copy."""
    channels: tuple[Channel, ...] = ("picture",)
    """What matched."""
    soundtrack: Soundtrack | None = None
    """For two videos whose pictures match, what became of the sound, if that is known."""
    mirrored: bool = False
    region: Polygon | None = None
    """The corners of the copied part in the query."""
    original_region: Polygon | None = None
    """The same corners, in the same order, in the original."""
    changes: tuple[Polygon, ...] = ()
    """The parts of the region that were covered or changed, in the query."""
    segments: tuple[Segment, ...] = ()
    """Those of the pictures if they matched, and otherwise those of the sound."""
    sound_segments: tuple[Segment, ...] = ()
    coverage: Coverage | None = None
    pages: tuple[int, int] | None = None
    """The page of the query and of the original, from 1, where either has several."""
    evidence: Mapping[str, float] = field(default_factory=dict)
    """Named figures behind the score. They are for people to read, and may change."""

    @property
    def seconds(self) -> float | None:
        """How much of the query the segments cover. None for a still, or if there are none."""
        return length_of(segment.query for segment in self.segments) or None

    @property
    def is_scored(self) -> bool:
        """False for a candidate that could not be laid over the query, and so was never weighed."""
        return self.decided_by not in ("retrieval", "registration")

    def reaches(self, threshold: float) -> bool:
        """Whether this is a match at that threshold."""
        return self.is_scored and self.score >= threshold


@dataclass(frozen=True, kw_only=True)
class Match(Finding):
    """A finding at or above the threshold, with the original that it names."""

    original: str
    method: str
    label: str | None = None
    """The original's."""
    collection: str = DEFAULT_COLLECTION
    allowed: bool = False
    """Whether an allow-list accounts for this part of the query."""
    member: str | None = None
    """Where the copy is in the query, if that is a document or archive."""


@dataclass(frozen=True)
class Similar:
    """An original that resembles the query, and is not shown to be its source."""

    original: str
    why: Why
    label: str | None = None
    collection: str = DEFAULT_COLLECTION


@dataclass(frozen=True)
class Refusal:
    """Why a pair is no match."""

    decided_by: Stage | None
    """None where the method has no stages, or a file is blank."""
    reason: str
    """In plain words."""
    finding: Finding | None = None
    """What was learnt on the way, if anything."""

    @classmethod
    def of(cls, finding: Finding | None, threshold: float) -> "Refusal":
        """`finding` is None for an original that was no candidate."""
        if finding is None:
            reason = "No candidate: the search found nothing that the two have in common."
            return cls("retrieval", reason)
        if finding.why:
            reason = f"Similar, but not shown to be a copy: {RESEMBLANCES[finding.why]}."
        elif not finding.is_scored:
            reason = "The original was a candidate, but could not be laid over the query."
        else:
            reason = f"The score, {_under(finding.score, threshold)}, is under the threshold "
            reason += f"of {threshold:.6g}."
            if finding.decided_by == "verification":
                reason = f"The verifier refused the two once they were laid together. {reason}"
        return cls(finding.decided_by, reason, finding)


def _under(score: float, threshold: float) -> str:
    """With enough digits that it is not rounded up to the threshold."""
    digits = next((n for n in range(3, 17) if round(score, n) < threshold), 17)
    return f"{score:.{digits}f}"


def member_name(container: str, member: str | None) -> str:
    """What a picture in a document or archive is called."""
    return f"{container}#{member}" if member else container
