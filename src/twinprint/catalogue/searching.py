"""The worker's part of `find` and `compare`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from twinprint.catalogue.distant import fetched
from twinprint.catalogue.fingerprinting import blank_warning
from twinprint.catalogue.handle import Handle, method_called, refuse_newer, wrong_kind
from twinprint.catalogue.results import Result, about
from twinprint.catalogue.sources import Item, digest_of, warnings_of
from twinprint.errors import MediaError, TooLittleDetail, UsageError
from twinprint.media import Media, Video, open_media
from twinprint.methods import DEFAULT_METHOD, LIST_METHOD, METHOD_NAMES, get_method
from twinprint.records import ALL_OF_IT, Coverage, Finding, Match, Segment
from twinprint.store import Original, Store
from twinprint.workers import alive, report

if TYPE_CHECKING:
    from twinprint.index.live import LiveIndex

_DAMAGED = "Some fingerprints are damaged and were not searched; run `twinprint check`."
_FETCHES_KEPT = 16


@dataclass(frozen=True)
class Question:
    method: str
    threshold: float | None
    with_lists: bool = False
    """Whether the originals that lack `method` are searched by their PDQ hashes."""
    unsearched: tuple[str, ...] = ()
    """If no method was asked for: those of the originals that this search passes over."""

    def __post_init__(self) -> None:
        require_method(self.method)
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise UsageError(f"The threshold must be from 0 to 1, not {self.threshold}.")

    @property
    def lowest(self) -> float:
        return method_called(self.method).threshold if self.threshold is None else self.threshold

    def matches(self, findings: Iterable[tuple[str, Finding]]) -> tuple[Match, ...]:
        """Those of the findings, each given with its original's name, that count; best first."""
        matches = (
            Match(**vars(finding), original=name, method=self.method)
            for name, finding in findings
            if finding.score >= self.lowest
        )
        return _best_first(matches)


def require_method(name: str) -> None:
    if name not in METHOD_NAMES:
        get_method(name)  # It raises, with the choices.


def stored_as(method: str) -> str:
    return method.partition(":")[0]


def question_for(store: Store, method: str | None, threshold: float | None) -> Question:
    held = store.holdings()
    if method is None and (searched := [m for m in (DEFAULT_METHOD, LIST_METHOD) if m in held]):
        surplus = tuple((m, held[m].originals - held[searched[0]].originals) for m in held)
        others = _unsearched(store, tuple(searched), surplus)
        return Question(searched[0], threshold, with_lists=len(searched) > 1, unsearched=others)
    question = Question(DEFAULT_METHOD if method is None else method, threshold)
    # Answering "no match" would pass for a search.
    if held and stored_as(question.method) not in held:
        raise UsageError(
            f"The catalogue has no {stored_as(question.method)} fingerprints; use the method "
            f"{' or '.join(held)}, or add the originals again with this one."
        )
    return question


@lru_cache(maxsize=1)
def _unsearched(
    store: Store, searched: tuple[str, ...], surplus: tuple[tuple[str, int], ...]
) -> tuple[str, ...]:
    """This reads every original, so it is asked again only when the methods' totals drift apart."""
    return tuple(store.other_methods(searched)) if len(surplus) > len(searched) else ()


def find(handle: Handle, question: Question, item: Item) -> Result:
    result = _find(handle, question, item)
    if result.matches or not question.unsearched:
        return result
    note = (
        "Some originals were not searched; "
        f"to find those, use the method {' or '.join(question.unsearched)}."
    )
    return replace(result, warnings=(*result.warnings, note))


def _index(handle: Handle, question: Question) -> "LiveIndex":
    from twinprint.catalogue.indexes import open_index  # It needs NumPy, and only workers do.

    return open_index(handle, question.method)


def _find(handle: Handle, question: Question, item: Item) -> Result:
    refuse_newer(handle.store, method_called(question.method))
    with _open(item, question) as (media, digest):
        result = _search(handle, question, item, media, digest)
        if not question.with_lists:
            return result
        hashes = method_called(LIST_METHOD)
        refuse_newer(handle.store, hashes)
        # A low threshold that suits the other method's scores would let strangers in here.
        lowest = max(hashes.threshold, question.threshold or 0)
        listed = _search(handle, Question(LIST_METHOD, lowest), item, media, digest)
    more = (m for m in listed.matches if question.method not in handle.store.versions(m.original))
    damage = [note for note in listed.warnings if note == _DAMAGED and note not in result.warnings]
    return replace(
        result, matches=_best_first([*result.matches, *more]), warnings=(*result.warnings, *damage)
    )


def find_fingerprint(handle: Handle, question: Question, fingerprint: bytes) -> Result:
    method, index = method_called(question.method), _index(handle, question)
    refuse_newer(handle.store, method)
    findings = method.search_fingerprint(fingerprint, index.current(), index.fetch)
    matches = question.matches((o.name, found) for o, found in _owners(handle, question, findings))
    return Result("<fingerprint>", matches=matches, warnings=(_DAMAGED,) * bool(index.damaged))


def compare(question: Question, original: Item, query: Item) -> Result:
    method = method_called(question.method)
    fingerprint, finding, notes = None, None, []
    try:
        with _open(original, question) as (media, original_digest):
            try:
                fingerprint = method.fingerprint(media)
            except TooLittleDetail as error:
                notes.append(blank_warning(error))
            notes = [f"{original.name}: {note}" for note in warnings_of(media) + notes]
    except MediaError as error:
        raise about(f"Cannot compare with {original.name}", error) from error
    alive()
    with _open(query, question) as (media, digest):
        blank = fingerprint is None
        try:
            if fingerprint is not None:
                finding = method.compare(fingerprint, media)
        except TooLittleDetail as error:
            blank = True
            notes.append(blank_warning(error))
        result = _describe(query, media, digest, notes)
    if blank and result.digest == original_digest:
        finding = _identical(result)
    return replace(result, matches=question.matches([(original.name, finding)] if finding else []))


def _search(handle: Handle, question: Question, item: Item, media: Media, digest: str) -> Result:
    store, method = handle.store, method_called(question.method)
    index = _index(handle, question)
    fetch, notes = lru_cache(_FETCHES_KEPT)(index.fetch), []
    known = store.fingerprints_of(digest, method.name)
    try:
        if own := min(filter(None, known), default=None):
            findings = method.search_registered(own, media, index.current(), fetch)
        else:
            findings = method.search(media, index.current(), fetch)
        equals = store.blanks(digest, method.name) if None in known else []
    except TooLittleDetail as error:
        findings, equals = {}, store.with_digest(digest)
        notes.append(blank_warning(error))
    result = _describe(item, media, digest, notes + [_DAMAGED] * bool(index.damaged))
    found = _owners(handle, question, findings) + [(equal, _identical(result)) for equal in equals]
    verdicts = store.not_copies(digest) if found else []
    ruled_out = {other for pair in verdicts for other in pair.digests} - {digest}
    kept = {each.name: finding for each, finding in found if each.digest not in ruled_out}
    return replace(result, matches=question.matches(kept.items()))


def _best_first(matches: Iterable[Match]) -> tuple[Match, ...]:
    """One for each original."""
    best: dict[str, Match] = {}
    for match in sorted(matches, key=lambda m: (-m.score, m.relation != "same", m.original)):
        best.setdefault(match.original, match)
    return tuple(best.values())


@contextmanager
def _open(item: Item, question: Question) -> Iterator[tuple[Media, str]]:
    """The media, and its digest."""
    if item.error:
        raise item.error
    with fetched(item.source) as source, open_media(source, progress=report) as media:
        if media.kind not in method_called(question.method).kinds:
            raise wrong_kind(question.method, media.kind)
        yield media, digest_of(source)


def _describe(item: Item, media: Media, digest: str, notes: list[str]) -> Result:
    return Result(
        item.name,
        media.kind,
        warnings=tuple(warnings_of(media) + notes),
        partial=media.partial,
        size=media.size,
        duration=media.duration if isinstance(media, Video) else None,
        digest=digest,
    )


def _owners(
    handle: Handle, question: Question, findings: dict[int, Finding]
) -> list[tuple[Original, Finding]]:
    """Originals with equal fingerprints share one id."""
    return [
        (original, finding)
        for id_, finding in findings.items()
        if finding.score >= question.lowest
        for original in handle.store.with_fingerprint(id_)
    ]


def _identical(query: Result) -> Finding:
    """The finding for an original with the very bytes of the query."""
    size: Any = query.size
    span = (0.0, query.duration or 0.0)
    return Finding(
        score=1.0,
        raw=0.0,
        relation="same",
        region=tuple((x * size[0], y * size[1]) for x, y in ALL_OF_IT),
        original_region=ALL_OF_IT,
        segments=(Segment(span, span, 1.0),) if query.kind == "video" else (),
        coverage=Coverage(1.0, 1.0),
        evidence={"equal_bytes": 1.0},
    )
