"""The command, in a process of its own."""

import os
import re
import select
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.commands import run, start
from tests.processes import linux_only, thread_states, wait_for
from tests.samples import clip, copy_of, jpeg
from tests.server.site import TOKEN, Client, ok, refused


@pytest.fixture
def launch():
    started = []

    def launch(token=TOKEN):
        environment = os.environ | {"TWINPRINT_TOKEN": token}
        started.append(start("serve", "--port", 0, "--jobs", 1, env=environment))
        url = re.search(r"http://127\.0\.0\.1:\d+$", started[-1].stdout.readline())[0]
        return started[-1], Client(url, token)

    yield launch
    for process in started:
        process.kill()
        process.communicate()


def stall_worker(server):
    """Freeze the idle worker, so that its next task is sure to be under way when it is ended."""
    [worker] = psutil.Process(server.pid).children()
    worker.suspend()
    wait_for(lambda: thread_states(worker.pid) == {"T"})
    return worker


def has_a_task(worker):
    """Whether something lies unread in one of its pipes."""
    pipes = [p for p in Path(f"/proc/{worker.pid}/fd").iterdir() if "pipe" in str(p.readlink())]
    with ExitStack() as stack:
        ends = [stack.enter_context(pipe.open("rb")) for pipe in pipes]
        return select.select(ends, [], [], 0)[0]


@linux_only
def test_it_makes_a_token_and_a_killed_worker_costs_one_request(launch):
    server, browser = launch(token="")
    link, token = (server.stdout.readline().split()[-1] for _ in range(2))
    assert browser.get(link, follow_redirects=True).status_code == 200
    site = Client(browser.base_url, token)
    site.register("one", jpeg(1))
    worker = stall_worker(server)
    with ThreadPoolExecutor(3) as threads:
        answers = [threads.submit(site.upload, "/v1/find", copy_of(1)) for _ in range(3)]
        wait_for(lambda: "twinprint_queued_requests 3" in site.get("/metrics").text)
        wait_for(lambda: has_a_task(worker))
        worker.kill()
        *served, lost = sorted((each.result() for each in answers), key=lambda a: a.status_code)
    assert [ok(answer)["matches"][0]["original"] for answer in served] == ["one", "one"]
    assert "worker crashed" in refused(lost, 422)
    server.send_signal(signal.SIGINT)
    assert server.communicate() == ("", "")
    assert server.returncode == 0


@linux_only
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_a_running_job_survives_a_restart(launch, ending, status):
    server, site = launch()
    site.register("one", jpeg(1))
    worker = stall_worker(server)
    assert "TWINPRINT_TOKEN" not in worker.environ()
    accepted = site.upload("/v1/originals", clip(1, 2), name="film", job=True)
    wait_for(lambda: ok(site.get(accepted.headers["Location"]))["status"] == "running")
    server.send_signal(ending)
    assert TOKEN not in "".join(server.communicate())
    assert server.returncode == status
    _, site = launch()
    assert site.finish(accepted)["result"]["status"] == "added"
    assert site.found(copy_of(1)) == ["one"]


def test_unsafe_or_impossible_settings_are_refused(monkeypatch):
    def complaint(*options):
        return run("serve", *options, status=2).stderr

    assert "needs a token" in complaint("--host", "0.0.0.0", "--no-token")
    monkeypatch.setenv("TWINPRINT_TOKEN", "short")
    assert "16 characters" in complaint("--host", "0.0.0.0")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in complaint("--port", taken.getsockname()[1])


def test_a_chosen_token_gets_a_login_link_and_stays_out_of_the_log(launch):
    server, site = launch()
    line = server.stdout.readline()
    assert line.startswith(f"Log in: {site.base_url}/login ") and TOKEN not in line
