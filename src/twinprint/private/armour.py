"""Keys as text that survives mail, chat and editors: base 64 between two marker lines."""

import base64
import binascii
import hashlib
import re
import textwrap
from typing import Literal

from twinprint.errors import FormatError

Role = Literal["public", "secret"]

MAX_BYTES = 1 << 20
_CHECKSUM_BYTES = 4
_BEGIN = re.compile(rb"BEGINTWINPRINT(PUBLIC|SECRET)KEY")


def wrap(role: Role, key: bytes) -> str:
    lines = textwrap.wrap(base64.b64encode(key + _checksum(key)).decode(), 64)
    label = f"TWINPRINT {role.upper()} KEY"
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----", ""])


def unwrap(role: Role, text: bytes) -> bytes:
    """The one key in `text`. No message quotes the text, which may be secret."""
    if len(text) > MAX_BYTES:
        raise FormatError("This is too large to be a twinprint key.")
    # Only the letters of base 64 count, so wrapping, quoting and encoding make no difference.
    _, *parts = _BEGIN.split(re.sub(rb"[^A-Za-z0-9+/]", b"", text))
    roles = {found.decode().lower() for found in parts[::2]}
    if not roles:
        raise FormatError(f"This is not a twinprint {role} key: it has no BEGIN line.")
    if roles != {role}:
        raise FormatError(f"This holds a {(roles - {role}).pop()} key; give the {role} key alone.")
    keys = {_decode(role, part) for part in parts[1::2]}
    if len(keys) > 1:
        raise FormatError(f"This holds {len(keys)} keys; give each a file of its own.")
    return keys.pop()


def _decode(role: Role, letters: bytes) -> bytes:
    body, end, _ = letters.partition(f"ENDTWINPRINT{role.upper()}KEY".encode())
    if not end:
        raise FormatError(f"The {role} key is cut off: it has no END line.")
    damaged = FormatError(f"The {role} key is damaged: some of its text is changed or missing.")
    try:
        data = base64.b64decode(body + b"==")
    except binascii.Error:
        raise damaged from None
    key, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    if checksum != _checksum(key):
        raise damaged
    return key


def _checksum(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()[:_CHECKSUM_BYTES]
