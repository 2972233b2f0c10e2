"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from twinprint.cli import output

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

T = TypeVar("T")

_LOG_INTERVAL = 15.0
"""Seconds between lines where stderr is no terminal."""
_BAR_DELAY = 1.0
"""Seconds that a file must take to get a bar of its own."""


class ProgressBar:
    """Counts finished items, and shows how far each slow file is. Print freely inside it."""

    def __init__(self, title: str, total: int | None = None) -> None:
        self._title = title
        self._done = 0
        self._last_line = time.monotonic()
        self._lock = threading.Lock()
        self._first_seen: dict[str, float] = {}
        self._file_bars: dict[str, TaskID] = {}
        self._display = _new_display() if sys.stderr.isatty() else None
        if self._display is not None:
            self._bar = self._display.add_task(title, total=total, count="")

    def expect(self, items: Iterable[object]) -> None:
        """Count `items` in the background to learn the total, if there is a bar to show it."""
        if (display := self._display) is not None:
            threading.Thread(
                target=lambda: display.update(self._bar, total=sum(1 for _ in items)), daemon=True
            ).start()

    def advance(self, name: str | None = None) -> None:
        """One more item is finished: the file called `name`, if `within` was told of it."""
        with self._lock:
            self._done += 1
            if self._display is None:
                self._log(f"{self._done:,} done")
                return
            self._display.update(self._bar, completed=self._done, count=f"{self._done:,}")
            if name is not None:
                self._first_seen.pop(name, None)
                if name in self._file_bars:
                    self._display.remove_task(self._file_bars.pop(name))

    def track(self, items: Iterable[T], name: Callable[[T], str]) -> Iterator[T]:
        """Pass `items` on, advancing for each."""
        for item in items:
            self.advance(name(item))
            yield item

    def within(self, name: str, done: float, total: float | None) -> None:
        """Show how far one file is. Any thread may call it."""
        with self._lock:
            share = f"{min(done / total, 1):.0%}" if total else ""
            if self._display is None:
                self._log(f"{self._done:,} done, reading {name} {share}".rstrip())
                return
            now = time.monotonic()
            if now - self._first_seen.setdefault(name, now) < _BAR_DELAY:
                return
            if name not in self._file_bars:
                title = output.escape(Path(name).name)[:40]
                self._file_bars[name] = self._display.add_task(title, total=None, count="")
            self._display.update(self._file_bars[name], completed=done, total=total, count=share)

    def __enter__(self) -> Self:
        if self._display is not None:
            self._display.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._display is not None:
            self._display.stop()

    def _log(self, text: str) -> None:
        if time.monotonic() - self._last_line >= _LOG_INTERVAL:
            self._last_line = time.monotonic()
            output.note(f"{self._title}: {text}")


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}", markup=False),
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False),
        transient=True,
        refresh_per_second=4,
        # Results scroll above the bar on a terminal, and go straight to a pipe or file.
        redirect_stdout=sys.stdout.isatty(),
    )
