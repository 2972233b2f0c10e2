"""What `add`, `find` and `dupes` need to reach beyond this machine."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

import click

from twinprint.errors import UsageError

if TYPE_CHECKING:
    from twinprint.catalogue import Url
    from twinprint.cli.progress import ProgressBar
    from twinprint.workers import Pool

scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on the workers of this Dask scheduler, in place of --jobs.",
)
shards = click.option(
    "--shards",
    metavar="N",
    type=click.IntRange(1),
    help="With --scheduler, the parts of the index. Default: one for each worker.",
)


def cluster_at(
    address: str | None, time_limit: float, shards: int | None = None
) -> AbstractContextManager["Pool | None"]:
    if address is None:
        if shards:
            raise UsageError("--shards needs --scheduler.")
        return nullcontext()
    from twinprint.cluster import Cluster

    return Cluster(address, shards=shards, time_limit=time_limit)


def inputs(
    paths: tuple[str, ...], bar: "ProgressBar", exclude: tuple[str, ...]
) -> list["str | Url"]:
    """The arguments as paths and URLs. If all are paths, `bar` learns how many files they hold."""
    from twinprint.catalogue.urls import is_url
    from twinprint.media.walk import walk

    if not any(map(is_url, paths)):
        bar.expect(walk(paths, exclude=exclude))
    return places(paths)


def places(paths: tuple[str, ...]) -> list["str | Url"]:
    from twinprint.catalogue.urls import Url, is_url

    return [Url(path) if is_url(path) else path for path in paths]
