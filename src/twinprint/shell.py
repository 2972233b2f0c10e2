"""Commands that are shown for a user to run."""

import os
import shlex
import subprocess


def command(*arguments: object) -> str:
    """A twinprint command, quoted for this system's shell."""
    words = ["twinprint", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
