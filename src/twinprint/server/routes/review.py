from fastapi import APIRouter
from starlette.responses import Response

from twinprint.server import schemas
from twinprint.server.responses import Json
from twinprint.server.routes.common import Cursor, Here, Id, Judgement, Limit, done, paged
from twinprint.server.verdicts import Status

router = APIRouter(tags=["Review"])


@router.get("/v1/review", response_model=schemas.Flags)
def list_flagged_uploads(
    here: Here, status: Status = "waiting", after: Cursor = 0, limit: Limit = 100
) -> Response:
    """A page of the uploads that were kept for review, oldest first."""
    review = here.services.review
    return paged("uploads", review.page(status, after, limit + 1), limit, review.count(status))


@router.get("/v1/review/{id}", response_model=schemas.Flag)
def get_flagged_upload(here: Here, id: Id) -> Response:
    """One upload, with its matches and their verdicts."""
    return Json(here.services.review.require(id))


@router.put("/v1/review/{id}/matches/{original_id}", response_model=schemas.Flag)
def judge_match(here: Here, id: Id, original_id: Id, judgement: Judgement) -> Response:
    """Give a verdict on one match. An upload is decided once each of its matches has one."""
    return Json(here.services.review.judge(id, original_id, judgement.verdict))


@router.delete("/v1/review/{id}", status_code=204)
def discard_flagged_upload(here: Here, id: Id) -> Response:
    """Erase an upload and its record. Its verdicts stay."""
    here.services.review.discard(id)
    return done()
