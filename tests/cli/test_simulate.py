"""`ato simulate` as a whole: on one core, on several, after a kill, and on RQ workers."""

import csv
import json
import os
import signal
import subprocess
from datetime import datetime, timedelta

import pytest
from redis import Redis
from typer.testing import CliRunner

from ato.cli.main import app
from tests.reviews import rating, reviews, write_csv
from tests.servers import until

FLAGS = [
    "--label", "stars", "--model", "anchor", "--topics", "12", "--strategy", "top-topic", "--order", "default",
    "--start", "10", "--end", "50", "--step", "2", "--runs", "3",
]  # fmt: skip


def results(folder):
    """The rows, timings apart."""
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        return [{name: cell for name, cell in row.items() if "seconds" not in name} for row in csv.DictReader(file)]


def finished(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs-*/*.json")}


def group_is_gone(process):
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True).stdout.splitlines()
    return not any(int(group) == process.pid and state[0] != "Z" for group, state in map(str.split, listed))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_csv(
        tmp_path_factory.mktemp("corpus") / "reviews.csv",
        [*({**row, "stars": ""} for row in reviews(9, 1)), *reviews(200)],
    )


@pytest.fixture(scope="module")
def reference(corpus):
    """The folder and the JSON of an undisturbed run in this process."""
    folder = corpus.with_name("reference")
    words = ["simulate", str(corpus), "-o", str(folder), *FLAGS, "--jobs", "1", "--json"]
    unset = {name: None for name in os.environ if name.startswith("ATO_")}
    return folder, json.loads(CliRunner().invoke(app, words, env=unset, catch_exceptions=False).stdout)


def test_it_writes_a_row_for_each_strategy_run_and_size_with_curves_and_a_verdict(reference):
    folder, verdict = reference
    rows = results(folder)
    assert [(row["strategy"], int(row["run"]), int(row["n_labels"])) for row in rows] == [
        (strategy, run, size)
        for strategy in ("random", "top-topic", "order-default")
        for run in range(3)
        for size in range(10, 51, 2)
    ]
    assert list(rows[0])[3:] == ["pr2", "zero_one", "mae", "modelled_hours"]
    finals = sorted(float(row["pr2"]) for row in rows if (row["strategy"], row["n_labels"]) == ("random", "50"))
    assert verdict["findings"][0]["final"] == finals[1] > 0.3
    assert float(rows[-1]["modelled_hours"]) < float(rows[20]["modelled_hours"])
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert "hours are modelled" in (folder / "verdict.txt").read_text()


def test_killed_on_several_cores_it_leaves_no_process_and_resumes_to_the_same_results(
    command, background, corpus, reference, tmp_path
):
    first = background("simulate", corpus, "-o", tmp_path, *FLAGS, "--jobs", "2")
    until(lambda: finished(tmp_path), pause=0.01)
    first.kill()
    until(lambda: group_is_gone(first.process))
    kept = finished(tmp_path)
    assert len(kept) < 9
    command("simulate", corpus, "-o", tmp_path, *FLAGS, "--jobs", "1")
    assert kept.items() < finished(tmp_path).items()
    assert results(tmp_path) == results(reference[0])


def test_on_two_workers_with_one_killed_mid_run_the_results_are_the_local_ones(
    redis, background, corpus, reference, tmp_path
):
    store = Redis.from_url(redis.url)
    doomed, driver = background("worker"), background("simulate", corpus, "-o", tmp_path, *FLAGS)
    [begun] = until(lambda: store.pubsub_channels("ato-job-*"), pause=0.01)
    doomed.process.send_signal(signal.SIGSTOP)
    background("worker")
    until(lambda: len(finished(tmp_path)) == 8)
    assert store.pubsub_channels("ato-job-*").count(begun) == 1
    assert driver.process.poll() is None
    doomed.kill()
    assert driver.process.wait(120) == 0, driver.output()
    assert results(tmp_path) == results(reference[0])
    assert not store.keys("ato-job-*")


def test_a_worker_s_refusal_reaches_the_command(command, redis, background, tmp_path):
    rows = [{"text": f"word{number}", "stars": number % 5 + 1} for number in range(200)]
    background("worker")
    done = command("simulate", write_csv(tmp_path / "odd.csv", rows), "-o", tmp_path / "out", *FLAGS, ok=False)
    assert "share no words" in done.said.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_hours_can_come_from_a_team_s_export_and_labels_can_be_classes(command, corpus, tmp_path):
    tasks = []
    for number, row in enumerate(reviews(40)):
        moment = (datetime(2026, 1, 1) + timedelta(seconds=40 * number)).isoformat()
        annotation = {"id": number, "completed_by": 1, "created_at": moment, "lead_time": 36, "result": rating(3)}
        tasks.append({"id": number, "data": {"text": row["text"]}, "annotations": [annotation]})
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    flags = ["--label", "subject", "--runs", 1, "--end", 50, "--step", 30, "--jobs", 1]
    done = command("simulate", corpus, "-o", tmp_path, *flags, "--cost-from", tmp_path / "export.json")
    last = results(tmp_path)[-1]
    assert (last["strategy"], float(last["modelled_hours"])) == ("entropy", 0.5)
    assert float(last["accuracy"]) > 0.9
    assert "One run cannot show a difference" in done.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--preset", "thesis"], "too few"), (["--model", "anchor", "--strategy", "entropy"], "needs classes")],
)
def test_bad_input_is_refused_in_one_line_before_anything_is_made(command, corpus, tmp_path, flags, message):
    words = "--label", "stars", "--kind", "rating", "-o", tmp_path / "out", *flags
    [line] = command("simulate", corpus, *words, ok=False).said.strip().splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
