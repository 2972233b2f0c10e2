"""Printing what a search found, for every command that searches."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from twinprint.cli import output, status
from twinprint.cli.skipped import Skipped
from twinprint.media.walk import CLUTTER
from twinprint.methods import DIGEST_SIZES
from twinprint.records import (
    DEFAULT_COLLECTION,
    RESEMBLANCES,
    SOUNDTRACKS,
    Match,
    Refusal,
    Segment,
    Similar,
    clock_span,
)

if TYPE_CHECKING:
    from twinprint.catalogue import Result

_HEADING = ("Score", "Relation", "Decided by", "Original", "Label", "Collection", "Where")
_SIMILAR_HEADING = ("Similar, but no match", "Label", "Collection", "Why")


def print_results(
    results: Iterable["Result"], *, as_json: bool, show: Callable[["Result"], None] | None = None
) -> NoReturn:
    """Print or `show` each result as it comes, and end the command with grep's exit status."""
    show = show or partial(print_result, as_json=as_json)
    searched = matched = failed = 0
    skipped, noun = Skipped(), "file"
    for result in results:
        if result.skipped != CLUTTER:
            show(result)
        if result.skipped:
            skipped.take(result.name, result.skipped)
            continue
        noun = "item" if result.member else noun
        failed += result.error is not None
        searched += result.error is None
        matched += bool(result.matches)
    skipped.name_them()
    if searched + failed != 1 or skipped.count:
        parts = [f"{matched:,} of {output.count(searched, noun)} matched"]
        parts += [f"{failed:,} failed"] * bool(failed)
        parts += [f"{skipped.count:,} skipped as not media"] * bool(skipped.count)
        output.note("; ".join(parts) + ".")
    status.finish(failed=bool(failed), matched=bool(matched))


def print_stream(results: Iterable["Result"], show: Callable[["Result"], None]) -> NoReturn:
    """As `print_results`, for the many results of one stream."""
    matched = failed = False
    for result in results:
        show(result)
        sys.stdout.flush()
        matched, failed = matched or bool(result.matches), failed or bool(result.error)
    status.finish(failed=failed, matched=matched)


def print_result(result: "Result", *, as_json: bool) -> None:
    output.about_file(result.name, result.error, result.warnings)
    if as_json:
        output.json_line(result.to_json())
    elif result.error is None and not result.skipped:
        count = len(result.matches)
        verdict = output.count(count, "match", "matches") if count else "no match"
        part = " in the part that could be read" * result.partial
        part += ", still playing" * result.ongoing
        output.line(f"{result.name}: {verdict}{part}")
        _print_table(_HEADING, [row for match in result.matches for row in _rows(match)])
        rows = [(*_original(each), resemblance(each)) for each in result.similar]
        _print_table(_SIMILAR_HEADING, rows)


def print_refusal(result: "Result", refusal: Refusal) -> None:
    """The reason tells of any resemblance, so that needs no table."""
    print_result(replace(result, similar=()), as_json=False)
    output.line(f"  {refusal.reason}")
    if refusal.finding and (evidence := refusal.finding.evidence):
        figures = (f"{name} {round(float(value), 3):g}" for name, value in evidence.items())
        output.line(f"  Evidence: {', '.join(figures)}")


def resemblance(similar: Similar) -> str:
    return f"{similar.why}: {RESEMBLANCES[similar.why]}"


def describe(match: Match) -> list[str]:
    """Where the copy is, then each of its segments."""
    seen, heard = (
        sum(each.query[1] - each.query[0] for each in segments)
        for segments in (match.segments, match.sound_segments)
    )
    tells_more = match.soundtrack != "same" or heard > seen + 1
    segments = dict.fromkeys(match.segments + match.sound_segments * tells_more)
    return list(filter(None, ["; ".join(_place(match)), *map(_timing, segments)]))


def _print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Without the columns that are empty."""
    columns = [column for column in zip(heading, *rows, strict=True) if any(column[1:])]
    output.table(list(zip(*columns, strict=True)), indent=2)


def _original(found: Match | Similar) -> tuple[str, str, str]:
    """The default collection goes unnamed."""
    collection = found.collection * (found.collection != DEFAULT_COLLECTION)
    return found.original, found.label or "", collection


def _rows(match: Match) -> list[tuple[str, ...]]:
    first, *others = describe(match) or ["-"]
    verdict = f"{match.score:.3f}", match.relation or "-", match.decided_by or ""
    head = *verdict, *_original(match)
    return [(*head, first), *((*[""] * len(head), text) for text in others)]


def _place(match: Match) -> list[str]:
    words = ["allowed"] * match.allowed + ["equal bytes"] * (match.method in DIGEST_SIZES)
    if match.pages:
        words.append(f"page {match.pages[0]} is its page {match.pages[1]}")
    if match.region:
        xs, ys = zip(*match.region, strict=True)
        width, height = max(xs) - min(xs), max(ys) - min(ys)
        words.append(f"{width:.0f}×{height:.0f} px at ({round(min(xs))}, {round(min(ys))})")
    if match.mirrored:
        words.append("mirrored")
    if match.changes:
        words.append(output.count(len(match.changes), "changed part"))
    if match.soundtrack:
        words.append(SOUNDTRACKS[match.soundtrack])
    if (cover := match.coverage) and min(cover.query, cover.original) < 0.995:
        words.append(f"{cover.query:.0%} of this file, {cover.original:.0%} of the original")
    return words


def _timing(segment: Segment) -> str:
    if segment.query == (0, 0):
        return f"at {clock_span(segment.original)} of the original"
    text = clock_span(segment.query)
    if segment.original != (0, 0):
        text += f" from {clock_span(segment.original)}"
    if segment.pitch is not None:
        return f"sound {text}{segment.tempo_and_pitch()}"
    if segment.speed is not None:
        text += f", at {abs(segment.speed):.2f}× speed" * (abs(abs(segment.speed) - 1) > 0.02)
        text += ", reversed" * (segment.speed < 0)
    return text + ", moving" * (len(segment.path) > 1) + ", in other originals too" * segment.common
