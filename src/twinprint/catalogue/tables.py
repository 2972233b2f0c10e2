"""Results as a flat table, for a spreadsheet or a data frame."""

from collections.abc import Iterable, Iterator
from typing import Any

from twinprint.catalogue.results import Result

Row = dict[str, str | float | None]

COLUMNS = (
    "query", "original", "score", "relation", "mirrored", "left", "top", "right", "bottom",
    "query_start", "query_end", "original_start", "original_end", "speed", "error",
    "decided_by", "label", "similar", "why", "collection", "allowed", "member", "skipped",
    "channels", "pitch", "soundtrack",
)  # fmt: skip


def rows(results: Iterable[Result]) -> Iterator[Row]:
    """The rows of `find --csv`, as `pandas.DataFrame` and `polars.DataFrame` take them."""
    for result in results:
        for each in result.members or (result,):
            yield from _rows_of(each)


def _rows_of(result: Result) -> Iterator[Row]:
    """One for each segment of each match, and one for a query without any.

    Similar originals get no rows of their own, which a script would take for matches.
    """
    common: Row = {
        "query": result.query,
        "member": result.member,
        "skipped": result.skipped,
        "error": str(result.error) if result.error else None,
        "similar": "; ".join(each.original for each in result.similar) or None,
        "why": "; ".join(each.why for each in result.similar) or None,
    }
    rows = [row for match in result.to_json()["matches"] for row in _match_cells(match)]
    for cells in rows or [{}]:
        yield dict.fromkeys(COLUMNS) | common | cells


def _match_cells(match: dict[str, Any]) -> Iterator[Row]:
    cells = {name: match[name] for name in ("original", "relation", "decided_by", "label")}
    cells |= {"collection": match["collection"], "allowed": int(match["allowed"])}
    cells |= {"channels": " ".join(match["channels"]), "soundtrack": match["soundtrack"]}
    cells |= {"score": round(match["score"], 4), "mirrored": int(match["mirrored"])}
    if match["region"]:
        xs, ys = zip(*match["region"], strict=True)
        cells |= {"left": min(xs), "top": min(ys), "right": max(xs), "bottom": max(ys)}
    if not match["segments"]:
        yield cells
    for segment in match["segments"]:
        times = {
            f"{side}_{end}": time
            for side in ("query", "original")
            for end, time in zip(("start", "end"), segment[side], strict=True)
        }
        yield cells | times | {"speed": segment["speed"], "pitch": segment.get("pitch")}
