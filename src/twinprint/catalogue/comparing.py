"""Comparing two files, with no catalogue."""

from contextlib import ExitStack, nullcontext

from twinprint.catalogue.fingerprinting import blank_warning
from twinprint.catalogue.handle import method_called
from twinprint.catalogue.results import Comparison, FileProgress, about
from twinprint.catalogue.searching import Found, Question, describe, identical, opened
from twinprint.catalogue.sources import Item, item_of, outcome, warnings_of
from twinprint.errors import MediaError, TooLittleDetail
from twinprint.media import Source
from twinprint.methods import DEFAULT_METHOD
from twinprint.records import Match, Refusal
from twinprint.workers import Pool, alive

_BLANK = Refusal(None, "One of the two has too little detail to be recognised.")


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
) -> Comparison:
    """As `compare`, with any error, warnings and the reason for a refusal in the result."""
    question = Question(method, threshold)
    first, second = item_of(original), item_of(query)
    watcher = second.watcher(progress)
    with nullcontext(pool) if pool else Pool(1) as workers:
        result = outcome(lambda: workers.call(_compare, question, first, second, progress=watcher))
    return result if isinstance(result, Comparison) else Comparison(second.name, error=result)


def _compare(question: Question, original: Item, query: Item) -> Comparison:
    """The worker's part."""
    method = method_called(question.method)
    fingerprint, finding, notes = None, None, []
    with ExitStack() as stack:
        try:
            first, original_digest = stack.enter_context(opened(original, question))
            try:
                fingerprint = method.fingerprint(first)
            except TooLittleDetail as error:
                notes.append(blank_warning(error))
        except MediaError as error:
            raise about(f"Cannot compare with {original.name}", error) from error
        notes = [f"{original.name}: {note}" for note in warnings_of(first) + notes]
        alive()
        second, digest = stack.enter_context(opened(query, question))
        blank = fingerprint is None
        try:
            if fingerprint is not None:
                finding = method.compare_media(first, fingerprint, second)
        except TooLittleDetail as error:
            blank = True
            notes.append(blank_warning(error))
        result = describe(query, second, digest, notes)
    if blank and digest == original_digest:
        finding = identical(result)
    result = question.answer(result, [Found(original.name, None, finding)] if finding else [])
    if result.matches:
        return Comparison(**vars(result))
    refusal = _BLANK if blank else Refusal.of(finding, question.lowest)
    return Comparison(**vars(result), refusal=refusal)
