"""The options for CSV and HTML output, and `find`'s results in those forms."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twinprint.cli import output
from twinprint.cli.progress import ProgressBar
from twinprint.cli.results import describe, resemblance
from twinprint.errors import UsageError
from twinprint.output_file import OutputFile
from twinprint.records import DEFAULT_COLLECTION
from twinprint.workers import Pool

if TYPE_CHECKING:
    from twinprint.catalogue import Catalogue, Result
    from twinprint.records import Match, Similar
    from twinprint.reports.pages import Card, Page
    from twinprint.reports.tables import Cell
    from twinprint.store import Original

FIND_COLUMNS = (
    "query", "original", "score", "relation", "mirrored", "left", "top", "right", "bottom",
    "query_start", "query_end", "original_start", "original_end", "speed", "error",
    "decided_by", "label", "similar", "why", "collection", "allowed",
)  # fmt: skip

as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
report = click.option(
    "--report",
    metavar="OUT.html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write one web page with the pictures side by side.",
)


def check_choices(
    as_json: bool, as_csv: bool, report: Path | None, force: bool
) -> OutputFile | None:
    """Before any work is done. Gives the report's file."""
    if as_json and as_csv:
        raise UsageError("Choose one of --json and --csv.")
    if not report:
        return None
    from twinprint.reports.pages import is_page

    if report.suffix.lower() not in (".html", ".htm"):
        raise UsageError("The report's name must end in .html.")
    return OutputFile(report, "report", force=force, recognise=is_page)


def print_csv(rows: Iterable[Iterable["Cell"]]) -> None:
    from twinprint.reports.tables import write_rows

    def safe(cell: "Cell") -> "Cell":
        return output.escape(cell) if isinstance(cell, str) else cell

    output.use_utf8()
    write_rows(sys.stdout, (map(safe, row) for row in rows))


def save_page(page: "Page", out: OutputFile, pool: Pool) -> None:
    from twinprint.reports.pages import write_page

    with ProgressBar("Drawing") as bar:
        write_page(page, out, pool, bar.advance)
    output.note(f"Wrote {out.path}.")


def print_find_rows(result: "Result") -> None:
    output.about_file(result.query, result.error, result.warnings)
    print_csv(_find_rows(result))


def _find_rows(result: "Result") -> Iterator[list["Cell"]]:
    """One for each segment of each match, and one for a query without any.

    Similar originals get no rows of their own, which a script would take for matches.
    """
    common: dict[str, Cell] = {
        "query": result.query,
        "error": str(result.error) if result.error else None,
        "similar": "; ".join(each.original for each in result.similar) or None,
        "why": "; ".join(each.why for each in result.similar) or None,
    }
    rows = [row for match in result.to_json()["matches"] for row in _match_cells(match)]
    for cells in rows or [{}]:
        yield [(common | cells).get(column) for column in FIND_COLUMNS]


def _match_cells(match: dict[str, Any]) -> Iterator[dict[str, "Cell"]]:
    cells = {name: match[name] for name in ("original", "relation", "decided_by", "label")}
    cells |= {"collection": match["collection"], "allowed": int(match["allowed"])}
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
        yield cells | times | {"speed": segment["speed"]}


def reported(
    results: Iterable["Result"], catalogue: "Catalogue", out: OutputFile
) -> Iterator["Result"]:
    """Pass `find`'s results on, and write their page after the last."""
    seen = []
    for result in results:
        seen.append(result)
        yield result
    # To another machine, a query's name as it was typed would mean nothing.
    with Pool() if catalogue.pool.distant else nullcontext(catalogue.pool) as pool:
        save_page(_find_page(seen, catalogue), out, pool)


def _find_page(results: list["Result"], catalogue: "Catalogue") -> "Page":
    from twinprint.reports.pages import Page, Section

    matched = [result for result in results if result.matches]
    failed = [output.escape(f"{r.query}: {r.error}") for r in results if r.error]
    unmatched = [output.escape(r.query) for r in results if not (r.matches or r.error or r.skipped)]
    sections = [
        Section(
            output.escape(result.query),
            output.count(len(result.matches), "match", "matches"),
            [_card(result, match, catalogue) for match in result.matches],
        )
        for result in matched
    ]
    figures = [
        (f"{len(matched) + len(unmatched):,}", "searched"),
        (f"{len(matched):,}", "matched"),
    ]
    lists: dict[str, Sequence[str]] = {
        "No match": unmatched,
        "Similar, but not shown to be copies": [
            output.escape(f"{result.query} resembles {_named(each)} ({resemblance(each)})")
            for result in results
            for each in result.similar
        ],
        "Could not be read": failed,
    }
    subtitle = "Each file that was searched for, with the originals that it copies."
    return Page("Copies found", subtitle, figures, sections, lists, wide=True)


def _named(found: "Match | Similar") -> str:
    label = f" [{found.label}]" if found.label else ""
    return f"{found.original}{label}" + f" in {found.collection}" * (
        found.collection != DEFAULT_COLLECTION
    )


def _file_as_added(original: "Original | None") -> str | None:
    if original and original.path:
        with suppress(OSError, ValueError):  # An imported path may be none that this system has.
            status = Path(original.path).stat()
            if (status.st_size, status.st_mtime_ns) == (original.file_size, original.modified_ns):
                return original.path
    return None


def _card(result: "Result", match: "Match", catalogue: "Catalogue") -> "Card":
    from twinprint.reports.pages import Card
    from twinprint.reports.previews import evidence, preview

    lines = describe(match)
    if match.decided_by:
        lines.append(f"Decided by {match.decided_by}.")
    picture: tuple[object, ...] = preview, result.query
    if path := _file_as_added(catalogue.original(match.original, match.collection)):
        picture = evidence, path, result.query, match
    else:
        lines.append("The original's file is not at hand as it was added, so only the copy shows.")
    badge = " · ".join(filter(None, ("Original", f"score {match.score:.3f}", match.relation)))
    return Card(output.escape(_named(match)), badge, "note", lines, picture)
