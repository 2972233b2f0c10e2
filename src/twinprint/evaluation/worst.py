"""A method's worst errors, as pictures."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path

from PIL import Image

from twinprint.drawing import draw_match
from twinprint.errors import TwinprintError
from twinprint.evaluation.metrics import Copy, Outcome
from twinprint.evaluation.records import UNEDITED, DataSet, Query, Section
from twinprint.evaluation.runs import open_query
from twinprint.evaluation.workshop import Workshop
from twinprint.records import Match, Refusal

_DRAWN, _DRAWN_OF_A_LABELLED_FOLDER = 6, 40
"""Of the false matches, and as many of the misses."""


def worst_errors(title: str, data: DataSet, outcome: Outcome, workshop: Workshop) -> Section:
    """The surest false matches, and the lowest-scored misses of each edit in turn."""
    wrong, misses = outcome.false_matches(), _in_turn(outcome.missed())
    most = _DRAWN_OF_A_LABELLED_FOLDER if data.has_kinds else _DRAWN
    cases: list[tuple[str, Query, str, Match | Refusal]] = [
        ("False match", query, match.original, match) for query, match in wrong[:most]
    ]
    for copy in misses[:most]:
        refusal = Refusal.of(copy.match, outcome.run.threshold)
        cases.append((f"Missed, {copy.lost_at}", copy.query, copy.truth.original, refusal))
    work = [workshop.pool.submit(_draw, data.originals[case[2]], *case[1:]) for case in cases]
    pictures = []
    for (verdict, query, _, _), drawn in zip(cases, work, strict=True):
        try:
            pictures.append((f"{verdict}: {_describe(query)}", drawn.result()))
        except TwinprintError as error:
            workshop.warn(f"{query.name} could not be drawn. {error}")
    notes = [f"False matches: {len(wrong):,}. Missed copies: {len(misses):,}."]
    if max(len(wrong), len(misses)) > most:
        notes.append(f"The report draws up to {most} of each, and results.json lists them all.")
    if wrong:
        notes.append("If a pair does show one picture, the media held a copy already.")
    return Section(
        title=f"{title} of {outcome.run.method}",
        notes=notes,
        pictures=pictures,
        results={
            "false_matches": [
                {"query": query.name, "original": match.original, "score": match.score}
                for query, match in wrong
            ],
            "misses": [
                {
                    "query": copy.query.name,
                    "original": copy.truth.original,
                    "score": copy.score if copy.is_scored else None,
                    "stage": copy.lost_at,
                }
                for copy in misses
            ],
        },
    )


def _in_turn(misses: Sequence[Copy]) -> list[Copy]:
    by_edit = defaultdict(list)
    for copy in sorted(misses, key=lambda copy: copy.score):
        by_edit[copy.query.edit].append(copy)
    return list(filter(None, chain.from_iterable(zip_longest(*by_edit.values()))))


def _describe(query: Query) -> str:
    if query.edit == UNEDITED:
        return query.name
    strength = "" if query.strength is None else f", strength {query.strength:.2f}"
    return f"{query.name} ({query.edit}{strength})"


def _draw(path: Path, query: Query, original: str, verdict: Match | Refusal) -> Image.Image:
    with open_query(query.source) as media:
        return draw_match(path, media, verdict, (original, query.name))
