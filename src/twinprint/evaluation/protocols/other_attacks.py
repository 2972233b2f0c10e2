"""The 40 picture attacks again, with parameters that training never used."""

from typing import Any

import numpy as np

from twinprint.media.attacks import Attack
from twinprint.methods.sceh_lda.training import ATTACKS

# Nikolaidis and Pitas say only that the parameters differ. These lie between the training ones.
_RANGES = {
    "crop": (0.05, 0.3),
    "downsample": (0.1, 0.9),
    "down-then-up": (2, 8),
    "saturation": (0.7, 1.2),
    "intensity": (0.8, 1.2),
}


def other_attacks(rng: np.random.Generator) -> list[Attack]:
    """One for each training attack, of the same kind. Only the mirror has nothing to vary."""
    return [Attack(attack.kind, _other_parameter(attack, rng)) for attack in ATTACKS]


def _other_parameter(attack: Attack, rng: np.random.Generator) -> Any:
    match attack.kind:
        case "colourise":
            return attack.parameter[0], rng.uniform(0.05, 0.15)
        case "despeckle":
            return 5
        case "mirror":
            return None
        case "quantise":
            return int(rng.integers(128, 256))
        case "frame":
            return tuple(rng.integers(256, size=3).tolist())
        case "rotate":
            return attack.parameter + rng.uniform(-5, 5)
        case "up-then-down":
            return int(rng.choice([3, 5, 6, 7]))
    return rng.uniform(*_RANGES[attack.kind])
