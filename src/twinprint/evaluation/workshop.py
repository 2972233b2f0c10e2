"""Where an evaluation's work is done: workers, a cache and a way to show progress."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from twinprint.errors import TwinprintError
from twinprint.evaluation.cache import Cache, Track
from twinprint.workers import Pool

Item = TypeVar("Item")


class Workshop:
    def __init__(self, folder: Path, jobs: int | None = None, track: Track | None = None) -> None:
        self.folder = folder.absolute()
        self.track: Track = track or (lambda title, items, total: items)
        self.cache = Cache(self.folder / "cache.sqlite")
        self.pool = Pool(jobs)
        self.warnings: list[str] = []
        self.failures: list[str] = []

    def fail(self, sentence: str) -> None:
        """Keep a sentence about a bad file. The work goes on, but does not end as a success."""
        if sentence not in self.failures:
            self.failures.append(sentence)

    def warn(self, sentence: str) -> None:
        """Keep a sentence for the user, about something that was left out."""
        self.warnings.append(sentence)

    def each(
        self, title: str, function: Callable[[Item], Any], items: Mapping[str, Item]
    ) -> Iterator[tuple[Item, Any]]:
        """Each item with the JSON value of `function(item)`, cached under the item's key.

        A failure is given as its `TwinprintError`, and is not cached.
        """
        missing = [key for key in items if key not in self.cache]
        work = self.pool.in_order((key, self.pool.submit(function, items[key])) for key in missing)
        failures = {}
        for key, future in self.track(title, work, len(missing)):
            try:
                value = future.result()
            except TwinprintError as error:
                failures[key] = error
            else:
                self.cache.put(key, value)
        return ((item, failures.get(key) or self.cache.get(key)) for key, item in items.items())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()
        self.cache.close()
