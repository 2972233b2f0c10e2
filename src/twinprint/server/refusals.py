"""The failures that are particular to a server, and the status of every failure."""

from http import HTTPStatus

from twinprint.errors import CatalogueError, TwinprintError


class Forbidden(TwinprintError):
    """The caller is known, and lacks the right."""


class NotFound(TwinprintError):
    """There is no such original, job, upload or token."""


class Conflict(TwinprintError):
    """The request would overwrite something, or another is changing the same thing."""


class Busy(TwinprintError):
    """A queue is full."""


_STATUSES = {
    Forbidden: HTTPStatus.FORBIDDEN,
    NotFound: HTTPStatus.NOT_FOUND,
    Conflict: HTTPStatus.CONFLICT,
    Busy: HTTPStatus.TOO_MANY_REQUESTS,
    CatalogueError: HTTPStatus.SERVICE_UNAVAILABLE,
}


def status_of(error: TwinprintError) -> int:
    """Whatever else goes wrong is put down to the input, a decoder's crash or hang included."""
    fitting = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return next(fitting, HTTPStatus.UNPROCESSABLE_ENTITY)
