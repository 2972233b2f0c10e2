"""The answer to a request without credentials. It cannot load anything, so it is in one piece."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from string import Template

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from twinprint.server.responses import failure

PAGE = Path(__file__).parent / "page"


def challenge(request: Request, complaint: str = "") -> Response:
    refusal = failure(401, complaint or "Send a valid token as `Authorization: Bearer TOKEN`.")
    if "text/html" not in request.headers.get("accept", ""):
        return refusal
    template, icon, style = _parts()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; form-action 'self'"
    headers = {
        "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
        "WWW-Authenticate": refusal.headers["WWW-Authenticate"],
    }
    html = template.substitute(icon=icon, style=style, complaint=complaint)
    return HTMLResponse(html, 401, headers)


@cache
def _parts() -> tuple[Template, str, str]:
    sheets = (f"styles/{name}.css" for name in ("theme", "controls", "sign-in"))
    html, icon, *styles = (
        (PAGE / name).read_text(encoding="utf-8") for name in ("sign-in.html", "icon.svg", *sheets)
    )
    return Template(html), icon, "".join(styles)
