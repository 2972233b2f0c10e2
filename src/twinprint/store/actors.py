"""Who is making changes, for the record.

A named actor's every change is recorded. With none it is the system's user, whose work on single
originals of the default collection is left out, so that `remove` leaves no trace of them.
"""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ACTOR: ContextVar[str | None] = ContextVar("actor", default=None)


@contextmanager
def acting_as(actor: str | None) -> Iterator[None]:
    token = _ACTOR.set(actor)
    try:
        yield
    finally:
        _ACTOR.reset(token)


def named_actor() -> str | None:
    return _ACTOR.get()


def actor() -> str:
    try:
        return named_actor() or f"user {getpass.getuser()}"
    except (KeyError, OSError):  # A container's user may have no name.
        return "user"
