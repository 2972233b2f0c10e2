"""Exit statuses, as in grep."""

from typing import NoReturn

import click

SUCCESS = 0
NO_MATCH = 1
ERROR = 2
# What a shell reports for SIGINT and SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141


def finish(*, failed: bool, matched: bool = True) -> NoReturn:
    """End the command. An error outranks a match."""
    click.get_current_context().exit(ERROR if failed else SUCCESS if matched else NO_MATCH)
