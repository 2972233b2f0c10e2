"""A tour on sample media, offline. Each step does one thing and returns what to show of it."""

from collections.abc import Callable

from twinprint.demo.listening import find_sound
from twinprint.demo.sealing import match_privately
from twinprint.demo.stage import Chapter, Stage
from twinprint.demo.steps import find_pictures, find_video, register

Step = Callable[[Stage], Chapter]

STEPS: tuple[Step, ...] = (register, find_pictures, find_video, find_sound, match_privately)
"""In order: each may use the files and the catalogue that earlier ones left."""

__all__ = ["STEPS", "Chapter", "Stage"]
