from fastapi import APIRouter
from starlette.responses import Response

from twinprint.server import schemas
from twinprint.server.responses import Json
from twinprint.server.routes.common import Cursor, Here, Id, Judgement, Limit, accepted, paged
from twinprint.server.verdicts import Status

router = APIRouter(tags=["Duplicates"])


@router.post("/v1/groups/scan", status_code=202, response_model=schemas.Job)
def scan_for_duplicates(here: Here) -> Response:
    """Start a job that groups the originals as `twinprint dupes` would."""
    return accepted(here.services.jobs.submit({"action": "group"}, None, here.caller))


@router.get("/v1/groups", response_model=schemas.Groups)
def list_groups(
    here: Here, status: Status = "waiting", after: Cursor = 0, limit: Limit = 100
) -> Response:
    """A page of the groups that the last scan found."""
    groups = here.services.groups
    return paged("groups", groups.page(status, after, limit + 1), limit, groups.count(status))


@router.put("/v1/groups/{id}/copies/{original_id}", response_model=schemas.Group)
def judge_copy(here: Here, id: Id, original_id: Id, judgement: Judgement) -> Response:
    """Give a verdict on one lesser copy. No file is deleted."""
    return Json(here.services.groups.judge(id, original_id, judgement.verdict))


@router.get("/v1/groups/{id}/copies/{original_id}/evidence", response_model=schemas.Evidence)
async def compare_copy(here: Here, id: Id, original_id: Id) -> Response:
    """Compare a lesser copy with the best one."""
    deadline = here.deadline("use `twinprint compare`")
    return Json(await here.work(here.services.groups.evidence, id, original_id, deadline))
