"""Which of pictures and sound a call is about."""

from collections.abc import Iterable
from typing import get_args

from twinprint.errors import UsageError
from twinprint.methods import DEFAULT_METHOD, METHOD_NAMES, SOUND_METHOD, get_method
from twinprint.records import Channel


def methods_on(methods: Iterable[str], channel: Channel | None) -> tuple[str, ...]:
    """The methods that were asked for, with sound beside the default one, kept to `channel`."""
    if channel not in (None, *get_args(Channel)):
        raise UsageError(f"There is no channel {channel!r}; choose picture or sound.")
    asked = dict.fromkeys(methods)
    for method in asked.keys() - METHOD_NAMES if asked else [""]:
        get_method(method)  # It raises, with the choices.
    if DEFAULT_METHOD in asked:
        asked[SOUND_METHOD] = None
    if kept := tuple(method for method in asked if channel in (None, *channels_of([method]))):
        return kept
    raise UsageError(f"The method {next(iter(asked))} does not work on the channel {channel}.")


def channels_of(methods: Iterable[str]) -> tuple[Channel, ...]:
    used = {"sound" if method == SOUND_METHOD else "picture" for method in methods}
    return tuple(channel for channel in get_args(Channel) if channel in used)
