"""A hash's key, and a sender's guesses at the key of the picture that its own was made from.

This is multi-probe hashing (Lv, Josephson, Wang, Charikar and Li, "Multi-Probe LSH"): the bits
likeliest to have flipped are those whose coefficients lie nearest the median. A change of tone
moves all the coefficients together, so the picture is also tried under several tone curves.

A sealed file lists its probes for the recipient, so their choice is no part of the format.
"""

import numpy as np
from numpy.typing import NDArray

from twinprint.methods.pdq.hashing import margins_of
from twinprint.private.hidden.views import View

KEY_BYTES = 8
KEY_BITS = np.arange(256).reshape(16, 16)[:8, :8].ravel()
"""The coefficients that make the key: the 8 × 8 lowest frequencies, least significant first."""

# Chosen on the third of the corpus that benchmarks.private_recall does not report on.
_LOG_GAMMAS = np.linspace(-1, 1, 9)
_GAMMA_SPREAD = 0.5
"""The scale of the Laplace prior on log₂ gamma."""
_NOISE = 0.12
"""The scale of a coefficient's logistic error, as a share of the median margin."""
_PAIR = np.float32(0.375), np.float32(0.625)
"""The weights of two thumbnail pixels in a sample. On average, PDQ's filter leans forward."""
_NEAREST = 16
"""Probes that go by the picture's own margins alone, so that another decoder's key is one."""
_BEAM = 4
"""Guesses kept for each probe, since the tone curves suggest many of the same keys."""

_CURVES = (255 * np.linspace(0, 1, 256) ** 2 ** _LOG_GAMMAS[:, None]).astype(np.float32)


def keys_of(hashes: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """From shape (n, 32) to (n,)."""
    return np.ascontiguousarray(hashes[:, 17::2]).view(">u8")[:, 0].astype(np.uint64)


def probes_of(view: View, count: int, bits: NDArray[np.int_] = KEY_BITS) -> list[int]:
    """`count` distinct keys, beginning with the view's own."""
    toned = _CURVES[:, view.thumbnail]
    toned = _PAIR[0] * toned[:, ::2] + _PAIR[1] * toned[:, 1::2]
    toned = _PAIR[0] * toned[..., ::2] + _PAIR[1] * toned[..., 1::2]
    margins = np.vstack([view.margins, margins_of(toned)])
    noise = _NOISE * np.median(np.abs(margins), axis=1, keepdims=True)
    # The floor is for stripes and the like, where most coefficients are equal.
    odds = margins[:, bits] / np.maximum(noise, 0.01)
    priors = np.append(0, np.abs(_LOG_GAMMAS) / _GAMMA_SPREAD)
    nearest = likeliest(odds[:1], priors[:1], _NEAREST)
    own = sum(1 << place for place in np.flatnonzero(odds[0] > 0).tolist())
    guesses = likeliest(odds, priors, _BEAM * count)
    if len(guesses) < count:  # No key occurs more often than there are rows.
        guesses = likeliest(odds, priors, len(odds) * count)
    return list(dict.fromkeys([own, *nearest, *guesses]))[:count]


def likeliest(odds: NDArray[np.float64], priors: NDArray[np.float64], beam: int) -> list[int]:
    """The distinct keys among the `beam` likeliest pairs of a row and a key, likeliest first.

    Each row of `odds` is a hypothesis, and holds the log odds that each bit is set. `priors` are
    the rows' negative log probabilities.
    """
    values = np.uint64(1) << np.arange(odds.shape[1], dtype=np.uint64)
    keys = (values * (odds > 0)).sum(axis=1, dtype=np.uint64)
    costs = priors + np.log1p(np.exp(-np.abs(odds))).sum(axis=1)
    rows = np.arange(len(odds))
    for bits in np.abs(odds).argsort(axis=1, kind="stable").T:
        flipped = costs + np.abs(odds[rows, bits[rows]])
        worthy = flipped < (costs.max() if len(costs) >= beam else np.inf)
        if not worthy.any():
            break
        keys = np.append(keys, (keys ^ values[bits[rows]])[worthy])
        rows, costs = np.append(rows, rows[worthy]), np.append(costs, flipped[worthy])
        if len(costs) > beam:
            kept = costs.argpartition(beam)[:beam]
            keys, rows, costs = keys[kept], rows[kept], costs[kept]
    distinct, which = np.unique(keys, return_inverse=True)
    return distinct[np.argsort(-np.bincount(which, np.exp(-costs)), kind="stable")].tolist()
