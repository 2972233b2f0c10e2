"""Comparing two files, with no catalogue."""

from contextlib import ExitStack, closing, nullcontext

from twinprint.catalogue.channels import channels_of, methods_on
from twinprint.catalogue.fingerprinting import blank_warning
from twinprint.catalogue.handle import method_called
from twinprint.catalogue.results import Comparison, FileProgress, about
from twinprint.catalogue.searching import Found, Question, describe, identical, opened
from twinprint.catalogue.sources import Item, item_of, outcome, warnings_of
from twinprint.errors import MediaError, TooLittleDetail
from twinprint.media import Source
from twinprint.methods import DEFAULT_METHOD
from twinprint.records import Channel, Match, Refusal
from twinprint.workers import Pool, alive

_BLANK = Refusal(None, "One of the two has too little detail to be recognised.")
_UNLIKE = Refusal(None, "One is a picture and the other a sound file.")


def compare(
    original: Source,
    query: Source,
    *,
    method: str = DEFAULT_METHOD,
    threshold: float | None = None,
    channel: Channel | None = None,
    pool: Pool | None = None,
) -> Match | None:
    """How `query` copies `original`, or None if it does not.

    Each call starts a worker process, unless it is lent a `pool`.
    """
    result = compare_result(
        original, query, method=method, threshold=threshold, channel=channel, pool=pool
    )
    return next(iter(result.checked()), None)


def compare_result(
    original: Source,
    query: Source,
    *,
    method: str = DEFAULT_METHOD,
    threshold: float | None = None,
    channel: Channel | None = None,
    pool: Pool | None = None,
    progress: FileProgress | None = None,
) -> Comparison:
    """As `compare`, with any error, warnings and the reason for a refusal in the result."""
    methods = methods_on([method], channel)
    question = Question(methods[0], threshold, channels=channels_of(methods))
    first, second = item_of(original), item_of(query)
    watcher = second.watcher(progress)
    with nullcontext(pool) if pool else Pool(1) as workers:
        result = outcome(lambda: workers.call(_compare, question, first, second, progress=watcher))
    return result if isinstance(result, Comparison) else Comparison(second.name, error=result)


def _compare(question: Question, original: Item, query: Item) -> Comparison:
    """The worker's part."""
    from twinprint.catalogue.hearing import Hearing
    from twinprint.methods.sound.fingerprint import record

    method = method_called(question.method)
    fingerprint, finding, blanks = None, None, []
    with ExitStack() as stack:
        try:
            first, original_digest = stack.enter_context(opened(original, question))
            try:
                fingerprint = method.fingerprint(first) if question.looks_at(first.kind) else None
            except TooLittleDetail as error:
                blanks.append(error)
            sound = record(first.tracks()) if question.listens_to(first.kind) else None
        except MediaError as error:
            raise about(f"Cannot compare with {original.name}", error) from error
        notes = [blank_warning(error, audible=bool(sound)) for error in blanks]
        notes = [f"{original.name}: {note}" for note in warnings_of(first) + notes]
        alive()
        second, digest = stack.enter_context(opened(query, question))
        blank = bool(blanks)
        try:
            if fingerprint is not None and question.looks_at(second.kind):
                finding = method.compare_media(first, fingerprint, second)
        except TooLittleDetail as error:
            blank = True
            notes.append(blank_warning(error))
        if question.listens_to(first.kind) and question.listens_to(second.kind):
            films = fingerprint is not None and question.looks_at(second.kind)
            try:
                with closing(Hearing(second, question.thresholds, alone=not films)) as hearing:
                    finding = hearing.compare(sound, finding, whole=not first.partial, films=films)
            except TooLittleDetail as error:
                notes += [] if blank else [blank_warning(error)]
                blank = True
        result = describe(query, second, digest, notes)
    if digest == original_digest and (blank or fingerprint is None):
        finding = identical(result, question)
    result = question.answer(result, [Found(original.name, None, finding)] if finding else [])
    if result.matches:
        return Comparison(**vars(result))
    refusal = Refusal.of(
        finding, question.thresholds[bool(finding and "picture" not in finding.channels)]
    )
    if blank and not finding:
        refusal = _BLANK
    elif {first.kind, second.kind} == {"image", "audio"}:
        refusal = _UNLIKE
    return Comparison(**vars(result), refusal=refusal)
