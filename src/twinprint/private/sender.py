"""The sender: hashes media for a server, and encrypts the file itself for one recipient."""

import os
import secrets
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from twinprint.errors import MediaError, UsageError
from twinprint.features.block_hash import Frames
from twinprint.media import Progress, Still, open_media
from twinprint.methods.keyframe_lcs.timeline import Timeline
from twinprint.methods.keyframe_lcs.video_hash import VideoHash
from twinprint.output_file import NewFile, StrPath, destination
from twinprint.private import envelope, framing, packing, paillier
from twinprint.private.hidden import message
from twinprint.private.hidden.claims import Claims, claims_of
from twinprint.private.hidden.table import Table
from twinprint.private.hidden.views import FRAME_ORIENTATIONS, views_of
from twinprint.private.hidden.vouchers import make_slots
from twinprint.private.keys import PublicKey
from twinprint.private.sealed import Header, check_keyframes, write_sealed
from twinprint.private.streams import Stored, length_of, open_source
from twinprint.records import Kind
from twinprint.workers import Pool, alive, report

_GROUPS_PER_TASK = 4
"""With short exponents, fewer would not repay starting a worker and filling its table."""
_BLANK = "The {} has too little detail to be matched. It is sealed all the same."
_FIRST_PAGE = "Only the first page can be matched."


@dataclass(frozen=True)
class Sealing:
    """What `seal` did."""

    kind: Kind
    keyframes: int
    """The pictures that the server can match."""
    warnings: tuple[str, ...]


def seal(
    source: Stored,
    to: PublicKey,
    out: StrPath | NewFile,
    *,
    table: Table | None = None,
    open_hash: bool = False,
    uniform: bool = False,
    jobs: int | None = None,
    pool: Pool | None = None,
    progress: Progress | None = None,
) -> Sealing:
    """Write the picture or video `source` to the new file `out`, sealed for `to`.

    With a server's `table`, that server can read nothing unless part of the hash is on its list.
    With `open_hash`, anyone can compute a mosaic of each keyframe; `uniform` then draws Paillier's
    random factors from the whole group, which is slower and rests on one assumption fewer.

    `progress` is told the seconds read, with no total, and then any keyframes encrypted out of
    all. Plain frames stay in memory. To seal many files, share a `pool`.
    """
    if (table is not None) == open_hash:
        raise UsageError(
            "Give either table=, which hides the picture from the server, or open_hash=True, "
            "which shows it an 8 × 8 mosaic of every keyframe."
        )
    if uniform and not open_hash:
        raise UsageError("Only an open hash can be sealed with uniform random factors.")
    target = destination(out)
    with open_source(source) as media, nullcontext(pool) if pool else Pool(jobs) as workers:
        state = _state_of(source)
        job = _Job(source, media, to, *envelope.sender_key(to), workers, progress)
        with target.writing() as file:
            done = job.hide(file, table) if table else job.show(file, uniform)
            if _state_of(source) != state:
                raise MediaError("The file changed while it was being sealed.")
    return done


@dataclass(frozen=True, repr=False)
class _Job:
    source: Stored
    media: IO[bytes]
    to: PublicKey
    media_key: bytes
    share: bytes
    pool: Pool
    progress: Progress | None

    def hide(self, out: IO[bytes], table: Table) -> Sealing:
        kind, claims, warnings = self.pool.call(_read_claims, self.source, progress=self._reading)
        seed = secrets.token_bytes(message.SEED_BYTES)
        statement = message.Statement(seed, length_of(self.media), claims)
        length = message.padded(statement.media_length + statement.size(kind))
        header = message.Header(kind, table.identifier, self.to.digest, self.share, length)
        slots = make_slots(kind, claims, table, seed, header.to_bytes())
        chunks = message.contents(header, self.media, statement)
        framing.write(out, chain([header.to_bytes()], slots), chunks, self.media_key)
        upright = claims[::FRAME_ORIENTATIONS] if kind == "video" else claims[:1]
        pictures = sum(claim is not None for claim in upright)
        return Sealing(kind, pictures, warnings if pictures else (*warnings, _BLANK.format(kind)))

    def show(self, out: IO[bytes], uniform: bool) -> Sealing:
        to, pool = self.to, self.pool
        timeline, frames, warnings = pool.call(_read_keyframes, self.source, progress=self._reading)
        header = Header(to.to_bytes(), to.bits, self.share, timeline, length_of(self.media))
        groups = _encrypt_on_every_core(frames, to, uniform, pool, self.progress)
        write_sealed(out, header, groups, self.media, self.media_key)
        return Sealing(timeline.kind, len(frames), warnings)

    def _reading(self, seconds: float, _: float | None) -> None:
        if self.progress:
            self.progress(seconds, None)


def _state_of(source: Stored) -> tuple[int, int, int] | None:
    if not isinstance(source, str | os.PathLike):
        return None
    status = Path(source).stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _read_claims(source: Stored) -> tuple[Kind, Claims, tuple[str, ...]]:
    with open_media(source, progress=report) as media:
        claims = claims_of(media.kind, views_of(media))
        has_pages = isinstance(media, Still) and any(islice(media.pages(), 1, None))
        return media.kind, claims, (*media.warnings, *[_FIRST_PAGE] * has_pages)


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
