"""The method: a query is hashed in eight orientations, and the best of them is reported."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinprint.errors import FormatError, TooLittleDetail
from twinprint.media import Media
from twinprint.methods.base import Fetch, Method
from twinprint.methods.pdq.comparison import THRESHOLD, Comparison
from twinprint.methods.pdq.hashes import MIN_QUALITY, VERSION, Hashes, listed_stills
from twinprint.methods.pdq.hashing import MIRRORED
from twinprint.methods.pdq.index import KEY, HammingIndex, as_keys
from twinprint.methods.pdq.sampling import Sampling, hash_media, sample_query
from twinprint.records import Finding


class Pdq(Method[HammingIndex]):
    name = "pdq"
    version = VERSION
    keys_version = 1
    kinds = frozenset({"image", "video"})
    threshold = THRESHOLD

    def fingerprint(self, media: Media) -> bytes:
        hashes = hash_media(media)
        _require_detail(hashes)
        return hashes.to_bytes()

    def keys(self, fingerprint: bytes) -> NDArray[Any]:
        hashes = Hashes.from_bytes(fingerprint)
        return as_keys(hashes.bits[hashes.usable])

    def keys_of_many(self, fingerprints: Sequence[bytes]) -> tuple[NDArray[np.intp], NDArray[Any]]:
        """As `index.flat.FlatKeyed` asks."""
        is_still, bits = listed_stills(fingerprints)
        owners, keys = [np.flatnonzero(is_still)], [bits.reshape(-1).view(KEY)]
        for place in np.flatnonzero(~is_still).tolist():
            with suppress(FormatError):
                keys.append(self.keys(fingerprints[place]))
                owners.append(np.full(len(keys[-1]), place))
        order = np.concatenate(owners).argsort(kind="stable")
        return np.concatenate(owners)[order], np.concatenate(keys)[order]

    def new_index(self) -> HammingIndex:
        return HammingIndex()

    def search(self, query: Media, index: HammingIndex, fetch: Fetch) -> dict[int, Finding]:
        return _search(sample_query(query), index, fetch)

    def search_fingerprint(
        self, query: bytes, index: HammingIndex, fetch: Fetch
    ) -> dict[int, Finding]:
        """A hash cannot be turned, so this finds upright copies only."""
        hashes = Hashes.from_bytes(query)
        return _search([Sampling(hashes, hashes.bits[None])], index, fetch)

    def compare(self, fingerprint: bytes, query: Media) -> Finding | None:
        """With no index in the way, even unrelated media get their score."""
        samplings = _with_detail(sample_query(query))
        original = Hashes.from_bytes(fingerprint)
        if not original.usable.any():
            return None
        return _best(samplings, range(len(MIRRORED)), original)


def _search(query: list[Sampling], index: HammingIndex, fetch: Fetch) -> dict[int, Finding]:
    query = _with_detail(query)
    usable = np.concatenate([each.orientations[:, each.hashes.usable] for each in query], axis=1)
    candidates = defaultdict(list)
    for turn, bits in enumerate(usable):
        for id_ in index.near(bits):
            candidates[id_].append(turn)
    return {
        id_: _best(query, turns, Hashes.from_bytes(fingerprint))
        for id_, turns in candidates.items()
        if (fingerprint := fetch(id_))
    }


def _best(query: list[Sampling], turns: Iterable[int], original: Hashes) -> Finding:
    comparisons = (
        (Comparison(each.hashes, each.orientations[turn], original), turn)
        for turn in turns
        for each in query
    )
    best, turn = max(comparisons, key=lambda pair: pair[0].score)
    return best.finding(mirrored=MIRRORED[turn])


def _with_detail(samplings: list[Sampling]) -> list[Sampling]:
    usable = [each for each in samplings if each.hashes.usable.any()]
    if not usable:
        _require_detail(samplings[0].hashes)
    return usable


def _require_detail(hashes: Hashes) -> None:
    if not hashes.usable.any():
        raise TooLittleDetail(
            f"The {hashes.kind} has too little detail for PDQ: "
            f"its quality is {hashes.table['quality'].max()}, and {MIN_QUALITY} is needed."
        )
