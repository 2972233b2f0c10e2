"""`export` and `import`: back up or move a catalogue, and take in others' hash lists."""

import click

from twinprint.cli import options, output
from twinprint.cli.progress import ProgressBar
from twinprint.methods import DEFAULT_METHOD, LIST_METHOD


@click.command()
@click.argument("file", type=options.PATH)
@options.catalogue
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@options.as_json
def export(file: str, location: str | None, force: bool, as_json: bool) -> None:
    """Write the whole catalogue to one file.

    The file holds thumbnails and paths, so keep it private. To share hashes, use `hash`.
    """
    from twinprint.catalogue import Catalogue

    with Catalogue(location) as catalogue, ProgressBar("Exporting") as bar:
        count = catalogue.export_to(file, overwrite=force, advance=bar.advance)
    if as_json:
        output.json_line({"file": file, "originals": count})
    else:
        output.line(f"Exported {output.count(count, 'original')} to {file}.")


@click.command("import")
@click.argument("file", type=options.PATH)
@options.catalogue
@click.option("--label", metavar="TEXT", help="A note for the originals that come without one.")
@click.option(
    "--replace",
    is_flag=True,
    help="Take names from other originals, which are kept.",
)
@options.as_json
def import_(
    file: str, location: str | None, label: str | None, replace: bool, as_json: bool
) -> None:
    """Read an export, or a list of PDQ or vPDQ hashes.

    All of it is imported or, after any error, none.
    """
    from twinprint.catalogue import Catalogue

    with Catalogue(location) as catalogue, ProgressBar("Importing") as bar:
        imported = catalogue.import_from(file, replace=replace, label=label, advance=bar.advance)
    added, updated, unchanged = (imported.counts[c] for c in ("added", "updated", "unchanged"))
    if imported.low_quality:
        weak = output.count(imported.low_quality, "hash", "hashes")
        output.warning(f"{weak} of too low a quality will match nothing.")
    if earlier := imported.counts["earlier"]:
        kept = output.count(earlier, "earlier original")
        output.note(f"Kept under another name: {kept}. See `twinprint list`.")
    if as_json:
        counts = {"added": added, "updated": updated, "unchanged": unchanged, "earlier": earlier}
        output.json_line({"file": file, **counts, "methods": imported.methods})
        return
    parts = [f"Imported {output.count(added, 'original')}"]
    parts += [f"{updated:,} updated"] * bool(updated) + [f"{unchanged:,} unchanged"] * bool(
        unchanged
    )
    output.line("; ".join(parts) + ".")
    if imported.methods and {DEFAULT_METHOD, LIST_METHOD}.isdisjoint(imported.methods):
        output.note(f"Search them with `twinprint find --method {imported.methods[0]}`.")


COMMANDS = [export, import_]
