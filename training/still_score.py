"""Fit the score for a pair of pictures: `python -m training.still_score CORPUS`.

It reads only the training share of CORPUS/photos, CORPUS/lookalikes and CORPUS/clips.
"""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training import drawn
from training.fitting import Sample, fit, save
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
from twinprint.media import Pixels, open_media
from twinprint.media import operations as ops
from twinprint.methods.align import candidates
from twinprint.methods.align.index import AlignIndex
from twinprint.methods.align.keys import keypoints_at, picture_keys
from twinprint.methods.align.sightings import LOOK, verify
from twinprint.search.geometry import shift, size_of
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
        pixels, source = pool[number], pool.paths[number].name
        if rng.random() < 0.1:
            source, pixels = self._frame()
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
        pixels, source = self.photos[number], self.photos.paths[number].name
        second = another_view(pixels, self._photo(), self.rng)
        yield from self._placed(pixels, self._maybe_edited(second), False, "view", source)

    def strangers(self, pool: Photos, tries: int) -> Iterator[Sample]:
        """What the index offers for a picture, among the other pictures of its pool."""
        originals = [as_original(pool[number]) for number in range(len(pool))]
        keys = [picture_keys(original.grey, 0) for original in originals]
        index = AlignIndex()
        index.add(np.repeat(np.arange(len(pool)), list(map(len, keys))), np.concatenate(keys))
        found: list[int] = []
        for turn in range(tries):
            # Each picture once as it is; then, edited, mostly those that have look-alikes.
            pixels = pool[number := turn if turn < len(pool) else int(self.rng.choice(found))]
            if turn >= len(pool):
                grounds = self.lookalikes if pool is self.photos else self.photos
                pixels = random_copy(pixels, self.rng, grounds).pixels
            query = as_query(pixels)
            guesses = list(islice(candidates.by_outline(index, query.grey.pixels, np.eye(3)), 4))
            guesses += islice(candidates.by_keypoints(index, keypoints_at(query.grey, *LOOK)), 7)
            for guess in {(g.id, g.anchors is None): g for g in guesses if g.id != number}.values():
                original = originals[guess.id]
                if seen := verify(original, query, guess.placement(original.size, query.size)):
                    found.append(number)
                    pair = pool.paths[number].name, pool.paths[guess.id].name
                    yield Sample(seen.evidence, False, "stranger", " ".join(sorted(pair)))

    def _photo(self) -> Pixels:
        return self.photos.any(self.rng)

    def _frame(self) -> tuple[str, Pixels]:
        path = self.clips[self.rng.integers(len(self.clips))]
        with open_media(path) as video:
            return path.name, next(video.frames())[1].rgb()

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
        near = true_transform(pixels, copy, original, query) @ shift(*self.rng.normal(0, 0.4, 2))
        guess = Placement(near, original.size, query.size)
        if original.has_detail and (seen := verify(original, query, guess)):
            yield Sample(seen.evidence, is_copy, kind, source)


def collect(corpus: Path) -> list[Sample]:
    pairs = Pairs(corpus, np.random.default_rng(2))
    tries = {pairs.copy: 6000, pairs.icon: 200, pairs.design: 2200, pairs.view: 1500}
    samples = [sample for make, count in tries.items() for _ in range(count) for sample in make()]
    samples += pairs.strangers(pairs.photos, 2400)
    samples += pairs.strangers(pairs.lookalikes, 300)
    return samples


if __name__ == "__main__":
    save(fit(collect(Path(sys.argv[1])), networks=6, units=32, penalty=0.1), "still_score")
