"""Carry out plans: edit a file, save the copy and record what it holds."""

import io
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from twinprint.errors import TwinprintError
from twinprint.evaluation.cache import load_truth
from twinprint.evaluation.digests import digest
from twinprint.evaluation.edits.footage import Footage, read_footage
from twinprint.evaluation.edits.sound import PIECE, SOUND_EDITS, encode_mp3
from twinprint.evaluation.edits.stills import STILL_EDITS
from twinprint.evaluation.edits.video import VIDEO_EDITS, Supply
from twinprint.evaluation.geometry import Corners
from twinprint.evaluation.library import Item
from twinprint.evaluation.records import Query, Truth
from twinprint.evaluation.workshop import Workshop
from twinprint.media import Pixels, Still, Video, open_any, open_media
from twinprint.media.base import Samples
from twinprint.media.clips import encode_clip, h264
from twinprint.media.operations import scaled_size
from twinprint.media.sound import read_samples
from twinprint.records import Polygon, Segment
from twinprint.workers import report

EDITS_VERSION = 1
"""Raise it when an edit changes, and cached copies are made again."""
LONGEST_SIDE = 1280
"""A larger picture is shrunk before it is edited, as sites do with an upload."""
TIMED_RATE = 10.0
"""Frames a second below which a video is too coarse to score times to half a second."""
FIXED_CAMERA = "fixed-camera"
"""In place of an edit: the stretch is only cut out and encoded again."""
_JPEG_QUALITY = 90


@dataclass(frozen=True)
class Cut:
    """A picture, or a stretch of a video or sound."""

    item: Item
    registered: bool
    start: float = 0.0
    duration: float = 0.0


@dataclass(frozen=True)
class Plan:
    name: str
    source: Cut
    edit: str
    strength: float = 0.0
    seed: int = 0
    strangers: tuple[Cut, ...] = ()
    siblings: tuple[Cut, ...] = ()

    def key(self) -> str:
        return digest(EDITS_VERSION, astuple(self))

    def path(self, folder: Path) -> Path:
        suffix = {"image": "jpg", "video": "mp4", "audio": "mp3"}[self.source.item.kind]
        return folder / f"{self.name}.{self.key()[:8]}.{suffix}"


def make_copies(plans: Sequence[Plan], workshop: Workshop) -> tuple[list[Query], list[str]]:
    """A query for each plan, and a sentence for each that failed."""
    folder = workshop.folder / "copies"
    folder.mkdir(exist_ok=True)
    for plan in plans:
        if not plan.path(folder).is_file():
            workshop.cache.discard(plan.key())
    queries, problems = [], []
    keyed = {plan.key(): plan for plan in plans}
    for plan, truth in workshop.each("Editing", partial(_make_copy, folder), keyed):
        if isinstance(truth, TwinprintError):
            problems.append(f"{plan.source.item.path} could not be edited ({plan.edit}): {truth}")
            continue
        query = Query(
            name=plan.name,
            kind=plan.source.item.kind,
            source=plan.path(folder),
            truth=tuple(map(load_truth, truth)),
            edit=plan.edit,
            strength=plan.strength,
            tags={"from": plan.source.item.name},
        )
        queries.append(query)
    return queries, problems


def _make_copy(folder: Path, plan: Plan) -> list[dict[str, Any]]:
    edit = {"image": _edit_still, "video": _edit_video, "audio": _edit_sound}[plan.source.item.kind]
    content, truth = edit(plan)
    plan.path(folder).write_bytes(content)
    return [asdict(each) for each in truth]


def _edit_still(plan: Plan) -> tuple[bytes, list[Truth]]:
    edited = STILL_EDITS[plan.edit](
        _read_picture(plan.source),
        np.random.default_rng(plan.seed),
        plan.strength,
        lambda: _read_picture(plan.strangers[0]),
    )
    buffer = io.BytesIO()
    Image.fromarray(edited.pixels).save(buffer, "JPEG", quality=_JPEG_QUALITY)
    truth = Truth(plan.source.item.name, _polygon(edited.region))
    return buffer.getvalue(), [truth] if plan.source.registered else []


def _edit_video(plan: Plan) -> tuple[bytes, list[Truth]]:
    footage = _read_footage(plan.source)
    if plan.edit != FIXED_CAMERA:
        strangers, siblings = cycle(plan.strangers), cycle(plan.siblings)
        supply = Supply(
            lambda: _read_footage(next(strangers)), lambda: _read_footage(next(siblings))
        )
        rng = np.random.default_rng(plan.seed)
        footage = VIDEO_EDITS[plan.edit](footage, rng, plan.strength, supply)
    truth = []
    for item in dict.fromkeys(cut.item for cut in (plan.source, *plan.siblings) if cut.registered):
        if pieces := [piece for piece in footage.pieces if piece.source == item.name]:
            segments = tuple(piece.segment for piece in pieces) if item.rate >= TIMED_RATE else ()
            truth.append(Truth(item.name, _polygon(pieces[0].region), segments))
    return encode_clip(footage.frames(), footage.rate, h264(footage.crf)), truth


def _edit_sound(plan: Plan) -> tuple[bytes, list[Truth]]:
    rng, cut = np.random.default_rng(plan.seed), plan.source
    seconds = min(PIECE, cut.duration)
    start = cut.start + rng.uniform(0, cut.duration - seconds)
    edited = SOUND_EDITS[plan.edit](
        _read_sound(cut, start, seconds),
        rng,
        plan.strength,
        lambda: _read_sound(other := plan.strangers[0], other.start, other.duration),
    )
    segment = Segment((0, seconds / edited.tempo), (start, start + seconds), edited.tempo)
    truth = [Truth(cut.item.name, segments=(segment,))] if cut.registered else []
    return encode_mp3(edited.samples, edited.bit_rate), truth


def _read_sound(cut: Cut, start: float, seconds: float) -> Samples:
    with open_any(cut.item.path, progress=report) as media:
        return read_samples(media, start, seconds)


def _read_picture(cut: Cut) -> Pixels:
    with open_media(cut.item.path) as still:
        assert isinstance(still, Still)
        page = next(still.pages())
        return page.rgb(scaled_size(page.size, min(1.0, LONGEST_SIDE / max(page.size))))


def _read_footage(cut: Cut) -> Footage:
    with open_media(cut.item.path, progress=report) as video:
        assert isinstance(video, Video)
        return read_footage(cut.item.name, video, cut.start, cut.duration, cut.item.rate)


def _polygon(corners: Corners) -> Polygon:
    return tuple((round(x, 1), round(y, 1)) for x, y in corners.tolist())
