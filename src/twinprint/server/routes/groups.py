from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from twinprint.server import schemas, spare
from twinprint.server.responses import Json
from twinprint.server.routes.common import Here, Id, accepted
from twinprint.server.routes.queues import Choice, Judgement, Judgements, Page, ids_of

router = APIRouter(tags=["Duplicates"])


@router.post("/v1/groups/scan", status_code=202, response_model=schemas.Job)
def scan_for_duplicates(here: Here) -> Response:
    """Start a job that groups the originals as `twinprint dupes` would."""
    return accepted(here.services.jobs.submit({"action": "group"}, None, here.caller))


@router.get("/v1/groups", response_model=schemas.Groups)
def list_groups(here: Here, page: Annotated[Page, Query()]) -> Response:
    """A page of the groups that wait, largest saving first, or of those decided, latest first."""
    return page.of(here.services.groups, "groups")


@router.get("/v1/groups/ids", response_model=schemas.Ids)
def list_group_ids(here: Here, choice: Annotated[Choice, Query()]) -> Response:
    """The ids on all of those pages."""
    return ids_of(here.services.groups, choice)


@router.post("/v1/groups/verdicts", response_model=schemas.Batch)
def judge_groups(here: Here, judgements: Judgements) -> Response:
    """Give one verdict on those copies of many groups that the filter admits."""
    return judgements.give(here.services.groups)


@router.get("/v1/groups/spare", response_model=schemas.Spare)
def list_spare_copies(here: Here) -> Response:
    """The confirmed copies, with the commands that move them and bring them back."""
    return Json(spare.plan(here.services.groups.confirmed(), here.services.catalogue.store))


@router.get("/v1/groups/{id}", response_model=schemas.Group)
def get_group(here: Here, id: Id) -> Response:
    """One group, with its verdicts."""
    return Json(here.services.groups.require(id))


@router.put("/v1/groups/{id}/copies/{original_id}", response_model=schemas.Group)
def judge_copy(here: Here, id: Id, original_id: Id, judgement: Judgement) -> Response:
    """Give a verdict on one lesser copy. No file is deleted."""
    return Json(here.services.groups.judge(id, original_id, judgement.ruling()))


@router.get("/v1/groups/{id}/copies/{original_id}/evidence", response_model=schemas.Evidence)
async def compare_copy(here: Here, id: Id, original_id: Id) -> Response:
    """Compare a lesser copy with the best one."""
    deadline = here.deadline("use `twinprint compare`")
    return Json(await here.work(here.services.groups.evidence, id, original_id, deadline))
