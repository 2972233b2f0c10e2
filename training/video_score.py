"""Fit the score for a run of video frames: `python -m training.video_score CORPUS`.

It reads only the training share of CORPUS/clips. Each clip is cut in two. An edited piece of one
half is a copy of that half, and another moment of the other. The verifier's answer is part of the
evidence, so fit the verifier first.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from training.fitting import Sample, fit, save
from twinprint.errors import TooLittleDetail
from twinprint.evaluation.edits import stills
from twinprint.evaluation.edits.footage import Footage, from_frames, join
from twinprint.evaluation.edits.video import VIDEO_EDITS, Supply
from twinprint.evaluation.split import is_training
from twinprint.media import Pixels, Video, fit_area, open_media
from twinprint.media.clips import encode_clip, h264
from twinprint.media.memory import ArrayVideo
from twinprint.methods.align.fingerprint import proxy
from twinprint.methods.align.fingerprint.gallery import Gallery
from twinprint.methods.align.fingerprint.proxy import RATE
from twinprint.methods.align.method import Align
from twinprint.methods.align.video.runs import Run
from twinprint.methods.align.video.score import Model
from twinprint.methods.align.video.search import VideoSearch
from twinprint.records import Segment

_CLIPS, _QUERIES = 210, 2  # the first clips have the usual frame rates; queries for each half
_FRAME_RATE, _AREA = 12, 288 * 162
_REPEAT = 2.0  # as evidence counts it: motion that correlates at 0.87
_CALM, _QUIET = -3.5, -4.2  # likewise: no more change than coding gives an original, and a query


class Trial(NamedTuple):
    """A query, and the one original in which it is looked for."""

    fingerprint: bytes
    query: bytes
    kind: str
    source: str
    truth: Segment | None = None


def _drifting(footage: Footage, rng: Generator, _: Footage) -> Footage:
    size, (first, last) = footage.size, rng.uniform(1.05, 1.7, 2)
    start = rng.random(2)
    end = (start + rng.normal(0, 0.25, 2) * footage.duration).clip(0, 1)

    def moved(pixels: Pixels, time: float) -> stills.Edited:
        share = time / footage.duration
        zoom = first + (last - first) * share * 0.5
        x, y = (1 - zoom) * (start + (end - start) * share) * size
        return stills.in_place(cv2.warpAffine(pixels, np.array([[zoom, 0, x], [0, zoom, y]]), size))

    return footage.each_frame(moved)


def _mixed(footage: Footage, rng: Generator, other: Footage) -> Footage:
    """With other footage, all over or in an inset."""
    (width, height), share, inset = footage.size, rng.uniform(0.3, 0.55), rng.random() < 0.5
    size = (int(width * share), int(height * share)) if inset else (width, height)
    x, y = (rng.random(2) * np.subtract(footage.size, size)).astype(int)

    def mixed(pixels: Pixels, time: float) -> stills.Edited:
        pixels, top, weight = (
            pixels.copy(),
            cv2.resize(other.frame_at(time), size),
            1.0 if inset else share,
        )
        under = pixels[y : y + size[1], x : x + size[0]]
        under[:] = cv2.addWeighted(under, 1 - weight, top, weight, 0)
        return stills.in_place(pixels)

    return footage.each_frame(mixed)


def _toned(footage: Footage, rng: Generator, _: Footage) -> Footage:
    curve = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.4)) * 255 * rng.uniform(0.2, 1)
    return footage.each_frame(lambda p, _: stills.in_place(cv2.LUT(p, curve.astype(np.uint8))))


def _crushed(footage: Footage, rng: Generator, _: Footage) -> Footage:
    size = fit_area(footage.size, int(_AREA * rng.uniform(0.3, 0.8)))
    small = footage.each_frame(lambda p, _: stills.resized(p, size))
    return replace(small, crf=int(rng.integers(30, 39)))


def _edited(footage: Footage, rng: Generator, others: list[Footage]) -> Footage:
    def other() -> Footage:
        return others[rng.integers(len(others))]

    names = [n for n in VIDEO_EDITS if not n.startswith(("compilation", "chain", "excerpt"))]
    if rng.random() < 0.4:
        footage = VIDEO_EDITS[rng.choice(names)](footage, rng, rng.random(), Supply(other, other))
    for edit, share in (_drifting, 0.2), (_mixed, 0.25), (_toned, 0.2), (_crushed, 0.2):
        if rng.random() < share:
            footage = edit(footage, rng, other())
    return footage


def _dressed(footage: Footage, seed: int) -> Footage:
    """Under captions and a logo that depend only on the seed, fading in."""
    design = np.random.default_rng(seed)
    black, over = design.choice([0, 0.7]), design.uniform(0.01, 1)

    def faded(pixels: Pixels, time: float) -> stills.Edited:
        shown = cv2.resize(pixels, (288, 162)) * np.clip((time - black) / over, 0, 1)
        return stills.in_place(shown.astype(np.uint8))

    footage = footage.each_frame(faded)
    supply = Supply(lambda: footage, lambda: footage)
    for edit in ("mirror-caption", "bars-logo")[design.integers(2) :]:
        footage = VIDEO_EDITS[edit](footage, design, 2 * design.random(), supply)
    return footage


def _halves(path: Path) -> list[Footage]:
    with open_media(path) as video:
        assert isinstance(video, Video)
        size = fit_area(video.size, _AREA)
        frames = [picture.rgb(size) for _, picture in video.frames(_FRAME_RATE)]
    count = min(len(frames) // 2 - 2, 3 * _FRAME_RATE)
    return [from_frames(path.name, part, _FRAME_RATE) for part in (frames[:count], frames[-count:])]


def _frozen(footage: Footage) -> Footage:
    return from_frames(footage.pieces[0].source, [footage.frame_at(1)] * 24, _FRAME_RATE)


def _recorded(footage: Footage) -> bytes:
    try:
        return proxy.record(ArrayVideo(list(footage.frames()), footage.rate))
    except TooLittleDetail:
        return b""


def _saved(footage: Footage) -> bytes:
    return encode_clip(footage.frames(), footage.rate, h264(footage.crf, "superfast"))


def trials(corpus: Path) -> Iterator[Trial]:
    rng = np.random.default_rng(3)
    paths = [path for path in sorted(corpus.glob("clips/*")) if is_training(path)][:_CLIPS]
    others = [_halves(path)[0] for path in paths[-8:]]
    for number, path in enumerate(paths[:-8]):
        halves = _halves(path)
        for pair in (halves, list(map(_frozen, halves)))[: 1 + (number % 3 == 0)]:
            prints = list(map(_recorded, pair))
            for turn in range(2 * _QUERIES if pair is halves else 2):
                side, trial = turn % 2, partial(Trial, source=path.name)
                length = min(pair[side].duration, rng.choice([0.5, 1, 1, 2, 3]))
                piece = pair[side].cut(rng.uniform(0, pair[side].duration - length), length)
                query = _edited(piece, rng, others)
                if rng.random() < 0.15:
                    other = others[turn].each_frame(lambda p, _: stills.resized(p, query.size))  # noqa: B023
                    query = join([query, other.cut(0, 0.5)])
                truth = next(each.segment for each in query.pieces if each.source == path.name)
                clip = _saved(query)
                yield trial(prints[side], clip, "copy", truth=truth)
                if turn < 2:
                    yield trial(prints[1 - side], clip, "later")
                elif turn == 3 and number % 6 == 0:
                    yield trial(_recorded(_frozen(pair[0])), clip, "later")
        if number % 5 == 0:
            first, second = (_dressed(each, number) for each in (halves[0], others[number % 8]))
            yield Trial(_recorded(first), _saved(second), "dressed", path.name)


def samples_of(trial: Trial) -> Iterator[Sample]:
    if not trial.fingerprint:
        return
    search = VideoSearch(Align().index_of(trial.fingerprint), Gallery(lambda _: trial.fingerprint))
    with open_media(trial.query) as video:
        assert isinstance(video, Video)
        list(search.read(proxy.sampled(video, video.size)))
    for run in search.found[1].runs:
        if run.evidence and (not trial.truth or run.still or _is_right(run, trial.truth)):
            yield Sample(run.evidence, bool(trial.truth), trial.kind, trial.source)


def _is_right(run: Run, truth: Segment) -> bool:
    """Whether a run spans most of the copy, and has its time at both ends."""
    times = np.array([run.line.start, run.line.stop - 1]) / RATE
    shown = np.interp(times, truth.query, truth.original[:: 1 if (truth.speed or 1) > 0 else -1])
    spans = len(run.line) / RATE > 0.6 * np.ptp(truth.query)
    return bool(spans and np.abs(run.line.at(times * RATE) / RATE - shown).max() < 0.35)


def without_repeats(samples: list[Sample]) -> list[Sample]:
    """The halves of a clip that loops, or that holds one picture, are no look-alikes but copies."""
    later = [sample for sample in samples if sample.kind == "later"]
    looping = {sample.source for sample in later if sample.evidence["own_50%"] > _REPEAT}
    return [s for s in samples if s.kind != "later" or not (s.source in looping or _is_held(s))]


def _is_held(sample: Sample) -> bool:
    evidence = sample.evidence
    moving = max(evidence[name] for name in ("scene_activity", "motion_peak", "pose_peak"))
    return (
        moving < _CALM and evidence["own_query_amount"] < _QUIET and evidence["still_log_odds"] > 0
    )


def fitted(samples: list[Sample]) -> Model:
    """A miss is forgiven sooner than a false match."""
    return fit(without_repeats(samples), networks=8, units=10, penalty=6, steps=120, caution=2)


if __name__ == "__main__":
    save(fitted([sample for trial in trials(Path(sys.argv[1])) for sample in samples_of(trial)]))
