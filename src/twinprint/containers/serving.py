"""The tasks of a worker that reads one container after another, a few members to a call.

It imports little, since no member is searched until it has started.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from twinprint.containers import limits
from twinprint.containers.members import Member, Reading
from twinprint.containers.unpacking import unpack
from twinprint.media import files
from twinprint.workers import WorkerError

Fetch = Callable[[], AbstractContextManager[Any]]
"""Gives a path, bytes or a file."""

_BATCH_BYTES, _BATCH_MEMBERS, _BATCH_SECONDS = 4 << 20, 256, 0.1

_members: Iterator[Member] | None = None
"""What is left of the container that is being read."""


def first_members(fetch: Fetch, reading: Reading) -> list[Member]:
    global _members
    _cap_memory()
    _members = _unpacked(fetch, reading)
    return next_members()


def next_members() -> list[Member]:
    """None after the last."""
    if _members is None:
        raise WorkerError("The worker that was reading the file has crashed.")
    batch, size, start = [], 0, time.monotonic()
    for member in _members:
        batch.append(member)
        size += member.size
        late = time.monotonic() - start > _BATCH_SECONDS
        if late or size >= _BATCH_BYTES or len(batch) >= _BATCH_MEMBERS:
            break
    return batch


def _cap_memory() -> None:
    """A few bytes of bzip2 or of a PDF's stream can ask for any amount in one call."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if not 0 <= soft <= limits.MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (limits.MAX_MEMORY, hard))


def _unpacked(fetch: Fetch, reading: Reading) -> Iterator[Member]:
    with fetch() as source, files.open_file(source) as file:
        budget = limits.Budget(file.seek(0, os.SEEK_END))
        yield from unpack(file, replace(reading, budget=budget))
