"""Listening, and stopping cleanly."""

import os
import signal
import socket
from collections.abc import Callable

import uvicorn

from twinprint.errors import UsageError
from twinprint.server.app import create_app
from twinprint.server.services import Services

_GRACE = 25
"""Seconds for requests to finish after a signal. Most supervisors kill after 30."""


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code).lower() if code > 0 else "there is no such host"
        raise UsageError(f"Cannot listen on {host}, port {port}: {cause}.") from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def new_server(services: Services) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(services),
        lifespan="off",
        http="h11",  # The quicker parser sets no limit on the length of a header.
        ws="none",
        log_config=None,
        access_log=False,  # It would hold the login link's token.
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE,
    )
    return uvicorn.Server(config)


def serve(services: Services, listener: socket.socket, announce: Callable[[], None]) -> None:
    """Answer requests until SIGINT or SIGTERM, finish those under way, and close `services`."""
    try:
        server = new_server(services)
        # uvicorn passes a signal on once it has stopped, which by default would end the process.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        services.start()
        announce()
        server.run([listener])
    finally:
        services.close()
