"""Moving one file so that it is whole under some name at every moment, and overwrites nothing."""

import filecmp
import os
import shutil
from contextlib import suppress
from pathlib import Path

from twinprint.files import write_privately


def relocate(source: Path, target: Path) -> None:
    """Raises `FileExistsError` if the target is taken. A kill may leave both names."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(target):
        raise FileExistsError(f"{target} already exists")
    if source.is_symlink():
        target.symlink_to(source.readlink())
    else:
        try:
            os.link(source, target)
        except FileExistsError:
            raise
        except OSError:
            # Another file system, or one without links.
            _copy(source, target)
    try:
        _sync(target.parent)
        source.unlink()
    except FileNotFoundError:
        raise
    except OSError:
        target.unlink()
        raise


def are_twins(first: Path, second: Path) -> bool:
    """Whether these are two names with equal content, of which either can go."""
    if first.parent.resolve() / first.name == second.parent.resolve() / second.name:
        return False
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() and second.is_symlink() and first.readlink() == second.readlink()
    filecmp.clear_cache()
    return filecmp.cmp(first, second, shallow=False)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as file, write_privately(target, overwrite=False) as copy:
        shutil.copyfileobj(file, copy, 1 << 20)
    if not are_twins(source, target):
        target.unlink()
        raise OSError("the copy came out different")
    with suppress(OSError):  # Some file systems keep no permissions.
        shutil.copystat(source, target)


def _sync(folder: Path) -> None:
    """Make the new name survive a power cut before the old one goes, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
