"""From the evidence of a run of frames to its log odds. `training.video_score` fits the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Model:
    """The mean of several networks with one hidden layer, joined into a single wider one."""

    names: NDArray[np.str_]
    low: NDArray[Any]
    high: NDArray[Any]
    """Evidence is held within what was seen in training, so that no oddity is extrapolated."""
    hidden: NDArray[Any]
    hidden_bias: NDArray[Any]
    output: NDArray[Any]
    output_bias: NDArray[Any]

    def log_odds(self, figures: NDArray[Any]) -> NDArray[Any]:
        """`figures` has a column for each of `names`."""
        activity = np.maximum(figures.clip(self.low, self.high) @ self.hidden + self.hidden_bias, 0)
        return activity @ self.output + self.output_bias

    def weigh(self, evidence: Mapping[str, float]) -> float:
        """The log odds of one candidate."""
        return float(self.log_odds(np.array([evidence[name] for name in self.names.tolist()])))


@cache
def model() -> Model:
    with (
        (resources.files(__package__) / "video_score.npz").open("rb") as file,
        np.load(file) as data,
    ):
        return Model(**data)
