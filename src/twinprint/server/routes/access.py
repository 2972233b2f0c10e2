from typing import Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse, Response

from twinprint.server import schemas, sign_in
from twinprint.server.access import LOGIN_SECONDS, Access
from twinprint.server.credentials import cookie_name
from twinprint.server.responses import Json
from twinprint.server.routes.common import Here, Id, done
from twinprint.store import Collection

router = APIRouter(tags=["Tokens"])


class TokenOrder(schemas.Shape):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    """Whom or what it is for."""
    rights: Literal["find", "read", "write"]
    """With "find", its holder can send queries, and see no original and nobody else's upload."""
    collections: Annotated[list[str], Field(min_length=1, max_length=1000)] | None = None
    """The only ones that it may search, see or change. They need not exist yet."""


@router.post("/v1/tokens", status_code=201, response_model=schemas.NewToken)
def issue_token(here: Here, order: TokenOrder) -> Response:
    """Make a token. Only the server's own token can manage others."""
    limits = order.collections and [Collection(name).name for name in order.collections]
    token = here.services.access.issue(order.name, order.rights, limits)
    here.record("issue-token", **order.model_dump(), token=token["id"][:8])
    return Json(token, 201)


@router.get("/v1/tokens", response_model=schemas.Tokens)
def list_tokens(here: Here) -> Response:
    """Every token that has been issued, without its secret."""
    return Json({"tokens": here.services.access.tokens()})


@router.delete("/v1/tokens/{id}", status_code=204)
def revoke_token(here: Here, id: Id) -> Response:
    """End a token, and the logins that were made with it."""
    here.services.access.revoke(id)
    here.record("revoke-token", token=id[:8])
    return done()


@router.post("/", include_in_schema=False)  # The form stays at its address, to keep the view.
@router.api_route("/login", methods=["GET", "POST"], include_in_schema=False)
async def log_in(request: Request) -> Response:
    """Trade a token, from the login link or the form, for a cookie and the page's key."""
    access: Access = request.app.state.services.access
    async with request.form(max_files=0) as form:
        token = str(form.get("token") or request.query_params.get("token", ""))
    if not await run_in_threadpool(access.by_token, token):
        return sign_in.challenge(request, "That token is not valid." if token else "")
    cookie, key = await run_in_threadpool(access.log_in, token)
    response = RedirectResponse(f"/?key={key}", 303)
    response.set_cookie(
        cookie_name(request),
        cookie,
        LOGIN_SECONDS,
        secure=request.scope["scheme"] == "https",
        httponly=True,
        samesite="lax",
    )
    return response


@router.post("/logout", include_in_schema=False)
def log_out(here: Here, request: Request) -> Response:
    here.services.access.log_out(request.cookies.get(cookie_name(request), ""))
    response = done()
    response.delete_cookie(cookie_name(request))
    response.headers["Clear-Site-Data"] = '"cache"'
    return response
