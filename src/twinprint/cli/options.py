"""Arguments and options that several commands share."""

import math
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any

import click

from twinprint.errors import TwinprintError, UsageError
from twinprint.methods import DEFAULT_METHOD, LIST_METHOD, METHOD_NAMES
from twinprint.workers import TIME_LIMIT

if TYPE_CHECKING:
    from twinprint.private import PublicKey

_METHODS = ", ".join(METHOD_NAMES)


class Range(click.FloatRange):
    """Click's own lets NaN through, which is neither below nor above any bound."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


class Moment(click.types.StringParamType):
    """Seconds since 1970, from an ISO 8601 time; or a local day's start, or end."""

    name = "date"

    def __init__(self, *, day_end: bool) -> None:
        self._shift = timedelta(days=day_end)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with suppress(ValueError, OverflowError, OSError):
            return datetime.combine(date.fromisoformat(value) + self._shift, time()).timestamp()
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromisoformat(value).timestamp()
        return self.fail(f"{value} is no date such as 2027-01-31 or 2027-01-31T14:00.", param, ctx)


def public_key(path: str) -> "PublicKey":
    from twinprint.private import PublicKey

    try:
        return PublicKey.load(path)
    except TwinprintError as error:
        raise UsageError(f"{path}: {error}") from error


PATH = click.Path(readable=False)
"""Unchecked, so that a bad file is reported with the rest of its batch."""

paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
catalogue = click.option(
    "--catalogue",
    "location",
    metavar="LOCATION",
    envvar="TWINPRINT_CATALOGUE",
    show_envvar=True,
    help="A folder, or a postgresql:// URL. Default: in your data folder.",
)
collection = click.option(
    "--collection", metavar="NAME", help="The collection to put them in. Default: default."
)
within = click.option(
    "--collection", metavar="NAME", help="Look only in this collection for the originals."
)
collections = click.option(
    "--collection",
    "collections",
    metavar="NAME",
    multiple=True,
    help="Only this collection. May be given several times.",
)
since = click.option("--since", type=Moment(day_end=False), help="Only from this day or time on.")
until = click.option("--until", type=Moment(day_end=True), help="Only up to this day or time.")
recipients = click.option(
    "--recipient",
    "recipients",
    metavar="PATH",
    multiple=True,
    type=PATH,
    help="Refuse sealed files that are not for this public key. May be given several times.",
)
method = click.option(
    "--method",
    metavar="NAME",
    default=DEFAULT_METHOD,
    show_default=True,
    help=f"One of {_METHODS}.",
)
search_method = click.option(
    "--method",
    metavar="NAME",
    help=f"One of {_METHODS}. Default: {DEFAULT_METHOD}, and {LIST_METHOD} for hash lists.",
)
methods = click.option(
    "--method",
    "methods",
    metavar="NAME",
    multiple=True,
    default=[DEFAULT_METHOD],
    show_default=True,
    help=f"One of {_METHODS}. May be given several times.",
)
channel = click.option(
    "--channel",
    type=click.Choice(["picture", "sound"]),
    help="Use only the pictures, or only the sound. Default: both.",
)
threshold = click.option(
    "--threshold",
    metavar="X",
    type=Range(0, 1),
    help="The lowest score reported; 0 reports every candidate. Default: the method's own.",
)
exclude = click.option(
    "--exclude",
    metavar="GLOB",
    multiple=True,
    help="Leave out the files, folders and members so named. May be given several times.",
)
jobs = click.option(
    "--jobs", metavar="N", type=click.IntRange(1), help="Worker processes. Default: every core."
)
time_limit = click.option(
    "--time-limit",
    metavar="SECONDS",
    type=Range(0, min_open=True),
    default=TIME_LIMIT,
    show_default=True,
    help="Give up on a file that makes no progress for this long.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
force = click.option(
    "--force", is_flag=True, help="Replace the output even if twinprint did not write it there."
)
