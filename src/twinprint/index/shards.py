"""An index that lies in shards on the workers of a cluster."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from twinprint.index.live import LiveIndex
from twinprint.index.source import Keyed, Revision, Source
from twinprint.workers.shards import Shard, on_every_shard

Ask = Callable[[Callable[[Any], Any]], list[Any]]
"""Applies a picklable function to each shard's index."""


class ShardIndex(LiveIndex):
    """One shard, in the worker that keeps it."""

    def __init__(self, store: Source, method: Keyed, shard: Shard) -> None:
        view = store.shard(*shard)
        with suppress(OSError):  # Then the keys are kept in memory alone.
            view.folder.mkdir(0o700, exist_ok=True)
        super().__init__(view, method)
        self._asked: Revision | None = None

    def search_at(self, revision: Revision, look_up: Callable[[Any], Any]) -> Any:
        """In an index no older than `revision`. While that stays, the database is not asked."""

        def work() -> Any:
            if self._asked != revision or self._is_outdated(self._seen):
                self.current()
                self._asked = revision
            return look_up(self._index)

        return self._mending(work)


class JoinedIndex(LiveIndex):
    """All the shards, in the worker that reads a query. It holds no keys."""

    def __init__(
        self,
        store: Source,
        method: Keyed,
        open_shard: Callable[[Shard], ShardIndex],
        join: Callable[[Ask], Any],
    ) -> None:
        """`open_shard` must be picklable. It is called where each shard is kept.

        `join` makes a stand-in for the method's index, which merges the shards' answers.
        """
        super().__init__(store, method)
        self._open_shard, self._join = open_shard, join
        self._latest: tuple[Revision, Any] | None = None

    def current(self) -> Any:
        revision = self._store.revision(self._method.name)
        if not self._latest or self._latest[0] != revision:
            self.damaged.clear()
            self._latest = revision, self._join(partial(self._ask, revision))
        return self._latest[1]

    def _ask(self, revision: Revision, look_up: Callable[[Any], Any]) -> list[Any]:
        answers = on_every_shard(_answer, self._open_shard, revision, look_up)
        self.damaged.update(*(damaged for _, damaged in answers))
        return [answer for answer, _ in answers]


def _answer(
    shard: Shard,
    open_shard: Callable[[Shard], ShardIndex],
    revision: Revision,
    look_up: Callable[[Any], Any],
) -> tuple[Any, set[int]]:
    index = open_shard(shard)
    return index.search_at(revision, look_up), index.damaged
