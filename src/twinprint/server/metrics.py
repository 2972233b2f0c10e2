"""Figures for Prometheus. Labels come from fixed sets, never from a client."""

from http import HTTPMethod

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import Scope

from twinprint.server.services import Services

_BUCKETS = 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100


class Metrics:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"twinprint_{name}", meaning, labels, registry=registry)

        route = "method", "route"
        self._requests = Counter(
            "twinprint_requests", "Requests answered.", (*route, "status"), registry=registry
        )
        self._seconds = Histogram(
            "twinprint_request_seconds", "Time to answer.", route, registry=registry,
            buckets=_BUCKETS,
        )  # fmt: skip
        self._originals = gauge("originals", "Originals that a method can find.", "method")
        self.queued = gauge("queued_requests", "Requests that hold or await a worker.")
        self.held = gauge("queued_bytes", "Bytes in the bodies of unanswered requests.")
        gauge("unfinished_jobs", "Jobs queued or running.").set_function(services.jobs.unfinished)
        gauge("uploads_to_review", "Flagged uploads with no verdict.").set_function(
            lambda: services.review.count("waiting")
        )

    def observe(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._requests.labels(method, route, str(int(status))).inc()
        self._seconds.labels(method, route).observe(seconds)

    def report(self) -> bytes:
        self._originals.clear()
        for method, held in self._services.catalogue.store.holdings().items():
            self._originals.labels(method).set(held.originals)
        return generate_latest(self._registry)
