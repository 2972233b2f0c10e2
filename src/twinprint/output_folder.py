"""Folders that a command fills with files of its own."""

from pathlib import Path

from twinprint.errors import UsageError


def marker_of(folder: Path, command: str) -> Path:
    """The file that shows `folder` to be the output of `command`."""
    return folder / f".twinprint-{command}"


def claim_folder(folder: Path, command: str, *, force: bool = False) -> None:
    """Make `folder` the output of `command`. Unless forced, it must be new, empty or so already."""
    marker = marker_of(folder, command)
    if marker.is_file():
        return
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; name a folder.")
    if folder.exists() and not force and any(folder.iterdir()):
        raise UsageError(
            f"{folder} is not an empty folder or the output of an earlier `twinprint {command}`; "
            "choose another, or use --force."
        )
    # What is written here shows the user's media, so only its owner may look.
    folder.mkdir(0o700, parents=True, exist_ok=True)
    marker.write_text(f"`twinprint {command}` replaces its files in this folder.\n")
