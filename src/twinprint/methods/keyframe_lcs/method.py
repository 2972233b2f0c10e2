"""The method: keyframes find their originals through an index, and runs of them are scored."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from twinprint.media import Media
from twinprint.methods.base import Fetch, Method
from twinprint.methods.keyframe_lcs.comparison import (
    MATCH_DISTANCE,
    MATCH_SAMPLES,
    Comparison,
    ExpandedComparison,
    PaperComparison,
    StillComparison,
)
from twinprint.methods.keyframe_lcs.video_hash import VERSION, VideoHash
from twinprint.records import Finding
from twinprint.search.block_index import KEY, BlockIndex


class KeyframeLcs(Method[BlockIndex]):
    """Scores the expanded longest common substring, which survives trimming."""

    name = "keyframe-lcs"
    version = VERSION
    keys_version = 1
    kinds = frozenset({"image", "video"})
    threshold = 0.5  # From benchmarks/keyframe_lcs.py.
    _video_comparison: ClassVar[type[Comparison]] = ExpandedComparison

    def fingerprint(self, media: Media) -> bytes:
        return VideoHash.of(media).to_bytes()

    def keys(self, fingerprint: bytes) -> NDArray[Any]:
        hashes = VideoHash.from_bytes(fingerprint).hashes
        keys = np.empty(len(hashes), KEY)
        keys["keyframe"], keys["hash"] = np.arange(len(hashes)), hashes
        return keys

    def new_index(self) -> BlockIndex:
        return BlockIndex()

    def search(self, query: Media, index: BlockIndex, fetch: Fetch) -> dict[int, Finding]:
        return self.search_fingerprint(self.fingerprint(query), index, fetch)

    def search_fingerprint(
        self, query: bytes, index: BlockIndex, fetch: Fetch
    ) -> dict[int, Finding]:
        ours = VideoHash.from_bytes(query)
        candidates: dict[int, Comparison | None] = {}
        for row, frame_hash in enumerate(ours.hashes):
            for id_, hits in index.near(frame_hash, MATCH_DISTANCE).items():
                if id_ not in candidates:
                    theirs = fetch(id_)
                    candidates[id_] = self._begin(ours, theirs) if theirs else None
                if comparison := candidates[id_]:
                    comparison.add(row, hits["keyframe"], hits["distance"])
        return {
            id_: finding
            for id_, comparison in candidates.items()
            if comparison and (finding := comparison.finding())
        }

    def _begin(self, query: VideoHash, fingerprint: bytes) -> Comparison:
        original = VideoHash.from_bytes(fingerprint)
        timelines = query.timeline, original.timeline
        if any(timeline.kind == "image" for timeline in timelines):
            return StillComparison(query, original)
        # The paper's clips last two seconds or more, and its count means nothing for a short one.
        if any(timeline.samples < MATCH_SAMPLES for timeline in timelines):
            return ExpandedComparison(query, original)
        return self._video_comparison(query, original)


class PaperKeyframeLcs(KeyframeLcs):
    """Scores videos as the paper does: by the dropped frames along a run of keyframes."""

    _video_comparison = PaperComparison
