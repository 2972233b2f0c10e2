"""`--picture`, `--report` and `--out` replace only what twinprint wrote there."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.commands import QUICK, run
from tests.private.forgery import VERSION1
from tests.samples import jpeg, picture
from twinprint.drawing import draw_match, is_evidence
from twinprint.errors import UsageError
from twinprint.files import cache_folder
from twinprint.output_file import OutputFile
from twinprint.records import Finding, Refusal

OLD = Path(__file__).parent / "version1"
COMMANDS = {
    "picture": f"compare a.jpg b.jpg {' '.join(QUICK)} --picture out.png",
    "find": f"find b.jpg {' '.join(QUICK)} --jobs 1 --report out.html",
    "dupes": "dupes a.jpg b.jpg --jobs 1 --report out.html",
    "seal": "private seal a.jpg --open-hash --to key.public --jobs 1 --out out.sealed",
    "open": "private open still.sealed --secret key.secret --jobs 1 --out out.jpg",
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    shutil.copytree(VERSION1, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in ("a.jpg", "b.jpg"):
        Path(name).write_bytes(jpeg(1))


def write(path, data=b"ours", kind="report", **options):
    with OutputFile(path, kind, **{"force": False} | options).writing() as file:
        file.write(data)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_users_file_is_kept_unless_forced_and_then_the_output_is_replaced(name):
    line = COMMANDS[name].split()
    out = Path(line[-1])
    out.write_bytes(jpeg(7))
    out.chmod(0o600)
    refused = run(*line, status=2)  # `find` has no catalogue yet, so it has not begun.
    assert ("use --force" in refused.stderr, refused.stdout) == (True, "")
    assert out.read_bytes() == jpeg(7)

    if name == "find":
        run("add", "a.jpg", *QUICK, "--jobs", 1)
    run(*line, "--force")
    assert out.read_bytes() != jpeg(7)
    first = out.stat().st_ino
    run(*line)
    assert out.stat().st_ino != first


@pytest.mark.parametrize(
    "line",
    [
        "compare a.jpg b.jpg --picture ./a.jpg",
        "private seal a.jpg --open-hash --to key.public --out a.jpg",
        "private open still.sealed --secret key.secret --out key.secret",
    ],
)
def test_not_even_force_replaces_an_input(line):
    assert "to be read" in run(*line.split(), "--force", status=2).stderr


def test_a_received_sealed_file_is_not_taken_for_an_output():
    Path("clip.sealed").chmod(0o600)
    line = COMMANDS["seal"].replace("out.sealed", "clip.sealed")
    assert "use --force" in run(*line.split(), status=2).stderr


def test_an_output_that_was_edited_renamed_or_is_of_another_kind_is_kept():
    for name in ("edited", "moved", "other"):
        write(name)
    Path("edited").write_bytes(b"ours, with a note")
    Path("moved").rename("renamed")
    for name, options in {
        "edited": {"recognise": lambda path: True},
        "renamed": {},
        "other": {"kind": "picture"},
    }.items():
        with pytest.raises(UsageError, match="--force"):
            write(name, b"new", **options)
        assert Path(name).read_bytes().startswith(b"ours")


def test_a_file_that_appears_during_the_work_is_kept():
    out = OutputFile("late", "report", force=False)
    with pytest.raises(UsageError, match="--force"), out.writing():
        Path("late").write_text("theirs")
    assert Path("late").read_text() == "theirs"


def test_a_link_is_never_replaced():
    Path("link").symlink_to("a.jpg")
    with pytest.raises(UsageError, match="link"):
        write("link", force=True)
    assert Path("link").is_symlink()


def test_receipts_name_nothing_and_may_be_unwritable(monkeypatch, tmp_path):
    monkeypatch.setenv("TWINPRINT_CACHE", str(tmp_path / "cache"))
    write("wedding")
    [receipt] = (cache_folder() / "outputs").iterdir()
    assert "wedding" not in receipt.name + receipt.read_text()
    monkeypatch.setenv("TWINPRINT_CACHE", str(tmp_path / "a.jpg"))
    write("second")
    assert Path("second").read_bytes() == b"ours"


@pytest.mark.parametrize("name", ["picture", "dupes"])
def test_what_version_1_wrote_is_replaced_unless_an_editor_saved_it(name):
    line = COMMANDS[name].split()
    out = Path(shutil.copy(OLD / line[-1], "."))
    out.chmod(0o644)
    run(*line, status=2)
    out.chmod(0o600)
    run(*line)
    assert out.read_bytes() != (OLD / out).read_bytes()


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_evidence_is_told_from_other_pictures_of_its_size(suffix):
    path = Path(f"drawn.{suffix}")
    for finding in (Refusal.of(None, 0.5), Finding(score=0.9, raw=1)):
        drawn = draw_match("a.jpg", "b.jpg", finding)
        drawn.save(path)
        assert is_evidence(path)
    for other in (picture(3).resize(drawn.size), Image.new("RGB", drawn.size, "white")):
        other.save(path)
        assert not is_evidence(path)


def test_a_folder_of_the_users_is_written_in_only_by_force(monkeypatch):
    monkeypatch.setattr("twinprint.demo.STEPS", [])
    assert "--force" in run("demo", "--out", ".", status=2).stderr
    run("demo", "--out", ".", "--force")
    assert Path("a.jpg").read_bytes() == jpeg(1)
    assert "is a file" in run("demo", "--out", "a.jpg", "--force", status=2).stderr
