import asyncio
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from twinprint.server import bursts


async def settle():
    for _ in range(9):
        await asyncio.sleep(0)


@pytest.mark.parametrize(("hold", "expected"), [(3600, [0, 0, 3, 4, 5]), (0, [1, 2, 3, 4, 5])])
def test_results_are_held_only_behind_a_backlog_and_only_so_long(monkeypatch, hold, expected):
    monkeypatch.setattr(bursts, "_LONGEST_HOLD", hold)

    async def released_after_each():
        waiter, futures, counts = bursts.Bursts(2), [Future() for _ in range(5)], []
        requests = [asyncio.create_task(waiter.wait(future)) for future in futures]
        await settle()
        for future in futures:
            future.set_result(None)
            await settle()
            counts.append(sum(request.done() for request in requests))
        return counts

    # On a thread of its own, since a browser's tests keep a loop running on this one.
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, released_after_each()).result() == expected
