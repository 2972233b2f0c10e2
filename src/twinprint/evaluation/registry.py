"""The protocols by name. Each is imported when first asked for, so that commands start quickly."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from twinprint.errors import UsageError

if TYPE_CHECKING:
    from twinprint.evaluation.records import Section
    from twinprint.evaluation.study import Study

Protocol = Callable[["Study"], list["Section"]]
"""Makes its queries from the study's folder, runs the methods and says what came of it."""

_PROTOCOLS = {
    "stills": "measure:measure_stills",
    "video": "measure:measure_video",
    "sceh-lda": "protocols.sceh_lda:protocol",
    "macbeth-vote": "protocols.macbeth_vote:protocol",
    "keyframe-lcs": "protocols.keyframe_lcs:protocol",
}
PROTOCOL_NAMES = tuple(_PROTOCOLS)


def get_protocol(name: str) -> Protocol:
    if name not in _PROTOCOLS:
        raise UsageError(f"There is no protocol {name!r}; choose from {', '.join(PROTOCOL_NAMES)}.")
    module, _, function = _PROTOCOLS[name].partition(":")
    return getattr(import_module(f"{__package__}.{module}"), function)
