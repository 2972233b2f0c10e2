"""The server: computes the hash of sealed media with no secret key, and looks it up."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import IO, Protocol, TypeVar

import numpy as np

from twinprint.errors import UsageError
from twinprint.features.block_hash import Hashes
from twinprint.media import Progress
from twinprint.methods.keyframe_lcs import KeyframeLcs
from twinprint.methods.keyframe_lcs.video_hash import VideoHash
from twinprint.private import packing
from twinprint.private.errors import WrongKey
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


@dataclass(frozen=True)
class SealedHash:
    """What a server learns of sealed media, besides its length."""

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
        if method.partition(":")[0] != KeyframeLcs.name:
            raise UsageError(f"Sealed files are matched by {KeyframeLcs.name}, not by {method}.")
        return catalogue.find_fingerprint(self.fingerprint, method=method, threshold=threshold)


def hash_sealed(
    source: Stored | IO[bytes],
    *,
    recipients: Collection[PublicKey] | None = None,
    max_keyframes: int = MAX_KEYFRAMES,
    progress: Progress | None = None,
) -> SealedHash:
    """Check a sealed file and compute its hash from the ciphertexts. No decoder runs.

    With `recipients`, a file for any other key is refused. `max_keyframes` bounds the arithmetic
    that one file can ask for. `progress` is told the keyframes done out of all.
    """
    with open_source(source) as file:
        sealed = SealedFile(file)
        timeline = sealed.header.timeline
        check_keyframes(len(timeline.spans), max_keyframes)
        sealed.verify_checksum()
        if recipients is not None and all(k.to_bytes() != sealed.header.key for k in recipients):
            raise WrongKey("The file is sealed for a key that is not among the known recipients.")
        key = PublicKey.from_bytes(sealed.header.key)
        hashes: list[Hashes] = []
        for frames, batch in sealed.groups(key):
            hashes.extend(packing.unpack_hashes(batch.total(), frames))
            if progress:
                progress(len(hashes), len(timeline.spans))
    return SealedHash(timeline.kind, key, VideoHash(timeline, np.array(hashes)).to_bytes())


def match(
    source: Stored | IO[bytes],
    catalogue: Searchable[_Result],
    *,
    recipients: Collection[PublicKey] | None = None,
    method: str = KeyframeLcs.name,
    threshold: float | None = None,
) -> list[Match]:
    """The originals that sealed media copies: what `find` gives for the plain media."""
    sealed = hash_sealed(source, recipients=recipients)
    return sealed.search(catalogue, method=method, threshold=threshold).checked()
