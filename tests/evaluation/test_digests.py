import os

import pytest

from twinprint.evaluation.digests import code_digest, digest

FILES = {
    "method/__init__.py": "from .search import run",
    "method/search.py": "def run():\n    from package.shared import maths",
    "method/weights.npz": "1",
    "shared/__init__.py": "",
    "shared/maths.py": "X = 1",
    "other.py": "Y = 1",
}


@pytest.mark.parametrize("changed", FILES)
def test_a_digest_follows_all_the_code_and_data_that_a_method_uses(tmp_path, changed):
    package = tmp_path / "package"
    for name, text in FILES.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(text)
    before = code_digest.__wrapped__("package.method", package)
    (package / changed).write_text(FILES[changed] + "\n# changed")
    after = code_digest.__wrapped__("package.method", package)
    assert (before == after) == (changed == "other.py")


def test_a_digest_follows_a_file(tmp_path):
    path = tmp_path / "a.jpg"
    path.write_bytes(b"1")
    before = digest(path)
    assert digest(tmp_path / "a.jpg") == before
    os.utime(path, (1, 1))
    assert digest(path) != before
