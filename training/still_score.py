"""Fit the scores for a pair of pictures: `python -m training.still_score CORPUS`.

It reads only the training share of CORPUS/photos, CORPUS/lookalikes and CORPUS/clips.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training import drawn
from training.fitting import Sample, fit, save
from training.grabs import grabs
from training.material import (
    Photos,
    as_frame,
    as_original,
    as_query,
    random_copy,
    true_transform,
)
from training.views import another_view
from twinprint.evaluation.edits import stills
from twinprint.evaluation.edits.stills import STILL_EDITS, Edited
from twinprint.evaluation.split import is_training
from twinprint.media import Pixels, Video, open_media
from twinprint.media import operations as ops
from twinprint.media.base import size_of
from twinprint.media.operations import translation
from twinprint.methods.align import candidates, reel
from twinprint.methods.align.candidates import LOOK, look
from twinprint.methods.align.index import AlignIndex
from twinprint.methods.align.keys import picture_keys
from twinprint.methods.align.sightings import Sighting, verify
from twinprint.methods.align.thumbnail import View
from twinprint.methods.align.twins import is_twin
from twinprint.search.geometry import stretch
from twinprint.search.placement import Placement

_BEFORE_REGISTERING = "crop", "thumbnail", "jpeg", "colour", "meme", "blur", "noise", "watermark"


class Pairs:
    """Makers of samples. Each yields those of one try, which may be none."""

    def __init__(self, corpus: Path, rng: Generator) -> None:
        self.rng = rng
        self.photos, self.lookalikes = Photos(corpus / "photos"), Photos(corpus / "lookalikes")
        self.clips = [path for path in sorted(corpus.glob("clips/*")) if is_training(path)]

    def copy(self) -> Iterator[Sample]:
        """A photo or frame and its copy. What was registered may be an edited version itself."""
        rng = self.rng
        pool = self.lookalikes if rng.random() < 0.08 else self.photos
        number = int(rng.integers(len(pool)))
        pixels, source = pool[number], pool.name(number)
        if rng.random() < 0.1:
            source, (pixels,) = self._frames(0)
        copy = random_copy(pixels, rng, self.photos)
        if rng.random() < 0.15:
            edit = STILL_EDITS[rng.choice(_BEFORE_REGISTERING)]
            first = edit(pixels, rng, rng.uniform(0, 0.7), self._photo)
            back = copy.transform @ np.linalg.inv(first.transform)
            pixels, copy = first.pixels, Edited(copy.pixels, back, copy.region)
        yield from self._placed(pixels, copy, True, "copy", source)

    def icon(self) -> Iterator[Sample]:
        """A tiny picture that is only resized or saved again."""
        pixels = self._photo()
        small = ops.rescale(pixels, self.rng.uniform(16, 80) / min(size_of(pixels)))
        copy = stills.resized(small, ops.scaled_size(size_of(small), self.rng.choice([1, 1, 2, 4])))
        if self.rng.random() < 0.5:
            copy = copy.then(stills.in_place(ops.jpeg_round_trip(copy.pixels, 90)))
        yield from self._placed(small, copy, True, "icon", str(pixels.sum()))

    def design(self) -> Iterator[Sample]:
        """A drawn picture against another of its design, and at times against its own copy."""
        rng = self.rng
        draw, seed = drawn.DESIGNS[rng.integers(len(drawn.DESIGNS))], int(rng.integers(2**31))
        first, second = (draw(np.random.default_rng(seed), rng, self._photo) for _ in range(2))
        yield from self._placed(first, self._maybe_edited(second), False, draw.__name__, str(seed))
        if rng.random() < 0.6:
            copy = random_copy(first, rng, self.photos, cover=rng.random() < 0.2)
            yield from self._placed(first, copy, True, f"{draw.__name__} copy", str(seed))

    def view(self) -> Iterator[Sample]:
        number = int(self.rng.integers(len(self.photos)))
        pixels, source = self.photos[number], self.photos.name(number)
        second = another_view(pixels, self._photo(), self.rng)
        yield from self._placed(pixels, self._maybe_edited(second), False, "view", source)

    def moved(self) -> Iterator[Sample]:
        """Two frames of a clip between which the camera moved, and the scene changed with it."""
        name, frames = self._frames(4)
        first, second = frames[0], frames[self.rng.integers(len(frames) // 2, len(frames))]
        original, query = as_original(first), as_query(second)
        for guess in islice(look(_indexed([original]), query.grey, LOOK), 1):
            seen = verify(original, query, guess.placement(original.size, query.size))
            if (
                seen
                and seen.agreeing < 0.75
                and seen.placement.query_share * seen.placement.original_share < 0.9
            ):
                yield Sample(seen.evidence, False, "moved", name)
                for _ in range(3):
                    copy = random_copy(second, self.rng, self.photos)
                    back = (
                        translation(0.5, 0.5)
                        @ seen.placement.transform
                        @ stretch(size_of(first), original.size)
                        @ translation(-0.5, -0.5)
                    )
                    yield from self._placed(
                        first, replace(copy, transform=copy.transform @ back), False, "moved", name
                    )

    def simple(self, count: int) -> Iterator[Sample]:
        """Plain pictures against their copies, and against what else the index offers."""
        rng = self.rng
        pictures = [drawn.plain(rng, rng, self._photo) for _ in range(count)]
        originals = [as_original(pixels) for pixels in pictures]
        index = _indexed(originals)
        for number, pixels in enumerate(pictures):
            copy = random_copy(pixels, rng, self.photos, cover=False)
            yield from self._placed(pixels, copy, True, "plain copy", str(number))
            other = drawn.DESIGNS[rng.integers(len(drawn.DESIGNS))](rng, rng, self._photo)
            for query in copy.pixels, other:
                for _, seen in _offered(index, originals, as_query(query), number):
                    yield Sample(seen.evidence, False, "plain", str(number))

    def strangers(self, pool: Photos, tries: int) -> Iterator[Sample]:
        """What the index offers for a picture, among the other pictures of its pool."""
        originals = [as_original(pool[number]) for number in range(len(pool))]
        index, found = _indexed(originals), list[int]()
        for turn in range(tries):
            # Each picture once as it is; then, edited, those that have the closest look-alikes.
            pixels = pool[number := turn if turn < len(pool) else int(self.rng.choice(found))]
            if turn >= len(pool):
                grounds = self.lookalikes if pool is self.photos else self.photos
                pixels = random_copy(pixels, self.rng, grounds).pixels
            for other, seen in _offered(index, originals, as_query(pixels), number):
                if turn < len(pool):
                    found += [number] * (1 + int(40 * seen.agreeing**2))
                pair = sorted((pool.name(number), pool.name(other)))
                yield Sample(seen.evidence, False, "stranger", " ".join(pair))

    def _photo(self) -> Pixels:
        return self.photos.any(self.rng)

    def _frames(self, seconds: int) -> tuple[str, list[Pixels]]:
        path = self.clips[self.rng.integers(len(self.clips))]
        with open_media(path) as video:
            assert isinstance(video, Video)
            return path.name, [frame.rgb() for _, frame in islice(video.frames(2), 2 * seconds + 1)]

    def _maybe_edited(self, pixels: Pixels) -> Edited:
        if self.rng.random() < 0.5:
            return stills.in_place(ops.jpeg_round_trip(pixels, 90))
        return random_copy(pixels, self.rng, self.photos)

    def _placed(
        self, pixels: Pixels, copy: Edited, is_copy: bool, kind: str, source: str
    ) -> Iterator[Sample]:
        """Verify the pair from near its true placement."""
        as_video = self.rng.random() < 0.2 and kind != "icon"
        original = as_frame(pixels, self.rng) if as_video else as_original(pixels)
        query = as_query(copy.pixels)
        near = true_transform(pixels, copy, original, query) @ translation(
            *self.rng.normal(0, 0.4, 2)
        )
        guess = Placement(near, original.size, query.size)
        if original.has_detail and (seen := verify(original, query, guess)):
            if not is_copy and is_twin(original, query, seen.placement):
                print(f"A look-alike passes for a twin: {kind} {source}")
            yield Sample(seen.evidence, is_copy, kind, source)


def _indexed(originals: list[View]) -> AlignIndex:
    index = AlignIndex()
    for number, original in enumerate(originals):
        keys = picture_keys(original.grey, 0)
        index.add(np.full(len(keys), number), keys)
    return index


def _offered(
    index: AlignIndex, originals: list[View], query: View, own: int
) -> Iterator[tuple[int, Sighting]]:
    guesses = list(islice(candidates.by_outline(index, query.grey.pixels, np.eye(3)), 3))
    guesses += islice(look(index, query.grey, LOOK), 6)
    for guess in {(g.id, g.anchors is None): g for g in guesses if g.id != own}.values():
        original = originals[guess.id]
        placement = guess.placement(original.size, query.size)
        worth = guess.is_worth_trying(original.grey, query.grey, placement)
        if worth and (seen := verify(original, query, placement)):
            yield guess.id, seen


def collect(corpus: Path) -> list[Sample]:
    pairs = Pairs(corpus, np.random.default_rng(2))
    tries = {
        pairs.copy: 10_000,
        pairs.icon: 250,
        pairs.design: 3000,
        pairs.view: 1500,
        pairs.moved: 800,
    }
    samples = [sample for make, count in tries.items() for _ in range(count) for sample in make()]
    samples += pairs.simple(500)
    samples += pairs.strangers(pairs.photos, 3600)
    samples += pairs.strangers(pairs.lookalikes, 400)
    return samples


def for_frames(samples: list[Sample], corpus: Path) -> list[Sample]:
    """True frame grabs, and those of the samples that are as small as a video's frames."""
    pairs = Pairs(corpus, np.random.default_rng(4))
    small = [sample for sample in samples if sample.evidence["pixels"] < np.log(1.3 * reel.AREA)]
    return small + [s for clip in pairs.clips[:230] for s in grabs(clip, pairs.photos, pairs.rng)]


def main(corpus: Path) -> None:
    samples = collect(corpus)
    # A catalogue in use meets look-alikes more often than these samples do, and copies less.
    save(fit(samples, networks=5, units=40, penalty=0.25, epochs=100, caution=3), "still_score")
    samples = for_frames(samples, corpus)
    save(fit(samples, networks=5, units=24, penalty=0.3, epochs=200, caution=3), "frame_score")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
