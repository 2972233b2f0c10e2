"""Comparing two files, with no catalogue."""

from contextlib import nullcontext

from twinprint.catalogue import searching
from twinprint.catalogue.results import FileProgress, Result
from twinprint.catalogue.sources import item_of, outcome
from twinprint.media import Source
from twinprint.methods import DEFAULT_METHOD
from twinprint.records import Match
from twinprint.workers import Pool


def compare(
    original: Source,
    query: Source,
    *,
    method: str = DEFAULT_METHOD,
    threshold: float | None = None,
    pool: Pool | None = None,
) -> Match | None:
    """How `query` copies `original`, or None if it does not.

    Each call starts a worker process, unless it is lent a `pool`.
    """
    result = compare_result(original, query, method=method, threshold=threshold, pool=pool)
    return next(iter(result.checked()), None)


def compare_result(
    original: Source,
    query: Source,
    *,
    method: str = DEFAULT_METHOD,
    threshold: float | None = None,
    pool: Pool | None = None,
    progress: FileProgress | None = None,
) -> Result:
    """As `compare`, with any error and warnings in the result."""
    question = searching.Question(method, threshold)
    first, second = item_of(original), item_of(query)
    watcher = second.watcher(progress)
    with nullcontext(pool) if pool else Pool(1) as workers:
        result = outcome(
            lambda: workers.call(searching.compare, question, first, second, progress=watcher)
        )
    return result if isinstance(result, Result) else Result(second.name, error=result)
