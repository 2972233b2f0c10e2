import json
import shutil

import pytest
from click.testing import CliRunner

from tests.private.forgery import VERSION1, clip, forge
from twinprint.cli import main
from twinprint.private import PassphraseNeeded, SecretKey


@pytest.fixture(autouse=True)
def _in_a_folder_with_keys(tmp_path, monkeypatch):
    shutil.copytree(VERSION1, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run(line, passphrase=None):
    return CliRunner().invoke(main, line.split(), env={"TWINPRINT_PASSPHRASE": passphrase})


def test_the_four_commands(tmp_path):
    (tmp_path / "a.mp4").write_bytes(clip(2))
    (tmp_path / "stranger").write_bytes(forge(clip(3)))
    assert run("private keygen --secret s --public p --bits 2048", "open sesame").exit_code == 0
    with pytest.raises(PassphraseNeeded):
        SecretKey.load("s")
    assert run("private seal a.mp4 --to p --out a.sealed").exit_code == 0
    assert run("private match a.sealed").exit_code == 2, "There is no catalogue yet."
    assert run("add a.mp4 --method keyframe-lcs").exit_code == 0

    matched = run("private match a.sealed --json --recipient key.public --recipient p")
    plain = json.loads(run("find a.mp4 --method keyframe-lcs --json").stdout)
    assert (matched.exit_code, json.loads(matched.stdout)) == (0, plain | {"query": "a.sealed"})
    assert run("private match stranger").exit_code == 1

    batch = run("private match a.mp4 missing stranger a.sealed --json --recipient p")
    lines = [json.loads(line) for line in batch.stdout.splitlines()]
    assert batch.exit_code == 2
    assert all(line["similar"] == [] for line in lines)
    assert [(bool(line["error"]), len(line["matches"])) for line in lines] == [
        *[(True, 0)] * 3,
        (False, 1),
    ]

    assert run("private open a.sealed --secret s --out b.mp4", "open sesame").exit_code == 0
    assert (tmp_path / "b.mp4").read_bytes() == clip(2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("keygen --secret key.secret --public out", "key.secret already exists"),
        ("keygen --secret out --public p --passphrase", "set TWINPRINT_PASSPHRASE"),
        ("seal a.mp4 --to key.secret --out out", "key.secret: This holds a secret key"),
        ("seal a.mp4 --to key.public --out out", "a.mp4: There is no such file"),
        ("seal a.mp4 --to nowhere --out out", "nowhere: No such file"),
        ("open clip.sealed --secret key.public --out out", "key.public: This holds a public key"),
        ("open clip.sealed --secret locked.secret --out out", "set TWINPRINT_PASSPHRASE"),
        ("open key.public --secret key.secret --out out", "not a twinprint sealed file"),
        ("open clip.sealed --secret key.secret --out no/out", "no folder no"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, line, message):
    result = run(f"private {line}")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
