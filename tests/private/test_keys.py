import re
from dataclasses import replace

import gmpy2
import pytest

from tests.private.forgery import PUBLIC, SECRET, VERSION1
from twinprint.errors import FormatError, UsageError
from twinprint.private import (
    PassphraseNeeded,
    PublicKey,
    SecretKey,
    WrongKey,
    armour,
    certificate,
    envelope,
    keygen,
)

TEXT = PUBLIC.to_text()
P, Q = SECRET.factors.p, SECRET.factors.q


def test_keygen_writes_a_pair_that_only_its_owner_can_use(tmp_path):
    secret, public = tmp_path / "s", tmp_path / "p"
    keygen(secret, public)
    assert secret.stat().st_mode & 0o777 == 0o600
    assert SecretKey.load(secret).public == PublicKey.load(public)
    assert PublicKey.load(public).bits == 3072


@pytest.mark.parametrize(
    "names", [("old", "new"), ("new", "old"), ("link", "new"), ("new", "new"), ("new", "no/p")]
)
def test_keygen_overwrites_nothing_and_leaves_no_half_of_a_pair(tmp_path, names):
    (tmp_path / "old").write_text("kept")
    (tmp_path / "link").symlink_to("nowhere")
    with pytest.raises(UsageError):
        keygen(*(tmp_path / name for name in names), bits=2048)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "old"]
    assert (tmp_path / "old").read_text() == "kept"


def test_a_passphrase_is_needed_however_its_accents_are_typed():
    text = SECRET.to_text("caf\u00e9")
    assert P.to_bytes(128) not in armour.unwrap("secret", text.encode())
    assert SecretKey.from_text(text, "cafe\u0301").public == PUBLIC
    with pytest.raises(PassphraseNeeded):
        SecretKey.from_text(text)
    with pytest.raises(WrongKey, match="wrong"):
        SecretKey.from_text(text, "cafe")
    with pytest.raises(UsageError, match="empty"):
        SECRET.to_text("")


def test_no_secret_shows_in_a_repr():
    shown = repr([SECRET, SECRET.factors, vars(SECRET), envelope.Envelope(b"hidden", b"", 0, 1)])
    assert not re.search(f"{P}|{Q}|{P:x}|{Q:x}|hidden", shown)


@pytest.mark.parametrize(
    "copied",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", " "),
        TEXT.replace("\n", "\n> ").replace(" ", "\u00a0").replace("--", "\u2014"),
        f"Here is my key:\n\n```\n{TEXT}```\nThanks",
        TEXT * 2,
    ],
    ids=["notepad", "powershell", "one line", "quoted", "in a message", "twice"],
)
def test_a_key_survives_being_copied_about(copied):
    assert PublicKey.from_text(copied) == PUBLIC


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no BEGIN line"),
        (TEXT[:900], "cut off"),
        (TEXT[:100] + TEXT[165:], "damaged"),
        (TEXT[:100] + TEXT[100:120].swapcase() + TEXT[120:], "damaged"),
        (SECRET.to_text(), "holds a secret key"),
        (TEXT + armour.wrap("public", b"other"), "holds 2 keys"),
        (TEXT + " " * 2**20, "too large"),
        (armour.wrap("public", b"\2" + PUBLIC.to_bytes()[1:]), "upgrade"),
        (replace(PUBLIC, n=P, roots=(1,) * 8).to_text(), "size that does not exist"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_bad_key_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(FormatError, match=cause):
        PublicKey.from_text(text)


def _with_best_roots(n, totient):
    """The key of a cheat, who leaves out of the exponent the factor that it shares with n."""
    order = totient // gmpy2.gcd(totient, n)
    values = certificate.challenges(n, PUBLIC.exchange)
    roots = (int(gmpy2.powmod(value, gmpy2.invert(n, order), n)) for value in values)
    return PublicKey(n, PUBLIC.exchange, tuple(roots))


def test_unsafe_moduli_are_refused():
    def prime(above):
        return int(gmpy2.next_prime(above))

    p, whole = prime(1 << 512), prime(1 << 2047)
    q, large = prime(1 << 1023), prime(whole // 65521)
    honest = _with_best_roots(P * Q, (P - 1) * (Q - 1))
    assert PublicKey.from_bytes(honest.to_bytes()) == PUBLIC
    for key, cause in (
        (_with_best_roots(p * p * q, p * (p - 1) * (q - 1)), "does not hold"),
        (_with_best_roots(whole, whole - 1), "is prime"),
        (_with_best_roots(65521 * large, 65520 * (large - 1)), "small factor"),
        (replace(PUBLIC, exchange=bytes(32)), "does not hold"),
        (replace(PUBLIC, roots=(*PUBLIC.roots[:7], 0)), "does not hold"),
    ):
        with pytest.raises(FormatError, match=cause):
            PublicKey.from_bytes(key.to_bytes())
    with pytest.raises(FormatError, match="shorter than it claims"):
        PublicKey.from_bytes(PUBLIC.to_bytes()[:35] + b"\1" + PUBLIC.to_bytes()[36:])


def test_an_exchange_key_of_low_order_is_refused():
    with pytest.raises(FormatError, match="unsafe"):
        envelope.sender_key(replace(PUBLIC, exchange=bytes(32)))


def test_keys_of_version_1_still_load():
    public = PublicKey.load(VERSION1 / "key.public")
    assert public.identifier == "52e16dda-5567f218-cd44f419-301d1915"
    assert SecretKey.load(VERSION1 / "key.secret").public == public
    assert SecretKey.load(VERSION1 / "locked.secret", "version one").public == public
