"""What the stages of one search for duplicates share."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

from twinprint.catalogue.distant import with_fetched
from twinprint.catalogue.sources import outcome
from twinprint.dupes.cache import Cache
from twinprint.dupes.records import File, Problem, Progress
from twinprint.workers import Pool

T = TypeVar("T")


@dataclass
class Run:
    pool: Pool
    cache: Cache
    scope: str
    """Stands for the folders that were named. Whole results are cached under it."""
    marks: dict[str, set[str]]
    """For each digest, those that a person has said it does not duplicate."""
    progress: Progress
    annex: str | None
    """Where a cluster's workers can share the catalogue of `related`, if not in the cache."""
    problems: list[Problem] = field(default_factory=list)

    def is_marked(self, first: File, second: File) -> bool:
        return second.digest in self.marks.get(first.digest, ())

    def each(
        self, stage: str, task: str, count: int, work: Iterable[tuple[T, tuple[Any, ...]]]
    ) -> Iterator[tuple[T, Any]]:
        """Each item with the result or the error of `task`, "module.function", on its arguments."""
        submitted = ((item, self.pool.submit(_call, task, arguments)) for item, arguments in work)
        with closing(self.pool.in_order(submitted)) as answers:
            for done, (item, future) in enumerate(answers, 1):
                yield item, outcome(future.result)
                self.progress(stage, done, count)


def _call(task: str, arguments: tuple[Any, ...]) -> Any:
    """By name, so that only workers import the decoders."""
    module, _, function = task.partition(".")
    return with_fetched(getattr(import_module(f"twinprint.dupes.{module}"), function), *arguments)
