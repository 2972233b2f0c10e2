"""`list`, `remove`, `info` and `check`: look after the catalogue."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from twinprint.cli import options, output, status
from twinprint.cli.progress import ProgressBar
from twinprint.records import clock

if TYPE_CHECKING:
    from twinprint.store import Original

_HEADING = ("Kind", "Size", "Length", "Added", "Name")
_WIDTHS = (5, 11, 9, 10, 0)


@click.command("list")
@options.catalogue
@click.option("--missing", is_flag=True, help="Only those whose file is no longer on disk.")
@options.as_json
def list_originals(location: str | None, missing: bool, as_json: bool) -> None:
    """List the originals, in order of name."""
    from twinprint.catalogue import Catalogue

    with Catalogue(location) as catalogue:
        originals = catalogue.missing() if missing else catalogue.originals()
        if as_json:
            for original in originals:
                output.json_line(_record(original))
        else:
            _print_table(originals)


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True, type=options.PATH)
@options.catalogue
@click.option("-r", "--recursive", is_flag=True, help="Take a folder for every original below it.")
@click.option("--missing", is_flag=True, help="As -r, but only those no longer on disk.")
@options.as_json
def remove(
    names: tuple[str, ...], location: str | None, recursive: bool, missing: bool, as_json: bool
) -> None:
    """Forget originals. Their files are not touched.

    NAME is as `list` shows it, or a path to the file.
    """
    from twinprint.catalogue import Catalogue

    chosen: dict[str, Original | None] = {}
    failed = False
    with Catalogue(location) as catalogue:
        for name in names:
            exact, count = catalogue.original(name), 0
            # An unset shell variable must not stand for the current folder.
            for each in [exact] if exact else catalogue.originals(name) if name else []:
                count += 1
                if each.is_missing() if missing else exact or recursive:
                    chosen[each.name] = each if as_json else None
            if not count:
                output.error(f"The catalogue has no original called {name}.")
            elif not (exact or recursive or missing):
                below = output.count(count, "original")
                output.error(f"{name} is a folder with {below}; use --recursive to remove them.")
            else:
                continue
            failed = True
        catalogue.store.remove(chosen)
    if as_json:
        for original in filter(None, chosen.values()):
            output.json_line(_record(original))
    else:
        output.line(f"Removed {output.count(len(chosen), 'original')}.")
    status.finish(failed=failed)


@click.command()
@options.catalogue
@options.as_json
def info(location: str | None, as_json: bool) -> None:
    """Say where the catalogue is and what it holds."""
    from rich.filesize import decimal

    from twinprint.catalogue import Catalogue

    with Catalogue(location) as catalogue:
        facts = catalogue.info()
    if as_json:
        output.json_line({"originals": facts.originals, **asdict(facts)})
        return
    kinds = f"{output.count(facts.images, 'image')}, {output.count(facts.videos, 'video')}"
    methods = ", ".join(f"{method} ({count:,})" for method, count in facts.methods.items())
    output.table(
        [
            ("Catalogue", facts.location),
            ("Format", str(facts.format)),
            ("Originals", f"{facts.originals:,} ({kinds})"),
            ("Methods", methods or "none"),
            ("Not copies", output.count(facts.not_copies, "pair")),
            ("On disk", decimal(facts.disk_bytes)),
        ]
    )


@click.command()
@options.catalogue
@options.as_json
def check(location: str | None, as_json: bool) -> None:
    """Verify the catalogue, and mend its index files.

    Exits with 0 only if it is whole.
    """
    from twinprint.catalogue import Catalogue

    with Catalogue(location) as catalogue, ProgressBar("Checking"):
        problems = catalogue.check()
    for problem in problems:
        output.error(problem)
    if as_json:
        output.json_line({"whole": not problems, "problems": problems})
    elif not problems:
        output.line("The catalogue is whole.")
    status.finish(failed=bool(problems))


def _record(original: "Original") -> dict[str, Any]:
    facts = ("name", "kind", "label", "path", "digest", "size", "duration", "partial", "warnings")
    added = datetime.fromtimestamp(original.added, UTC).isoformat(timespec="seconds")
    return {fact: getattr(original, fact) for fact in facts} | {"added": added}


def _print_table(originals: Iterable["Original"]) -> None:
    listed = 0
    for listed, original in enumerate(originals, 1):
        if listed == 1:
            output.row(_HEADING, _WIDTHS)
        notes = [note for note in (original.label, "partial" * original.partial) if note]
        cells = (
            original.kind,
            "×".join(map(str, original.size or "-")),
            clock(original.duration) if original.duration else "-",
            datetime.fromtimestamp(original.added).date().isoformat(),
            original.name + "".join(f"  [{note}]" for note in notes),
        )
        output.row(cells, _WIDTHS)
    output.note(f"{output.count(listed, 'original')}.")


COMMANDS = [list_originals, remove, info, check]
