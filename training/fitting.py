"""Fit a score to labelled evidence, and save it where `align` finds it."""

import warnings
from dataclasses import asdict, dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from training.material import MODELS
from twinprint.methods.align.video.score import Model


@dataclass(frozen=True)
class Sample:
    evidence: dict[str, float]
    is_copy: bool
    kind: str
    """How the pair was made."""
    source: str
    """Samples of one source stay on one side when some are held out."""


def fit(
    samples: list[Sample], *, networks: int, units: int, penalty: float, steps: int, caution: float
) -> Model:
    """`caution` is the weight of a look-alike, where a copy has 1."""
    names = list(samples[0].evidence)
    figures = np.array([[sample.evidence[name] for name in names] for sample in samples])
    labels = np.array([sample.is_copy for sample in samples])
    weights = np.where(labels, 1, caution)
    low, high = np.quantile(figures, [0.001, 0.999], axis=0)
    figures = figures.clip(low, high)
    mean, spread = figures.mean(0), figures.std(0) + 1e-6
    fitted = []
    for seed in range(networks):
        network = MLPClassifier(
            units, solver="lbfgs", alpha=penalty, max_iter=steps, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted.append(network.fit((figures - mean) / spread, labels, weights))
    hidden = np.hstack([network.coefs_[0] for network in fitted]) / spread[:, None]
    return Model(
        names=np.array(names),
        low=low,
        high=high,
        hidden=hidden,
        hidden_bias=np.hstack([network.intercepts_[0] for network in fitted]) - mean @ hidden,
        output=np.hstack([network.coefs_[1][:, 0] for network in fitted]) / networks,
        output_bias=np.mean([network.intercepts_[1][0] for network in fitted]),
    )


def save(model: Model) -> None:
    np.savez(MODELS / "video" / "video_score.npz", **asdict(model))
