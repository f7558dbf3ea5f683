"""A simulation's runs on this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from joblib import cpu_count

from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.plan import Job
from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json

_experiment: Experiment


def run_locally(experiment: Experiment, jobs: Sequence[Job], n_processes: int | None) -> Iterator[tuple[Job, Json]]:
    """Give each run's result as it ends."""
    n_processes = min(n_processes or cpu_count(), len(jobs))
    if n_processes < 2:
        yield from ((job, experiment.run(*job)) for job in jobs)
        return
    pool = ProcessPoolExecutor(n_processes, multiprocessing.get_context("spawn"), _start, (experiment.to_json(),))
    try:
        futures = {pool.submit(_run, *job): job for job in jobs}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    except BrokenProcessPool:
        raise AtoError("A process died, perhaps for lack of memory. Run this again with a lower --jobs.") from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _start(sent: Json) -> None:
    global _experiment
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _experiment = Experiment.from_json(sent)


def _end_with_parent() -> None:
    """A pool's processes would wait for ever for a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(treatment: str, run: int) -> Json:
    return _experiment.run(treatment, run)
