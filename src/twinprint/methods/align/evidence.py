"""Named figures that tell a copy from a look-alike.

A copy has cells that agree almost perfectly, whatever else was done to it. Another photo of the
same place agrees fairly well everywhere and perfectly nowhere, and its light differs. Two
pictures under one caption or in one app agree only in flat, drawn parts, away from the middle.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinprint.methods.align.overlay import Overlay, tone_residual
from twinprint.search.settling import Fit

_BANDS = "fine", "middle", "coarse"
_TEXTURE = 0.6  # mean squared grey levels in a band; below this a cell holds only rounding


def sureness(correlation: NDArray[Any]) -> NDArray[Any]:
    """Spreads out the correlations near 1, where the differences matter."""
    return -np.log(1.003 - np.minimum(correlation, 1))


def _quantiles(values: NDArray[Any], shares: tuple[float, ...]) -> list[float]:
    if not len(values):
        return [0.0] * len(shares)
    return np.sort(values)[np.rint(np.multiply(shares, len(values) - 1)).astype(int)].tolist()


def _mean(values: NDArray[Any], weight: NDArray[Any]) -> float:
    return float(np.vdot(values, weight.astype(np.float32)) / (weight.sum() + 0.2))


def gather(fit: Fit, overlay: Overlay) -> dict[str, float]:
    correlations = [
        product / np.sqrt(a * b + 1e-4)
        for product, a, b in zip(overlay.products, *overlay.energies, strict=True)
    ]
    return (
        _geometry(fit, overlay)
        | _agreement(overlay, correlations)
        | _content(overlay, correlations)
        | _spots(overlay)
        | _light(overlay)
    )


def _geometry(fit: Fit, overlay: Overlay) -> dict[str, float]:
    placement = fit.placement
    depths = np.abs(placement.depths)
    return {
        "pixels": float(np.log(overlay.window.true_area)),
        "stretch": float(np.log(0.01 + np.log(placement.zooms[0] / placement.zooms[1]))),
        "perspective": float(np.log(0.01 + np.log(depths.max() / depths.min()))),
        "original_share": placement.original_share,
        "query_share": placement.query_share,
        "contained": placement.contained,
        "patches_found": fit.share,
        "patch_error": float(np.log(fit.error + 0.02)),
        "blur": overlay.blur,
    }


def _agreement(overlay: Overlay, correlations: list[NDArray[Any]]) -> dict[str, float]:
    figures = {}
    shares = 0.1, 0.25, 0.5, 0.75, 0.92
    for band, correlation, energy in zip(_BANDS, correlations, overlay.energies[0], strict=True):
        textured = overlay.inside & (energy > _TEXTURE)
        values = sureness(correlation[textured])
        for share, value in zip(shares, _quantiles(values, shares), strict=True):
            figures[f"{band}_{share:.0%}"] = value
        # Noise spoils faint texture first; a different view spoils strong texture as well.
        by_strength = values[np.argsort(energy[textured])]
        third = len(values) // 3 + 1
        figures[f"{band}_faint"] = _quantiles(by_strength[:third], (0.6,))[0]
        figures[f"{band}_strong"] = _quantiles(by_strength[-third:], (0.6,))[0]
    return figures


def _content(overlay: Overlay, correlations: list[NDArray[Any]]) -> dict[str, float]:
    """What kind of content agrees, what kind differs, and where."""
    inside = overlay.inside
    detail = [energies[0] + energies[1] for energies in overlay.energies]
    textured, busy = inside & (detail[0] > 2 * _TEXTURE), detail[1] > 20 * _TEXTURE
    both = (correlations[0] + correlations[1]) / 2
    agreeing = textured * np.clip((both - 0.65) / 0.25, 0, 1)
    differing = textured - agreeing
    rows, columns = (np.abs(np.linspace(-1, 1, n + 2)[1:-1]) for n in inside.shape)
    middle = np.outer(np.exp(-3 * rows**2), np.exp(-2 * columns**2)).astype(np.float32)
    gain = np.log((detail[1] + 0.5) / (detail[0] + 0.5))
    low, high = _quantiles(gain[agreeing > 0.3], (0.2, 0.8))
    # Under a watermark or noise the original's detail is still there, along with more.
    kept = (
        (overlay.products[0] + overlay.products[1]) / (detail[0] + 0.5) / np.exp((low + high) / 4)
    )
    figures = {
        "agreeing_cells": float(np.log1p(agreeing.sum())),
        "agreeing_corners": float(np.log1p(np.vdot(agreeing, _cornerness(overlay)))),
        "agreeing_area": _mean(agreeing, inside),
        "agreeing": _mean(agreeing, textured),
        "agreeing_in_middle": _mean(agreeing, textured * middle),
        "agreeing_by_contrast": _mean(agreeing, textured * np.sqrt(detail[0])),
        "half_agreeing": _mean((both > 0.35) & (both < 0.8), textured),
        "textured": _mean(textured, inside),
        "added_texture": _mean(busy & ~textured, inside),
        "gain_spread": float(np.log(high - low + 0.05)),
        "gain_where_differing": _mean(gain - (low + high) / 2, differing),
        "kept_where_differing": _mean(kept.clip(-1, 1), differing),
        "lost": _mean(kept < 0.25, textured),
    }
    for side, grey, bands, energy in zip(
        ("original", "query"), overlay.greys, overlay.bands, detail, strict=True
    ):
        levels = grey.astype(np.uint8)
        counts = np.bincount(levels[::2, ::2][overlay.window.mask[::2, ::2] > 0], minlength=256)
        ground = np.convolve(counts, np.ones(5), "same").argmax()
        kinds = {
            "ground": overlay.cells((np.abs(grey - ground) < 4) * overlay.mask),
            "flat": overlay.cells((np.abs(bands[0]) < 0.3) * overlay.mask),
            "contrast": np.log(energy + 0.5),
        }
        figures[f"{side}_ground"] = _mean(kinds["ground"], inside)
        for kind, values in kinds.items():
            figures[f"{side}_{kind}_agreeing"] = _mean(values, agreeing)
            figures[f"{side}_{kind}_differing"] = _mean(values, differing)
    return figures


def _spots(overlay: Overlay) -> dict[str, float]:
    """Agreement in spots that are small enough to lie between the letters of a watermark."""
    first, second = (bands[0] for bands in overlay.bands)
    product, energy, query_energy = (
        cv2.blur(a, (4, 4))[2::3, 2::3] for a in (first * second, first * first, second * second)
    )
    textured = energy > 2 * _TEXTURE
    correlation = product[textured] / np.sqrt(np.abs(energy * query_energy)[textured] + 1e-4)
    shares = 0.3, 0.6, 0.8, 0.95
    values = _quantiles(sureness(correlation), shares)
    return {f"spots_{share:.0%}": value for share, value in zip(shares, values, strict=True)}


def _cornerness(overlay: Overlay) -> NDArray[Any]:
    """For each cell of the original, from 0 if its edges all run one way to 1 if they run all."""
    band = overlay.bands[0][1]
    across, down = cv2.Sobel(band, -1, 1, 0), cv2.Sobel(band, -1, 0, 1)
    xx, yy, xy = map(overlay.cells, (across * across, down * down, across * down))
    return (4 * (xx * yy - xy * xy) / (xx + yy + 0.1) ** 2).clip(0, 1)


def _light(overlay: Overlay) -> dict[str, float]:
    """How well one recolouring of the whole original explains the query."""
    source, target = (c[::2, ::2][overlay.colour_mask[::2, ::2]] for c in overlay.colours)
    residual = np.abs(tone_residual(source, target, np.ones(len(source), bool)))
    luma = _quantiles(residual[:, 0], (0.4, 0.75, 0.95))
    chroma = _quantiles(residual[:, 1] + residual[:, 2], (0.5, 0.9))
    spread = target.std(0) if len(target) else np.zeros(3)
    figures = {
        "luma_error_40%": luma[0],
        "luma_error_75%": luma[1],
        "luma_error_95%": luma[2],
        "chroma_error_50%": chroma[0],
        "chroma_error_90%": chroma[1],
        "luma_spread": spread[0],
        "chroma_spread": spread[1] + spread[2],
    }
    return {name: float(np.log(value + 0.5)) for name, value in figures.items()}
