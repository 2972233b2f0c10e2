import hashlib
import json
import shutil

import pytest
from click.testing import CliRunner

from tests.private.forgery import VERSION1, clip, forge
from tests.private.hidden.making import VERSION2, photo
from twinprint.cli import main
from twinprint.private import PassphraseNeeded, SecretKey


@pytest.fixture(autouse=True)
def _in_a_folder_with_keys(tmp_path, monkeypatch):
    shutil.copytree(VERSION1, tmp_path, dirs_exist_ok=True)
    shutil.copy(VERSION2 / "list.table", tmp_path)
    shutil.copy(VERSION2 / "still.sealed", tmp_path / "hidden.sealed")
    monkeypatch.chdir(tmp_path)


def run(line, passphrase=None):
    return CliRunner().invoke(main, line.split(), env={"TWINPRINT_PASSPHRASE": passphrase})


def test_the_commands_with_an_open_hash(tmp_path):
    (tmp_path / "a.mp4").write_bytes(clip(2))
    (tmp_path / "stranger").write_bytes(forge(clip(3)))
    assert run("private keygen --secret s --public p --bits 2048", "open sesame").exit_code == 0
    with pytest.raises(PassphraseNeeded):
        SecretKey.load("s")
    assert run("private seal a.mp4 --open-hash --to p --out a.sealed").exit_code == 0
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


def test_the_commands_with_a_table(tmp_path):
    for name, seed in {"a": 1, "b": 2, "c": 3}.items():
        (tmp_path / f"{name}.png").write_bytes(photo(seed))
    assert run("add c.png --method keyframe-lcs --collection banned").exit_code == 0
    assert "--method pdq" in run("private table --out t").stderr
    assert run("add a.png --method pdq --collection banned --label first").exit_code == 0
    published = run("private table --collection banned --out t")
    identifier = hashlib.sha256((tmp_path / "t").read_bytes()).hexdigest()
    assert identifier in published.stderr
    assert "leaves out 1 original" in published.stderr
    assert run("private tables").stdout.startswith(identifier)
    assert json.loads(run("private tables --json").stdout)["collections"] == ["banned"]
    for name in "ab":
        sealed = run(f"private seal {name}.png --to key.public --table t --out {name}")
        assert identifier in sealed.stderr

    matched = run("private match a b hidden.sealed --json")
    a, b, foreign = map(json.loads, matched.stdout.splitlines())
    assert [(each["label"], each["collection"]) for each in a["matches"]] == [("first", "banned")]
    assert (a["query"], a["kind"], a["warnings"]) == ("a", "image", [])
    assert (b["matches"], b["error"]) == ([], None)
    assert (matched.exit_code, "never published" in foreign["error"]) == (2, True)
    assert run("private open a --secret key.secret --table t --out got").exit_code == 0
    assert (tmp_path / "got").read_bytes() == photo(1)

    assert run(f"private retire {identifier}").exit_code == 0
    assert [run(f"private {line}").exit_code for line in ("match a", "retire x")] == [2, 2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("keygen --secret key.secret --public out", "key.secret already exists"),
        ("keygen --secret out --public p --passphrase", "set TWINPRINT_PASSPHRASE"),
        ("seal a.mp4 --open-hash --to key.secret --out out", "key.secret: This holds a secret key"),
        ("seal a.mp4 --open-hash --to key.public --out out", "a.mp4: There is no such file"),
        ("seal a.mp4 --open-hash --to nowhere --out out", "nowhere: No such file"),
        ("seal a.mp4 --to key.public --out out", "either --table or --open-hash"),
        ("seal a.mp4 --to key.public --table list.table --open-hash --out out", "either --table"),
        ("seal a.mp4 --to key.public --table list.table --uniform --out out", "--open-hash only"),
        ("seal a.mp4 --to key.public --table key.public --out out", "not a twinprint table"),
        ("seal a.mp4 --to key.public --table nowhere --out out", "nowhere: There is no such file"),
        ("seal a.mp4 --to key.public --table list.table --out list.table --force", "to be read"),
        ("open hidden.sealed --secret key.secret --out out", "which is needed to verify it"),
        ("open list.table --secret key.secret --out out", "a table, not a sealed file"),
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
