"""The ASGI application."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.formparsers import MultiPartParser

from twinprint.server import schemas
from twinprint.server.gate import Gate, rights_for
from twinprint.server.metrics import Metrics
from twinprint.server.responses import explain_failures
from twinprint.server.routes import (
    access,
    collections,
    events,
    find,
    groups,
    jobs,
    originals,
    page,
    pictures,
    reports,
    review,
    status,
    tables,
)
from twinprint.server.services import Services

# Most photos then never touch the disk, where each chunk would cost a trip to another thread.
MultiPartParser.spool_max_size = 8 << 20


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the gate's rules, which the routes know nothing of."""
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                if "security" not in operation:
                    operation["x-rights"] = rights_for(method.upper(), path)
        return document


def create_app(services: Services) -> FastAPI:
    """The caller starts and closes `services`."""
    app = _Application(
        title="twinprint",
        summary="Register pictures and videos, and find their copies.",
        version=version("twinprint"),
        # FastAPI's own viewers come from another host. The page has one.
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": schemas.Failure, "description": "A refusal"}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services, app.state.metrics = services, Metrics(services)
    for routes in (
        find, tables, originals, collections, jobs, review, groups, reports, pictures, events,
        access, status, page,
    ):  # fmt: skip
        app.include_router(routes.router)
    explain_failures(app)
    app.add_middleware(Gate, services, app.state.metrics)
    return app
