"""The backend's figures for Prometheus."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ato.backend.serving.engine import Engine

BUCKETS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 3)


class Metrics(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._registry = registry = CollectorRegistry()
        self.seconds = Histogram(
            "ato_request_seconds", "Time to answer.", ["route"], buckets=BUCKETS, registry=registry
        )
        self.suggestions = Counter("ato_suggestions", "Tasks that were given a suggestion.", registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        """Fits run in other processes, so their figures are read from each project's stored state."""
        by = ["project"]
        fits = CounterMetricFamily("ato_fits", "Models fitted.", labels=by)
        errors = CounterMetricFamily("ato_job_errors", "Jobs that failed.", labels=by)
        pending = GaugeMetricFamily("ato_job_pending", "1 while there is news that no job has finished.", labels=by)
        last_fit = {
            "labelled": GaugeMetricFamily("ato_labelled_tasks", "Labelled tasks in the last fit.", labels=by),
            "seconds": GaugeMetricFamily("ato_last_fit_seconds", "How long the last fit took.", labels=by),
            "time": GaugeMetricFamily("ato_last_fit_timestamp_seconds", "When the last fit ended.", labels=by),
        }
        for uid in self._engine.known_projects():
            state = self._engine.status(uid)
            fits.add_metric([uid], state.get("fits", 0))
            errors.add_metric([uid], state.get("errors", 0))
            pending.add_metric([uid], state["pending"])
            if "last_fit" in state:
                for name, gauge in last_fit.items():
                    gauge.add_metric([uid], state["last_fit"][name])
        yield from (fits, errors, pending, *last_fit.values())
