"""Reaching a PostgreSQL server, without ever showing its password."""

import re
import time
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import PGconn, Ping

from twinprint.errors import CatalogueError
from twinprint.workers import alive

PATIENCE = 60
"""Seconds to wait for another writer, or for a server that has gone."""

DEFAULT_SCHEMA = "twinprint"

_SCHEMA_PARAMETER = re.compile(r"(?<=[?&])schema=([^&]*)&?")
"""Ours: the driver would refuse it."""
_PAUSE = 0.25
_DEFAULTS: dict[str, Any] = {
    "fallback_application_name": "twinprint",
    "client_encoding": "UTF8",
    "connect_timeout": 10,
    # A server that loses power closes no connection. These notice within a minute.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}


class Server:
    def __init__(self, url: str, *, known: bool) -> None:
        self.schema, *_ = [*_SCHEMA_PARAMETER.findall(url), DEFAULT_SCHEMA]
        self._given = given = _parse(_SCHEMA_PARAMETER.sub("", url))
        if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", self.schema):
            raise CatalogueError("A schema's name must be up to 63 small letters, digits and _.")
        self.location = _shown(given) + f"?schema={self.schema}" * (self.schema != DEFAULT_SCHEMA)
        self._settings = make_conninfo(**_DEFAULTS | given)
        self._known = known

    def connect(self) -> psycopg.Connection[Any]:
        """Waits for a server that is starting, or that was there and has gone."""
        deadline = time.monotonic() + PATIENCE
        was_up = False
        while True:
            try:
                connection = psycopg.connect(
                    self._settings, autocommit=True, cursor_factory=psycopg.RawCursor
                )
            except psycopg.Error as error:
                state = PGconn.ping(self._settings.encode())
                # If it is up, it has refused us, unless it came up between the two calls.
                hopeful = {
                    Ping.OK: not was_up,
                    Ping.REJECT: True,
                    Ping.NO_RESPONSE: self._known,
                }.get(Ping(state))
                if not hopeful or time.monotonic() > deadline:
                    raise self.error(f"cannot be reached: {cause_of(error)}") from None
                was_up = state == Ping.OK
                alive()
                time.sleep(_PAUSE)
            else:
                self._known = True
                return connection

    def url_of(self, schema: str) -> str:
        given = self._given | {"schema": schema}
        return f"postgresql:///?{urlencode(given, quote_via=quote)}"

    def error(self, reason: str) -> CatalogueError:
        return CatalogueError(f"The catalogue {self.location} {reason}.")


def cause_of(error: psycopg.Error) -> str:
    """The server's or the driver's own words, without their preamble and hints."""
    line = error.diag.message_primary or str(error).partition("\n")[0]
    return line.rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")


def _parse(url: str) -> dict[str, Any]:
    # The driver quotes a URL that it cannot read. It also takes the pieces of a password with a
    # stray character for a host or a port, and names those.
    authority, _, rest = url.removeprefix("postgresql://").partition("/")
    in_parameter = "@" in authority.partition("?")[2] and "=" in authority
    misplaced = "@" in (rest.partition("?")[0] if _is_address(authority) else rest)
    try:
        if authority.count("@") <= 1 and not misplaced and not in_parameter:
            given: dict[str, Any] = conninfo_to_dict(url)
            if re.fullmatch(r"[\d,]*", given.get("port", "")):
                return given
    except (psycopg.Error, UnicodeError):
        pass
    raise CatalogueError(
        "The catalogue's URL must be like postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
        "In a password, write @ as %40, / as %2F, % as %25 and a space as %20."
    )


def _is_address(authority: str) -> bool:
    """Whether it ends in a host with at most a port, and so not in the start of a password."""
    last = authority.rpartition("@")[2].rpartition("]")[2]
    return ":" not in last or last.rpartition(":")[2].isdigit()


def _shown(given: dict[str, Any]) -> str:
    user, host, port, database = (given.get(key, "") for key in ("user", "host", "port", "dbname"))
    hosts, ports = host.split(","), port.split(",")
    places = (
        (f"[{each}]" if ":" in each else quote(each, safe="")) + (number and f":{number}")
        for each, number in zip(hosts, ports * len(hosts), strict=False)
    )
    return f"postgresql://{user and quote(user) + '@'}{','.join(places)}/{quote(database)}"
