"""The sealed file. docs/private.md lays out its fields."""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

from twinprint.errors import FormatError, LimitError
from twinprint.features.block_hash import BLOCK_PIXELS
from twinprint.media.limits import MAX_VIDEO_BYTES, check_bytes
from twinprint.methods.keyframe_lcs.timeline import Timeline
from twinprint.private import envelope
from twinprint.private.fields import join_numbers, split_numbers
from twinprint.private.keys import EXCHANGE_BYTES, PublicKey
from twinprint.private.packing import group_size
from twinprint.private.paillier import KEY_SIZES, Batch
from twinprint.private.streams import length_of

MAGIC = b"\x89twinprint\r\n\x1a\n"
VERSION = 1
MAX_KEYFRAMES = 100_000
"""About ten hours of ordinary video, and nearly three of the busiest possible."""

_HEAD = struct.Struct(f">{len(MAGIC)}sBHIQ{EXCHANGE_BYTES}s")
"""The magic, the version, the key's bits, the lengths of the timeline and media, and the share."""
_MAX_TIMELINE_BYTES = 1 << 23
"""Above what the most keyframes need, with a blank stretch at every other tick for a day."""
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_READ_BYTES = 1 << 20
_CUT_OFF = "The sealed file is cut off."


@dataclass(frozen=True)
class Header:
    key: bytes
    """The recipient's public key, not yet verified."""
    bits: int
    share: bytes
    timeline: Timeline
    media_length: int

    def group_sizes(self) -> list[int]:
        keyframes, size = len(self.timeline.spans), group_size(self.bits)
        return [min(size, keyframes - start) for start in range(0, keyframes, size)]

    def to_bytes(self) -> bytes:
        timeline = self.timeline.to_bytes()
        fields = VERSION, self.bits, len(timeline), self.media_length, self.share
        return _HEAD.pack(MAGIC, *fields) + self.key + timeline


def check_keyframes(count: int, limit: int = MAX_KEYFRAMES) -> None:
    if count > limit:
        raise LimitError(f"The media has more keyframes than the limit of {limit:,}.")


def write_sealed(
    out: IO[bytes], header: Header, groups: Iterable[Batch], media: IO[bytes], media_key: bytes
) -> None:
    digest = hashlib.sha256()

    def write(parts: Iterable[bytes]) -> None:
        for part in parts:
            digest.update(part)
            out.write(part)

    width = header.bits // 8
    fields = (join_numbers(g.ciphertexts, 2 * width) + g.opening.to_bytes(width) for g in groups)
    write(chain([header.to_bytes()], fields))
    write(envelope.encrypt_chunks(media, media_key, binding=digest.digest()))
    out.write(digest.digest())


class SealedFile:
    """Opening one reads only its header, and checks every length against the file's own."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        length = length_of(file)
        self.header = self._read_header()
        self._group_bytes = (2 * BLOCK_PIXELS + 1) * self.header.bits // 8
        self._groups_start = file.tell()
        self.media_start = self._groups_start + len(self.header.group_sizes()) * self._group_bytes
        self._end = self.media_start + envelope.sealed_length(self.header.media_length)
        if length < self._end + _CHECKSUM_BYTES:
            raise FormatError(_CUT_OFF)
        if length > self._end + _CHECKSUM_BYTES:
            raise FormatError("The sealed file is longer than its header says.")

    def verify_checksum(self) -> bytes:
        """Catch damage anywhere in the file. Returns the digest that the media is bound to."""
        digest = hashlib.sha256()
        self._file.seek(0)
        digests = []
        for stop in (self.media_start, self._end):
            while wanted := min(_READ_BYTES, stop - self._file.tell()):
                digest.update(self._read(wanted))
            digests.append(digest.digest())
        binding, checksum = digests
        if self._read(_CHECKSUM_BYTES) != checksum:
            raise FormatError("The sealed file is damaged or altered: its checksum is wrong.")
        return binding

    def groups(self, key: PublicKey) -> Iterator[tuple[int, Batch]]:
        """The number of frames in each group, and its ciphertexts."""
        width = self.header.bits // 8
        for number, frames in enumerate(self.header.group_sizes()):
            self._file.seek(self._groups_start + number * self._group_bytes)
            data = self._read(self._group_bytes)
            ciphertexts = split_numbers(data[:-width], 2 * width)
            yield frames, Batch(key.n, ciphertexts, int.from_bytes(data[-width:]))

    def _read_header(self) -> Header:
        magic = self._file.read(len(MAGIC))
        if magic != MAGIC:
            raise FormatError(_describe_other(magic))
        head = magic + self._read(_HEAD.size - len(MAGIC))
        _, version, bits, timeline_length, media_length, share = _HEAD.unpack(head)
        if version > VERSION:
            raise FormatError(
                f"The sealed file has version {version}; upgrade twinprint to read it."
            )
        damaged = FormatError("The sealed file's header is damaged.")
        if not version or bits not in KEY_SIZES or not media_length:
            raise damaged
        if timeline_length > _MAX_TIMELINE_BYTES:
            raise LimitError("The sealed file's list of keyframes is past the limit on size.")
        check_bytes(media_length, MAX_VIDEO_BYTES)
        key = self._read(PublicKey.size(bits))
        timeline, rest = Timeline.split_from(self._read(timeline_length))
        if rest:
            raise damaged
        check_keyframes(len(timeline.spans))
        return Header(key, bits, share, timeline, media_length)

    def _read(self, count: int) -> bytes:
        if len(data := self._file.read(count)) < count:
            raise FormatError(_CUT_OFF)
        return data


def _describe_other(start: bytes) -> str:
    if MAGIC.startswith(start):
        return _CUT_OFF if start else "The file is empty."
    if b"twinprint" in start and not start.isascii():
        return "The sealed file was altered by being sent or saved as text."
    return "This is not a twinprint sealed file."
