"""The methods by name. Each is imported when first asked for, so that commands start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from twinprint.errors import UsageError

if TYPE_CHECKING:
    from twinprint.methods.base import Method

DEFAULT_METHOD = "align"
LIST_METHOD = "pdq"
"""That of hash lists, whose entries have no media for the default method to describe."""
DIGEST_SIZES = {"sha256": 32, "md5": 16}
"""Lists may also hold these. They are stored as fingerprints of version 1, and need no index."""
SOUND_METHOD = "sound"
"""It goes with the default method, and is the only one that does not look at pictures."""

# A name after a colon is a variant: it reads the same fingerprints and scores them differently.
_CLASSES = {
    "align": "align.method:Align",
    "sceh-lda": "sceh_lda:ScehLda",
    "sceh-lda:paper": "sceh_lda:PaperScehLda",
    "macbeth-vote": "macbeth_vote:MacbethVote",
    "macbeth-vote:paper": "macbeth_vote:PaperMacbethVote",
    "keyframe-lcs": "keyframe_lcs:KeyframeLcs",
    "keyframe-lcs:paper": "keyframe_lcs:PaperKeyframeLcs",
    "pdq": "pdq:Pdq",
    "sound": "sound.method:Sound",
}
METHOD_NAMES = tuple(_CLASSES)


def get_method(name: str) -> "Method[Any]":
    """The method, or variant, called `name`."""
    if name not in _CLASSES:
        raise UsageError(f"There is no method {name!r}; choose from {', '.join(METHOD_NAMES)}.")
    module, _, attribute = _CLASSES[name].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), attribute)()
