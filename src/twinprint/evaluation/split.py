"""The fixed split between files that a score may be fitted on and files that test it."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path, PurePath

from twinprint.evaluation.labels import Label, families_of, originals_of
from twinprint.evaluation.template_groups import template_groups

TRAINING_SHARE = 0.4
LARGEST_FAMILY = 200
"""Templates are found by comparing every pair, so a larger family is held out whole."""


def is_training(path: str | os.PathLike[str]) -> bool:
    """Whether a file is among the 40% kept for fitting. Only its name counts, not its folder."""
    digest = hashlib.sha256(os.fsencode(PurePath(path).name)).digest()
    return int.from_bytes(digest[:4]) < TRAINING_SHARE * 2**32


def for_fitting(labels: Sequence[Label]) -> set[Path]:
    """The files of a labelled folder that a score may be fitted on. The others are held out.

    An original goes by its name, and takes its copies with it. Look-alikes of one template stay
    together: a family's templates go to each side in turn, and the largest is held out. One that
    shares no template goes by its name. This takes some seconds for each hundred look-alikes.
    """
    fitting = set(filter(is_training, originals_of(labels)))
    fitting |= {label.path for label in labels if label.copy_of & fitting}
    for family in families_of(labels).values():
        if len(family) <= LARGEST_FAMILY:
            groups = template_groups([label.path for label in family])
            shared = sorted((g for g in groups if len(g) > 1), key=lambda g: (-len(g), min(g)))
            fitting.update(*shared[1::2])
            fitting.update(*(g for g in groups if len(g) == 1 and is_training(min(g))))
    return fitting
