"""The fixed split between files that a score may be fitted on and files that test it."""

import hashlib
import os
from pathlib import PurePath

TRAINING_SHARE = 0.4


def is_training(path: str | os.PathLike[str]) -> bool:
    """Whether a file is among the 40% kept for fitting. Only its name counts, not its folder."""
    digest = hashlib.sha256(os.fsencode(PurePath(path).name)).digest()
    return int.from_bytes(digest[:4]) < TRAINING_SHARE * 2**32
