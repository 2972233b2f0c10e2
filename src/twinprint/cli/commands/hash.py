"""`hash`: print hashes to share."""

import sys
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import click

from twinprint.cli import options, output, status
from twinprint.cli.progress import ProgressBar
from twinprint.errors import MediaError, TwinprintError, UsageError

# The fingerprints that hold no viewable picture.
_SHAREABLE = ("pdq", "keyframe-lcs", "sceh-lda", "macbeth-vote")


@click.command("hash")
@options.paths
@click.option(
    "--method",
    metavar="NAME",
    default="pdq",
    show_default=True,
    help=f"One of {', '.join(_SHAREABLE)}. For video, pdq means vPDQ.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "csv", "json", "threatexchange"]),
    help="Default: text for pdq. The other methods have only json.",
)
@click.option("--label", metavar="TEXT", help="A note to go with each hash, in csv and json.")
@options.jobs
@options.time_limit
@options.as_json
def hash_(
    paths: tuple[str, ...],
    method: str,
    form: str | None,
    label: str | None,
    jobs: int | None,
    time_limit: float,
    as_json: bool,
) -> None:
    """Print hashes of files, to share with others.

    A hash holds no viewable picture. `import` reads what this prints.
    """
    form = _choose_form(method, form, as_json, label)

    from twinprint.exchange.hashlist import ListedHash, header_lines, list_lines
    from twinprint.exchange.hashlist.making import hash_file
    from twinprint.media.walk import Entry, walk
    from twinprint.workers import Pool

    output.use_utf8()
    alone = len(paths) == 1 and not Path(paths[0]).is_dir()
    # In a file, CSV's quoting keeps a name exact.
    write = partial(print, flush=True) if form == "csv" and not sys.stdout.isatty() else output.line
    failed, skipped = False, 0
    for line in header_lines(form):
        write(line)
    with Pool(jobs, time_limit=time_limit) as pool, ProgressBar("Hashing") as bar:
        bar.expect(walk(paths))
        work = (
            (entry, pool.submit(hash_file, name, method, label, progress=partial(bar.within, name)))
            for entry in walk(paths)
            for name in [str(entry.path)]
        )
        done: Iterator[tuple[Entry, Future[tuple[ListedHash, list[str]]]]] = pool.in_order(work)
        for entry, future in done:
            bar.advance(str(entry.path))
            try:
                listed, warnings = future.result()
            except TwinprintError as error:
                if isinstance(error, MediaError) and not entry.required:
                    skipped += 1
                else:
                    failed = True
                    output.error(f"{entry.path}: {entry.error or error}")
                continue
            output.about_file(listed.name, None, warnings)
            for line in list_lines(listed, form, alone=alone):
                write(line)
    if skipped:
        output.note(f"Skipped as not media: {output.count(skipped, 'file')}.")
    status.finish(failed=failed)


def _choose_form(method: str, form: str | None, as_json: bool, label: str | None) -> str:
    if method.partition(":")[0] not in _SHAREABLE:
        reason = "its fingerprint holds a small picture" if method == "align" else "it is unknown"
        raise UsageError(
            f"The method {method} cannot be shared: {reason}. Choose from {', '.join(_SHAREABLE)}."
        )
    if as_json and form not in (None, "json"):
        raise UsageError(f"Give either --json or --format {form}.")
    form = form or ("json" if as_json or method != "pdq" else "text")
    if method != "pdq" and form != "json":
        raise UsageError(f"The method {method} has no {form} form; use --json.")
    if label and form not in ("csv", "json"):
        raise UsageError(f"The {form} form has no labels; use --format csv or --json.")
    return form


COMMANDS = [hash_]
