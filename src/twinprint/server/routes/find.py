import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from twinprint.catalogue.searching import require_method
from twinprint.catalogue.sources import item_of
from twinprint.records import Channel
from twinprint.server import schemas
from twinprint.server.members import is_container
from twinprint.server.responses import Json
from twinprint.server.routes.common import AS_JOB, MULTIPART, Here, Order, answered

router = APIRouter(tags=["Find"])

_LARGEST_QUICK = 1 << 20
"""Bytes in an upload that goes straight to the workers. A thread would cost much of its search."""

Threshold = Annotated[
    float | None, Field(ge=0, le=1, description="The lowest score reported. Default: the method's.")
]


class MediaQuery(Order):
    method: str | None = None
    channel: Channel | None = None
    """Search only the pictures, or only the sound."""
    threshold: Threshold = None
    review: bool = False
    """If it matches, keep the upload for a person to judge. Needs write rights."""


class SealedQuery(Order):
    method: Literal["keyframe-lcs", "keyframe-lcs:paper"] = "keyframe-lcs"
    threshold: Threshold = None


class HashQuery(schemas.Shape):
    hash: str | list[str]
    """A PDQ hash as 64 hex digits, or a vPDQ list of "hex,quality,seconds"."""
    threshold: Threshold = None


@router.post("/v1/find", response_model=schemas.Answer, responses=AS_JOB)
async def find(here: Here, form: Annotated[MediaQuery, MULTIPART]) -> Response:
    """Say which originals a file copies, where and when; for a document or archive, by member."""
    if form.review:
        here.caller.require("write")
    if method := form.method or next(iter(here.services.settings.methods), None):
        require_method(method)
    name = form.file.filename or "upload"
    question: dict[str, Any] = {
        "method": method,
        "threshold": form.threshold,
        "channel": form.channel,
    }
    large = (form.file.size or 0) > _LARGEST_QUICK
    if form.job or form.review or large or is_container(form.file.file, name):
        return await here.carry_out("find", form, name=name, review=form.review, **question)
    finder = here.services.finder
    search = finder.begin(item_of(await form.file.read()), here.deadline(), **question)
    await here.services.bursts.wait(search)
    return answered(finder.answer(name, search.result))


@router.post("/v1/find/hash", response_model=schemas.Answer)
async def find_by_hash(here: Here, query: HashQuery) -> Response:
    """Search the `pdq` fingerprints with a hash in place of the media."""
    text = query.hash if isinstance(query.hash, str) else json.dumps(query.hash)
    return Json(await here.work(here.services.finder.hash, text, query.threshold))


@router.post("/v1/find/sealed", response_model=schemas.Answer, responses=AS_JOB)
async def find_sealed(here: Here, form: Annotated[SealedQuery, MULTIPART]) -> Response:
    """Match a file made by `twinprint private seal`, with no secret key."""
    options = {"method": form.method, "threshold": form.threshold}
    return await here.carry_out("find-sealed", form, name=form.file.filename or "upload", **options)
