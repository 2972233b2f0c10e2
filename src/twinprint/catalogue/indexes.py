"""The indexes that a worker keeps open, and its tasks that only concern them."""

from functools import lru_cache, partial
from typing import Any

from twinprint.catalogue.handle import Handle, method_called, refuse_newer
from twinprint.catalogue.joining import JOINED
from twinprint.index.flat import FlatIndex
from twinprint.index.live import LiveIndex
from twinprint.index.shards import JoinedIndex, ShardIndex
from twinprint.methods import LIST_METHOD
from twinprint.workers.shards import Shard


def repair_index(handle: Handle, method: str, *, distrust: bool) -> list[str]:
    """Bring a method's index files up to date, and name the originals that it cannot read."""
    refuse_newer(handle.store, method_called(method))
    index = _whole_index(handle, method)
    index.reconcile(distrust=distrust)
    return [found.name for id_ in index.damaged for found in handle.store.with_fingerprint(id_)]


def seal_index(handle: Handle, method: str) -> None:
    """Sort a method's loose keys into segments, if it has such."""
    _whole_index(handle, method).seal()


@lru_cache(maxsize=8)
def open_index(handle: Handle, method: str) -> LiveIndex:
    keyed = method_called(method)
    if handle.sharded:
        return JoinedIndex(handle.store, keyed, partial(_shard, handle, method), JOINED[keyed.name])
    return _whole_index(handle, method)


def _whole_index(handle: Handle, method: str) -> LiveIndex:
    keyed: Any = method_called(method)
    return (FlatIndex if method == LIST_METHOD else LiveIndex)(handle.store, keyed)


def _shard(handle: Handle, method: str, shard: Shard) -> ShardIndex:
    held = _shards(handle, method)
    if shard not in held:
        held[shard] = ShardIndex(handle.store, method_called(method), shard)
    return held[shard]


@lru_cache(maxsize=4)
def _shards(handle: Handle, method: str) -> dict[Shard, ShardIndex]:
    """However many of one index this worker keeps, none may push another out."""
    return {}
