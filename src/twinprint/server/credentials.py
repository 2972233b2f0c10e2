"""Telling from a request who sent it."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from twinprint.server.access import OPERATOR, Access, Caller
from twinprint.server.refusals import Forbidden


def cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies among a host's ports, and each port may be another catalogue's."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"twinprint-{port}" if port.isascii() and port.isdigit() else "twinprint"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


async def identify(request: HTTPConnection, access: Access) -> Caller | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return access.as_operator(token) or await run_in_threadpool(access.by_token, token)
    secret = request.cookies.get(cookie_name(request))
    if not secret or _is_from_another_site(request):
        return None
    return await run_in_threadpool(access.by_login, secret, _login_key(request))


def identify_without_token(request: HTTPConnection) -> Caller:
    """Even here, a page elsewhere gets nothing, nor one whose name was pointed at loopback."""
    host = request.headers.get("host", "")
    name = host.rpartition("]")[0].lstrip("[") or host.partition(":")[0]
    if _is_from_another_site(request) or not is_loopback(name):
        raise Forbidden("Without a token, this server answers only its own page, on loopback.")
    return OPERATOR


def _login_key(request: HTTPConnection) -> str | None:
    """The half of a login that the host's other ports never get. None if none is needed.

    A service that is sent the cookie can replay it with any headers. The page's own code needs
    no key, because it is what fetches the key from the browser's storage.
    """
    if key := request.headers.get("twinprint-key") or request.query_params.get("key"):
        return key
    path = request.scope["path"]
    return None if path in ("/", "/docs") or path.startswith("/page/") else ""


def _is_from_another_site(request: HTTPConnection) -> bool:
    """By the headers that a browser sets and a page cannot. A link to the page itself is fine."""
    headers = request.headers
    if (request.scope["method"], request.scope["path"]) == ("GET", "/"):
        return headers.get("sec-fetch-dest", "document") != "document"
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP to another machine, browsers send only these.
    sender = headers.get("origin") or headers.get("referer")
    try:
        return bool(sender) and urlsplit(sender).netloc != headers.get("host")
    except ValueError:
        return True
