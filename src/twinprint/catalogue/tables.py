"""Results as a flat table, for a spreadsheet or a data frame."""

from collections.abc import Iterable, Iterator
from typing import Any

from twinprint.catalogue.results import Result, match_to_json

Row = dict[str, str | float | None]

COLUMNS = (
    "query", "original", "score", "relation", "mirrored", "left", "top", "right", "bottom",
    "query_start", "query_end", "original_start", "original_end", "speed", "error",
    "decided_by", "label", "similar", "why", "collection", "allowed", "member", "skipped",
    "channels", "pitch", "soundtrack", "matched_seconds", "query_coverage", "original_coverage",
    "common", "ongoing",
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
        "ongoing": 1 if result.ongoing else None,
        "error": str(result.error) if result.error else None,
        "similar": "; ".join(each.original for each in result.similar) or None,
        "why": "; ".join(each.why for each in result.similar) or None,
    }
    rows = [
        row | {"matched_seconds": match.seconds and round(match.seconds, 3)}
        for match in result.matches
        for row in _match_cells(match_to_json(match))
    ]
    for cells in rows or [{}]:
        yield dict.fromkeys(COLUMNS) | common | cells


def _match_cells(match: dict[str, Any]) -> Iterator[Row]:
    cells = {name: match[name] for name in ("original", "relation", "decided_by", "label")}
    cells |= {"collection": match["collection"], "allowed": int(match["allowed"])}
    cells |= {"channels": " ".join(match["channels"]), "soundtrack": match["soundtrack"]}
    cells |= {"score": round(match["score"], 4), "mirrored": int(match["mirrored"])}
    cells |= {f"{side}_coverage": share for side, share in (match["coverage"] or {}).items()}
    if match["region"]:
        cells |= _box(match["region"])
    if not match["segments"]:
        yield cells
    for segment in match["segments"]:
        times = {
            f"{side}_{end}": time
            for side in ("query", "original")
            for end, time in zip(("start", "end"), segment[side], strict=True)
        }
        if "path" in segment:
            times |= _box(segment["path"][0]["region"]) | {"common": int(segment["common"])}
        yield cells | times | {"speed": segment["speed"], "pitch": segment.get("pitch")}


def _box(region: list[list[float]]) -> Row:
    xs, ys = zip(*region, strict=True)
    return {"left": min(xs), "top": min(ys), "right": max(xs), "bottom": max(ys)}
