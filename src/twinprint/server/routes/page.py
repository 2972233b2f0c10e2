"""The review page's own files."""

from fastapi import APIRouter
from starlette.responses import FileResponse, RedirectResponse, Response

from twinprint.server.refusals import NotFound
from twinprint.server.sign_in import PAGE

router = APIRouter(include_in_schema=False)

# Stated, because some systems' tables call JavaScript plain text, which browsers will not run.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {
    path.relative_to(PAGE).as_posix(): path for path in PAGE.rglob("*") if path.suffix in _TYPES
}


@router.get("/")
async def index() -> Response:
    return FileResponse(PAGE / "index.html", media_type="text/html")


@router.get("/docs")
async def docs() -> Response:
    return RedirectResponse("/#api")


@router.get("/page/{name:path}")
async def part(name: str) -> Response:
    if name not in _FILES:
        raise NotFound("The page has no such file.")
    return FileResponse(_FILES[name], media_type=_TYPES[_FILES[name].suffix])
