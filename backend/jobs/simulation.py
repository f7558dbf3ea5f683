"""A simulation's runs on `ato worker` processes. The corpus and the results travel through Redis."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from rq import Queue

from ato.backend.jobs.remote import run_on_workers
from ato.runtime.json_types import Json

if TYPE_CHECKING:
    from ato.analysis.simulation.experiment import Experiment
    from ato.analysis.simulation.plan import Job


def simulate_on_workers(queue: Queue, experiment: "Experiment", jobs: Sequence["Job"]) -> Iterator[tuple["Job", Json]]:
    for index, result in run_on_workers(queue, _runs, experiment.to_json(), jobs, wait_for_worker=True):
        yield jobs[index], result


def _runs(sent: Json) -> Callable[..., Json]:
    from ato.analysis.simulation.experiment import Experiment

    return Experiment.from_json(sent).run
