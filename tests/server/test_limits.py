import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.processes import wait_for
from tests.samples import clip, jpeg
from tests.server.site import ok, refused
from tests.workers.tasks import report_everything
from twinprint.server import gate, jobs, schemas
from twinprint.server.access import OPERATOR


def metric(site, name, **labels):
    families = text_string_to_metric_families(site.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and s.labels.items() >= labels.items())


def test_a_large_upload_is_a_413_whether_or_not_it_states_its_length(serve):
    site = serve(upload_bytes=100_000)
    assert "0.1 MB" in refused(site.upload("/v1/find", bytes(40_000_000)), 413)
    request = site.build_request("POST", "/v1/originals", files={"file": ("a", bytes(100_001))})
    headers = {"Content-Type": request.headers["Content-Type"]}
    assert refused(site.post("/v1/originals", content=iter([request.read()]), headers=headers), 413)
    assert refused(site.post("/login", data={"token": "x" * 20_000}), 413)
    assert site.found(jpeg(1)) == []


@contextmanager
def held_up(pool, folder):
    os.mkfifo(pipe := folder / "pipe")
    pool.submit(Path.read_bytes, pipe)
    with pipe.open("wb"):  # The only worker waits until this closes.
        yield


def test_a_full_queue_is_a_429_and_the_rest_still_answers(serve, pool, tmp_path):
    site = serve(queue=2)
    with ThreadPoolExecutor(2) as threads, held_up(pool, tmp_path):
        waiting = [threads.submit(site.found, jpeg(1)) for _ in range(2)]
        wait_for(lambda: metric(site, "twinprint_queued_requests") == 2)
        turned_away = site.upload("/v1/find", jpeg(1))
    assert (turned_away.status_code, turned_away.headers["Retry-After"]) == (429, "1")
    assert [each.result() for each in waiting] == [[], []]
    assert metric(site, "twinprint_requests_total", route="/v1/find", status="200") == 2
    assert metric(site, "twinprint_requests_total", status="429") == 1


def test_large_uploads_cannot_together_fill_the_disk(site, pool, tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "_MOST_HELD", 100_000)
    monkeypatch.setattr(gate, "_ALWAYS_ROOM", 100_000)
    large = jpeg(1) + bytes(200_000)
    with ThreadPoolExecutor(2) as threads, held_up(pool, tmp_path):
        first = threads.submit(site.found, large)
        wait_for(lambda: metric(site, "twinprint_queued_bytes") > len(large))
        turned_away = site.upload("/v1/find", large)
        small = threads.submit(site.found, jpeg(1))
        wait_for(lambda: metric(site, "twinprint_queued_bytes") > len(large + jpeg(1)))
    assert (turned_away.status_code, turned_away.headers["Retry-After"]) == (429, "1")
    assert [first.result(), small.result(), site.found(large)] == [[], [], []]


def test_too_many_jobs_are_a_429_and_a_cancelled_one_makes_room(serve):
    site = serve(queue=1)
    site.services.jobs.stop()
    job = ok(site.upload("/v1/find", jpeg(1), job=True), 202)
    assert "unfinished" in refused(site.upload("/v1/find", jpeg(1), job=True), 429)
    ok(site.delete(f"/v1/jobs/{job['id']}"), 204)
    assert site.kept_files() == []
    ok(site.upload("/v1/find", jpeg(1), job=True), 202)


def test_a_slow_file_is_a_422_and_succeeds_as_a_job(serve, pool):
    site, film = serve(request_seconds=1e-6), clip(1, 2)
    pool.call(report_everything)
    assert "job=true" in refused(site.upload("/v1/originals", film, name="film"), 422)
    pool.call(report_everything)
    job = schemas.Job(**site.finish(site.upload("/v1/originals", film, name="film", job=True)))
    assert (job.status, job.result["status"], job.result["duration"]) == ("done", "added", 2)
    assert 0 <= job.progress <= 1
    wait_for(lambda: site.kept_files() == ["original"])


def test_a_job_fails_clearly_and_is_its_senders_own(site):
    sender = site.as_("read")
    job = sender.finish(sender.upload("/v1/find", b"<html>", job=True))
    assert (job["status"], job["result"]) == ("failed", None)
    assert "web page" in job["error"]
    assert site.as_("write").get(f"/v1/jobs/{job['id']}").status_code == 404


def test_a_job_that_keeps_bringing_the_server_down_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(jobs, "_MOST_STARTS", 0)
    site = serve()
    assert "went down" in site.finish(site.upload("/v1/find", jpeg(1), job=True))["error"]


def test_a_queued_job_is_finished_by_the_next_server(serve):
    first = serve()
    first.services.jobs.stop()
    accepted = first.upload("/v1/originals", jpeg(1), job=True)
    assert first.services.jobs.get(accepted.json()["id"], OPERATOR)["status"] == "queued"
    assert serve().finish(accepted)["result"]["name"] == "upload.jpg"


def test_the_health_check_fails_with_the_catalogue(site):
    shutil.move(site.folder / "catalogue.sqlite", site.folder / "away")
    assert ok(site.get("/health"), 503) == {"status": "unavailable"}
    assert "no catalogue" in refused(site.get("/v1/originals"), 503)
