"""Seal a copy and a stranger, match them without the recipient's key, and open the copy."""

from pathlib import Path

from PIL import Image

from twinprint import private
from twinprint.demo import samples
from twinprint.demo.stage import Chapter, Stage
from twinprint.features.block_hash import mosaic
from twinprint.media import Pixels
from twinprint.media import operations as ops
from twinprint.media.resize import resize
from twinprint.methods import LIST_METHOD
from twinprint.methods.keyframe_lcs.video_hash import VideoHash

_SIDE = 320


def match_privately(stage: Stage) -> Chapter:
    catalogue = stage.catalogue
    catalogue.add(stage.path("originals", "astronaut.jpg"), methods=LIST_METHOD)
    names = "list.table", "sent.sealed", "other.sealed", "open.sealed", "received.jpg"
    published, sealed, other_sealed, openly, received = outputs = [
        stage.path("private", name) for name in names
    ]
    for left_by_an_earlier_run in outputs:
        left_by_an_earlier_run.unlink(missing_ok=True)
    sent, other, picture = (
        stage.path("private", name) for name in ("sent.jpg", "other.jpg", "mosaic.png")
    )
    copy = ops.gamma(ops.rescale(samples.photo("astronaut"), 0.7), 0.8)
    Image.fromarray(copy).save(sent)
    Image.fromarray(samples.photo("coffee")).save(other)

    catalogue.publish_table(published)
    key, table = private.SecretKey.generate(), private.Table.load(published)

    def verdict(source: Path, out: Path) -> str:
        private.seal(source, key.public, out, table=table, pool=catalogue.pool)
        matches = private.match(out, catalogue)
        return ", ".join(f"{Path(m.original).name} ({m.score:.3f})" for m in matches) or "no match"

    found, unlisted = verdict(sent, sealed), verdict(other, other_sealed)
    private.unseal(sealed, key, received, table=table)
    private.seal(sent, key.public, openly, open_hash=True, pool=catalogue.pool)
    _beside_its_mosaic(copy, private.hash_sealed(openly)).save(picture)

    whole = received.read_bytes() == sent.read_bytes()
    rows = [
        ("Role", "Does", "Result"),
        ("server", "publishes a blinded list", str(published.relative_to(stage.folder))),
        ("sender", "seals astronaut, shrunk, brighter", f"{sealed.stat().st_size // 1000} kB"),
        ("server", "matches it, still encrypted", found),
        ("", "tries a photo that is not listed", unlisted),
        ("", "with --open-hash, would see this", str(picture.relative_to(stage.folder))),
        ("recipient", "verifies and opens the first", "the same bytes" if whole else "other bytes"),
    ]
    return Chapter("Match an encrypted photo", rows)


def _beside_its_mosaic(pixels: Pixels, seen: private.SealedHash) -> Image.Image:
    blocks = Image.fromarray(mosaic(VideoHash.from_bytes(seen.fingerprint).hashes[0]))
    both = Image.new("RGB", (2 * _SIDE + 16, _SIDE), "white")
    both.paste(Image.fromarray(resize(pixels, (_SIDE, _SIDE))))
    both.paste(blocks.resize((_SIDE, _SIDE), Image.Resampling.NEAREST), (_SIDE + 16, 0))
    return both
