import json

import pytest

from twinprint.errors import FormatError, LimitError, TooLittleDetail
from twinprint.exchange import hashlist
from twinprint.exchange.hashlist import ListedHash, parse_hash, read_hash_list
from twinprint.methods.pdq.hashes import Hashes, Row

A, B, C = "f8" * 32, "0123456789abcdef" * 4, "07" * 32
FRAMES = [(A, 100, 0), (B, 80, 1.5), (C, 20, 100)]
SIGNAL = json.dumps([f"{A},100,0.0", f"{B},80,1.5", f"{C},20,1e+02"])


@pytest.fixture
def read(tmp_path):
    def read(text):
        """Each entry's name, label and rows of (hex, quality, seconds)."""
        path = tmp_path / "list"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return [
            (entry.name.replace(str(path), "LIST"), entry.label, rows(entry.fingerprint))
            for entry in read_hash_list(path)
        ]

    return read


def rows(fingerprint):
    found = Hashes.from_bytes(fingerprint).rows() if fingerprint else []
    return [(row.hash.hex(), row.quality, row.seconds) for row in found]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff# A comment\r\n\r\n  {A.upper()}  \r\n0x{B}\r\n{A}\r\n",
        f"{A}\r{B}\r",
        f"pdq {A}\npdq {B}\n",
        f'"{A}",,\n,,\n"{B}",,\n',
        f"hash\n{A}\n'{B}\n",
        f'["{A}", "{B}"]',
        f'[\n  "{A}",\n  "{B}"\n]\n',
        f'{{"hash": "{A}"}}\n\n{{"pdq_hash": "{B}", "quality": null}}\n',
        f'{{"hashes": ["{A}", "{B}"]}}',
    ],
)
def test_bare_hashes_are_named_after_themselves(read, text):
    assert read(text) == [(f"pdq:{bits}", None, [(bits, 100, 0)]) for bits in (A, B)]


@pytest.mark.parametrize(
    "text",
    [
        f"{A},90,my cat, asleep.jpg",
        f'{A},90,"my cat, asleep.jpg",,',
        f"{A};90;my cat, asleep.jpg",
        f"{A}\t90\tmy cat, asleep.jpg",
        f"{A}  90  my cat, asleep.jpg",
        f'"my cat, asleep.jpg",{A},90',
        f'File Name, PDQ Hash, Quality (0-100), Notes\n"my cat, asleep.jpg", {A}, 90.0, any',
        f"sep=;\r\nOur hash list;;\r\n;;\r\nquality;hash;name\r\n90,0;{A};my cat, asleep.jpg\r\n;;",
        f'hash,quality,name,timestamp\n{A},90,"my cat, asleep.jpg",2024-01-02',
        f'[{{"file": "my cat, asleep.jpg", "hash": "{A}", "quality": 90}}]',
    ],
)
def test_a_name_and_a_quality(read, text):
    assert read(text) == [("my cat, asleep.jpg", None, [(A, 90, 0)])]


@pytest.mark.parametrize(
    "text",
    [
        f"{A},cat,pets",
        f"label,id,hash\npets,cat,{A}",
        f'{{"name": "cat", "hash": "{A}", "tags": ["pets"]}}',
    ],
)
def test_a_label(read, text):
    assert read(text) == [("cat", "pets", [(A, 100, 0)])]


@pytest.mark.parametrize(
    "text",
    [
        f"0,100,{A},0.000\n45,80,{B},1.500\n3000,20,{C},100.000\n",
        f"sep=;\n3000;20;{C};100\n0;100;{A};0\n45;80;{B};1,5\n",
        f"frame,quality,hash,timestamp\n0,100,{A},0\n45,80,{B},1.5\n3000,20,{C},1E+02\n",
        SIGNAL,
        json.dumps(json.loads(SIGNAL), indent=2),
        f"vpdq {SIGNAL}",
        json.dumps({"vpdq": SIGNAL}),
        'hash\n"' + SIGNAL.replace('"', '""') + '"',
    ],
)
def test_an_unnamed_video_is_named_after_its_list(read, text):
    assert read(text) == [("LIST", None, FRAMES)]


def test_videos_are_told_apart(read):
    joined = read(f"0,100,{A},0\n30,100,{B},1\n0,100,{C},0\n")
    assert [len(frames) for _, _, frames in joined] == [2, 1]
    shuffled = read(f"name,hash,seconds\nx,{B},1\ny,{C},0\nx,{A},0\n")
    assert shuffled == [("x", None, [(A, 100, 0), (B, 100, 1)]), ("y", None, [(C, 100, 0)])]


def test_a_label_on_one_row_is_the_whole_videos(read):
    assert read(f"name,hash,seconds,label\nx,{A},0,pets\nx,{B},1,\n") == [
        ("x", "pets", [(A, 100, 0), (B, 100, 1)])
    ]


def test_a_name_given_twice_loses_neither_hash(read):
    first, second = read(f"{A},cat\n{B},cat\n{A},cat\n{B},cat\n")
    assert (first[0], first[2], second[2]) == ("cat", [(A, 100, 0)], [(B, 100, 0)])
    assert second[0].startswith("cat [")


def test_a_hash_of_low_quality_can_match_nothing(read):
    assert read(f"{A},49,dull\n{B},50,fair") == [("dull", None, []), ("fair", None, [(B, 50, 0)])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{A}\n\n{B[:-1]}\n", "line 3: '0123.*64 hex digits"),
        (f"{A[:-1]},90,cat\n{B}\n", "line 1: there is no PDQ hash"),
        (f"{A}\n{B}0,90\n", "line 2: there is no PDQ hash"),
        (f"{A}\nvideo_md5 {B[:33]}\n", "line 2: .*hex digits"),
        (f"{A},101\n", "line 1: the quality must be a number from 0 to 100"),
        (f"{A},100,1.5\n", "line 1: .*add a header"),
        (f"{A},{B}\n", "line 1: .*add a header"),
        (f"0,100,{A},-1\n", "line 1: the time"),
        (f"0,100,{A},nan\n", "line 1: the time"),
        (f'name,hash\n"a\nb",{A}\nc,7.07E+62\n', "line 4: a spreadsheet has rounded"),
        (f"name,hash\na,{A}\nb,\n", "line 3: the hash is missing"),
        (f"hash,name\n{A},a,b\n", "line 2: there are more cells"),
        (f'hash,name\n{A},"a\n{B},b\n', "line 2: broken CSV"),
        (f"hash,Hash\n{A},{B}\n", "line 1: two columns"),
        (f"phash,name\n{A},a\n", "line 1: .*column called hash"),
        (f"{A}\n{B[:32]}", "line 2: .*mixed"),
        (f"pdq {A}\npdq {B[:32]}", "line 2: .*no PDQ hash"),
        (f"hash,type\n{A},md5", "line 2: .*no MD5 hash"),
        ("url https://example.org\n", "no hashes in it of a type in use, only url"),
        (f"{A}\n{B},caf\xe9".encode("cp1252"), "line 2: this is not UTF-8"),
        (f"{A}\n".encode("utf-16"), "line 1: this is not UTF-8"),
        (f'{{"hash": "{A}"}}\n{{"hash": \n', "line 2: broken JSON"),
        (f'[\n"{A}"\n"{B}"]', "line 3, column 1"),
        (f'["{A}", 7]', "item 2: '7' is no PDQ hash"),
        (f'["{A},100,0", "{B},100"]', "frame 2: expected"),
        (f'{{"cat": "{A}", "cat": "{B}"}}', "given twice"),
        ('{"method": "pdq", "fingerprint": "AAAA"}', "line 1: the fingerprint cannot be read"),
        ('{"method": "align", "fingerprint": "AAAA"}', "line 1: .*in exports only"),
        ("\n" * 60 + "(" * 100_000, "line 61: .*no PDQ hash"),
        (f"{A},n/a,a.jpg\n{B},90,b.jpg\n", "number follows the hash on line 2, .*name on line 1"),
        (f"{A}\n".encode("utf-16-le"), "line 1: .*NUL"),
        ("[" * 100_000, "nested too deeply"),
        ("hash,name\n", "no hashes"),
        ("", "no hashes"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_line_is_named(read, text, message):
    with pytest.raises(FormatError, match=f"list: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        f"id,type,hash\n7,PDQ,{A}\n7,SHA-256,{B}\n8,url,x\n7,video_md5,{C[:32]}\n",
        f"id;pdq;sha256;md5\n7;{A};{B};{C[:32]}\n",
        f"pdq {A} x7\nsha256 {B} x7\nraw_text two\nlines\nmd5 {C[:32]} x7\n",
        json.dumps({"id": 7, "signals": {"pdq": A, "sha256": B, "url": "x", "video_md5": C[:32]}}),
        json.dumps(
            [{"id": 7, "pdq": A, "sha256": B, "md5": C[:32]},
             {"id": 8, "enabled": False, "signals": {"pdq": C}}],
        ),
    ],
)  # fmt: skip
def test_the_hashes_of_one_id_are_one_entry(tmp_path, text):
    (tmp_path / "list").write_text(text)
    [entry] = read_hash_list(tmp_path / "list")
    assert (entry.name.lstrip("x"), rows(entry.fingerprint)) == ("7", [(A, 100, 0)])
    digests = [(each.method, each.data.hex()) for each in entry.others]
    assert digests == [("sha256", B), ("md5", C[:32])]


def test_the_details_of_metas_hasher(read):
    lines = f"hash={A},norm=128,delta=0,quality=90,filename=a,b=c.jpg\nhash={B},quality=9\n"
    assert read(lines) == [("a,b=c.jpg", None, [(A, 90, 0)]), (f"pdq:{B}", None, [])]


@pytest.mark.parametrize(
    "text",
    [
        f"pdq {A} 'x' POSITIVE_CLASS b,a\npdq {B} 'x' NEGATIVE_CLASS\npdq {A} 'y' DISPUTED a\n",
        "signal_type,signal_str,collab,category,tags\n"
        f"pdq,{A},x,POSITIVE_CLASS,b a\npdq,{B},x,NEGATIVE_CLASS,\npdq,{A},y,DISPUTED,a\n",
    ],
)
def test_opinions_become_labels_and_a_harmless_hash_is_left_out(read, text):
    assert read(text) == [(f"pdq:{A}", "x, POSITIVE_CLASS, a, b, y, DISPUTED", [(A, 100, 0)])]


def test_a_long_video_and_an_unknown_signal_as_threatexchange_prints_them(read):
    signal = json.dumps([f"{A},100,{second}" for second in range(3600)])
    quoted = signal.replace('"', '""')
    for text in (
        f"clip QUJD 'x' DISPUTED\nvpdq {signal} 'x' DISPUTED\n",
        f'signal_type,signal_str,collab,category,tags\nvpdq,"{quoted}",x,DISPUTED,\n',
    ):
        [(_, label, frames)] = read(text)
        assert (label, len(frames)) == ("x, DISPUTED", 3600)


def test_a_missing_or_huge_list_is_refused(tmp_path):
    with pytest.raises(FormatError, match="no such file"):
        next(read_hash_list(tmp_path / "list"))
    with (tmp_path / "list").open("wb") as file:
        file.truncate(hashlist.reading.MAX_BYTES + 1)
    with pytest.raises(LimitError, match="1 GiB"):
        next(read_hash_list(tmp_path / "list"))


def written(form, name, label=None):
    still = Hashes.of("image", [Row(bytes.fromhex(A), 90)])
    frames = [Row(bytes.fromhex(bits), q, n, time) for n, (bits, q, time) in enumerate(FRAMES)]
    lines = hashlist.header_lines(form)
    for hashes in (still, Hashes.of("video", frames)):
        entry = ListedHash(name + hashes.kind, hashes.kind, hashes.to_bytes(), label)
        lines += hashlist.list_lines(entry, form)
    return "\n".join(lines)


@pytest.mark.parametrize("form", ["text", "csv", "json"])
@pytest.mark.parametrize("name", ["a, b; c", '"q" ', "=1+1", "'-", "#", "🙂", "12,", f"{B} "])
def test_what_is_written_is_read_back(read, form, name):
    label = None if form == "text" else "@two\nlines"
    assert read(written(form, name, label)) == [
        (f"{name}image", label, [(A, 90, 0)]),
        (f"{name}video", label, FRAMES),
    ]


def test_a_spreadsheet_finds_no_formula():
    assert written("csv", "=A1", "+1").splitlines()[1] == f"'=A1image,{A},90,'+1,,"
    assert written("csv", "a;=A1").splitlines()[1].startswith('"a;=A1image"')


def test_one_hash_becomes_a_fingerprint():
    assert rows(parse_hash(f" {A}\n")) == [(A, 100, 0)]
    assert rows(parse_hash(SIGNAL)) == FRAMES
    with pytest.raises(FormatError, match="64 hex digits"):
        parse_hash("abc")
    with pytest.raises(TooLittleDetail):
        parse_hash(f'["{A},3,0"]')
