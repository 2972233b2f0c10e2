from fastapi import APIRouter
from starlette.responses import Response

from twinprint.server import schemas
from twinprint.server.responses import Json
from twinprint.server.routes.common import Here, Id, done

router = APIRouter(tags=["Jobs"])


@router.get("/v1/jobs/{id}", response_model=schemas.Job)
def get_job(here: Here, id: Id) -> Response:
    """The progress or the result of one of the caller's jobs. It is kept for a day."""
    return Json(here.services.jobs.get(id, here.caller))


@router.delete("/v1/jobs/{id}", status_code=204)
def cancel_job(here: Here, id: Id) -> Response:
    """Stop a job, and forget it and its file."""
    here.services.jobs.cancel(id, here.caller)
    return done()
