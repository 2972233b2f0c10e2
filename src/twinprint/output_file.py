"""Files that a user names for a command to write, and what those may replace.

A sealed file may be one that was received, and an opened one is any photo, so content cannot tell
whose a file is. Each output therefore leaves a receipt in the cache folder, with its size and time.
A receipt names no path, and losing it costs only a refusal.
"""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from twinprint.errors import UsageError
from twinprint.files import cache_folder, write_privately

StrPath = str | os.PathLike[str]


class NewFile:
    """A file that replaces nothing. Make it before the slow work: it refuses at once."""

    def __init__(self, path: StrPath) -> None:
        if not os.fspath(path):
            raise UsageError("The file to write has an empty name.")
        self.path = Path(path)
        if not self.path.parent.is_dir():
            raise UsageError(f"There is no folder {self.path.parent} to write in.")
        self._check()
        if not os.access(self.path.parent, os.W_OK):
            raise UsageError(f"{self.path} cannot be written: its folder is read-only.")

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """The file has mode 0600, and appears only if the block ends well."""
        try:
            with write_privately(self.path, overwrite=False) as file:
                yield file
        except FileExistsError:
            self._check()
            raise

    def _check(self) -> None:
        if os.path.lexists(self.path):
            raise UsageError(f"{self.path} already exists, and is never overwritten.")


class OutputFile(NewFile):
    """A file that replaces only an unchanged output of the same `kind`, unless `force` is set.

    It never replaces one of the command's `inputs`. Where there is no receipt, as after an upgrade
    or in a fresh container, `recognise` may tell an earlier output by its content.
    """

    def __init__(
        self,
        path: StrPath,
        kind: str,
        *,
        force: bool,
        inputs: Iterable[str] = (),
        recognise: Callable[[Path], bool] | None = None,
    ) -> None:
        self._kind, self._force, self._inputs, self._recognise = kind, force, [*inputs], recognise
        super().__init__(path)

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        with write_privately(self.path, overwrite=True) as file:
            yield file
            self._check()  # The work may have taken hours.
        with suppress(OSError):
            cache_folder().mkdir(0o700, parents=True, exist_ok=True)
            self._receipt.parent.mkdir(0o700, exist_ok=True)
            self._receipt.write_bytes(self._describe(self.path.lstat()))

    def _check(self) -> None:
        try:
            status = self.path.lstat()
        except FileNotFoundError:
            return
        if not stat.S_ISREG(status.st_mode):
            raise UsageError(f"{self.path} is a folder, link or device; give another name.")
        if any(os.path.exists(each) and self.path.samefile(each) for each in self._inputs):  # noqa: PTH110
            raise UsageError(f"{self.path} is one of the files to be read; give another name.")
        if not (self._force or self._is_ours(status)):
            raise UsageError(
                f"{self.path} already exists, and is not known to be an unchanged {self._kind} "
                "that twinprint wrote there; give another name, or use --force."
            )

    def _is_ours(self, status: os.stat_result) -> bool:
        with suppress(OSError):
            return self._receipt.read_bytes() == self._describe(status)
        # An editor's "save as" would not have given it the mode that every output has.
        private = stat.S_IMODE(status.st_mode) == 0o600
        return private and self._recognise is not None and self._recognise(self.path)

    @property
    def _receipt(self) -> Path:
        name = hashlib.sha256(os.fsencode(os.path.realpath(self.path))).hexdigest()
        return cache_folder() / "outputs" / name

    def _describe(self, status: os.stat_result) -> bytes:
        return f"{self._kind} {status.st_size} {status.st_mtime_ns}\n".encode()


def destination(out: StrPath | NewFile) -> NewFile:
    """A bare path must be new."""
    return out if isinstance(out, NewFile) else NewFile(out)
