"""Telling a picture that `draw_match` made from a user's own."""

from pathlib import Path

import numpy as np

from twinprint.drawing.sheet import MARGIN, WIDTH, Sheet
from twinprint.errors import MediaError
from twinprint.media import Still, open_media

_OPENINGS = "No match", "Score "
_VERDICT_SIZE = 28
# Mean difference in grey levels. JPEG makes 1.4, and blank paper where the words belong 21.
_MOST_DIFFERENCE = 8


def is_evidence(path: Path) -> bool:
    """Whether the file is a sheet that begins with the first words of a verdict."""
    try:
        with open_media(path) as media:
            if not isinstance(media, Still) or media.size[0] != WIDTH:
                return False
            grey = next(media.pages()).grey()
    except MediaError:
        return False
    for words in _OPENINGS:
        sheet = Sheet()
        sheet.write(words, _VERDICT_SIZE, bold=True)
        corner = np.s_[: sheet.top, : MARGIN + 3 * _VERDICT_SIZE]
        ours, theirs = np.asarray(sheet.image.convert("L"), float)[corner], grey[corner]
        if ours.shape == theirs.shape and np.abs(ours - theirs).mean() < _MOST_DIFFERENCE:
            return True
    return False
