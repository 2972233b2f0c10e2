import pytest

from tests import samples
from twinprint.errors import FormatError
from twinprint.evaluation.challenges import write_truth
from twinprint.evaluation.ground_truth import labelled_set
from twinprint.evaluation.study import Study

TIMES = "query_id,ref_id,query_start,query_end,ref_start,ref_end\n"


@pytest.fixture(scope="module")
def queries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queries")
    for number, name in enumerate(["café", "=1+1", "other"]):
        (folder / f"{name}.jpg").write_bytes(samples.copy_of(number))
    return folder


@pytest.fixture
def read(pictures, queries, workshop, tmp_path):
    def read(text):
        (tmp_path / "truth.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return labelled_set(tmp_path / "truth.csv", queries, Study(pictures, workshop))

    return read


def pairs(data):
    return {query.name: [truth.original for truth in query.truth] for query in data.queries}


@pytest.mark.parametrize(
    "text",
    [
        "query_id,reference_id\ncafé,000\n=1+1,001\n=1+1,002\nother,\n",
        "\ufeffQuery ID;Ref ID;note\r\ncafé.jpg;000.jpg;x\r\n;;\r\n'=1+1;001;\r\n'=1+1;002;\r\n",
        'My truth\n\nreference_id\tquery_id\n000 \t cafe\u0301\n"001"\t=1+1\n002\t./=1+1.jpg',
        "query_id,reference_id\rcafé,000\rcafé,000\rquery_id,reference_id\r=1+1,002\r=1+1,001\r",
    ],
)
def test_a_file_as_people_save_it(read, text):
    assert pairs(read(text)) == {"café": ["000"], "=1+1": ["001", "002"], "other": []}


def test_times_with_a_decimal_comma(read):
    data = read(TIMES.replace(",", ";") + "other;003;0,5;2;10;11,50\n")
    (segment,) = data.queries[-1].truth[0].segments
    assert (segment.query, segment.original) == ((0.5, 2), (10, 11.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("café,000\n", "no header"),
        ("query_id,reference_id\n\ncafé,0\n", "line 3: no readable .* called '0'"),
        ("query_id,reference_id\ncafé,000,001\n", "line 2: the row has more cells"),
        ("query_id,reference_id,ref_id\n", "two columns"),
        ("query_id,reference_id\ncafé,000\n".encode("cp1252"), "not UTF-8"),
        (TIMES + 'other,003,0,2,"1,250",1252\n', "line 2: ref_start is '1,250'"),
        (TIMES + f"other,003,0,2,0,{'9' * 400}\n", "line 2: ref_end is past the longest"),
        (TIMES + "other,003,0,2,,\n", "line 2: ref_start is ''"),
        (TIMES + "other,003,3,2,0,1\n", "later than"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(FormatError, match=message):
        read(text)


def test_a_written_truth_reads_back_and_holds_no_formula(read, tmp_path):
    data = read("query_id,reference_id\n=1+1,001\n")
    write_truth(data, tmp_path)
    text = (tmp_path / "queries-truth.csv").read_text()
    assert text == """"query_id","reference_id"\n"'=1+1","001"\n"""
    assert pairs(read(text)) == pairs(data)
