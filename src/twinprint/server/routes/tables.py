from typing import Annotated

from fastapi import APIRouter, Path
from starlette.responses import Response, StreamingResponse

from twinprint.catalogue.scope import listable
from twinprint.server import schemas
from twinprint.server.refusals import NotFound
from twinprint.server.responses import Json
from twinprint.server.routes.common import Context, Here, accepted, done
from twinprint.store import Publication

router = APIRouter(tags=["Private matching"])

Identifier = Annotated[str, Path(pattern="^[0-9a-f]{64}$")]


class Listing(schemas.Shape):
    collections: list[str] = []  # noqa: RUF012
    """Default: all that are enabled, but for allow-lists."""


@router.post("/v1/tables", status_code=202, response_model=schemas.Job)
def publish_table(here: Here, listing: Listing | None = None) -> Response:
    """Start a job that makes a blinded table, as `twinprint private table` does."""
    collections = listable(here.services.catalogue.store, listing.collections if listing else None)
    order = {"action": "publish", "collections": collections, "actor": here.caller.name}
    return accepted(here.services.jobs.submit(order, None, here.caller))


@router.get("/v1/tables", response_model=schemas.Tables)
def list_tables(here: Here) -> Response:
    """The tables that are in use, newest first."""
    return Json({"tables": [each.to_json() for each in _visible(here)]})


@router.get(
    "/v1/tables/{id}",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def get_table(here: Here, id: Identifier) -> Response:
    """A table's file, for `seal --table` and `open --table`."""
    parts = here.services.catalogue.store.published_file(_require(here, id))
    return StreamingResponse(parts, media_type="application/octet-stream")


@router.delete("/v1/tables/{id}", status_code=204)
def retire_table(here: Here, id: Identifier) -> Response:
    """Erase a table's secret. What was sealed with it can no longer be matched."""
    here.services.catalogue.retire_table(_require(here, id))
    return done()


def _visible(here: Context) -> list[Publication]:
    """A limited token sees the tables that list nothing but its own collections."""
    held = here.services.catalogue.tables()
    return [each for each in held if all(map(here.caller.may_use, each.collections))]


def _require(here: Context, identifier: str) -> str:
    if all(each.identifier != identifier for each in _visible(here)):
        raise NotFound("There is no such table.")
    return identifier
