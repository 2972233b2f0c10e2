"""Work that follows a request's commit, or its failure, and must not change its answer.

Each change has one commit. What it needs is stored before, and what it frees is erased after, so a
503 means that nothing was changed. Whatever is left undone here, a later sweep does.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from twinprint.errors import TwinprintError

_log = logging.getLogger("twinprint.server")


@contextmanager
def tidying() -> Iterator[None]:
    try:
        yield
    except (TwinprintError, OSError) as error:
        _log.warning("Left for later: %s", error)


@contextmanager
def surviving(what: str) -> Iterator[None]:
    """For a thread's chores: whatever one raises, the next is still done."""
    try:
        yield
    except TwinprintError as error:
        _log.error("%s: %s", what, error)
    except Exception:
        _log.exception("%s.", what)
