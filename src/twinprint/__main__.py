"""The program's entry, which is ready for signals before anything slow is imported."""

import signal
import sys
from types import FrameType


def _end(number: int, _: FrameType | None) -> None:
    """Unwind, so that no half-written file is left behind."""
    sys.exit(128 + number)


def run() -> None:
    for name in "SIGTERM", "SIGHUP":
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _end)
    try:
        from twinprint.cli import main

        main(prog_name="twinprint")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    run()
