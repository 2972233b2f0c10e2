"""The server: learns what it may of sealed media, without the recipient's key."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import IO, Protocol, TypeVar

import numpy as np

from twinprint.errors import UsageError
from twinprint.features.block_hash import Hashes
from twinprint.media import Progress
from twinprint.methods.keyframe_lcs import KeyframeLcs
from twinprint.methods.keyframe_lcs.video_hash import VideoHash
from twinprint.methods.pdq.hashing import MIRRORED
from twinprint.private import packing
from twinprint.private.errors import WrongKey
from twinprint.private.hidden.message import Message
from twinprint.private.hidden.views import FRAME_ORIENTATIONS
from twinprint.private.hidden.vouchers import open_slot
from twinprint.private.keys import PublicKey
from twinprint.private.sealed import MAX_KEYFRAMES, SealedFile, check_keyframes
from twinprint.private.streams import Stored, open_source
from twinprint.records import Kind, Match


class _Result(Protocol):
    def checked(self) -> list[Match]: ...


ResultT = TypeVar("ResultT", bound=_Result, covariant=True)


class Searchable(Protocol[ResultT]):
    """The part of a `Catalogue` that matching needs."""

    def find_fingerprint(
        self, fingerprint: bytes, *, method: str, threshold: float | None = None
    ) -> ResultT: ...

    def find_sealed(
        self,
        source: Stored | IO[bytes],
        *,
        recipients: Collection[PublicKey] | None = None,
        method: str = ...,
        threshold: float | None = None,
        collections: str | Iterable[str] | None = None,
    ) -> ResultT: ...


@dataclass(frozen=True)
class SealedHash:
    """What a server learns of media with an open hash, besides its length."""

    kind: Kind
    recipient: PublicKey
    fingerprint: bytes = field(repr=False)
    """Bit for bit the keyframe-lcs fingerprint of the plain media."""

    def search(
        self,
        catalogue: Searchable[ResultT],
        *,
        method: str = KeyframeLcs.name,
        threshold: float | None = None,
    ) -> ResultT:
        """The catalogue's whole `Result`, with its warnings."""
        require_open_method(method)
        return catalogue.find_fingerprint(self.fingerprint, method=method, threshold=threshold)


def require_open_method(method: str) -> None:
    if method.partition(":")[0] != KeyframeLcs.name:
        raise UsageError(f"An open hash is matched by {KeyframeLcs.name}, not by {method}.")


def hash_sealed(
    source: Stored | IO[bytes],
    *,
    recipients: Collection[PublicKey] | None = None,
    max_keyframes: int = MAX_KEYFRAMES,
    progress: Progress | None = None,
) -> SealedHash:
    """Check a file with an open hash, and compute that from the ciphertexts. No decoder runs.

    With `recipients`, a file for any other key is refused. `max_keyframes` bounds the arithmetic
    that one file can ask for. `progress` is told the keyframes done out of all.
    """
    with open_source(source) as file:
        sealed = SealedFile(file)
        timeline = sealed.header.timeline
        check_keyframes(len(timeline.spans), max_keyframes)
        sealed.frame.verify_checksum()
        _require_known(hashlib.sha256(sealed.header.key).digest(), recipients)
        key = PublicKey.from_bytes(sealed.header.key)
        hashes: list[Hashes] = []
        for frames, batch in sealed.groups(key):
            hashes.extend(packing.unpack_hashes(batch.total(), frames))
            if progress:
                progress(len(hashes), len(timeline.spans))
    return SealedHash(timeline.kind, key, VideoHash(timeline, np.array(hashes)).to_bytes())


@dataclass(frozen=True)
class Opening:
    """What a server learns of a slot whose voucher opens."""

    hash: bytes = field(repr=False)
    picture: int
    """Which of a video's sealed frames it is of, from 0."""
    mirrored: bool


def open_vouchers(
    message: Message, secret: bytes, recipients: Collection[PublicKey] | None = None
) -> list[Opening]:
    """Try each voucher of a file with a hidden hash, given the `secret` of its table."""
    header, openings = message.header, []
    _require_known(header.recipient, recipients)
    orientations = FRAME_ORIENTATIONS if header.kind == "video" else len(MIRRORED)
    for number, slot in enumerate(message.slots()):
        if bits := open_slot(slot, secret, header.to_bytes()):
            picture, orientation = divmod(number, orientations)
            openings.append(Opening(bits, picture, MIRRORED[orientation]))
    return openings


def _require_known(digest: bytes, recipients: Collection[PublicKey] | None) -> None:
    if recipients is not None and all(key.digest != digest for key in recipients):
        raise WrongKey("The file is sealed for a key that is not among the known recipients.")


def match(
    source: Stored | IO[bytes],
    catalogue: Searchable[_Result],
    *,
    recipients: Collection[PublicKey] | None = None,
    method: str = KeyframeLcs.name,
    threshold: float | None = None,
    collections: str | Iterable[str] | None = None,
) -> list[Match]:
    """The originals that sealed media copies. `method` is that for an open hash."""
    return catalogue.find_sealed(
        source, recipients=recipients, method=method, threshold=threshold, collections=collections
    ).checked()
