"""A folder's truth file: each file's kind, what it is a copy of, and whether it is registered."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinprint.errors import FormatError
from twinprint.evaluation.truth_files import Finder, at_line, read_rows
from twinprint.media.walk import walk

NO_KIND = "other"
_COLUMNS = {name: name for name in ("file", "kind", "copy_of", "registered")}
_ANSWERS = {"": None} | dict.fromkeys(["yes", "y", "true", "1"], True)
_ANSWERS |= dict.fromkeys(["no", "n", "false", "0"], False)


@dataclass(frozen=True)
class Label:
    path: Path
    kind: str = NO_KIND
    copy_of: frozenset[Path] = frozenset()
    registered: bool | None = None
    """None where the truth file does not say."""


def truth_beside(folder: Path) -> Path | None:
    """FOLDER.csv, unless it is some other list of the folder's files: one without `copy_of`.

    Its encoding is not judged here, so that a truth file in a wrong one is refused and not missed.
    """
    path = Path(f"{os.path.normpath(folder.absolute())}.csv")
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(4096).replace(b"\0", b"")
    return path if re.search(rb"(?im)\bcopy[ _-]?of[ \"]*([,;\t|\r]|$)", start) else None


def read_labels(truth: Path, folder: Path) -> list[Label]:
    """A label for each file that `truth` names in either column, in order of path."""
    files = {
        entry.path.relative_to(folder).as_posix(): entry.path
        for entry in walk([folder])
        if not entry.error
    }
    find = Finder(files, folder)
    labels: dict[Path, Label] = {}
    first_lines: dict[Path, int] = {}
    spellings: dict[str, str] = {}
    for line, row in read_rows(truth, _COLUMNS, ("file", "copy_of")):
        with at_line(truth, line):
            if not row["file"]:
                raise FormatError("file is empty.")
            if row["registered"].lower() not in _ANSWERS:
                raise FormatError(f"registered is {row['registered']!r}; write yes, no or nothing.")
            label = Label(
                files[find(row["file"])],
                spellings.setdefault(row["kind"].casefold(), row["kind"]) or NO_KIND,
                frozenset([files[find(row["copy_of"])]] if row["copy_of"] else []),
                _ANSWERS[row["registered"].lower()],
            )
            labels[label.path] = _joined(labels.get(label.path, label), label)
        first_lines.setdefault(label.path, line)
    for path in sorted(originals_of(list(labels.values()))):
        label = labels.setdefault(path, Label(path))
        with at_line(truth, first_lines.get(path, 0)):
            if label.copy_of:
                raise FormatError(
                    f"{path.name} is both a copy and an original; give each copy's first source."
                )
            if label.registered is False:
                raise FormatError(f"{path.name} has copies, so it must be registered.")
    return [labels[path] for path in sorted(labels)]


def originals_of(labels: Sequence[Label]) -> set[Path]:
    """The files that something is a copy of."""
    return {path for label in labels for path in label.copy_of}


def families_of(labels: Sequence[Label]) -> dict[str, list[Label]]:
    """The look-alikes by kind: the files that are no one's original or copy."""
    originals, families = originals_of(labels), defaultdict(list)
    for label in labels:
        if not label.copy_of and label.path not in originals:
            families[label.kind].append(label)
    return families


def _joined(earlier: Label, later: Label) -> Label:
    """A copy of several originals has a row for each."""
    if (earlier.kind, earlier.registered) != (later.kind, later.registered):
        raise FormatError(f"an earlier row gives {later.path.name} another kind or registered.")
    if later.copy_of and later.registered:
        raise FormatError(f"{later.path.name} is a copy, so it is a query and is not registered.")
    return replace(earlier, copy_of=earlier.copy_of | later.copy_of)
