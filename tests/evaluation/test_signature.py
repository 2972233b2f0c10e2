import shutil

import pytest

from tests import samples
from twinprint.evaluation.records import DataSet, Query, Truth
from twinprint.evaluation.signature import compare_on_sample
from twinprint.evaluation.study import Study


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_the_filters_verdicts_are_read(workshop, tmp_path):
    for name, clip in {"a": (1, 6), "b": (2, 6), "copy": (1, 6, 28)}.items():
        (tmp_path / f"{name}.mp4").write_bytes(samples.clip(*clip))
    copy = Query(name="copy", kind="video", source=tmp_path / "copy.mp4", truth=(Truth("a"),))
    data = DataSet({name: tmp_path / f"{name}.mp4" for name in "ab"}, [copy])
    (section,) = compare_on_sample(data, [], Study(tmp_path, workshop))
    assert section.results["methods"] == {"ffmpeg signature": {"found": 1, "false_matches": 0}}
