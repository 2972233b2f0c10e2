"""Running the command line."""

import json
import subprocess
import sys

from click.testing import CliRunner

from twinprint.cli import main

QUICK = ("--method", "keyframe-lcs")
"""For tests that any method would serve: this one starts fastest."""


def run(*arguments, status=0):
    """In this process. Checks the exit status."""
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def records(command, *arguments, status=0):
    """What a command prints with --json."""
    lines = run(command, "--json", *arguments, status=status).stdout.splitlines()
    return [json.loads(line) for line in lines]


def start(*arguments, **options):
    """In a process of its own, with its output piped."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "twinprint", *map(str, arguments)]
    return subprocess.Popen(command, **pipes | options)
