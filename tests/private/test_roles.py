import hashlib
import io
import random
import secrets
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.methods.keyframe_lcs.footage import black, pan, scene
from tests.private.forgery import (
    PUBLIC,
    SECRET,
    VERSION1,
    clip,
    encode,
    flipped,
    forge,
    keyframes_of,
    with_checksum,
)
from twinprint import Catalogue, private
from twinprint.errors import FormatError, LimitError, MediaError, TooLittleDetail, UsageError
from twinprint.features.block_hash import SIDE
from twinprint.media import open_media
from twinprint.media.memory import ArrayPicture, ArrayVideo
from twinprint.methods import get_method
from twinprint.methods.keyframe_lcs.timeline import RATE, Timeline
from twinprint.methods.keyframe_lcs.video_hash import Tick, read_ticks
from twinprint.private import NotVerified, WrongKey, envelope, likeness, packing, paillier
from twinprint.private.framing import MAGIC
from twinprint.private.recipient import decrypt_frames
from twinprint.private.sealed import MAX_KEYFRAMES, SealedFile

N = PUBLIC.n


@pytest.fixture(scope="module")
def sealed():
    return forge(clip(1))


def plain_hash(media):
    with open_media(media) as opened:
        return get_method("keyframe-lcs").fingerprint(opened)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def assert_not_opened(sealed, folder):
    with pytest.raises(NotVerified):
        private.unseal(sealed, SECRET, folder / "out")
    assert not list(folder.iterdir())


def test_the_three_roles_on_every_core(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    media, told = encode([scene(seed) for seed in range(9)] + [scene(9)] * 3), []
    done = private.seal(
        media, PUBLIC, tmp_path / "a", open_hash=True, jobs=2, progress=lambda *a: told.append(a)
    )
    assert (done.kind, done.keyframes, told[-2:]) == ("video", 10, [(8, 10), (10, 10)])
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    assert media[-200:-180] not in (tmp_path / "a").read_bytes()

    with (
        Catalogue(tmp_path / "catalogue", jobs=1) as catalogue,
        (tmp_path / "a").open("rb") as file,
    ):
        catalogue.add(media, methods="keyframe-lcs", name="original")
        found = private.match(file, catalogue, recipients=[PUBLIC])
        assert found == catalogue.find(media, method="keyframe-lcs")
        assert [match.original for match in found] == ["original"]
        assert private.match(forge(clip(20)), catalogue) == []
        with pytest.raises(UsageError, match="not by align"):
            private.match(file, catalogue, method="align")

    private.unseal(tmp_path / "a", SECRET, tmp_path / "b")
    assert (tmp_path / "b").read_bytes() == media


@pytest.mark.parametrize("uniform", [False, True])
def test_a_still_of_several_chunks_comes_back_whole(tmp_path, no_workers, uniform):
    media = png(scene(1)).ljust(3 * envelope.CHUNK_BYTES + uniform)
    private.seal(media, PUBLIC, tmp_path / "a", open_hash=True, uniform=uniform)
    seen = private.hash_sealed(tmp_path / "a")
    assert (seen.kind, seen.recipient, seen.fingerprint) == ("image", PUBLIC, plain_hash(media))
    private.unseal(tmp_path / "a", SECRET, tmp_path / "b")
    assert (tmp_path / "b").read_bytes() == media


def test_the_hash_of_corpus_clips_is_the_plain_hash(corpus):
    for path in sorted((corpus / "clips").iterdir())[1::300]:
        assert private.hash_sealed(forge(path.read_bytes())).fingerprint == plain_hash(path)


def test_the_recipient_recovers_every_pixel(sealed):
    frames = decrypt_frames(SealedFile(io.BytesIO(sealed)), SECRET, jobs=2)
    assert np.array_equal(frames, keyframes_of(clip(1))[1])


@pytest.mark.parametrize(
    ("name", "media", "fingerprint"),
    [
        ("clip.sealed", "146da9852ef8b711", "09adc6526350f30a"),
        ("still.sealed", "b893c3658ecb157e", "9dbfd3da845549c5"),
    ],
)
def test_sealed_files_of_version_1_still_match_and_open(
    tmp_path, no_workers, name, media, fingerprint
):
    seen = private.hash_sealed(VERSION1 / name)
    assert hashlib.sha256(seen.fingerprint).hexdigest()[:16] == fingerprint
    private.unseal(VERSION1 / name, SECRET, tmp_path / "out")
    assert hashlib.sha256((tmp_path / "out").read_bytes()).hexdigest()[:16] == media


def test_what_cannot_be_sealed_leaves_nothing(tmp_path, no_workers):
    with pytest.raises(TooLittleDetail):
        private.seal(encode(black(3)), PUBLIC, tmp_path / "a", open_hash=True)
    with pytest.raises(MediaError):
        private.seal(b"<html>", PUBLIC, tmp_path / "a", open_hash=True)
    (source := tmp_path / "growing.png").write_bytes(png(scene(1)))
    with pytest.raises(MediaError, match="changed while"):
        private.seal(
            source,
            PUBLIC,
            tmp_path / "a",
            open_hash=True,
            progress=lambda *_: source.write_bytes(b"x"),
        )
    assert list(tmp_path.iterdir()) == [source]


def test_nothing_is_overwritten(tmp_path, sealed):
    (out := tmp_path / "out").write_text("kept")
    with pytest.raises(UsageError, match="already exists"):
        private.seal(clip(1), PUBLIC, out, open_hash=True)
    with pytest.raises(UsageError, match="already exists"):
        private.unseal(sealed, SECRET, out)
    assert out.read_text() == "kept"


def test_another_key_is_refused(tmp_path, sealed):
    other = private.SecretKey.generate(2048)
    with pytest.raises(WrongKey, match="not sealed for this key"):
        private.unseal(sealed, other, tmp_path / "out")
    for known in ([other.public], []):
        with pytest.raises(WrongKey, match="known recipients"):
            private.hash_sealed(sealed, recipients=known)


def test_the_server_verifies_the_certificate():
    with pytest.raises(FormatError, match="certificate"):
        private.hash_sealed(forge(clip(1), key=replace(PUBLIC, roots=PUBLIC.roots[::-1])))


def _many_keyframes(sealed):
    header = SealedFile(io.BytesIO(sealed)).header
    spans = np.ones(MAX_KEYFRAMES + 1, int)
    return replace(header, timeline=Timeline("video", spans, np.empty((0, 2), int))).to_bytes()


def _with_field(offset, value):
    at = len(MAGIC) + offset
    return lambda sealed: sealed[:at] + value + sealed[at + len(value) :]


DAMAGE = {
    "empty": lambda sealed: b"",
    "cut off": lambda sealed: sealed[:-1],
    "longer than": lambda sealed: sealed + b"\0",
    "checksum": lambda sealed: flipped(sealed, -40),
    "as text": lambda sealed: sealed.replace(b"\r\n", b"\n"),
    "not a twinprint sealed": lambda sealed: clip(1),
    "upgrade": _with_field(0, b"\3"),
    "header is damaged": _with_field(1, (1024).to_bytes(2)),
    "past the limit": _with_field(3, b"\xff" * 4),
    "larger than the limit": _with_field(7, b"\xff" * 8),
    "more keyframes than": _many_keyframes,
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_or_oversized_file_is_refused_before_any_arithmetic(
    tmp_path, monkeypatch, sealed, cause
):
    monkeypatch.delattr(paillier.Batch, "total")
    with pytest.raises((FormatError, LimitError), match=cause):
        private.hash_sealed(DAMAGE[cause](sealed))
    with pytest.raises((FormatError, LimitError), match=cause):
        private.unseal(DAMAGE[cause](sealed), SECRET, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_server_can_lower_the_limit(sealed):
    with pytest.raises(LimitError, match="limit of 1"):
        private.hash_sealed(sealed, max_keyframes=1)


def test_tampering_is_caught_before_the_paillier_key_is_used(tmp_path, monkeypatch, sealed):
    monkeypatch.delattr(paillier.Factors, "decrypt")
    start = SealedFile(io.BytesIO(sealed)).frame.start
    share, ciphertext, media, tag = len(MAGIC) + 20, start - 1000, start, -33
    for at in (share, ciphertext, media, tag):
        assert_not_opened(with_checksum(flipped(sealed, at)), tmp_path)
    with pytest.raises(FormatError, match="do not agree"):
        private.hash_sealed(with_checksum(flipped(sealed, ciphertext)))


def test_chunks_cannot_change_places(tmp_path):
    sealed = forge(clip(1).ljust(3 * envelope.CHUNK_BYTES, b"\0"), shown=clip(1))
    size = envelope.sealed_length(envelope.CHUNK_BYTES)
    end = len(sealed) - 32
    last, before = sealed[end - size : end], sealed[end - 2 * size : end - size]
    assert_not_opened(with_checksum(sealed[: end - 2 * size] + last + before + bytes(32)), tmp_path)


@pytest.mark.parametrize("hidden", [clip(2), png(scene(1)), b"no media"], ids=len)
def test_swapped_media_passes_the_server_and_fails_the_recipient(tmp_path, no_workers, hidden):
    sealed = forge(hidden, shown=clip(1))
    assert private.hash_sealed(sealed).fingerprint == plain_hash(clip(1))
    assert_not_opened(sealed, tmp_path)


def test_an_upload_simulated_from_the_hash_passes_the_server_and_fails_the_recipient(tmp_path):
    media = png(scene(1))
    total = sum(packing.pack(keyframes_of(media)[1]))
    plaintexts = [secrets.randbelow(N) for _ in range(63)]
    batch = paillier.encrypt(N, [*plaintexts, (total - sum(plaintexts)) % N])
    sealed = forge(media, groups=[batch])
    assert private.hash_sealed(sealed).fingerprint == plain_hash(media)
    assert_not_opened(sealed, tmp_path)


FILM = pan(1, 20) + [scene(2)] * 10 + black(5)
LIES = {
    "a scene added": FILM + pan(3, 5),
    "the end left off": FILM[:-2],
    "a scene among the dropped frames": [*FILM[:25], scene(3), *FILM[26:]],
    "a scene among the blank frames": [*FILM[:-1], scene(3)],
    "a blank for a keyframe": [*FILM[:20], scene(2) // 64, *FILM[21:]],
    "other pixels with the same hash": [
        np.flip(frame.reshape(8, 8, 8, 8), (1, 3)).reshape(64, 64) for frame in FILM
    ],
}


@pytest.mark.parametrize("lie", LIES)
def test_every_tick_must_play_the_part_that_the_sender_gave_it(lie):
    claims = keyframes_of(encode(FILM))
    assert likeness.agrees(read_ticks(ArrayVideo(FILM, RATE)), *claims)
    assert not likeness.agrees(read_ticks(ArrayVideo(LIES[lie], RATE)), *claims)


@pytest.mark.parametrize("decoded", [FILM[:-1], FILM + black(1)], ids=len)
def test_another_decoder_may_end_a_tick_earlier_or_later(decoded):
    assert likeness.agrees(read_ticks(ArrayVideo(decoded, RATE)), *keyframes_of(encode(FILM)))


def test_a_still_shot_cannot_be_passed_off_as_many_keyframes():
    ticks = list(read_ticks(ArrayVideo([scene(1)] * 3, RATE)))
    timeline = Timeline("video", np.ones(3, int), np.empty((0, 2), int))
    assert not likeness.agrees(ticks, timeline, np.stack([tick.frame for tick in ticks]))


def test_another_scaler_and_grey_conversion_still_verify(corpus):
    for path in random.Random(0).sample(sorted((corpus / "clips").iterdir()), 12):
        with open_media(path) as video:
            pixels = (
                np.asarray(
                    Image.fromarray(frame.rgb())
                    .convert("L")
                    .resize((SIDE, SIDE), Image.Resampling.BOX)
                )
                for _, frame in video.frames(RATE)
            )
            ticks = map(Tick.of, map(ArrayPicture, pixels))
            assert likeness.agrees(ticks, *keyframes_of(path)), path
