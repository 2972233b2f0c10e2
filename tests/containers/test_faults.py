"""Locked, damaged and oversized containers."""

import gzip
import io
import json
import os
import sys
import tarfile
import zipfile

import pytest

from tests.commands import start
from tests.containers import holders
from tests.containers.holders import tarred, zipped
from tests.samples import copy_of, jpeg

PHOTO = copy_of(1)
SHARD = {"a.jpg": PHOTO, "b.jpg": jpeg(2)}
SECOND_HEADER = 512 + -(-len(PHOTO) // 512) * 512


def with_password(content):
    """Sets the first entry's flag in the directory."""
    flags = content.index(b"PK\x01\x02") + 8
    return content[:flags] + b"\x01" + content[flags + 1 :]


def spoilt(content, place):
    return (
        content[:place] + bytes(255 - byte for byte in content[place:][:8]) + content[place + 8 :]
    )


_KEYS = f"/O<{'11' * 32}>/U<{'22' * 32}>"
LOCKED = {
    "a.zip": with_password(zipped({"a.jpg": PHOTO})),
    "a.pdf": holders.pdf(
        [""], trailer=f"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4{_KEYS}>>"
    ),
    "a.docx": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le"),
    "a.odp": holders.odp(PHOTO, "<manifest:encryption-data/>"),
    "a.epub": holders.epub(b"?", '<enc:CipherReference URI="images/a.jpg"/>'),
    "a.eml": holders.mail(b"?", "smime.p7m", "application/pkcs7-mime"),
}
DAMAGED = {
    "cut.zip": zipped(SHARD)[:-99],
    "spoilt.zip": spoilt(zipped(SHARD, zipfile.ZIP_STORED), 900),
    "cut in a member.tar": tarred(SHARD)[:3000],
    "cut in a header.tar": tarred(SHARD)[: SECOND_HEADER + 99],
    "cut in text.tar": tarred({"a.txt": b"a" * 9000})[:3000],
    "spoilt.tar": spoilt(tarred(SHARD), SECOND_HEADER + 150),
    "cut.tgz": tarred(SHARD, "w:gz")[:-6],
    "cut.pdf": holders.pdf([""])[:60],
    "no end.pdf": holders.pdf([""])[:-6],
    "headless.eml": b"Dear all,\n",
    "empty.pdf": b"",
    "error page.pdf": b"<html><body>Not found</body></html>",
    "cut.eml": holders.mail(PHOTO)[:-900],
    "entity.docx": zipped(
        {"[Content_Types].xml": "", "_rels/.rels": '<!DOCTYPE a [<!ENTITY b "c">]>'}
    ),
}


@pytest.mark.parametrize("name", LOCKED | DAMAGED)
def test_a_locked_or_damaged_container_is_an_error_that_says_so(catalogue, tmp_path, name):
    (tmp_path / name).write_bytes((LOCKED | DAMAGED)[name])
    (tmp_path / "z.jpg").write_bytes(PHOTO)
    *results, last = catalogue.find_each(tmp_path)
    errors = [str(result.error) for result in results if result.error]
    assert ("locked" if name in LOCKED else "damaged") in errors[-1]
    assert last.matches


def test_what_comes_before_the_damage_is_searched(catalogue):
    result = catalogue.find_result(DAMAGED["spoilt.tar"])
    assert (result.member, result.partial, result.error) == ("a.jpg", True, None)
    assert "damaged" in result.warnings[0]


def test_a_member_is_never_written_where_it_says_nor_a_link_followed(catalogue, tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(PHOTO)
    large = PHOTO + bytes(6 << 20)
    content = tarred({str(tmp_path / "a.jpg"): large, f"../..{tmp_path}/b.jpg": large})
    with tarfile.open(fileobj=(file := io.BytesIO(content)), mode="a") as archive:
        link = tarfile.TarInfo("link.jpg")
        link.type, link.linkname = tarfile.SYMTYPE, str(photo)
        archive.addfile(link)
    first, second, third = catalogue.find_each(file.getvalue())
    assert first.matches and second.matches and "link" in third.skipped
    assert list(tmp_path.iterdir()) == [photo]


def nested(depth, width=1):
    content = PHOTO
    for _ in range(depth):
        content = zipped({str(n): content for n in range(width)})
    return content


def test_the_deepest_nesting_within_the_limit_is_read(catalogue):
    assert [match.member for match in catalogue.find(nested(4))] == ["0, 0, 0, 0"]


def oversized():
    header = tarfile.TarInfo("a.jpg")
    header.size = 1 << 40
    yield "claims.tgz", gzip.compress(header.tobuf() + PHOTO), "unpacks to more"
    header.name = "a.txt"
    yield "passed over.tgz", gzip.compress(header.tobuf() + bytes(9000)), "unpacks to more"
    yield "a.jpg.gz", gzip.compress(PHOTO) + gzip.compress(bytes(1 << 20)) * 800, "unpacks to more"
    yield "deep.zip", nested(5, 8), "nested deeper"
    one = zipped({"a": b""})
    directory, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    entries = one[directory:end] * 500_001
    record = one[end : end + 12] + len(entries).to_bytes(4, "little") + one[end + 16 :]
    yield "many.zip", one[:directory] + entries + record, "more members"
    yield "long.pdf", holders.pdf([""] * 20_001), "more pages"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the caps")
def test_past_a_limit_it_refuses_within_a_cap_on_memory_and_time(catalogue, tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    (folder := tmp_path / "files").mkdir()
    (temporary := tmp_path / "temporary").mkdir()
    causes = {}
    for name, content, cause in oversized():
        (folder / name).write_bytes(content)
        causes[str(folder / name)] = cause
    command = "find", folder, "--json", "--catalogue", catalogue.store.folder
    process = start(*command, preexec_fn=cap, env=os.environ | {"TMPDIR": str(temporary)})
    lines = [json.loads(line) for line in process.communicate()[0].splitlines()]
    errors = {line["query"]: line["error"] for line in lines if line["error"]}
    assert {name: cause for name, cause in causes.items() if cause in errors[name]} == causes
    assert (process.returncode, list(temporary.iterdir())) == (2, [])
