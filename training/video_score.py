"""Fit the score for a run of video frames: `python -m training.video_score CORPUS`.

It reads only the training share of CORPUS/clips. The search that gathers the
samples is steered by the scores in place, so fit the score for stills first.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training.fitting import Sample, fit, save
from twinprint.evaluation.edits import stills
from twinprint.evaluation.edits.footage import Footage, read_footage
from twinprint.evaluation.edits.video import VIDEO_EDITS, Supply
from twinprint.evaluation.split import is_training
from twinprint.media import Pixels, Video, fit_area, open_media
from twinprint.media.clips import encode_clip, h264
from twinprint.media.memory import ArrayVideo
from twinprint.methods.align.fingerprint import proxy
from twinprint.methods.align.fingerprint.gallery import Gallery
from twinprint.methods.align.fingerprint.proxy import RATE
from twinprint.methods.align.method import Align
from twinprint.methods.align.retrieve.candidates import LOOK
from twinprint.methods.align.retrieve.index import AlignIndex
from twinprint.methods.align.video.runs import Run
from twinprint.methods.align.video.search import VideoSearch

_EDITS = [name for name in VIDEO_EDITS if not name.startswith("compilation")]
_EDITS += 5 * ["chain"] + ["compress", "filmed-screen"]
_REPEAT = 1.8  # as evidence counts it: motion that correlates at 0.84


class Shelf:
    """A catalogue in memory."""

    def __init__(self, videos: dict[str, Footage]) -> None:
        self.names, self._index = list(videos), AlignIndex()
        self._fingerprints = [
            proxy.record(ArrayVideo(list(footage.frames()), footage.rate))
            for footage in videos.values()
        ]
        for number, fingerprint in enumerate(self._fingerprints):
            keys = Align().keys(fingerprint)
            self._index.add(np.full(len(keys), number), keys)

    def runs(self, query: Footage) -> Iterator[tuple[str, Run]]:
        clip = encode_clip(query.frames(), query.rate, h264(query.crf, "superfast"))
        with open_media(clip) as video:
            assert isinstance(video, Video)
            frames = proxy.sampled(video, fit_area(video.size, LOOK.area))
            search = VideoSearch(frames, self._index, Gallery(self._fingerprints.__getitem__))
        for number, runs in search.runs.items():
            yield from ((self.names[number], run) for run in runs if run.evidence and not run.still)


class Pairs:
    """Makers of samples. Each yields those of one try, which may be none."""

    def __init__(self, corpus: Path, rng: Generator) -> None:
        self.rng = rng
        self.clips = [path for path in sorted(corpus.glob("clips/*")) if is_training(path)]

    def copy(self) -> Iterator[Sample]:
        """Copies of some or all of a video."""
        name, footage = self._any()
        shelf = Shelf({name: footage})
        for _ in range(3):
            query = self._edited(self._stretch(footage))
            for _, run in shelf.runs(query):
                if _is_right(run, query, footage):
                    yield Sample(run.evidence or {}, True, "copy", name)

    def later(self) -> Iterator[Sample]:
        """The same scene at another time."""
        name, footage = self._any()
        middle = footage.duration / 2
        first, second = self.rng.permutation([0, middle + 0.25]).tolist()
        shelf = Shelf({name: footage.cut(first, middle - 0.25)})
        query = footage.cut(second, middle - 0.25)
        for copy in query, self._edited(query):
            yield from (
                Sample(run.evidence or {}, False, "later", name) for _, run in shelf.runs(copy)
            )

    def dressed(self) -> Iterator[Sample]:
        """Two videos under the same captions, logo and bars, which may fade in alike."""
        seed, supply = self.rng.integers(2**31), Supply(self._other, self._other)
        pair = []
        for _ in range(2):
            footage = self._other().each_frame(lambda p, _: stills.resized(p, (352, 198)))
            design = np.random.default_rng(seed)
            black, dark = design.choice([0, 1, 2]), design.uniform(0.01, 1)
            footage = footage.each_frame(partial(_faded, black=black, over=dark))
            for edit in ("mirror-caption", "bars-logo")[design.integers(2) :]:
                footage = VIDEO_EDITS[edit](footage, design, 2 * design.random(), supply)
            pair.append(footage)
        if pair[0].pieces[0].source != pair[1].pieces[0].source:
            for _, run in Shelf({"": pair[0]}).runs(pair[1]):
                yield Sample(run.evidence or {}, False, "dressed", str(seed))

    def _any(self) -> tuple[str, Footage]:
        # The first clips have the higher frame rates, which are the usual ones.
        path = self.clips[int(len(self.clips) * self.rng.random() ** 1.5)]
        with open_media(path) as video:
            assert isinstance(video, Video) and video.duration
            rate = self.rng.choice([12, 15])
            return path.name, read_footage(path.name, video, 0, video.duration, rate)

    def _other(self) -> Footage:
        return self._any()[1]

    def _stretch(
        self,
        footage: Footage,
    ) -> Footage:
        length = min(footage.duration, self.rng.choice([1, 1.5, 2, 3, 4, 6]))
        return footage.cut(self.rng.uniform(0, footage.duration - length), length)

    def _edited(self, footage: Footage) -> Footage:
        if self.rng.random() < 0.1:
            return replace(footage, crf=int(self.rng.integers(20, 40)))
        edit = VIDEO_EDITS[self.rng.choice(_EDITS)]
        return edit(footage, self.rng, self.rng.random(), Supply(self._other, self._other))


def _faded(pixels: Pixels, time: float, black: float, over: float) -> stills.Edited:
    return stills.in_place((pixels * np.clip((time - black) / over, 0, 1)).astype(np.uint8))


def _is_right(run: Run, query: Footage, original: Footage) -> bool:
    """Whether a run has the time of the copy, at both of its ends."""
    (whole,) = original.pieces
    truth = next(piece.segment for piece in query.pieces if piece.source == whole.source)
    times = np.array([run.line.start, run.line.stop - 1]) / RATE
    shown = np.interp(times, truth.query, truth.original[:: 1 if (truth.speed or 1) > 0 else -1])
    found = whole.segment.original[0] + run.line.at(times * RATE) / RATE
    return bool(np.abs(found - shown).max() < 0.6)


def collect(corpus: Path) -> list[Sample]:
    pairs = Pairs(corpus, np.random.default_rng(3))
    tries = {pairs.copy: 380, pairs.later: 450, pairs.dressed: 120}
    samples = [sample for make, count in tries.items() for _ in range(count) for sample in make()]
    return without_repeats(samples)


def without_repeats(samples: list[Sample]) -> list[Sample]:
    """Some clips loop or replay a shot, so their halves are true copies and no look-alikes."""
    looping = {s.source for s in samples if s.kind == "later" and s.evidence["own_50%"] > _REPEAT}
    return [s for s in samples if s.kind != "later" or s.source not in looping]


if __name__ == "__main__":
    # The look-alikes are already the hardest there are, and outnumber the copies.
    model = fit(
        collect(Path(sys.argv[1])), networks=6, units=12, penalty=0.3, epochs=300, caution=1
    )
    save(model)
