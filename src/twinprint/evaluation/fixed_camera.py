"""Films from a fixed camera, whose stretches differ only in what moves.

The first half of each is registered. A stretch of that half must get its own time, and a stretch
of the second half must not match.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

from twinprint.errors import TwinprintError
from twinprint.evaluation.copies import FIXED_CAMERA, Cut, Plan
from twinprint.evaluation.digests import digest
from twinprint.evaluation.library import Item
from twinprint.evaluation.study import Study
from twinprint.evaluation.workshop import Workshop
from twinprint.media import Video, open_media
from twinprint.media.clips import write_clip
from twinprint.workers import report

_STRETCH = 6.0
"""Seconds."""


def plan_stretches(films: Sequence[Item], study: Study) -> list[Plan]:
    if study.edits and FIXED_CAMERA not in study.edits:
        return []
    plans = []
    for film in films:
        count = int(film.duration / 2 / _STRETCH)
        for number in range(min(count, math.ceil(study.scale * count))):
            early = Cut(film, True, number * _STRETCH, _STRETCH)
            late = Cut(film, False, math.floor(film.duration) - (number + 1) * _STRETCH, _STRETCH)
            plans += [
                Plan(f"video-{FIXED_CAMERA}-{film.name}-{cut.start:03.0f}", cut, FIXED_CAMERA)
                for cut in (early, late)
                if cut.registered or cut.start >= film.duration / 2
            ]
    return plans


def first_halves(films: Sequence[Item], workshop: Workshop) -> dict[str, Path]:
    """A file for each film's name."""
    folder = workshop.folder / "originals"
    folder.mkdir(exist_ok=True)
    keyed = {digest("first half", film.path): film for film in films}
    for key, film in keyed.items():
        if not (folder / film.path.name).is_file():
            workshop.cache.discard(key)
    for _, result in workshop.each("Cutting", partial(_write_first_half, folder), keyed):
        if isinstance(result, TwinprintError):
            raise result
    return {film.name: folder / film.path.name for film in films}


def _write_first_half(folder: Path, film: Item) -> bool:
    with open_media(film.path, progress=report) as video:
        assert isinstance(video, Video)
        frames = takewhile(lambda frame: frame[0] < film.duration / 2, video.frames(film.rate))
        write_clip(folder / film.path.name, (picture.rgb() for _, picture in frames), film.rate)
    return True
