"""Media for the page. Only an original, a flagged upload or the request's own file is shown."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import FileResponse, Response

from twinprint.catalogue.sources import Item, item_of, named_item
from twinprint.catalogue.unpacking import chosen
from twinprint.errors import MediaError
from twinprint.media.files import open_path
from twinprint.records import OriginalKind
from twinprint.server import previews, schemas
from twinprint.server.refusals import NotFound
from twinprint.server.routes.common import MULTIPART, Context, Here, Id, Upload

router = APIRouter(tags=["Pictures"])

Holder = Literal["originals", "review"]
Seconds = Annotated[float, Field(ge=0, le=1e6)]
Draw = Callable[[previews.Subject], bytes]

_MATROSKA = b"\x1a\x45\xdf\xa3"
_JPEG: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"image/jpeg": {}}}},
}
_WAV: dict[str, Any] = _JPEG | {"responses": {200: {"content": {"audio/wav": {}}}}}


class Versioned(schemas.Shape):
    MEDIA_TYPE: ClassVar[str] = "image/jpeg"

    v: str | None = None
    """The content's digest. With it, a browser may keep the answer for an hour."""
    key: str | None = None
    """The page's half of its login. A client with a token needs none."""


class Moment(Versioned):
    side: int = Field(1400, ge=16, le=3000)
    """The picture has about the area of a square of this side, unless the media is smaller."""
    page: int = Field(1, ge=1, le=10_000)
    time: Seconds = 0

    def drawing(self) -> Draw:
        return partial(previews.picture, side=self.side, page=self.page, time=self.time)


class Stretch(Versioned):
    start: Seconds = 0
    end: Seconds
    count: int = Field(16, ge=1, le=240)

    def drawing(self) -> Draw:
        return partial(previews.sheet, start=self.start, end=self.end, count=self.count)


class Excerpt(Versioned):
    MEDIA_TYPE: ClassVar[str] = "audio/wav"

    start: Seconds = 0
    seconds: float = Field(gt=0, le=300)
    track: int = Field(1, ge=1, le=100)

    def drawing(self) -> Draw:
        return partial(previews.sound, start=self.start, seconds=self.seconds, track=self.track)


View = Moment | Stretch | Excerpt


class UploadedPart(Upload):
    member: str | None = None
    """Its place, if the file is a document or archive."""

    def item(self, here: Context) -> Item:
        if self.member is None:
            return item_of(self.file.file)
        container = named_item(self.file.filename or "upload", self.file.file)
        for item in chosen(here.services.catalogue.unpacker.members(container), [self.member]):
            return item
        raise NotFound("The file has no such member.")


class UploadedExcerpt(Excerpt, UploadedPart):
    pass


class UploadedMoment(Moment, UploadedPart):
    pass


class UploadedStretch(Stretch, UploadedPart):
    pass


@router.get("/v1/{holder}/{id}/picture", **_JPEG)
async def picture(here: Here, holder: Holder, id: Id, view: Annotated[Moment, Query()]) -> Response:
    """A page or frame as a JPEG; from the stored thumbnails if an original's file is gone."""
    return await here.work(_show, here, holder, id, view)


@router.get("/v1/{holder}/{id}/frames", **_JPEG)
async def frames(here: Here, holder: Holder, id: Id, view: Annotated[Stretch, Query()]) -> Response:
    """`count` small frames at even steps from `start` to `end`, 16 to a row, in one JPEG."""
    return await here.work(_show, here, holder, id, view)


@router.get("/v1/{holder}/{id}/sound", **_WAV)
async def sound(here: Here, holder: Holder, id: Id, view: Annotated[Excerpt, Query()]) -> Response:
    """A stretch of a sound track, as it is matched: one channel, at 12 kHz."""
    return await here.work(_show, here, holder, id, view)


@router.get("/v1/{holder}/{id}/file", response_class=Response)
def file(here: Here, holder: Holder, id: Id) -> Response:
    """The file itself, if it still has the content that was registered or flagged."""
    kind, _, path, _ = _locate(here, holder, id)
    if not path:
        raise NotFound("The file has changed or gone.")
    # Never by the name, which a stranger chose. Players look at the content themselves.
    with open_path(path) as opened:
        video = "video/webm" if opened.read(4) == _MATROSKA else "video/mp4"
    media_type = video if kind == "video" else "application/octet-stream"
    return FileResponse(path, media_type=media_type, headers={"Content-Disposition": "attachment"})


@router.post("/v1/preview/picture", **_JPEG)
async def preview_picture(here: Here, form: Annotated[UploadedMoment, MULTIPART]) -> Response:
    """A picture of an upload that a browser cannot show. Nothing is kept."""
    return await here.work(lambda: _draw(here, form.item(here), form))


@router.post("/v1/preview/frames", **_JPEG)
async def preview_frames(here: Here, form: Annotated[UploadedStretch, MULTIPART]) -> Response:
    """Frames of an upload that a browser cannot play. Nothing is kept."""
    return await here.work(lambda: _draw(here, form.item(here), form))


@router.post("/v1/preview/sound", **_WAV)
async def preview_sound(here: Here, form: Annotated[UploadedExcerpt, MULTIPART]) -> Response:
    """A stretch of an upload's sound. Nothing is kept."""
    return await here.work(lambda: _draw(here, form.item(here), form))


def _locate(
    here: Context, holder: Holder, id_: str
) -> tuple[OriginalKind, str | None, Path | None, previews.Stored | None]:
    """The media's kind and digest, its file and its thumbnails."""
    services = here.services
    if holder == "review":
        flag = services.review.require(id_)
        return flag["kind"], flag["digest"], services.review.file(flag["id"]), None
    original = services.originals.require(id_)
    stored = previews.Stored(services.catalogue.handle, original.key)
    return original.kind, original.digest, services.originals.file(original), stored


def _show(here: Context, holder: Holder, id_: str, view: View) -> Response:
    _, digest, path, stored = _locate(here, holder, id_)
    choices = [item_of(path)] if path else [], [stored] if stored else []
    # Frames are small anyway, and the stored ones are by far the quicker to read.
    first, second = choices[::-1] if isinstance(view, Stretch) else choices
    subjects: list[previews.Subject] = [*first, *second]
    if not subjects:
        raise NotFound("The upload's file has been erased.")
    lasting = bool(path) and view.v == digest
    for subject in subjects[:-1]:
        with suppress(MediaError, NotFound):
            return _draw(here, subject, view, lasting=lasting)
    return _draw(here, subjects[-1], view)


def _draw(
    here: Context, subject: previews.Subject, view: View, *, lasting: bool = False
) -> Response:
    deadline = here.deadline("ask for less")
    content = here.services.catalogue.pool.call(view.drawing(), subject, progress=deadline)
    headers = {"Cache-Control": "private, max-age=3600"} if lasting else None
    return Response(content, media_type=view.MEDIA_TYPE, headers=headers)
