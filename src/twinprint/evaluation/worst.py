"""A method's worst errors, as pictures."""

from pathlib import Path

from PIL import Image

from twinprint.drawing import draw_match
from twinprint.errors import TwinprintError
from twinprint.evaluation.metrics import Outcome
from twinprint.evaluation.records import UNEDITED, DataSet, Query, Section
from twinprint.evaluation.runs import open_query
from twinprint.evaluation.workshop import Workshop
from twinprint.records import Match, Refusal

_OF_EACH_KIND = 6


def worst_errors(title: str, data: DataSet, outcome: Outcome, workshop: Workshop) -> Section:
    """The surest false matches, and the lowest-scored miss of as many edits as fit."""
    threshold, wrong = outcome.run.threshold, outcome.false_matches()
    misses = sorted((c for c in outcome.copies if c.score < threshold), key=lambda c: c.score)
    first = {copy.query.edit: copy for copy in reversed(misses)}
    misses.sort(key=lambda copy: first[copy.query.edit] is not copy)
    cases: list[tuple[str, Query, str, Match | None]] = [
        *(("False match", query, m.original, m) for query, m in wrong[:_OF_EACH_KIND]),
        *(("Missed", c.query, c.truth.original, c.match) for c in misses[:_OF_EACH_KIND]),
    ]
    work = [workshop.pool.submit(_draw, data.originals[case[2]], *case[1:]) for case in cases]
    pictures = []
    for (verdict, query, _, _), drawn in zip(cases, work, strict=True):
        try:
            pictures.append((f"{verdict}: {_describe(query)}", drawn.result()))
        except TwinprintError as error:
            workshop.warn(f"{query.name} could not be drawn. {error}")
    notes = [f"False matches: {len(wrong):,}. Missed copies: {len(misses):,}."]
    if wrong:
        notes.append("If a pair does show one picture or scene, the media held a copy already.")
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
                {"query": c.query.name, "original": c.truth.original, "score": c.match and c.score}
                for c in misses
            ],
        },
    )


def _describe(query: Query) -> str:
    if query.edit == UNEDITED:
        return query.name
    strength = "" if query.strength is None else f", strength {query.strength:.2f}"
    return f"{query.name} ({query.edit}{strength})"


def _draw(path: Path, query: Query, original: str, match: Match | None) -> Image.Image:
    with open_query(query.source) as media:
        return draw_match(path, media, match or Refusal.of(None, 0), (original, query.name))
