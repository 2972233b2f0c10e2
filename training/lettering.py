"""Made-up words, in the typefaces that come with Matplotlib."""

import string
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import ImageFont

_LETTERS = np.array(list("eeettaaooiinnsshhrdl" * 2 + string.ascii_lowercase + "    " * 4))
_FACES = (
    *(f"DejaVu{face}" for face in ("Sans", "Sans-Bold", "SansMono", "SansMono-Bold", "Serif")),
    *("DejaVuSans-Bold", "STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic", "cmtt10", "cmss10"),
)


def words(rng: Generator, length: float) -> str:
    letters = _LETTERS[rng.integers(len(_LETTERS), size=max(1, round(length)))]
    return " ".join("".join(letters).split()).capitalize()


def amount(rng: Generator) -> str:
    return f"{10 ** rng.uniform(0, 3.5):,.2f}"


def any_face(rng: Generator) -> str:
    return _FACES[rng.integers(len(_FACES))]


def any_font(height: float, rng: Generator) -> ImageFont.FreeTypeFont:
    return font(any_face(rng), round(height))


@cache
def font(face: str, height: int) -> ImageFont.FreeTypeFont:
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{face}.ttf")
    return ImageFont.truetype(path, max(6, height), layout_engine=ImageFont.Layout.BASIC)
