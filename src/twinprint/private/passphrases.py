"""A secret under a passphrase: a salt, then ChaCha20-Poly1305 under a key from scrypt."""

import secrets
import unicodedata

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from twinprint.errors import UsageError
from twinprint.private.errors import WrongKey

_SALT_BYTES = 16
OVERHEAD = _SALT_BYTES + 16
_COST = 2**17
"""128 MiB and about half a second. The key's version fixes it, so no file can ask for more."""
_NONCE = bytes(12)
"""Each salt gives a key that is used once."""


def lock(secret: bytes, passphrase: str) -> bytes:
    if not passphrase:
        raise UsageError("The passphrase is empty.")
    salt = secrets.token_bytes(_SALT_BYTES)
    return salt + _cipher(passphrase, salt).encrypt(_NONCE, secret, None)


def unlock(locked: bytes, passphrase: str) -> bytes:
    try:
        return _cipher(passphrase, locked[:_SALT_BYTES]).decrypt(_NONCE, locked[_SALT_BYTES:], None)
    except InvalidTag:
        raise WrongKey("The passphrase is wrong.") from None


def _cipher(passphrase: str, salt: bytes) -> ChaCha20Poly1305:
    # Keyboards differ in whether they send é as one character or two.
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
    return ChaCha20Poly1305(Scrypt(salt, length=32, n=_COST, r=8, p=1).derive(typed))
