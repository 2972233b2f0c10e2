import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of real media that TWINPRINT_CORPUS names. Tests that need it skip without it."""
    folder = os.environ.get("TWINPRINT_CORPUS")
    if not folder:
        pytest.skip("TWINPRINT_CORPUS is not set")
    return Path(folder)


@pytest.fixture(autouse=True)
def _away_from_the_users_catalogue(monkeypatch, tmp_path):
    monkeypatch.setenv("TWINPRINT_CATALOGUE", str(tmp_path / "default.twinprint"))
