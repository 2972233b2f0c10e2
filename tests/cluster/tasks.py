"""What the tests have a cluster's workers do."""

import os
import signal
import time

from twinprint.workers.shards import on_every_shard


def decode(how):
    if how == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if how == "hang":
        time.sleep(600)
    return how


def survey():
    """Each shard, with the Dask worker that keeps it."""
    return on_every_shard(_whereabouts)


def _whereabouts(shard):
    return shard, os.getppid()
