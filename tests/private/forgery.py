"""Sealed files made in this process, honestly or not."""

import hashlib
import io
from functools import cache
from pathlib import Path

import numpy as np

from tests.methods.keyframe_lcs.footage import black, pan
from twinprint.media import open_media
from twinprint.media.clips import encode_clip, h264
from twinprint.media.resize import as_rgb
from twinprint.methods.keyframe_lcs.video_hash import VideoHash
from twinprint.private import SecretKey, envelope
from twinprint.private.sealed import Header, write_sealed
from twinprint.private.sender import encrypt_frames

VERSION1 = Path(__file__).parent / "version1"
SECRET = SecretKey.load(VERSION1 / "key.secret")
PUBLIC = SECRET.public


def encode(frames):
    return encode_clip(map(as_rgb, frames), 10, h264(18))


@cache
def clip(seed):
    """Two or three keyframes, between blank frames."""
    return encode(black(2) + pan(seed, 5) + pan(seed, 5)[-1:] * 8 + black(1))


@cache
def keyframes_of(media):
    frames = []
    with open_media(media) as opened:
        return VideoHash.of(opened, frames.append).timeline, np.stack(frames)


def forge(media, *, shown=None, timeline=None, frames=None, groups=None, key=PUBLIC):
    """Seal `media` behind the keyframes of `shown`, or behind the parts that are given."""
    honest_timeline, honest_frames = keyframes_of(shown or media)
    groups = groups or encrypt_frames(honest_frames if frames is None else frames, key.n)
    media_key, share = envelope.sender_key(key)
    header = Header(key.to_bytes(), key.bits, share, timeline or honest_timeline, len(media))
    write_sealed(out := io.BytesIO(), header, groups, io.BytesIO(media), media_key)
    return out.getvalue()


def with_checksum(sealed):
    """As an attacker would leave an altered file."""
    return bytes(sealed[:-32]) + hashlib.sha256(sealed[:-32]).digest()


def flipped(data, at):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)
