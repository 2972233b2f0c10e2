from typing import Annotated, get_args

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from twinprint.server import schemas
from twinprint.server.responses import Json
from twinprint.server.routes.common import Cursor, Here, Id, Limit, done, paged
from twinprint.server.webhooks import Topic

router = APIRouter(tags=["Events"])


class WebhookOrder(schemas.Shape):
    url: Annotated[str, Field(max_length=2000)]
    events: Annotated[list[Topic], Field(min_length=1)] = Field(list(get_args(Topic)))


@router.get("/v1/audit", response_model=schemas.Events)
def list_events(here: Here, after: Cursor = 0, limit: Limit = 100) -> Response:
    """A page of the record of who added, removed or decided what, oldest first."""
    found = here.services.catalogue.store.events(after=after, limit=limit + 1)
    following = str(found[limit - 1][0]) if len(found) > limit else None
    return Json({"events": [vars(event) for _, event in found[:limit]], "next": following})


@router.get("/v1/look-back", response_model=schemas.RaisedUploads)
def list_raised_uploads(here: Here, after: Cursor = 0, limit: Limit = 100) -> Response:
    """Past uploads that match an entry which came later. It needs `serve --look-back`."""
    look_back = here.services.look_back
    return paged("uploads", look_back.page(after, limit + 1), limit, look_back.count())


@router.post("/v1/webhooks", status_code=201, response_model=schemas.NewWebhook)
def add_webhook(here: Here, order: WebhookOrder) -> Response:
    """Have signed messages sent to an address. Only the server's own token may."""
    hook = here.services.webhooks.add(order.url, order.events)
    here.record("add-webhook", webhook=hook["id"], events=order.events)
    return Json(hook, 201)


@router.get("/v1/webhooks", response_model=schemas.Webhooks)
def list_webhooks(here: Here) -> Response:
    """Each address, with the state of its queue."""
    return Json({"webhooks": here.services.webhooks.described()})


@router.delete("/v1/webhooks/{id}", status_code=204)
def remove_webhook(here: Here, id: Id) -> Response:
    """Send nothing more there, not even what is waiting."""
    here.services.webhooks.remove(id)
    here.record("remove-webhook", webhook=id)
    return done()
