"""Copies of a clip that differ in gamma, size, noise and compression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from twinprint.errors import TwinprintError
from twinprint.evaluation.digests import digest
from twinprint.evaluation.library import Item
from twinprint.evaluation.records import Recipe
from twinprint.evaluation.workshop import Workshop
from twinprint.media import Picture, Pixels, Size, Video, open_media
from twinprint.media.clip_attacks import Noise
from twinprint.media.clips import Codec, encode_clip
from twinprint.media.memory import ArrayPicture
from twinprint.media.operations import gamma, scaled_size
from twinprint.media.timeline import Frame, Ticks, TimedVideo
from twinprint.workers import alive, report

_VERSION = 1
"""Raise it when an attack changes, and cached copies are made again."""


@dataclass(frozen=True, kw_only=True)
class ClipAttack:
    """Its steps are taken in this order."""

    scale: float = 1.0
    gamma: float = 1.0
    noise: float = 0.0
    """The deviation, as a share of full scale."""
    snr: float | None = None
    """Sets the noise instead, in decibels below the mean square of the middle frame."""
    codec: Codec | None = None
    seed: int = 0


class AttackedVideo(TimedVideo):
    """All but the compression. A frame is attacked only if its pixels are asked for."""

    def __init__(self, frames: Sequence[Picture], rate: float, attack: ClipAttack) -> None:
        size = scaled_size(frames[0].size, attack.scale / 2)
        super().__init__((2 * size[0], 2 * size[1]), len(frames) / rate, None)
        self._frames, self._rate, self._attack = frames, rate, attack
        self._noise = None
        sigma = 255 * attack.noise
        if attack.snr is not None:
            power = np.square(self.pixels(len(frames) // 2), dtype=np.float64).mean()
            sigma = np.sqrt(power / 10 ** (attack.snr / 10))
        if sigma:
            self._noise = Noise(self.size, sigma, np.random.default_rng(attack.seed))

    def pixels(self, number: int) -> Pixels:
        pixels = self._frames[number].rgb(self.size)
        if self._attack.gamma != 1:
            pixels = gamma(pixels, self._attack.gamma)
        return self._noise(pixels, number) if self._noise else pixels

    def _read(self, start: float, rough: bool, ticks: Ticks | None) -> Iterator[Frame]:
        for number in range(int(start * self._rate), len(self._frames)):
            time = number / self._rate
            yield Frame(_AttackedFrame(self, number), time, 1 / self._rate, time)

    def close(self) -> None:
        pass


class _AttackedFrame(Picture):
    def __init__(self, video: AttackedVideo, number: int) -> None:
        self.size = video.size
        self._pixels = partial(video.pixels, number)

    def rgb(self, size: Size | None = None) -> Pixels:
        return ArrayPicture(self._pixels()).rgb(size)

    def grey(self, size: Size | None = None) -> Pixels:
        return ArrayPicture(self._pixels()).grey(size)


def _decode(path: Path) -> tuple[list[Picture], float]:
    """The frames, and how many are shown in a second."""
    with open_media(path, progress=report) as video:
        assert isinstance(video, Video)
        frames = [picture for _, picture in video.frames()]
        assert video.duration
        return frames, len(frames) / video.duration


def _uncompressed(path: Path, attack: ClipAttack) -> AttackedVideo:
    return AttackedVideo(*_decode(path), attack)


def _write_copies(job: tuple[Path, dict[Path, ClipAttack]]) -> bool:
    """The clip is decoded once for all its copies."""
    frames, rate = _decode(job[0])
    for target, attack in job[1].items():
        pixels = map(AttackedVideo(frames, rate, attack).pixels, range(len(frames)))
        unfinished = target.with_suffix(".part")
        unfinished.write_bytes(encode_clip(pixels, rate, attack.codec))
        unfinished.replace(target)
        alive()
    return True


def make_copies(plan: Sequence[tuple[Item, ClipAttack]], workshop: Workshop) -> list[Path | Recipe]:
    """A query's source for each attack: a file if it is compressed, and otherwise a recipe."""
    folder = workshop.folder / "attacked"
    folder.mkdir(exist_ok=True)
    sources: list[Path | Recipe] = []
    missing: dict[Path, dict[Path, ClipAttack]] = {}
    for item, attack in plan:
        if attack.codec is None:
            sources.append(partial(_uncompressed, item.path, attack))
            continue
        target = folder / f"{digest(_VERSION, item.content, repr(attack))}.mp4"
        sources.append(target)
        if not target.is_file():
            missing.setdefault(item.path, {})[target] = attack
    jobs = ((job[0], workshop.pool.submit(_write_copies, job)) for job in missing.items())
    for path, future in workshop.track("Attacking", workshop.pool.in_order(jobs), len(missing)):
        try:
            future.result()
        except TwinprintError as error:
            raise type(error)(f"{path}: {error}") from error
    return sources
