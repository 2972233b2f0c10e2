"""How a task on a cluster calls a function in the workers that keep the shards of an index.

Calls and results travel as bytes, so that no process in between imports what they hold.
"""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from twinprint.workers.child import ask

T = TypeVar("T")


class Shard(NamedTuple):
    number: int
    """From 0."""
    of: int


def on_every_shard(function: Callable[..., T], *arguments: Any) -> list[T]:
    """`function(shard, *arguments)` for each `Shard`, all at once."""
    return [pickle.loads(result) for result in ask(packed(function, arguments))]


def packed(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    return pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)


def call_packed(call: bytes, *first: Any) -> bytes:
    function, arguments = pickle.loads(call)
    return pickle.dumps(function(*first, *arguments), pickle.HIGHEST_PROTOCOL)
