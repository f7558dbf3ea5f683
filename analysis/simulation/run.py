"""A whole simulation, from a labelled corpus to the files of its folder."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ato.analysis.cost_model import CostModel
from ato.analysis.simulation import plots
from ato.analysis.simulation.curves import Curves
from ato.analysis.simulation.experiment import Experiment
from ato.analysis.simulation.folder import CURVES, RESULTS, VERDICT, Folder
from ato.analysis.simulation.plan import Comparison, Job
from ato.analysis.simulation.verdict import Verdict
from ato.corpus.writing import write_table
from ato.runtime import progress
from ato.runtime.json_types import Json

log = logging.getLogger(__name__)

RunJobs = Callable[[Experiment, Sequence[Job]], Iterator[tuple[Job, Json]]]


def simulate(
    experiment: Experiment,
    comparison: Comparison,
    path: Path,
    run_jobs: RunJobs,
    *,
    cost: CostModel,
    target: float | None,
    restart: bool,
) -> Verdict:
    """Do the runs that the folder lacks, then write the results, the plots and the verdict."""
    with Folder.open(path, experiment, restart=restart) as folder:
        results = {job: result for job in comparison.jobs if (result := folder.load(job))}
        if results:
            log.info("%d of %d runs are in %s already.", len(results), len(comparison.jobs), path)
        if missing := [job for job in comparison.jobs if job not in results]:
            with progress.step("Runs", len(missing)) as advance:
                for job, result in run_jobs(experiment, missing):
                    folder.save(job, result)
                    results[job] = result
                    advance(1)
        with progress.step("Drawing the curves"):
            curves = Curves.gather(experiment, comparison, results, cost)
            verdict = Verdict.of(curves, target)
            folder.write(CURVES, plots.draw(curves, comparison.protocol))
        folder.write(VERDICT, "".join(f"{line}\n" for line in verdict.lines()).encode())
        write_table(path / RESULTS, curves.columns, curves.rows())
    return verdict
