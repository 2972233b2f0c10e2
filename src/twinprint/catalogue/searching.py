"""The worker's part of `find`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from twinprint.catalogue.distant import fetched
from twinprint.catalogue.fingerprinting import blank_warning
from twinprint.catalogue.handle import Handle, method_called, refuse_newer, wrong_kind
from twinprint.catalogue.results import Result
from twinprint.catalogue.sources import Item, digest_of, warnings_of
from twinprint.errors import TooLittleDetail, UsageError
from twinprint.media import Media, Video, open_media
from twinprint.methods import DEFAULT_METHOD, LIST_METHOD, METHOD_NAMES, get_method
from twinprint.records import ALL_OF_IT, Coverage, Finding, Match, Segment, Similar
from twinprint.store import Original, Store
from twinprint.workers import report

if TYPE_CHECKING:
    from twinprint.index.live import LiveIndex

_DAMAGED = "Some fingerprints are damaged and were not searched; run `twinprint check`."
_FETCHES_KEPT = 16


class Found(NamedTuple):
    """A finding, with the name and the label of its original."""

    name: str
    label: str | None
    finding: Finding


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

    def answer(self, result: Result, found: Iterable[Found]) -> Result:
        """`result` with the findings that count, as matches or as similar originals."""
        matches = []
        similar: dict[str, Similar] = {}
        for name, label, finding in sorted(found, key=lambda f: (-f.finding.score, f.name)):
            if finding.reaches(self.lowest):
                fields = vars(finding)
                matches.append(Match(**fields, original=name, label=label, method=self.method))
            elif finding.why:
                similar.setdefault(name, Similar(name, finding.why, label))
        return _with_matches(replace(result, similar=tuple(similar.values())), matches)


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
    with opened(item, question) as (media, digest):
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
    return _with_matches(replace(result, warnings=(*result.warnings, *damage)), more)


def find_fingerprint(handle: Handle, question: Question, fingerprint: bytes) -> Result:
    method, index = method_called(question.method), _index(handle, question)
    refuse_newer(handle.store, method)
    findings = index.search(lambda keys: method.search_fingerprint(fingerprint, keys, index.fetch))
    found = [Found(o.name, o.label, each) for o, each in _owners(handle, question, findings)]
    return question.answer(
        Result("<fingerprint>", warnings=(_DAMAGED,) * bool(index.damaged)), found
    )


def _search(handle: Handle, question: Question, item: Item, media: Media, digest: str) -> Result:
    store, method = handle.store, method_called(question.method)
    index = _index(handle, question)
    fetch, notes = lru_cache(_FETCHES_KEPT)(index.fetch), []
    known = store.fingerprints_of(digest, method.name)
    try:
        if own := min(filter(None, known), default=None):
            findings = index.search(lambda keys: method.search_registered(own, media, keys, fetch))
        else:
            findings = index.search(lambda keys: method.search(media, keys, fetch))
        equals = store.blanks(digest, method.name) if None in known else []
    except TooLittleDetail as error:
        findings, equals = {}, store.with_digest(digest)
        notes.append(blank_warning(error))
    result = describe(item, media, digest, notes + [_DAMAGED] * bool(index.damaged))
    found = _owners(handle, question, findings) + [(equal, identical(result)) for equal in equals]
    verdicts = store.not_copies(digest) if found else []
    ruled_out = {other for pair in verdicts for other in pair.digests} - {digest}
    kept = {o.name: Found(o.name, o.label, each) for o, each in found if o.digest not in ruled_out}
    return question.answer(result, kept.values())


def _with_matches(result: Result, more: Iterable[Match]) -> Result:
    """Each original stands once: with its best match, or else as similar."""
    matches = [*result.matches, *more]
    best: dict[str, Match] = {}
    for match in sorted(matches, key=lambda m: (-m.score, m.relation != "same", m.original)):
        best.setdefault(match.original, match)
    similar = tuple(each for each in result.similar if each.original not in best)
    return replace(result, matches=tuple(best.values()), similar=similar)


@contextmanager
def opened(item: Item, question: Question) -> Iterator[tuple[Media, str]]:
    """The media, and its digest."""
    if item.error:
        raise item.error
    with fetched(item.source) as source, open_media(source, progress=report) as media:
        if media.kind not in method_called(question.method).kinds:
            raise wrong_kind(question.method, media.kind)
        yield media, digest_of(source)


def describe(item: Item, media: Media, digest: str, notes: list[str]) -> Result:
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
        if finding.reaches(question.lowest) or finding.why
        for original in handle.store.with_fingerprint(id_)
    ]


def identical(query: Result) -> Finding:
    """The finding for an original with the very bytes of the query."""
    size: Any = query.size
    span = (0.0, query.duration or 0.0)
    return Finding(
        score=1.0,
        raw=0.0,
        relation="same",
        decided_by="comparison",
        region=tuple((x * size[0], y * size[1]) for x, y in ALL_OF_IT),
        original_region=ALL_OF_IT,
        segments=(Segment(span, span, 1.0),) if query.kind == "video" else (),
        coverage=Coverage(1.0, 1.0),
        evidence={"equal_bytes": 1.0},
    )
