"""Imports go one way, as docs/architecture.md lays out."""

import ast
from pathlib import Path

import pytest

import twinprint

PACKAGE = Path(twinprint.__file__).parent
LAYERS = [
    {"errors"},
    {"records", "files", "extras"},
    {"media", "workers", "output_folder"},
    {"features"},
    {"search"},
    {"methods"},
    {"private", "store"},
    {"exchange"},
    {"catalogue"},
    {"__init__", "cluster", "drawing"},
    {"reports"},
    {"dupes", "evaluation"},
    {"demo", "server"},
    {"cli"},
    {"__main__"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
PARTS = sorted(
    {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")}
)


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for first, second, *_ in (f"{name}.".split(".") for name in names):
            if first == "twinprint":
                yield second if second in PARTS else "__init__"


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_from_lower_layers(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    upward = {
        (path.name, other)
        for path in paths
        for other in imported_parts(path)
        if other != part and HEIGHT[other] >= HEIGHT[part]
    }
    assert not upward
