"""What a goal costs, whether its claim holds, and how long a step takes. Annotators are simulated.

python -m benchmarks.finishing cost CORPUS [--label COL] [--encoder NAME] [--only WAY]
python -m benchmarks.finishing claims CORPUS [--label COL]
python -m benchmarks.finishing search CORPUS PEER_PYTHON [--label COL]
python -m benchmarks.finishing speed
"""

import json
import math
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import typer
from scipy.special import softmax

from ato.analysis.finishing.fitting import Fitter
from ato.analysis.finishing.goal import ROUNDING, Goal, Project, Question
from ato.analysis.finishing.state import State
from ato.analysis.finishing.step import step
from ato.analysis.finishing.summary import summarise
from ato.analysis.simulation.goals import QUESTION, labels_to_find, replay
from ato.corpus.scale import Kind, Scale
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures
from ato.models.topics.algebra import unit_rows
from benchmarks.corpora import labelled
from benchmarks.timing import show

app = typer.Typer()

RARE_SHARE, RECALL, PEER_BATCH = 0.015, 0.9, 10


class RandomOrder(Fitter):
    """It is equally sure of every document, so batches fall at random."""

    def forecasts(self, project: Project, state: State) -> dict[str, Forecast]:
        forecast = super().forecasts(project, state)[QUESTION]
        return {QUESTION: Forecast(forecast.labels, np.full(len(project), forecast.confidence[project.open].mean()))}


@dataclass
class Centroids:
    """A quick and badly calibrated model: the nearest class mean. A claim must hold whatever the model."""

    points: np.ndarray

    def forecasts(self, project: Project, state: State) -> dict[str, Forecast]:
        question = project.questions[0]
        choices, answers = question.scale.choices, np.array(question.answers, dtype=object)
        centres = unit_rows(np.array([self.points[answers == choice].sum(axis=0) for choice in choices]))
        chances = softmax(15 * self.points @ centres.T, axis=1)
        labels = [choices[code] for code in chances.argmax(axis=1)]
        return {QUESTION: Forecast(labels, chances.max(axis=1), probabilities=chances, choices=choices)}

    def likeness(self, goal: Goal, project: Project, state: State) -> np.ndarray:
        found = np.array(project.questions[0].answers, dtype=object) == goal.find
        return self.points @ self.points[found].sum(axis=0)


def read(corpus: Path, label: str, size: int | None) -> tuple[list[str], list[Any], Scale]:
    texts, labels, _ = labelled(corpus, label)
    names = [str(name) for name in labels[:size]]
    return texts[:size].tolist(), names, Scale(Kind.CLASS, tuple(sorted(set(names))))


@app.command()
def cost(
    corpus: Path, label: str = "label", encoder: str | None = None, only: str = "", runs: int = 5, size: int = 10_000
) -> None:
    """The share that people label for an accuracy of 0.95, beside two ways with a TF-IDF ridge."""
    texts, labels, scale = read(corpus, label, size)
    fitted = CorpusFeatures.fit(texts, encoder)
    features = fitted.transform(texts)
    ways = {
        "ato": Fitter(fitted, features),
        "margin-ridge": Fitter(fitted, features, model="ridge"),
        "random-ridge": RandomOrder(fitted, features, model="ridge"),
    }
    for name in only.split(",") if only else ways:
        done, shares = [], []
        for seed in range(100, 100 + runs):
            done.append(replay(Goal(accuracy=0.95), labels, scale, ways[name], seed))
            shares.append(len(done[-1].order) / len(labels))
            print(f"{name}, run {len(done)}: {shares[-1]:.3f}", flush=True)
        row = [name, f"{fmean(shares):.3f}", f"{min(shares):.3f} to {max(shares):.3f}"]
        row += [f"{fmean(run.true for run in done):.3f}", sum(run.summary.method.audits for run in done)]
        row += [f"{fmean((run.forecast or 0) / len(labels) for run in done):.2f}"]
        show(["way", "labelled", "range", "true accuracy", "audits", "first forecast"], [row])


@app.command()
def claims(corpus: Path, label: str = "label", runs: int = 100, size: int = 3_000, only: str = "") -> None:
    """How often a claim is false, and how often the intervals hold the truth."""
    texts, labels, scale = read(corpus, label, size)
    model = Centroids(CorpusFeatures.fit(texts).transform(texts).views["neighbourhood"])
    truth, rows = {name: count / len(labels) for name, count in Counter(labels).most_common()}, []
    for kind in [only] if only else ["accuracy", "recall"]:
        false, shares, own, spent = 0, [], [], []
        for seed in range(runs):
            goal = Goal(accuracy=0.95) if kind == "accuracy" else Goal(find=list(truth)[seed % 10], recall=RECALL)
            run = replay(goal, labels, scale, model, seed)
            false += run.true < run.low - ROUNDING
            found = run.summary.questions[QUESTION].shares if run.summary.questions else {}
            shares += [share.low - ROUNDING <= truth[name] <= share.high + ROUNDING for name, share in found.items()]
            if figure := getattr(run.summary, kind):
                own.append(figure.low - ROUNDING <= run.true <= figure.high + ROUNDING)
            spent.append(len(run.order) / len(labels))
        rows.append(
            [kind, f"{false} of {runs}", f"{fmean(shares):.3f}", f"{sum(own)} of {len(own)}", f"{fmean(spent):.2f}"]
        )
    show(["goal", "false claims", "shares covered", "its own interval covers", "labelled"], rows)


@app.command()
def search(corpus: Path, peer_python: Path, label: str = "label", first: int = 0, size: int = 10_000) -> None:
    """Labels until 90% of a thinned class is found, for every fourth class. Both start from a member and another."""
    all_texts, all_labels, scale = read(corpus, label, None)
    rows, ratios = [], []
    for name in map(str, scale.choices[first::4]):
        inside, count = np.array(all_labels) == name, round(RARE_SHARE * size)
        kept = np.sort(np.append(np.flatnonzero(inside)[:count], np.flatnonzero(~inside)[: size - count]))
        kept = np.random.default_rng(0).permutation(kept)
        texts, members = [all_texts[row] for row in kept], inside[kept]
        known = [int(members.argmax()), int(members.argmin())]
        fitted = CorpusFeatures.fit(texts)
        fitter = Fitter(fitted, fitted.transform(texts))
        # Under a code, the class's name is no help.
        codes, codes_scale = ["1" if member else "0" for member in members], Scale(Kind.CLASS, ("0", "1"))
        run = replay(Goal(find="1", recall=RECALL), codes, codes_scale, fitter, 0, known)
        named = replay(Goal(find=name, recall=RECALL), [all_labels[row] for row in kept], scale, fitter, 0)
        asked = {"texts": texts, "members": members.astype(int).tolist(), "known": known, "batch": PEER_BATCH}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "search.json"
            path.write_text(json.dumps(asked | {"enough": math.ceil(RECALL * members.sum())}), encoding="utf-8")
            # ASReview leaves a cache in the folder that it runs in.
            command = [Path(peer_python).absolute(), Path(__file__).with_name("peer_search.py"), path]
            peer = int(subprocess.check_output(command, cwd=folder))
        ours, by_name = (labels_to_find(members, each.order, RECALL) or len(texts) for each in (run, named))
        ratios.append(ours / peer)
        print(f"{name}: {ours} ({by_name} from its name, {len(run.order)} with the audit) against {peer}", flush=True)
        rows.append([name, peer, ours, by_name, len(run.order), run.forecast, f"{run.true:.2f}"])
    show(["class", "ASReview", "ato", "from its name alone", "with the audit", "first forecast", "true recall"], rows)
    print(f"ato over ASReview: {geometric_mean(ratios):.2f} (geometric mean), {max(ratios):.2f} at most")


@dataclass
class Known:
    forecast: Forecast

    def forecasts(self, project: Project, state: State) -> dict[str, Forecast]:
        return {QUESTION: self.forecast}

    def likeness(self, goal: Goal, project: Project, state: State) -> np.ndarray:
        raise NotImplementedError


@app.command()
def speed() -> None:
    """CPU seconds of the method alone, without the model's fit, and the size of its state."""
    rows, goal = [], Goal(accuracy=0.95)
    for size in (500, 20_000, 200_000):
        for n_classes in (5, 150):
            rng, scale = np.random.default_rng(0), Scale(Kind.CLASS, tuple(map(str, range(n_classes))))
            truth, confidence = rng.integers(n_classes, size=size), rng.beta(4, 0.6, size)
            said = np.where(rng.random(size) < confidence, truth, (truth + 1) % n_classes)
            model = Known(Forecast(said.astype(str).tolist(), confidence))
            answers, state, slowest = np.full(size, None), State(), 0.0
            while True:
                project, started = (
                    Project(np.arange(size), [Question(QUESTION, scale, answers.tolist())]),
                    time.process_time(),
                )
                now = step(goal, state, project, model)
                stored = json.dumps(now.state.to_json())
                state, slowest = State.from_json(json.loads(stored)), max(slowest, time.process_time() - started)
                if not now.queue:
                    break
                answers[now.queue] = truth[now.queue].astype(str).tolist()
            started = time.process_time()
            summarise(goal, state, project)
            rows.append(
                [size, n_classes, f"{slowest:.3f}", f"{time.process_time() - started:.3f}", len(stored) // 1000]
            )
    show(["documents", "classes", "slowest step", "figures", "state, kB"], rows)


if __name__ == "__main__":
    app()
