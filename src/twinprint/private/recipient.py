"""The recipient: verifies that sealed media is what the server matched, and only then writes it."""

import shutil
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO

import numpy as np

from twinprint.errors import FormatError, MediaError
from twinprint.features.block_hash import Frames
from twinprint.media import Media, Progress, open_media
from twinprint.methods.keyframe_lcs.timeline import Timeline
from twinprint.methods.keyframe_lcs.video_hash import read_ticks
from twinprint.output_file import NewFile, StrPath, destination
from twinprint.private import framing, likeness, packing
from twinprint.private.envelope import Envelope, recipient_key
from twinprint.private.errors import NotVerified, WrongKey, WrongTable
from twinprint.private.hidden.claims import are_true
from twinprint.private.hidden.message import Message, Statement
from twinprint.private.hidden.table import Table
from twinprint.private.hidden.views import views_of
from twinprint.private.hidden.vouchers import make_slots
from twinprint.private.keys import SecretKey
from twinprint.private.sealed import SealedFile
from twinprint.private.streams import Stored, open_source
from twinprint.records import Kind
from twinprint.workers import Pool, WorkerError, report


def unseal(
    source: Stored,
    secret: SecretKey,
    out: StrPath | NewFile,
    *,
    table: Table | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Write the sender's file, byte for byte, to the new file `out`.

    Raises `NotVerified`, having written nothing, unless it is the media that a server would have
    matched. A file that was sealed with a `table` needs that one. For an open hash, `progress` is
    told the keyframes decrypted out of all.
    """
    target = destination(out)
    with open_source(source) as file, Pool(jobs) as pool:
        if framing.version_of(file) == framing.HIDDEN:
            media = _verify_hidden(source, file, secret, table, pool)
        else:
            media = _verify_open(source, file, secret, pool, progress)
        with target.writing() as plain:
            shutil.copyfileobj(media, plain)


def _verify_hidden(
    source: Stored, file: IO[bytes], secret: SecretKey, table: Table | None, pool: Pool
) -> IO[bytes]:
    message = Message(file)
    header, binding = message.header, message.frame.verify_checksum()
    _require_ours(header.recipient == secret.public.digest, secret)
    if not table or table.identifier != header.table:
        given = f"not with {table.identifier}" if table else "which is needed to verify it"
        raise WrongTable(f"The file was sealed with the table {header.table}, {given}.")
    with _one_verdict():
        envelope = _authenticated(file, message.frame, binding, secret, header.share)
        contents = envelope.reader(file, header.length)
        room = contents.seek(header.length - Statement.size(header.kind))
        statement = Statement.from_bytes(header.kind, contents.read())
        slots = make_slots(header.kind, statement.claims, table, statement.seed, header.to_bytes())
        if statement.media_length > room or list(slots) != message.slots():
            raise NotVerified
        if not pool.call(_is_as_claimed, source, envelope, header.kind, statement):
            raise NotVerified
    return envelope.reader(file, statement.media_length)


def _verify_open(
    source: Stored, file: IO[bytes], secret: SecretKey, pool: Pool, progress: Progress | None
) -> IO[bytes]:
    sealed = SealedFile(file)
    header, binding = sealed.header, sealed.frame.verify_checksum()
    _require_ours(header.key == secret.public.to_bytes(), secret)
    with _one_verdict():
        # Everything is authenticated before any ciphertext meets the Paillier key.
        envelope = _authenticated(file, sealed.frame, binding, secret, header.share)
        frames = decrypt_frames(sealed, secret, pool.jobs, progress)
        if not pool.call(_is_genuine, source, envelope, header.timeline, frames):
            raise NotVerified
    return envelope.reader(file, envelope.length)


def _require_ours(is_ours: bool, secret: SecretKey) -> None:
    if not is_ours:
        raise WrongKey(f"The file is not sealed for this key, {secret.public.identifier}.")


@contextmanager
def _one_verdict() -> Iterator[None]:
    try:
        yield
    except (FormatError, MediaError, WorkerError):
        raise NotVerified from None


def _authenticated(
    file: IO[bytes], frame: framing.Frame, binding: bytes, secret: SecretKey, share: bytes
) -> Envelope:
    """It holds this file's key and no other, so the worker that decodes the media may have it."""
    envelope = Envelope(recipient_key(secret, share), binding, frame.start, frame.length)
    deque(envelope.chunks(file), maxlen=0)
    return envelope


def decrypt_frames(
    sealed: SealedFile, secret: SecretKey, jobs: int = 1, progress: Progress | None = None
) -> Frames:
    """The keyframes, if they pass the server's checks. Their block sums are then its hash."""
    frames: list[Frames] = []
    with ThreadPoolExecutor(jobs) as threads:
        for count, batch in sealed.groups(secret.public):
            packing.unpack_hashes(batch.total(), count)
            plaintexts = list(threads.map(secret.factors.decrypt, batch.ciphertexts))
            frames.extend(packing.unpack_frames(plaintexts, count))
            if progress:
                progress(len(frames), len(sealed.header.timeline.spans))
    return np.stack(frames)


def _is_genuine(source: Stored, envelope: Envelope, timeline: Timeline, frames: Frames) -> bool:
    with _decoded(source, envelope, envelope.length) as media:
        return media.kind == timeline.kind and likeness.agrees(read_ticks(media), timeline, frames)


def _is_as_claimed(source: Stored, envelope: Envelope, kind: Kind, statement: Statement) -> bool:
    with _decoded(source, envelope, statement.media_length) as media:
        return media.kind == kind and are_true(statement.claims, views_of(media))


@contextmanager
def _decoded(source: Stored, envelope: Envelope, length: int) -> Iterator[Media]:
    with (
        open_source(source) as file,
        open_media(envelope.reader(file, length), progress=report) as media,
    ):
        yield media
