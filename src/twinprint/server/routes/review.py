from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Field
from starlette.responses import Response

from twinprint.server import schemas
from twinprint.server.responses import Json
from twinprint.server.routes.common import Here, Id, done, paged
from twinprint.server.routes.queues import Choice, Judgement, Judgements, Page, Paging, ids_of

router = APIRouter(tags=["Review"])

Digest = Annotated[str, Path(pattern="^[0-9a-f]{64}$", description="A content's SHA-256.")]
Found = Annotated[str, Field(pattern="^[A-Za-z0-9_-]+:([0-9a-f]{64})?$")]


class NamedJudgement(Judgement):
    original_id: Annotated[str, Field(pattern="^[A-Za-z0-9_-]+$")] | None = None
    """The original that has the other content. If it has been removed, it is a 409."""
    name: Annotated[str, Field(max_length=1000)] | None = None
    """The query's, which is kept with a "not-copy" to list it by."""


@router.get("/v1/review", response_model=schemas.Flags)
def list_flagged_uploads(here: Here, page: Annotated[Page, Query()]) -> Response:
    """A page of the uploads that wait, oldest first, or of those decided, latest first."""
    return page.of(here.services.review, "uploads")


@router.get("/v1/review/ids", response_model=schemas.Ids)
def list_flagged_ids(here: Here, choice: Annotated[Choice, Query()]) -> Response:
    """The ids on all of those pages."""
    return ids_of(here.services.review, choice)


@router.post("/v1/review/verdicts", response_model=schemas.Batch)
def judge_uploads(here: Here, judgements: Judgements) -> Response:
    """Give one verdict on those matches of many uploads that the filter admits."""
    return judgements.give(here.services.review)


@router.get("/v1/review/{id}", response_model=schemas.Flag)
def get_flagged_upload(here: Here, id: Id) -> Response:
    """One upload, with its matches and their verdicts."""
    return Json(here.services.review.require(id))


@router.put("/v1/review/{id}/matches/{original_id}", response_model=schemas.Flag)
def judge_match(here: Here, id: Id, original_id: Id, judgement: Judgement) -> Response:
    """Give a verdict on one match. An upload is decided once each of its matches has one."""
    return Json(here.services.review.judge(id, original_id, judgement.ruling()))


@router.delete("/v1/review/{id}", status_code=204)
def discard_flagged_upload(here: Here, id: Id) -> Response:
    """Erase an upload and its record. Its verdicts stay."""
    here.services.review.discard(id)
    return done()


@router.get("/v1/marks", response_model=schemas.Marks)
def list_marks(here: Here, page: Annotated[Paging, Query()]) -> Response:
    """A page of the "not a copy" marks, wherever they were set, latest first."""
    found, total = here.services.marks.page(page.after, page.limit + 1)
    return paged("marks", found, page.limit, total)


@router.get("/v1/verdicts/{digest}", response_model=schemas.Standings)
def get_verdicts(
    here: Here,
    digest: Digest,
    match: Annotated[
        list[Found] | None, Query(description="A match, as `original_id:original_digest`.")
    ] = None,
) -> Response:
    """The verdicts on a query's matches, and its marks, whether or not it was kept for review."""
    parts = (each.split(":") for each in match or ())
    return Json(here.services.marks.of_content(digest, [(id_, of or None) for id_, of in parts]))


@router.put("/v1/verdicts/{digest}/{other}", response_model=schemas.Standing)
def judge_contents(here: Here, digest: Digest, other: Digest, body: NamedJudgement) -> Response:
    """Give a verdict on two contents."""
    return Json(here.services.marks.give(digest, other, body.original_id, body.ruling(body.name)))
