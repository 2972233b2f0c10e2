"""Media, tables and files with a hidden hash, made in this process, honestly or not."""

import io
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tests.private.forgery import PUBLIC
from twinprint.media import open_media
from twinprint.media.clips import encode_clip, h264
from twinprint.private import envelope, framing
from twinprint.private.hidden import message
from twinprint.private.hidden.claims import claims_of
from twinprint.private.hidden.views import views_of
from twinprint.private.hidden.vouchers import make_slots

VERSION2 = Path(__file__).parent.parent / "version2"


def pixels(seed):
    """Detail at every scale, and most at the coarsest, as in a photo."""
    rng = np.random.default_rng(seed)
    layers = (
        cv2.resize(rng.normal(size=(n, n)), (192, 144), interpolation=cv2.INTER_CUBIC) / n**0.5
        for n in (4, 8, 16, 32)
    )
    grey = (128 + 80 * sum(layers)).clip(0, 255).astype(np.uint8)
    return np.dstack([grey] * 3)


def saved(picture, format_="PNG", **options):
    Image.fromarray(np.ascontiguousarray(picture)).save(file := io.BytesIO(), format_, **options)
    return file.getvalue()


def photo(seed):
    return saved(pixels(seed))


def film(seeds, edit=lambda frame: frame, crf=18):
    """A second for each seed."""
    return encode_clip((edit(pixels(seed)) for seed in seeds for _ in range(4)), 4, h264(crf))


@cache
def claimed(media):
    with open_media(media) as opened:
        return opened.kind, claims_of(opened.kind, views_of(opened))


def forge(media, table, *, shown=None, claims=None, slots=None, media_length=None):
    """Seal `media` behind the claims of `shown`, or behind the parts that are given."""
    kind, honest = claimed(shown or media)
    key, share = envelope.sender_key(PUBLIC)
    statement = message.Statement(bytes(32), media_length or len(media), claims or honest)
    length = message.padded(len(media) + statement.size(kind))
    header = message.Header(kind, table.identifier, PUBLIC.digest, share, length)
    slots = slots or make_slots(kind, statement.claims, table, statement.seed, header.to_bytes())
    chunks = message.contents(header, io.BytesIO(media), statement)
    framing.write(out := io.BytesIO(), [header.to_bytes(), *slots], chunks, key)
    return out.getvalue()


def slots_of(sealed):
    return message.Message(io.BytesIO(sealed)).slots()
