"""CPU time of one call."""

import time


def timed(function, *arguments):
    """The call's result and its CPU seconds."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start
