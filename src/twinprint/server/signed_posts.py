"""Sending one message, signed as the Standard Webhooks specification says."""

import base64
import hmac
import secrets
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from twinprint.errors import UsageError

_PREFIX = "whsec_"
_PATIENCE = 10


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def require_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not (is_sound and url.isascii() and url.isprintable()) or " " in url or "@" in parts.netloc:
        raise UsageError("A webhook needs an http:// or https:// URL in ASCII, with no password.")


def post(url: str, secret: str, id_: str, body: bytes, now: float) -> str | None:
    """Why it failed, or None. It follows no redirect, and never reads the answer's body."""
    key = base64.b64decode(secret.removeprefix(_PREFIX))
    signature = hmac.digest(key, f"{id_}.{int(now)}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "twinprint",
        "webhook-id": id_,
        "webhook-timestamp": str(int(now)),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    parts = urlsplit(url)
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    target = (parts.path or "/") + f"?{parts.query}" * bool(parts.query)
    try:
        with closing(connect(parts.netloc, timeout=_PATIENCE)) as connection:
            connection.request("POST", target, body, headers)
            status = connection.getresponse().status
    except (OSError, HTTPException, UnicodeError) as error:
        return f"It did not answer: {getattr(error, 'strerror', None) or type(error).__name__}."
    return None if 200 <= status < 300 else f"It answered with status {status}."
