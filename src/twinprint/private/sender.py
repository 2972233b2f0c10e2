"""The sender: hashes media, and encrypts its keyframes and the file itself for one recipient."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from twinprint.errors import MediaError
from twinprint.features.block_hash import Frames
from twinprint.media import Progress, open_media
from twinprint.methods.keyframe_lcs.timeline import Timeline
from twinprint.methods.keyframe_lcs.video_hash import VideoHash
from twinprint.output_file import NewFile, StrPath, destination
from twinprint.private import envelope, packing, paillier
from twinprint.private.keys import PublicKey
from twinprint.private.sealed import Header, check_keyframes, write_sealed
from twinprint.private.streams import Stored, length_of, open_source
from twinprint.records import Kind
from twinprint.workers import Pool, alive, report

_GROUPS_PER_TASK = 4
"""With short exponents, fewer would not repay starting a worker and filling its table."""


@dataclass(frozen=True)
class Sealing:
    """What `seal` did."""

    kind: Kind
    keyframes: int
    warnings: tuple[str, ...]


def seal(
    source: Stored,
    to: PublicKey,
    out: StrPath | NewFile,
    *,
    uniform: bool = False,
    jobs: int | None = None,
    pool: Pool | None = None,
    progress: Progress | None = None,
) -> Sealing:
    """Write the picture or video `source` to the new file `out`, sealed for `to`.

    `uniform` draws Paillier's random factors from the whole group, which is slower and rests on
    one assumption fewer. `progress` is told the seconds read, with no total, and then the
    keyframes encrypted out of all. Plain frames stay in memory. To seal many files, share
    a `pool`: its workers keep their tables.
    """
    target = destination(out)
    media_key, share = envelope.sender_key(to)
    with open_source(source) as media, nullcontext(pool) if pool else Pool(jobs) as workers:
        state = _state_of(source)
        reading = progress and (lambda seconds, _: progress(seconds, None))
        timeline, frames, warnings = workers.call(_read_keyframes, source, progress=reading)
        header = Header(to.to_bytes(), to.bits, share, timeline, length_of(media))
        groups = _encrypt_on_every_core(frames, to, uniform, workers, progress)
        with target.writing() as file:
            write_sealed(file, header, groups, media, media_key)
            if _state_of(source) != state:
                raise MediaError("The file changed while it was being sealed.")
    return Sealing(timeline.kind, len(frames), warnings)


def _state_of(source: Stored) -> tuple[int, int, int] | None:
    if not isinstance(source, str | os.PathLike):
        return None
    status = Path(source).stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _read_keyframes(source: Stored) -> tuple[Timeline, Frames, tuple[str, ...]]:
    frames: list[Frames] = []

    def keep(frame: Frames) -> None:
        frames.append(frame)
        check_keyframes(len(frames))
        alive()

    with open_media(source, progress=report) as media:
        timeline = VideoHash.of(media, keep).timeline
        return timeline, np.stack(frames), tuple(media.warnings)


def _encrypt_on_every_core(
    frames: Frames, to: PublicKey, uniform: bool, pool: Pool, progress: Progress | None
) -> Iterator[paillier.Batch]:
    step = packing.group_size(to.bits) * (1 if uniform else _GROUPS_PER_TASK)
    starts = range(0, len(frames), step)
    task = partial(encrypt_frames, n=to.n, uniform=uniform)
    results = pool.map(task, (frames[start : start + step] for start in starts))
    for start, groups in zip(starts, results, strict=True):
        yield from groups
        if progress:
            progress(min(start + step, len(frames)), len(frames))


def encrypt_frames(frames: Frames, n: int, *, uniform: bool = False) -> list[paillier.Batch]:
    """A batch for each group of equalised frames."""
    size = packing.group_size(n.bit_length())
    groups = (frames[start : start + size] for start in range(0, len(frames), size))
    return [paillier.encrypt(n, packing.pack(group), uniform=uniform) for group in groups]
