"""The recipient: verifies that sealed media is what the server matched, and only then writes it."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from twinprint.errors import FormatError, MediaError
from twinprint.features.block_hash import Frames
from twinprint.media import Progress, open_media
from twinprint.methods.keyframe_lcs.timeline import Timeline
from twinprint.methods.keyframe_lcs.video_hash import read_ticks
from twinprint.output_file import NewFile, StrPath, destination
from twinprint.private import likeness, packing
from twinprint.private.envelope import Envelope, recipient_key
from twinprint.private.errors import NotVerified, WrongKey
from twinprint.private.keys import SecretKey
from twinprint.private.sealed import SealedFile
from twinprint.private.streams import Stored, open_source
from twinprint.workers import Pool, WorkerError, report


def unseal(
    source: Stored,
    secret: SecretKey,
    out: StrPath | NewFile,
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Write the sender's file, byte for byte, to the new file `out`.

    Raises `NotVerified`, having written nothing, unless it is the media that a server would have
    hashed. `progress` is told the keyframes decrypted out of all.
    """
    target = destination(out)
    with open_source(source) as file, Pool(jobs) as pool:
        sealed = SealedFile(file)
        header, binding = sealed.header, sealed.verify_checksum()
        if header.key != secret.public.to_bytes():
            raise WrongKey(f"The file is not sealed for this key, {secret.public.identifier}.")
        try:
            key = recipient_key(secret, header.share)
            envelope = Envelope(key, binding, sealed.media_start, header.media_length)
            # Everything is authenticated before any ciphertext meets the Paillier key.
            deque(envelope.chunks(file), maxlen=0)
            frames = decrypt_frames(sealed, secret, pool.jobs, progress)
            # The decoder runs in a worker, which is given this file's key and no other.
            genuine = pool.call(_is_genuine, source, envelope, header.timeline, frames)
        except (FormatError, MediaError, WorkerError):
            genuine = False
        if not genuine:
            raise NotVerified
        with target.writing() as plain:
            plain.writelines(envelope.chunks(file))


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
    with open_source(source) as file, open_media(envelope.reader(file), progress=report) as media:
        return media.kind == timeline.kind and likeness.agrees(read_ticks(media), timeline, frames)
