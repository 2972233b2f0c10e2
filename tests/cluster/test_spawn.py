"""Under `spawn`, the default on macOS and Windows, a child would run the caller's script again."""

import subprocess
import sys

from tests.samples import jpeg

_UNGUARDED = """
import multiprocessing, sys, types
import twinprint

multiprocessing.set_start_method("spawn")
print("ran")

def search():
    with twinprint.Catalogue("catalogue", jobs=1) as catalogue:
        catalogue.add("a.jpg", methods="pdq")
        print(len(catalogue.find("a.jpg", method="pdq")))

search()
# As in a notebook, and as in a worker of the caller's own pool, which may start no such child.
script, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
multiprocessing.current_process().daemon = True
search()
"""


def test_a_script_needs_no_guard_and_no_file(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(1))
    (tmp_path / "script.py").write_text(_UNGUARDED)
    said = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert said.split() == ["ran", "1", "1"]
