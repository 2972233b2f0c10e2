"""A plain tone map, so that HDR video and photos look like the SDR copies made from them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from twinprint.media.base import Pixels

# Transfer characteristics, ITU-T H.273 table 3.
TRANSFERS = PQ, HLG = 16, 18
# ITU-R BT.2408: the light, in nits, that stands for white.
_REFERENCE_WHITE = 203
# ITU-R BT.2407 section 2.2: linear BT.2020 to linear BT.709.
_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    np.float32,
)
_BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
# Ours: light up to this share of white is kept, and the rest is rolled off.
_KNEE = 0.6


def tone_map(signal: NDArray[np.uint16], transfer: int) -> Pixels:
    """16-bit BT.2020 RGB with the PQ or HLG curve, as 8-bit RGB for a display of gamma 2.4."""
    light = _to_light(transfer)[signal >> 4]
    if transfer == HLG:
        # ITU-R BT.2100 table 5: the system gamma of a 1,000-nit display.
        light *= 1000 * (light @ _BT2020_LUMA)[..., None] ** 0.2
    light = np.maximum(light @ (_TO_BT709.T / _REFERENCE_WHITE), 0)
    excess = np.maximum(light - _KNEE, 0)
    light += excess / (1 + excess / (1 - _KNEE)) - excess
    return (255 * light ** (1 / 2.4) + 0.5).astype(np.uint8)


@cache
def _to_light(transfer: int) -> NDArray[np.float32]:
    """For each 12-bit code: nits for PQ, or scene light from 0 to 1 for HLG (ITU-R BT.2100)."""
    code = np.linspace(0, 1, 4096)
    if transfer == PQ:
        power = code ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(code <= 0.5, code**2 / 3, bright)
    return light.astype(np.float32)
