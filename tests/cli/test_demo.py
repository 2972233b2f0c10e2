import re

from click.testing import CliRunner

from twinprint.cli import main

EVIDENCE = {
    "thumbnail-coffee",
    "crop-astronaut",
    "stickers-cat",
    "screenshot-coffee",
    "collage-astronaut",
    "collage-cat",
    "remix-trip",
    "grab-trip",
    "slides-coffee",
    "noisy-song",
    "medley-song",
    "medley-theme",
}


def test_the_demo_finds_each_copy_and_nothing_else(tmp_path):
    run = CliRunner().invoke(main, ["demo", "--out", str(tmp_path / "demo"), "--jobs", "1"])
    assert run.exit_code == 0, run.output
    assert {path.stem for path in (tmp_path / "demo/evidence").iterdir()} == EVIDENCE
    assert re.search(r"stranger.jpg .* no match", run.stdout)
    assert not (tmp_path / "default.twinprint").exists()


def test_the_demo_leaves_a_users_folder_alone(tmp_path):
    (tmp_path / "mine.txt").touch()
    assert CliRunner().invoke(main, ["demo", "--out", str(tmp_path)]).exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
