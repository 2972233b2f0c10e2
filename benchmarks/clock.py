"""CPU time."""

import time


def timed(function, *arguments):
    """The call's result and its CPU seconds."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def with_worker(catalogue):
    """The CPU seconds so far of this process and of a catalogue's only worker."""
    return time.process_time() + catalogue.pool.call(time.process_time)
