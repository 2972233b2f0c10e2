from dataclasses import asdict

from fastapi import APIRouter, Request
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.responses import PlainTextResponse, Response

from twinprint.errors import CatalogueError
from twinprint.server import schemas
from twinprint.server.responses import Json
from twinprint.server.routes.common import Here

router = APIRouter(tags=["Server"])


@router.head("/health", include_in_schema=False)
@router.get("/health", openapi_extra={"security": []})
def health(request: Request) -> Response:
    """200 while the catalogue can be read, else 503. It needs no token, and tells nothing else."""
    try:
        request.app.state.services.catalogue.store.holdings()
    except CatalogueError:
        return Json({"status": "unavailable"}, 503)
    return Json({"status": "ok"})


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Requests, queues and memory, for Prometheus."""
    return Response(request.app.state.metrics.report(), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/info", response_model=schemas.Info)
def info(here: Here, request: Request) -> Response:
    """What the catalogue holds, the caller's rights and the server's limits."""
    services = here.services
    held = services.catalogue.info()
    return Json(
        {
            "version": request.app.version,
            "rights": here.caller.rights,
            "user": here.caller.name,
            "needs_token": services.settings.token is not None,
            "images": held.images,
            "videos": held.videos,
            "recordings": held.recordings,
            "methods": dict(held.methods),
            "method": services.method,
            "to_review": services.review.count("waiting"),
            "limits": asdict(services.settings.limits),
        }
    )
