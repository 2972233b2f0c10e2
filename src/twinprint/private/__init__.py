"""Matching on encrypted media. docs/private.md says who learns what.

secret = keygen("key.secret", "key.public")                      # the recipient
catalogue.publish_table("list.table")                            # the server
table = Table.load("list.table")
seal("clip.mp4", secret.public, "clip.sealed", table=table)      # the sender
match("clip.sealed", catalogue)                                  # the server
unseal("clip.sealed", secret, "received.mp4", table=table)       # the recipient
"""

from twinprint.private.errors import NotVerified, PassphraseNeeded, WrongKey, WrongTable
from twinprint.private.hidden.table import Table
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
    "Table",
    "WrongKey",
    "WrongTable",
    "hash_sealed",
    "keygen",
    "match",
    "seal",
    "unseal",
]
