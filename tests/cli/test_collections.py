"""A team's day on the command line, with what ThreatExchange's own tool prints."""

import csv
import hashlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.catalogue.test_collections import pdq, rows
from tests.samples import jpeg, write_pictures
from twinprint.cli import main
from twinprint.exchange.hashlist import read_hash_list


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("query.jpg").write_bytes(jpeg(1))


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == status, result.output
    return result


def records(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


def listed(*options):
    return [each["name"] for each in records("list", *options)]


def test_a_list_is_synced_labelled_and_disabled():
    Path("list").write_text("\n".join([*rows([1, 2]), f"{pdq(jpeg(1))},one,spam", ""]))
    sync = "import", "list", "--collection", "partner", "--sync"
    assert "Assumed to be PDQ: 3 hashes" in run(*sync).stderr
    assert "one       spam   partner" in run("find", "query.jpg").stdout
    [row] = csv.DictReader(io.StringIO(run("find", "query.jpg", "--csv").stdout))
    assert (row["label"], row["collection"]) == ("spam", "partner")
    Path("list").write_text("\n".join([*rows([2, 3]), f"{pdq(jpeg(1))},one,scam", ""]))
    assert run(*sync, "--dry-run").stdout.splitlines() == [
        "+ id3", "~ one", "- id1", "Would import 1 original; 1 updated; 1 retracted; 1 unchanged.",
    ]  # fmt: skip
    assert listed() == ["id1", "id2", "one"]
    assert run(*sync, "--type", "pdq").stderr == ""
    run("label", "id2", "--clear")
    run("label", "id3", "missing", "--set", "a, B", status=2)
    assert [listed("--label", label) for label in ("", "b", "scam")] == [["id2"], ["id3"], ["one"]]
    assert listed("--until", "2001-01-01") == listed("--kind", "video") == []
    assert len(listed("--since", "2001-01-01T10:00", "--collection", "partner")) == 3
    assert "no collection" in run("collection", "set", "partnr", "--disable", status=2).stderr
    run("collection", "set", "partner", "--disable", "--threshold", "0.9")
    assert records("collection", "list")[1] == {
        "name": "partner", "enabled": False, "threshold": 0.9, "allow": None, "originals": 3,
    }  # fmt: skip
    run("find", "query.jpg", status=1)
    run("collection", "remove", "partner")
    actions = [row["action"] for row in csv.DictReader(io.StringIO(run("audit", "--csv").stdout))]
    assert actions == ["sync", "sync", "label", "label", "configure", "remove-collection"]


@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_stored_hashes_are_those_of_the_files_and_name_no_folder(form):
    write_pictures(Path("secret/a"), [1])
    Path("secret/001.jpg").write_bytes(jpeg(2))
    run("add", "secret", "--method", "pdq", "--jobs", "1")
    stored = run("hash", "--stored", "--format", form).stdout
    assert stored == run("hash", "secret", "--format", form, "--jobs", "1").stdout
    assert "secret" in run("hash", "--stored", "--format", form, "--with-folders").stdout
    Path("list").write_text(stored)
    assert [each.name for each in read_hash_list("list")] == ["001.jpg", "001.jpg [2]"]
    Path("sums").write_text(f"{'5a' * 16}  secret/a b.mp4\n")
    run("import", "sums")
    Path("list").write_text(run("hash", "--stored", "--method", "md5", "--format", form).stdout)
    assert [(each.name, each.method) for each in read_hash_list("list")] == [("a b.mp4", "md5")]


def test_a_listed_archive_matches_and_its_members_are_still_searched():
    subprocess.run([sys.executable, "-m", "zipfile", "-c", "a.zip", "query.jpg"], check=True)
    digest = hashlib.sha256(Path("a.zip").read_bytes()).hexdigest()
    Path("list").write_text(f"{digest},whole\n{pdq(jpeg(1))},inside\n")
    Path("nameless").write_bytes(Path("a.zip").read_bytes())
    run("import", "list")
    found = records("find", "a.zip", "nameless", "--jobs", "1")
    assert [(each["member"], each["matches"][0]["original"]) for each in found] == 2 * [
        (None, "whole"), ("query.jpg", "inside"),
    ]  # fmt: skip


_THREATEXCHANGE = """
import contextlib, pathlib, sys
from threatexchange.cli.main import inner_main

state = pathlib.Path("state")
create = "config collab edit local_file --filename in --create"
inner_main([*create.split(), "Bob's list"], state)
inner_main(["fetch", "--skip-index-rebuild"], state)
for number, options in enumerate(sys.argv[1:]):
    with open(f"{number}.out", "w") as out, contextlib.redirect_stdout(out):
        inner_main(["dataset", "-P", *options.split()], state)
"""


def test_what_threatexchange_prints_is_read():
    pytest.importorskip("threatexchange")
    md5 = hashlib.md5(jpeg(1)).hexdigest()
    others = "url https://example.org/a,b", 'raw_text It\'s "odd", text', f"url_md5 {md5}"
    Path("in").write_text("\n".join([*others, f"pdq {pdq(jpeg(1))}", f"video_md5 {md5}"]))
    forms = "", "--csv", "-S", "-s pdq"
    home = {"HOME": str(Path.cwd())}
    subprocess.run(
        [sys.executable, "-c", _THREATEXCHANGE, *forms], check=True, env=os.environ | home
    )
    for number, form in enumerate(forms):
        [imported] = records("import", f"{number}.out", "--collection", str(number))
        unused = {} if form == "-s pdq" else {"url": 1, "raw_text": 1, "url_md5": 1}
        assert imported["skipped"] == unused
    [result] = records("find", "query.jpg")
    label = "Bob's list, INVESTIGATION_SEED"
    assert sorted((m["collection"], m["method"], m["label"]) for m in result["matches"]) == [
        *((name, method, label) for name in "01" for method in ("md5", "pdq")),
        ("2", "md5", None), ("2", "pdq", None), ("3", "pdq", label),
    ]  # fmt: skip
