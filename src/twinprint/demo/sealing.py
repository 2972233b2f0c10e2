"""Seal a copy, match it with no key, and open it."""

from pathlib import Path

from PIL import Image

from twinprint import private
from twinprint.demo import samples
from twinprint.demo.stage import Chapter, Stage
from twinprint.features.block_hash import mosaic
from twinprint.media import operations as ops
from twinprint.media.resize import resize
from twinprint.methods.keyframe_lcs import KeyframeLcs
from twinprint.methods.keyframe_lcs.video_hash import VideoHash

_SIDE = 320


def match_privately(stage: Stage) -> Chapter:
    stage.catalogue.add(stage.path("originals", "astronaut.jpg"), methods=KeyframeLcs.name)
    names = "sent.jpg", "sent.sealed", "received.jpg", "mosaic.png"
    sent, sealed, received, picture = (stage.path("private", name) for name in names)
    for left_by_an_earlier_run in (sealed, received):
        left_by_an_earlier_run.unlink(missing_ok=True)
    copy = ops.gamma(ops.rescale(samples.photo("astronaut"), 0.7), 0.8)
    Image.fromarray(copy).save(sent)

    key = private.SecretKey.generate()
    private.seal(sent, key.public, sealed, pool=stage.catalogue.pool)
    seen = private.hash_sealed(sealed)
    matches = seen.search(stage.catalogue).checked()
    private.unseal(sealed, key, received)

    blocks = mosaic(VideoHash.from_bytes(seen.fingerprint).hashes[0])
    both = Image.new("RGB", (2 * _SIDE + 16, _SIDE), "white")
    both.paste(Image.fromarray(resize(copy, (_SIDE, _SIDE))))
    both.paste(
        Image.fromarray(blocks).resize((_SIDE, _SIDE), Image.Resampling.NEAREST), (_SIDE + 16, 0)
    )
    both.save(picture)

    found = ", ".join(f"{Path(match.original).name} ({match.score:.3f})" for match in matches)
    whole = received.read_bytes() == sent.read_bytes()
    rows = [
        ("Role", "Does", "Result"),
        ("sender", "seals astronaut, shrunk, brighter", f"{sealed.stat().st_size // 1000} kB"),
        ("server", "matches it with no secret key", found or "no match"),
        ("", "sees only 8 × 8 blocks", str(picture.relative_to(stage.folder))),
        ("recipient", "verifies and opens it", "the same bytes" if whole else "other bytes"),
    ]
    return Chapter("Match an encrypted photo", rows)
