import pytest

from twinprint.workers import Pool


@pytest.fixture
def no_workers(monkeypatch):
    """Spares each test the start of a process."""
    monkeypatch.setattr(Pool, "call", lambda _, task, *arguments, progress=None: task(*arguments))
    monkeypatch.setattr(Pool, "map", lambda _, task, items: map(task, items))
