"""Who may do what. Only the hashes of tokens and of logins are stored."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal, get_args

from twinprint.server.refusals import Forbidden, NotFound
from twinprint.server.state import Record, State

Rights = Literal["find", "read", "write", "admin"]
"""Each includes those before it."""

LOGIN_SECONDS = 14 * 24 * 3600


@dataclass(frozen=True)
class Caller:
    id: str
    """Of the token."""
    rights: Rights
    name: str = "operator"
    """In the record."""
    collections: tuple[str, ...] | None = None
    """The only ones that it may use, if it is limited."""

    def may_use(self, collection: str) -> bool:
        return self.collections is None or collection in self.collections

    def require_use(self, collection: str) -> None:
        if not self.may_use(collection):
            raise Forbidden(f"The token may not use the collection {collection}.")

    def may(self, rights: Rights) -> bool:
        return get_args(Rights).index(self.rights) >= get_args(Rights).index(rights)

    def require(self, rights: Rights) -> None:
        if not self.may(rights):
            raise Forbidden(f"This needs {rights} rights, and the token has {self.rights} rights.")


OPERATOR = Caller("operator", "admin")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


class Access:
    def __init__(self, state: State, operators_token: str | None) -> None:
        self._state = state
        self._operator = operators_token and _hashed(operators_token)

    def by_token(self, token: str) -> Caller | None:
        return self._caller(_hashed(token))

    def as_operator(self, token: str) -> Caller | None:
        """As `by_token` for the server's own token, which takes no reading of the state."""
        return OPERATOR if self._is_operators(_hashed(token)) else None

    def by_login(self, cookie: str, key: str | None) -> Caller | None:
        """A login lasts no longer than the token that it was made with.

        With `key` None only the cookie is checked, which must open nothing but the page's code.
        """
        login = self._state.get("logins", _hashed(cookie))
        # A login of the first release has no key, so any holder of its cookie could use it.
        if not login or "key" not in login or login["until"] <= time.time():
            return None
        if key is not None and not secrets.compare_digest(_hashed(key), login["key"]):
            return None
        return self._caller(login["token"])

    def log_in(self, token: str) -> tuple[str, str]:
        """The cookie and the key that a browser holds in place of a valid `token`."""
        cookie, key = new_secret(), new_secret()
        id_, until = _hashed(cookie), time.time() + LOGIN_SECONDS
        login = {"id": id_, "key": _hashed(key), "token": _hashed(token), "until": until}
        self._state.put("logins", id_, login)
        return cookie, key

    def log_out(self, secret: str) -> None:
        self._state.delete("logins", _hashed(secret))

    def issue(self, name: str, rights: Rights, collections: list[str] | None = None) -> Record:
        secret = new_secret()
        token: Record = {"id": _hashed(secret), "name": name, "rights": rights}
        token |= {"collections": collections, "created": time.time()}
        self._state.put("tokens", token["id"], token)
        return token | {"token": secret}

    def tokens(self) -> list[Record]:
        return [{"collections": None} | token for token in self._state.each("tokens")]

    def revoke(self, id_: str) -> None:
        if not self._state.get("tokens", id_):
            raise NotFound("There is no such token.")
        self._state.delete("tokens", id_)

    def sweep(self) -> None:
        for login in self._state.each("logins"):
            if login["until"] < time.time():
                self._state.delete("logins", login["id"])

    def _is_operators(self, hashed: str) -> bool:
        return bool(self._operator and secrets.compare_digest(hashed, self._operator))

    def _caller(self, hashed: str) -> Caller | None:
        if self._is_operators(hashed):
            return OPERATOR
        token = self._state.get("tokens", hashed)
        if not token:
            return None
        limits = token.get("collections")
        name = f"token {token['name']} ({hashed[:8]})"
        return Caller(hashed, token["rights"], name, None if limits is None else tuple(limits))


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()
