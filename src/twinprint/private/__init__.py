"""Matching on encrypted media. docs/private.md says who learns what.

secret = keygen("key.secret", "key.public")           # the recipient
seal("clip.mp4", secret.public, "clip.sealed")        # the sender
match("clip.sealed", catalogue)                       # the server, with no key
unseal("clip.sealed", secret, "received.mp4")         # the recipient
"""

from twinprint.private.errors import NotVerified, PassphraseNeeded, WrongKey
from twinprint.private.keys import PublicKey, SecretKey, keygen
from twinprint.private.recipient import unseal
from twinprint.private.sender import Sealing, seal
from twinprint.private.server import SealedHash, hash_sealed, match

__all__ = [
    "NotVerified",
    "PassphraseNeeded",
    "PublicKey",
    "SealedHash",
    "Sealing",
    "SecretKey",
    "WrongKey",
    "hash_sealed",
    "keygen",
    "match",
    "seal",
    "unseal",
]
