"""The shapes of answers, for the OpenAPI document. The tests hold real answers to them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from twinprint.records import (
    DEFAULT_COLLECTION,
    Channel,
    Kind,
    OriginalKind,
    Polygon,
    Relation,
    Soundtrack,
    Span,
    Stage,
    Why,
)
from twinprint.server.access import Rights
from twinprint.server.verdicts import Status, Verdict
from twinprint.server.webhooks import Topic
from twinprint.store.records import Allow

Moment = Annotated[float, Field(description="Seconds since 1970.")]
Next = Annotated[str | None, Field(description="The `after` of the next page, if there is one.")]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Failure(Shape):
    error: str
    """A sentence that names the cause."""


class Position(Shape):
    time: float
    region: Polygon
    original_region: Polygon


class Segment(Shape):
    query: Span
    original: Span
    speed: float | None
    """Seconds of the original for each second of the query; negative for reverse play."""
    tempo: float | None = None
    """For sound only: the same as `speed`."""
    pitch: float | None = None
    """For sound only: the semitones by which the query is higher."""
    tracks: tuple[int, int] | None = None
    """For sound only: the track of the query and of the original, from 1."""
    path: list[Position] = []
    """Where the picture lies at the start, and again as it pans or zooms."""
    common: bool = False
    """Whether other originals hold this footage too."""


class Evidence(Shape):
    original: str
    label: str | None
    collection: str = DEFAULT_COLLECTION
    allowed: bool = False
    """Whether an allow-list accounts for this part of the query."""
    member: str | None = None
    """Where the copy is in the query, if that is a document or archive."""
    method: str
    score: float
    """From 0 to 1; higher is surer."""
    raw: float
    decided_by: Stage | None = None
    relation: Relation | None
    channels: list[Channel] = ["picture"]
    """What matched."""
    soundtrack: Soundtrack | None = None
    """For two videos whose pictures match, what became of the sound."""
    mirrored: bool
    region: Polygon | None
    """The corners of the copied part, in the query's upright pixels."""
    original_region: Polygon | None
    """The same corners in the original, as shares of its width and height."""
    changes: list[Polygon]
    segments: list[Segment]
    """Those of the pictures if they matched, and otherwise those of the sound."""
    sound_segments: list[Segment] = []
    coverage: dict[str, float] | None
    pages: tuple[int, int] | None
    evidence: dict[str, float]


class Match(Evidence):
    original_id: str
    original_digest: str | None


class Similar(Shape):
    original: str
    why: Why
    collection: str = DEFAULT_COLLECTION


class Answer(Shape):
    query: str
    member: str | None = None
    """Its place in a document or archive; for the whole of one, the best match's."""
    kind: Kind | None
    error: str | None
    matches: list[Match]
    """Best first, one for each original."""
    similar: list[Similar] = []
    """Originals that resemble the query and are not shown to be its source."""
    partial: bool
    warnings: list[str]
    size: tuple[int, int] | None
    duration: float | None
    digest: str | None
    """The query's SHA-256."""
    review: str | None
    """The id of the flagged upload, if it was kept for review."""
    skipped: str | None = None
    """Why it was not searched, if it is no media."""
    members: list["Answer"] = []
    """For a document or archive, the answer for each thing in it."""


class Original(Shape):
    id: str
    """In the default collection, the name's UTF-8 in URL-safe base64, without padding."""
    name: str
    collection: str = DEFAULT_COLLECTION
    kind: OriginalKind
    label: str | None
    added: Moment
    size: tuple[int, int] | None
    duration: float | None
    digest: str | None
    partial: bool
    warnings: list[str]


class OriginalInFull(Original):
    has_file: bool
    """If not, its pictures come from the stored thumbnails."""
    methods: list[str]


class RegisteredMember(Shape):
    member: str | None
    status: Literal["added", "updated", "moved", "duplicate", "unchanged", "skipped", "failed"]
    id: str | None = None
    """Of the original that has its content."""
    error: str | None = None
    skipped: str | None = None


class Registered(Original):
    """For a document or archive, the first original that came of it."""

    members: list[RegisteredMember] = []
    """For a document or archive, what became of each thing in it."""
    status: Literal["added", "updated", "moved", "duplicate", "unchanged"]
    earlier: str | None
    """If the name stood for other content: what that original, which is kept, is called now."""


class Originals(Shape):
    originals: list[Original]
    next: Next


class Job(Shape):
    id: str
    action: Literal["find", "find-sealed", "register", "group", "import", "publish"]
    status: Literal["queued", "running", "done", "failed"]
    progress: float | None
    """The share of the current reading that is done, if that is known."""
    created: Moment
    finished: Moment | None
    result: dict[str, Any] | None
    """What the request would have answered without `job`."""
    error: str | None


class Judged(Shape):
    by: str | None
    """Null if it came from the command line, or from a release that did not note it."""
    at: Moment


class Standing(Shape):
    verdict: Verdict | None
    judged: Judged | None


class Judgeable(Standing):
    removed: bool
    """Whether the original has left the catalogue. Then the pair needs no verdict."""


class JudgedMatch(Match, Judgeable):
    pass


class MatchStanding(Judgeable):
    original_id: str
    original_digest: str | None
    original: str | None = None
    label: str | None = None
    collection: str | None = None


class MarkedFile(Shape):
    digest: str
    name: str | None
    original_id: str | None
    review: str | None


class Mark(Shape):
    files: list[MarkedFile]
    """Two. An original is the last."""
    judged: Judged


class Marks(Shape):
    marks: list[Mark]
    total: int
    next: Next


class Standings(Shape):
    matches: list[MatchStanding]
    marks: list[Mark]
    review: str | None


class Ids(Shape):
    ids: list[str]


class Batch(Shape):
    judged: int
    """How many of the ids got a verdict."""
    at: Moment


class Flag(Answer):
    id: str
    status: Status
    flagged: Moment
    decided: Moment | None
    matches: list[JudgedMatch]  # type: ignore[assignment]


class Flags(Shape):
    uploads: list[Flag]
    total: int
    next: Next


class Member(Original):
    bytes: int
    reason: str
    """Why it is the best copy, or how it falls short of that one."""
    keep: str | None
    """Why it should not be deleted, if there is a reason."""


class LesserCopy(Member, Judgeable):
    pass


class Group(Shape):
    id: str
    status: Status
    decided: Moment | None
    best: Member
    copies: list[LesserCopy]
    saving: int
    """Bytes that the spare copies took at the scan."""


class Groups(Shape):
    groups: list[Group]
    total: int
    next: Next


class SpareCopy(Shape):
    id: str
    name: str
    bytes: int
    keep: str | None
    state: Literal["spare", "gone", "kept", "uploaded"]


class Spare(Shape):
    copies: list[SpareCopy]
    """The first 200."""
    total: int
    spare: int
    bytes: int
    move: str | None
    """A command for the server's machine."""
    undo: list[str]


class Token(Shape):
    id: str
    name: str
    rights: Rights
    collections: list[str] | None
    """The only ones that it may use, if it is limited."""
    created: Moment


class NewToken(Token):
    token: str
    """Shown this once."""


class Tokens(Shape):
    tokens: list[Token]


class Collection(Shape):
    name: str
    enabled: bool
    threshold: float | None
    allow: Allow | None
    originals: int


class Collections(Shape):
    collections: list[Collection]


class Table(Shape):
    identifier: str
    """The SHA-256 of its file."""
    made: Moment
    collections: list[str]
    originals: int
    left_out: int
    """The originals of those collections that had no usable PDQ hash."""


class Tables(Shape):
    tables: list[Table]


class Imported(Shape):
    added: int
    updated: int
    unchanged: int
    retracted: int
    earlier: int
    methods: list[str]
    low_quality: int
    assumed: int
    """How many hashes of no stated type were taken for PDQ."""
    skipped: dict[str, int]
    """The signals that are not used, by type."""
    objection: str | None
    """Why the sync needs `force`."""
    names: dict[str, list[str]] | None
    """In a dry run: those that would be added, updated and retracted."""


class Event(Shape):
    id: str
    time: Moment
    actor: str
    action: str
    collection: str | None
    details: dict[str, Any]


class Events(Shape):
    events: list[Event]
    next: Next


class Raised(Shape):
    id: str
    query: str
    digest: str | None
    sender: str
    uploaded: Moment
    raised: Moment
    status: Literal["raised"]
    matches: list[Match]
    """Only those that are new."""


class RaisedUploads(Shape):
    uploads: list[Raised]
    total: int
    next: Next


class Webhook(Shape):
    id: str
    url: str
    events: list[Topic]
    created: Moment
    waiting: int
    failed: int
    """Messages that were given up within the last week."""
    error: str | None
    """Why the last attempt failed, if it did."""


class NewWebhook(Webhook):
    secret: str
    """Shown this once."""


class Webhooks(Shape):
    webhooks: list[Webhook]


class Info(Shape):
    version: str
    rights: Rights
    """The caller's."""
    user: str
    """The name under which the caller's verdicts stand."""
    needs_token: bool
    images: int
    videos: int
    recordings: int
    """Sound files."""
    methods: dict[str, int]
    """How many originals each method can find."""
    method: str
    """The one that answers a query which names none."""
    to_review: int
    limits: dict[str, float]
