"""The consensus, annotators' records and the review queue, with simulated coders.

python -m benchmarks.consensus CORPUS [--peers PYTHON] [--documents N] [--runs N] [--seed N]

CORPUS has the columns `text` and `label` (classes). PYTHON has crowd-kit and cleanlab. A coder errs on a set share of
tasks, in one of these styles:

    random   towards any class
    similar  towards one of the two classes most like the true one
    one-way  always towards the most alike, so two who err give the same answer
    hard     the same, but only on hard texts, which are the same for everyone and mislead nearly half of the time

The teams of a style share one set of held-out forecasts, learnt from labels of which 17.5% are wrong in that style,
and CROWDLAB gets the same. The planted errors are found by a model fitted to each run's own labels.
"""

import subprocess
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer

from ato.analysis.review.doubts import doubts
from ato.analysis.review.records import confused_pairs, records
from ato.analysis.review.voter import Voter
from ato.corpus.consensus.ballots import Ballot, Vote
from ato.corpus.consensus.verdicts import Consensus
from ato.studio.controls.choices import Choices
from benchmarks.corpora import labelled
from benchmarks.timing import show

STYLES = ("random", "similar", "one-way", "hard")
MISLED = 0.45
TEAMS = {2: 2, 3: 2, 5: 2, 10: 2, 4: 3}
"""By the number of coders, how many of them label each of the shared fifth of the tasks."""


class Job:
    """Labels are numbers here, and -1 is no answer."""

    def __init__(self, corpus: Path, documents: int, seed: int) -> None:
        texts, labels, _ = labelled(corpus)
        self.seed = seed
        drawn = np.random.default_rng(seed).permutation(len(texts))[:documents]
        self.texts = texts[drawn].tolist()
        names, self.truth = np.unique(labels[drawn], return_inverse=True)
        self.names = [f"{code:03}" for code in range(len(names))]
        self.control = Choices.infer("label", [[name] for name in self.names])
        joined = [" ".join(texts[labels == name]) for name in names]
        terms = TfidfVectorizer(sublinear_tf=True).fit_transform(joined)
        self.similar = np.argsort(-(terms @ terms.T).toarray(), axis=1)[:, 1:3]
        self.opinions = {style: self.fitted(self.votes([0.175], style, 999, 1)).opinions for style in STYLES}

    def votes(self, errors: list[float], style: str, run: int, each: int = 2) -> np.ndarray:
        rng, size = np.random.default_rng([self.seed, run]), (len(self.truth), len(errors))
        wrong = (self.truth[:, None] + rng.integers(1, len(self.names), size)) % len(self.names)
        if style != "random":
            wrong = self.similar[self.truth[:, None], rng.integers(1 + (style == "similar"), size=size)]
        chances = np.array(errors)
        if style == "hard":
            chances = (rng.random((size[0], 1)) < max(errors) / MISLED) * chances * MISLED / max(errors)
        votes = np.where(rng.random(size) < chances, wrong, self.truth[:, None])
        turns = rng.random(size).argsort(axis=1)
        return np.where(turns < np.where(rng.random(size[0]) < 0.2, each, 1)[:, None], votes, -1)

    def ballots(self, votes: np.ndarray) -> list[Ballot]:
        return [Ballot(tuple(Vote(who, self.names[x]) for who, x in enumerate(row) if x >= 0)) for row in votes]

    def fitted(self, votes: np.ndarray) -> Consensus:
        return Voter(self.control).consensus(self.ballots(votes), self.texts, always=True)

    def consensus(self, votes: np.ndarray, style: str) -> Consensus:
        return Consensus(self.ballots(votes), self.control, self.opinions[style])

    def chances(self, style: str) -> np.ndarray:
        chances = np.full((len(self.truth), len(self.names)), 1e-9)
        for row, opinion in zip(chances, self.opinions[style], strict=True):
            if opinion and opinion.probabilities is not None:
                row[[int(name) for name in opinion.choices]] += opinion.probabilities
        return chances / chances.sum(axis=1, keepdims=True)


def finals(consensus: Consensus) -> np.ndarray:
    """A row of the likeliest labels, and one of those that files get."""
    return np.array([(int(str(each.likeliest)), int(str(each.label))) for each in consensus.verdicts]).T


def two_coders(job: Job, runs: int) -> None:
    rows = []
    for style, errors in product(STYLES, ([0.05, 0.3], [0.05, 0.05], [0.175, 0.175], [0.3, 0.3])):
        right, named, others, covered, widths, pairs = [], [], [], [], [], []
        for run in range(runs):
            consensus = job.consensus(votes := job.votes(errors, style, run), style)
            disputed = (votes.min(axis=1) >= 0) & (votes[:, 0] != votes[:, 1])
            right += (finals(consensus)[1] == job.truth)[disputed].tolist()
            found = records(consensus, str, {who: {"annotator": who} for who in (0, 1)})
            found = [record for record in found if record["accuracy"] is not None]
            weak = {record["annotator"] for record in found if record["weak"]}
            named.append(1 in weak and errors[1] > errors[0])
            others.append(len(weak) > named[-1])
            covered += [one["low"] <= 1 - errors[one["annotator"]] <= one["high"] for one in found]
            widths += [one["high"] - one["low"] for one in found]
            pairs.append(bool(confused_pairs(consensus, str)))
        shares = (f"{np.mean(each):.1%}" for each in (right, covered, widths))
        rows.append((style, errors, *shares, sum(named), sum(others), sum(pairs)))
    names = f"Of {runs} runs, name the weak coder", "another", "a pair of classes"
    show(("Style", "Errors", "Settled rightly", "Intervals true", "Their width", *names), rows)


def majority(votes: np.ndarray) -> np.ndarray:
    """Ties are drawn by lot."""
    counts = (votes[:, :, None] == np.arange(votes.max() + 1)).sum(axis=1)
    return (counts + np.random.default_rng(0).random(counts.shape) / 2).argmax(axis=1)


def ask_peers(python: Path | None, cases: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if python is None:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/cases.npz", allow_pickle=False, **cases)
        script = Path(__file__).with_name("peer_consensus.py")
        subprocess.run([python, script, f"{folder}/cases.npz", f"{folder}/answers.npz"], check=True)
        return dict(np.load(f"{folder}/answers.npz"))


def teams(job: Job, python: Path | None, runs: int) -> None:
    rows = []
    for style in STYLES[:2]:
        cases = {
            f"votes {size} {run}": job.votes(np.linspace(0.05, 0.3, size).tolist(), style, run, each)
            for (size, each), run in product(TEAMS.items(), range(runs))
        }
        peers, wrong = ask_peers(python, cases | {"chances": job.chances(style)}), defaultdict(list)
        for name, votes in cases.items():
            misses = (
                np.array([*finals(job.consensus(votes, style)), majority(votes), *peers.get(name, ())]) != job.truth
            )
            shared = misses[:, (votes >= 0).sum(axis=1) > 1]
            wrong[votes.shape[1]].append([shared.mean(axis=1), misses.mean(axis=1)])
        rows += [(style, size, *(100 * np.mean(shares, axis=0)).round(1)) for size, shares in wrong.items()]
    print("Wrong labels in %: ato's likeliest, ato's in files, majority vote, Dawid-Skene, CROWDLAB")
    show(("Style", "Coders", "Shared tasks", "All tasks"), rows)


def planted(job: Job, python: Path | None, runs: int) -> None:
    cases = {f"labels {style} {run}": job.votes([0.1], style, run, 1) for style in STYLES[:2] for run in range(runs)}
    peers = ask_peers(python, {name: votes[:, 0] for name, votes in cases.items()} | {"texts": np.array(job.texts)})
    for name, votes in cases.items():
        is_wrong, doubted = votes[:, 0] != job.truth, doubts(job.fitted(votes))
        ranked, count = sorted(doubted, key=lambda place: -doubted[place].odds), is_wrong.sum()
        due = [place for place in ranked if doubted[place].is_due]
        theirs = [int(is_wrong[ranking[:count]].sum()) for ranking in peers.get(name, ())]
        print(
            f"{name}: of {count} planted errors, as many reviews find {is_wrong[ranked[:count]].sum()} "
            f"(cleanlab: {theirs}); the default queue of {len(due)} holds {is_wrong[due].sum()}"
        )


def main(corpus: Path, peers: Path | None = None, documents: int = 2000, runs: int = 20, seed: int = 0) -> None:
    job = Job(corpus, documents, seed)
    two_coders(job, runs)
    teams(job, peers, max(runs // 4, 1))
    planted(job, peers, max(runs // 10, 1))


if __name__ == "__main__":
    typer.run(main)
