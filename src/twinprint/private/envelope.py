"""The media under authenticated encryption, in chunks, so that any length streams.

An ephemeral X25519 exchange and HKDF give a ChaCha20-Poly1305 key that serves one file. A chunk's
nonce is its number. Its associated data is the digest of all that the server hashes, which
includes the media's length: so chunks cannot be moved, dropped or put behind other frames.
"""

import io
import os
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from twinprint.errors import FormatError
from twinprint.private.errors import NotVerified
from twinprint.private.keys import EXCHANGE_BYTES, PublicKey, SecretKey

CHUNK_BYTES = 1 << 16
_TAG_BYTES = 16
_NONCE_BYTES = 12
_LABEL = b"twinprint sealed media 1"


def sealed_length(length: int) -> int:
    return length + _TAG_BYTES * len(range(0, length, CHUNK_BYTES))


def sender_key(recipient: PublicKey) -> tuple[bytes, bytes]:
    """A fresh key for one file, and the share from which the recipient derives it."""
    ephemeral = X25519PrivateKey.from_private_bytes(secrets.token_bytes(EXCHANGE_BYTES))
    share = ephemeral.public_key().public_bytes_raw()
    return _derive(ephemeral, recipient.exchange, share + recipient.exchange), share


def recipient_key(secret: SecretKey, share: bytes) -> bytes:
    return _derive(secret.exchange, share, share + secret.public.exchange)


def _derive(ours: X25519PrivateKey, theirs: bytes, both: bytes) -> bytes:
    try:
        shared = ours.exchange(X25519PublicKey.from_public_bytes(theirs))
    except ValueError:
        raise FormatError("The key is unsafe: it would give a secret that anyone knows.") from None
    return HKDF(SHA256(), length=32, salt=both, info=_LABEL).derive(shared)


def encrypt_chunks(chunks: Iterable[bytes], key: bytes, binding: bytes) -> Iterator[bytes]:
    """Each but the last has `CHUNK_BYTES`."""
    cipher = ChaCha20Poly1305(key)
    for number, chunk in enumerate(chunks):
        yield cipher.encrypt(number.to_bytes(_NONCE_BYTES), chunk, binding)


@dataclass(frozen=True)
class Envelope:
    """All that it takes to read the media of one sealed file, and of no other."""

    key: bytes = field(repr=False)
    binding: bytes
    start: int
    """Where the first chunk lies in the sealed file."""
    length: int
    """Of what it holds, which begins with the media."""

    def chunk(self, sealed: IO[bytes], number: int) -> bytes:
        """Raises `NotVerified` unless the chunk is authentic."""
        sealed.seek(self.start + sealed_length(number * CHUNK_BYTES))
        data = sealed.read(min(CHUNK_BYTES, self.length - number * CHUNK_BYTES) + _TAG_BYTES)
        try:
            nonce = number.to_bytes(_NONCE_BYTES)
            return ChaCha20Poly1305(self.key).decrypt(nonce, data, self.binding)
        except InvalidTag:
            raise NotVerified from None

    def chunks(self, sealed: IO[bytes]) -> Iterator[bytes]:
        for start in range(0, self.length, CHUNK_BYTES):
            yield self.chunk(sealed, start // CHUNK_BYTES)

    def reader(self, sealed: IO[bytes], length: int) -> IO[bytes]:
        """The first `length` bytes as a seekable file, to be decoded without touching the disk."""
        return io.BufferedReader(_Reader(self, sealed, length), CHUNK_BYTES)


class _Reader(io.RawIOBase):
    def __init__(self, envelope: Envelope, sealed: IO[bytes], length: int) -> None:
        self._envelope, self._sealed, self._length, self._at = envelope, sealed, length, 0

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._length:
            return 0
        number, within = divmod(self._at, CHUNK_BYTES)
        wanted = min(len(buffer), self._length - self._at)
        data = self._envelope.chunk(self._sealed, number)[within : within + wanted]
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._length)[whence]
        return self._at

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True
