"""Make the verifier's samples in batches, and keep each batch on disk."""

import pickle
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from training.mining import Corpus, mined
from training.pairs import Pairs
from twinprint.methods.align.verify.planes import CELLS
from twinprint.methods.align.verify.verifier import KINDS

STEPS = 32
"""Of a plane's values, as they are kept, in one unit."""
MAKERS = {
    Pairs.photo_copy: 3000,
    Pairs.family_copy: 350,
    Pairs.plain_copy: 150,
    Pairs.icon: 60,
    Pairs.grab: 150,
    Pairs.real_copy: 250,
    Pairs.real_template: 550,
    Pairs.real_stranger: 1300,
    Pairs.moved_camera: 150,
    Pairs.template: 2000,
    Pairs.another_view: 300,
    Pairs.redrawn: 120,
    Pairs.dressed_alike: 400,
    Pairs.sharing_a_mark: 300,
    Pairs.tile: 250,
    Pairs.cover: 250,
    Pairs.meme: 120,
    Pairs.in_a_stack: 350,
    Pairs.slide: 150,
    Pairs.chance_likeness: 200,
}
"""How many samples each adds to a batch."""


def corpus_in(work: Path, folder: Path) -> Corpus:
    path = work / "corpus.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps(mined(folder)))
    return pickle.loads(path.read_bytes())


def batch(corpus: Corpus, work: Path, number: int) -> list[dict[str, NDArray]]:
    """For each maker: planes, kinds, and masks in 127ths, which are −1 where they are not known."""
    parts = []
    for make, count in MAKERS.items():
        path = work / f"{make.__name__}-{number}.npz"
        if not path.exists():
            pairs = Pairs(corpus, np.random.default_rng([number, *make.__name__.encode()]))
            planes, kinds, masks = [], [], []
            while len(planes) < count:
                for sample in make(pairs):
                    planes.append(np.rint(sample.planes * STEPS).astype(np.int8))
                    kinds.append(KINDS.index(sample.kind))
                    unknown = np.full((CELLS, CELLS), -1)
                    masks.append(unknown if sample.mask is None else 127 * sample.mask)
            np.savez(path, planes=planes, kinds=kinds, masks=np.array(masks).astype(np.int8))
        with np.load(path) as part:
            parts.append(dict(part))
    return parts
