import importlib.util
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tests.media.examples import saved, scene
from tests.media.films import film, moment, steady
from twinprint.cli import main
from twinprint.exchange.hashlist import read_hash_list
from twinprint.media import open_media
from twinprint.methods import get_method
from twinprint.methods.pdq.hashes import Hashes


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/a.png").write_bytes(saved(scene()))
    Path("in/b.mp4").write_bytes(film(steady(2.5)))


def run(*arguments):
    return CliRunner().invoke(main, ["hash", "--jobs", "1", *arguments])


def imported(text):
    Path("list").write_text(text, encoding="utf-8")
    return list(read_hash_list("list"))


def score(entry, path):
    with open_media(path) as media:
        return get_method(entry.method).compare(entry.fingerprint, media).score


def test_a_batch_goes_on_past_bad_files():
    Path("in/0.jpg").write_text("<html>")
    Path("in/.DS_Store").write_text("?")
    Path("in/dark.png").write_bytes(saved(scene() * 0))
    result = run("in", "--json", "--label", "ours")
    still, video, dark = map(json.loads, result.stdout.splitlines())
    assert still == {"file": "a.png", "hash": still["hash"], "quality": 100, "label": "ours"}
    assert bytes.fromhex(still["hash"]).hex() == still["hash"]
    assert [frame[64:] for frame in video["vpdq"]] == [f",100,{n}.000" for n in range(3)]
    assert dark["quality"] == 0
    assert result.exit_code == 2
    assert result.stderr.splitlines() == [
        "Error: in/0.jpg: The file is a web page, not a picture or video.",
        "Warning: in/dark.png: It has too little detail to match: its quality is under 50.",
        "Skipped as not media: 1 file.",
    ]


@pytest.mark.parametrize("options", [(), ("--format", "csv"), ("--method", "keyframe-lcs")])
def test_the_output_is_read_back_and_matches(options):
    result = run("in", "--with-folders", *options)
    entries = imported(result.stdout)
    assert result.exit_code == 0
    assert [(entry.name, entry.kind) for entry in entries] == [
        ("in/a.png", "image"),
        ("in/b.mp4", "video"),
    ]
    assert [score(entry, entry.name) for entry in entries] == [1, 1]


def test_one_video_is_printed_as_metas_tools_print_it():
    lines = [line.split(",") for line in run("in/b.mp4").stdout.splitlines()]
    assert [(n, quality, len(bits), time) for n, quality, bits, time in lines] == [
        (str(10 * n), "100", 64, f"{n}.000") for n in range(3)
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="needs any name")
def test_a_name_stays_on_its_line():
    name = os.fsdecode(b"-x\n\x1b[2J\xff.png")
    Path("in/a.png").rename(name)
    assert run("--", name).stdout[64:] == ",100,-x\\n\\x1b[2J\\xff.png\n"
    assert json.loads(run("--json", "--", name).stdout)["file"] == name


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "align"], "holds a small picture"),
        (["--method", "md5"], "unknown"),
        (["--method", "keyframe-lcs", "--format", "csv"], "no csv form"),
        (["--label", "x"], "no labels"),
        (["--json", "--format", "csv"], "either"),
    ],
)
def test_requests_that_are_refused(options, cause):
    result = run("in", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_threatexchange_and_we_read_each_others_pdq():
    signal = pytest.importorskip("threatexchange.signal_type.pdq.signal").PdqSignal
    from threatexchange.exchanges.impl import file_api

    theirs = signal.hash_from_file(Path("in/a.png"))
    Path("ours").write_text(run("in/a.png", "--format", "threatexchange").stdout)
    source = file_api.FileCollaborationConfig(name="ours", filename="ours")
    (fetched,) = file_api.LocalFileSignalExchangeAPI(source).fetch_iter([signal], None)
    assert list(fetched.updates) == [("pdq", signal.validate_signal_str(theirs))]
    (entry,) = imported(f"{signal.get_name()} {theirs}\n")
    assert score(entry, "in/a.png") == 1


def test_threatexchange_and_we_read_each_others_vpdq(monkeypatch):
    pdqhash = pytest.importorskip("threatexchange.signal_type.pdq.pdq_hasher")
    if not importlib.util.find_spec("vpdq"):
        # Its video decoder needs FFmpeg's headers to build. Reading and matching do not use it.
        monkeypatch.setitem(sys.modules, "vpdq", SimpleNamespace(VpdqFeature=object))
    from threatexchange.extensions.vpdq import vpdq, vpdq_util

    theirs = vpdq_util.vpdq_to_json(
        [
            vpdq_util.VpdqCompactFeature(*pdqhash.pdq_from_bytes(saved(moment(n))), 100.0 * n)
            for n in range(3)
        ]
    )
    name, ours = run("in/b.mp4", "--format", "threatexchange").stdout.split(" ", 1)
    assert name == vpdq.VPDQSignal.get_name()
    assert vpdq.VPDQSignal.compare_hash(vpdq.VPDQSignal.validate_signal_str(ours), theirs).match
    (entry,) = imported(f"{name} {theirs}\n")
    assert Hashes.from_bytes(entry.fingerprint).times.tolist() == [0, 100, 200]
    assert score(entry, "in/b.mp4") == 1
