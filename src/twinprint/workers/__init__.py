"""Worker processes, in which native code reads strangers' files.

    with Pool() as pool:
        for result in pool.map(function, items):
            ...

`function` must be defined at the top of an importable module, never in `__main__`. It, its
arguments and its result are pickled. Work that may outlast the pool's time limit calls `report`
or `alive` as it goes.
"""

from twinprint.workers.child import alive, ask, report
from twinprint.workers.pool import TIME_LIMIT, Pool
from twinprint.workers.process import WorkerError, WorkerTimeout

__all__ = ["TIME_LIMIT", "Pool", "WorkerError", "WorkerTimeout", "alive", "ask", "report"]
