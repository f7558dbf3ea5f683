"""What `ato predict` and `ato evaluate` state, against the truth that the tests planted."""

import json
import math
import random
import re

import numpy as np
import pytest

from ato import load
from ato.models import metrics
from ato.models.quality import Quality
from ato.models.text_estimators import TextClassifier
from tests.reviews import OPINIONS, SUBJECTS, reviews, write_csv

ROWS = reviews(400)
CODES = dict(zip(SUBJECTS, (41, 3, 76, 12), strict=True))


def planted(n_classes, count, seed=0):
    """Short texts, each with two of its class's own words among common ones."""
    rng = random.Random(seed)

    def text(code):
        words = [*(f"own{code}x{rng.randrange(4)}" for _ in "ab"), *(f"any{rng.randrange(60)}" for _ in range(5))]
        return " ".join(rng.sample(words, len(words)))

    return [{"text": text(code), "code": code} for code in rng.choices(range(n_classes), k=count)]


@pytest.fixture
def run(command, tmp_path):
    """Give the rows these labels and run a command. Returns its JSON, the predicted rows and all that it said."""

    def run(rows, labels, *flags, name="predict", ok=True):
        source, target = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
        labels = [*labels, *[None] * (len(rows) - len(labels))]
        cells = [label if isinstance(label, dict) else {"label": label} for label in labels]
        source.write_text("".join(json.dumps(row | more) + "\n" for row, more in zip(rows, cells, strict=True)))
        flags = [*flags, *(() if "--label" in flags else ("--label", "label"))]
        flags += ["-o", target] if name == "predict" else []
        done = command(name, source, "--json", *flags, ok=ok)
        if not ok:
            return done.said
        written = map(json.loads, target.read_text().splitlines()) if name == "predict" else ()
        predicted = [row for row in written if row["confidence"] is not None]
        return json.loads(done.out), predicted, done.said

    return run


def column(rows, name):
    return np.array([row[name] for row in rows])


@pytest.mark.regression
def test_scattered_codes_are_classes_and_the_command_says_so(run):
    facts, predicted, said = run(ROWS, [CODES[row["subject"]] for row in ROWS[:40]])
    assert [row["prediction"] for row in predicted] == [CODES[row["subject"]] for row in predicted]
    assert facts["kind"] == "class" and "class codes" in said


@pytest.mark.regression
@pytest.mark.parametrize("n_classes", [9, 25])
def test_consecutive_codes_do_as_well_as_with_kind_class(run, n_classes):
    rows = planted(n_classes, 300)
    labels = [row["code"] for row in rows[:150]]
    assert run(rows, labels)[1] == run(rows, labels, "--kind", "class")[1]
    assert run(rows, labels, "--model", "ridge", name="evaluate")[0]["kind"] == "class"


def test_stars_and_years_stay_quantities(run):
    rng = random.Random(0)
    facts, _, said = run(ROWS, [row["stars"] for row in ROWS[:40]])
    assert facts["kind"] == "rating" and "--kind class" in said
    assert run(ROWS, [1900 + 20 * row["stars"] + rng.randrange(3) for row in ROWS[:150]])[0]["kind"] == "number"


@pytest.mark.regression
def test_the_score_has_an_interval_that_holds_the_truth(command, tmp_path):
    rng = random.Random(0)
    truth = [row["subject"] if rng.random() < 0.6 else rng.choice(list(SUBJECTS)) for row in ROWS]
    lines = [json.dumps({"text": row["text"], "label": truth[n] if n < 150 else None}) for n, row in enumerate(ROWS)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    said = command("predict", tmp_path / "in.jsonl", "--label", "label", "-o", tmp_path / "out.jsonl").out
    assert re.search(r"\d\.\d+\D+\d\.\d+", said), "a score stands alone"
    low, high = map(float, re.search(r"95% interval (\S+) to (\S+)\).* 250 unlabelled documents", said).groups())
    written = [json.loads(line)["prediction"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert low < metrics.accuracy(truth[150:], written[150:]) < high < low + 0.25


@pytest.mark.regression
def test_a_sorted_file_is_refused_and_each_piece_of_advice_works(run):
    rows = sorted(planted(12, 900), key=lambda row: row["code"])
    truth = [f"class {row['code']}" for row in rows]
    assert re.search(r"sorted by its labels.* at least 100 .* --allow-sorted", run(rows, truth[:250], ok=False))

    facts, predicted, _ = run(rows, truth[:250], "--allow-sorted")
    assert facts["quality"]["unlabelled"] == {"n": 650, "alike": False}
    assert column(predicted, "confidence").mean() < 0.15

    added = set(random.Random(0).sample(range(250, 900), 100))
    facts, predicted, _ = run(rows, [label if n < 250 or n in added else None for n, label in enumerate(truth)])
    right = [row["prediction"] == f"class {row['code']}" for row in predicted]
    low, high = facts["quality"]["unlabelled"]["intervals"]["accuracy"]
    assert low <= np.mean(right) <= high
    assert metrics.calibration_error(column(predicted, "confidence"), right) < 0.08


@pytest.mark.parametrize("longest_first", [False, True])
def test_a_file_sorted_by_length_is_refused_until_it_has_random_labels(run, longest_first):
    fillers = [" ".join(f"more{word}" for word in range(n % 30)) for n in range(900)]
    rows = [row | {"text": f"{row['text']} {filler}"} for row, filler in zip(planted(6, 900), fillers, strict=True)]
    rows.sort(key=lambda row: len(row["text"]), reverse=longest_first)
    truth = [f"class {row['code']}" for row in rows]
    assert re.search(r"sorted by the length .* at least 100 .* --allow-sorted", run(rows, truth[:200], ok=False))
    assert run(rows, truth[:200], "--allow-sorted")[0]["quality"]["unlabelled"] == {"n": 700, "alike": False}

    added = set(random.Random(0).sample(range(200, 900), 100))
    facts = run(rows, [label if n < 200 or n in added else None for n, label in enumerate(truth)])[0]
    assert facts["quality"]["n_labels"] < 150 and facts["quality"]["unlabelled"]["alike"]


@pytest.mark.regression
def test_a_sorted_file_is_refused_though_half_of_its_other_rows_are_of_a_labelled_class(run):
    rows = sorted(planted(3, 900), key=lambda row: row["code"])
    assert "sorted by its labels" in run(rows, [f"class {row['code']}" for row in rows[:380]], ok=False)


@pytest.mark.regression
def test_labels_for_only_some_subjects_give_no_score_and_a_true_confidence(run):
    rows = planted(12, 900)
    labels = [f"class {row['code']}" if row["code"] < 7 and n < 500 else None for n, row in enumerate(rows)]
    facts, predicted, said = run(rows, labels)
    right = [row["prediction"] == f"class {row['code']}" for row in predicted]
    assert np.mean(right) < 0.5 and metrics.calibration_error(column(predicted, "confidence"), right) < 0.08
    assert not facts["quality"]["unlabelled"]["alike"] and "not a random sample" in said
    assert not run(rows, labels, "--model", "ridge", name="evaluate")[0]["unlabelled"]["alike"]


def test_declared_classes_with_no_label_lower_the_confidence_too(run, tmp_path):
    rows = planted(12, 900)
    (tmp_path / "codes.txt").write_text("".join(f"class {code}\n" for code in range(12)))
    labels = [f"class {row['code']}" if row["code"] < 4 and n < 500 else None for n, row in enumerate(rows)]
    _, predicted, said = run(rows, labels, "--codebook", tmp_path / "codes.txt")
    right = [row["prediction"] == f"class {row['code']}" for row in predicted]
    assert column(predicted, "confidence").mean() == pytest.approx(np.mean(right), abs=0.08)
    assert "labels that the model has not seen" in said


def test_tags_with_no_label_lower_the_confidence_too(run):
    rows = planted(12, 900)
    labels = [[f"tag {row['code']}"] if row["code"] < 6 and n < 500 else None for n, row in enumerate(rows)]
    predicted = run(rows, labels, "--kind", "multi")[1]
    right = [row["prediction"] == [f"tag {row['code']}"] for row in predicted]
    assert column(predicted, "confidence").mean() == pytest.approx(np.mean(right), abs=0.08)


def test_labels_for_only_the_longest_documents_keep_their_confidence(run):
    rows, rng = planted(8, 700), random.Random(0)
    for row in rows[:150]:
        row["text"] += "".join(f" long{rng.randrange(40)}" for _ in range(12))
    facts, predicted, said = run(rows, [f"class {row['code']}" for row in rows[:150]])
    right = [row["prediction"] == f"class {row['code']}" for row in predicted]
    assert column(predicted, "confidence").mean() == pytest.approx(np.mean(right), abs=0.1)
    assert not facts["quality"]["unlabelled"]["alike"] and "has not seen" not in said


@pytest.mark.parametrize(
    ("name", "unless", "words"), [("stars", {"above": 4}, "a rating above 4"), ("subject", {"unused": 1}, "one class")]
)
def test_a_score_names_the_answers_that_it_takes_to_be_rare(command, tmp_path, name, unless, words):
    rows = [row for row in ROWS if row["stars"] < 5]
    source = write_csv(tmp_path / "in.csv", [row | {name: row[name] if n < 80 else ""} for n, row in enumerate(rows)])
    (tmp_path / "codes.txt").write_text("\n".join([*SUBJECTS, "other"]))
    flags = ["--label", name, "-o", tmp_path / "out.csv", *["--codebook", tmp_path / "codes.txt"] * (name == "subject")]
    assert json.loads(command("predict", source, *flags, "--json").out)["quality"]["unlabelled"]["unless"] == unless
    assert re.search(f"It holds only if few of them .*{words}", command("predict", source, *flags).out)


def blurred(count):
    """Reviews whose words fit the neighbouring ratings too, so no text gives its own away. Many have five stars."""
    rng, rows = random.Random(0), []
    for stars in rng.choices(range(1, 6), [1, 1, 1, 2, 4], k=count):
        moods = [min(max(round(rng.gauss(stars, 2)), 1), 5) for _ in range(4)]
        words = [*(rng.choice(OPINIONS[mood].split()) for mood in moods), *(f"any{rng.randrange(60)}" for _ in "abc")]
        rows.append({"text": " ".join(words), "stars": stars})
    return rows


@pytest.mark.regression
@pytest.mark.parametrize("flip", [lambda stars: stars, lambda stars: 6 - stars], ids=["top", "bottom"])
def test_ratings_that_lack_one_end_get_no_score_and_a_true_confidence(run, flip):
    rows = [row | {"stars": flip(row["stars"])} for row in blurred(1200)]
    labels = [row["stars"] if flip(row["stars"]) < 5 and n < 500 else None for n, row in enumerate(rows)]
    facts, predicted, said = run(rows, labels, "--kind", "rating")
    stars = column(predicted, "stars")
    assert column(predicted, "confidence").mean() == pytest.approx(
        np.mean(column(predicted, "prediction") == stars), abs=0.08
    )
    assert np.mean((column(predicted, "interval_low") <= stars) & (stars <= column(predicted, "interval_high"))) > 0.85
    assert not facts["quality"]["unlabelled"]["alike"] and "rating than any label has" in said


def test_a_scale_that_really_ends_at_four_keeps_its_score(run):
    rows = [row for row in blurred(900) if row["stars"] < 5]
    assert run(rows, [row["stars"] for row in rows[:200]])[0]["quality"]["unlabelled"]["alike"]


@pytest.mark.parametrize(("rows", "name", "kept"), [(blurred(900), "stars", 4), (planted(12, 900), "code", 6)])
def test_a_saved_model_and_an_estimator_test_their_labels_as_predict_does(command, tmp_path, rows, name, kept):
    spell = int if name == "stars" else "class {}".format
    labels = [spell(row[name]) if row[name] <= kept and n < 450 else None for n, row in enumerate(rows)]
    source = write_csv(
        tmp_path / "in.csv", [{"text": row["text"], "y": y} for row, y in zip(rows, labels, strict=True)]
    )
    assert "no score for those" in command("train", source, "--label", "y", "-o", tmp_path / "model.ato").out
    texts, truth = zip(
        *((row["text"], spell(row[name])) for row, y in zip(rows, labels, strict=True) if y is None), strict=True
    )
    saved = load(tmp_path / "model.ato").predict_rows(texts)
    right = [row["prediction"] == str(label) for row, label in zip(saved, truth, strict=True)]
    assert column(saved, "confidence").mean() == pytest.approx(np.mean(right), abs=0.1)
    model = TextClassifier().fit(column(rows, "text"), labels)
    assert model.forecast(texts).confidence.mean() == pytest.approx(model.score(texts, truth), abs=0.1)
    assert "no score for those" in model.learner_.quality.summary()


@pytest.mark.regression
def test_labels_for_the_hardest_documents_give_no_score_for_the_others(command, tmp_path):
    """As after a batch of the least certain documents: the labelled ones have the words of two classes."""
    rows = planted(4, 700)
    mixed = [
        {"text": f"{row['text']} {other['text']}", "label": f"class {row['code']}"}
        for row, other in zip(rows[:150], rows[150:300], strict=True)
    ]
    source = write_csv(tmp_path / "in.csv", mixed + [{"text": row["text"], "label": ""} for row in rows[300:]])
    said = command("predict", source, "--label", "label", "-o", tmp_path / "out.csv").out
    assert "accuracy" not in said and "no score for those" in said


@pytest.mark.regression
def test_confidence_leaves_room_for_classes_not_yet_seen(run):
    rows = planted(100, 600)
    # Telling names let a held-out text find its class though no other text has it.
    names = [f"own{code}x0 own{code}x1 own{code}x2" for code in range(100)]
    predicted = run(rows, [names[row["code"]] for row in rows[:50]])[1]
    right = [row["prediction"] == names[row["code"]] for row in predicted]
    assert column(predicted, "confidence").mean() == pytest.approx(np.mean(right), abs=0.07)


def test_the_classifier_finds_codes_and_leaves_room_for_classes_too():
    rows = planted(70, 600)
    texts, codes = column(rows, "text").tolist(), column(rows, "code")
    model = TextClassifier().fit(texts[:60], codes[:60], unlabelled=texts[60:])
    accuracy = model.score(texts[60:], codes[60:])
    assert accuracy > 0.35 and model.forecast(texts[60:]).confidence.mean() == pytest.approx(accuracy, abs=0.1)
    assert model.predict_proba(texts[:5]).sum(axis=1) == pytest.approx(1)


@pytest.mark.regression
def test_retweets_do_not_pass_random_labels_off_as_learnt(run):
    rng = random.Random(0)
    rows = [
        {"text": f"RT @user{rng.randrange(999)}: {row['text']} https://t.example/{rng.randrange(10**6):x}"}
        for row in ROWS[:60]
        for _ in range(4)
    ]
    labels = [label for label in rng.choices("abc", k=60) for _ in range(4)]
    quality = run(rows, labels)[0]["quality"]
    assert not quality["earned"] and quality["figures"]["accuracy"] < 0.5
    assert not run(rows, labels, "--model", "auto", name="evaluate")[0]["models"][0]["beats_constant"]


@pytest.mark.regression
def test_a_wild_value_is_named_and_changes_next_to_nothing(run):
    rng = random.Random(0)
    labels = [10 * row["stars"] + round(rng.gauss(5, 6)) for row in ROWS[:150]]
    clean, before, _ = run(ROWS, labels)
    facts, after, said = run(ROWS, [*labels[:6], 9999, *labels[7:]])
    assert facts["quality"]["figures"]["pr2"] == pytest.approx(clean["quality"]["figures"]["pr2"], abs=0.02)
    assert column(after, "confidence").mean() == pytest.approx(column(before, "confidence").mean(), abs=0.03)
    assert re.search(r'(line|row) 7: "9999"', said) and facts["labelled"] == 150


@pytest.mark.regression
def test_a_long_tail_is_learnt_and_its_confidence_is_true(run):
    rng = random.Random(0)
    truth = np.array([round(math.exp(row["stars"] + rng.gauss(0, 1)), 2) for row in ROWS])
    facts, predicted, _ = run(ROWS, truth[:200].tolist())
    guesses, confidence = column(predicted, "prediction"), column(predicted, "confidence")
    assert metrics.pr2(np.log(truth[200:]), np.log(guesses)) > 0.55 and facts["quality"]["earned"]
    right = np.abs(guesses - truth[200:]) < facts["quality"]["delta"]
    assert confidence.mean() < 0.8 and metrics.calibration_error(confidence, right) < 0.1
    inside = (column(predicted, "interval_low") <= truth[200:]) & (truth[200:] <= column(predicted, "interval_high"))
    assert inside.mean() == pytest.approx(0.9, abs=0.07)


@pytest.mark.regression
def test_a_column_for_each_tag_gets_a_prediction_column_for_each(run):
    tags = [{"music": int(row["subject"] == "music"), "glad": int(row["stars"] > 3)} for row in ROWS[:200]]
    predicted = run(ROWS[:200], tags[:150], "--label", "music", "--label", "glad")[1]
    found = [{name: row.get(f"prediction_{name}") for name in ("music", "glad")} for row in predicted]
    assert found == tags[150:]


@pytest.mark.regression
@pytest.mark.parametrize(
    "label",
    [
        lambda row: {"kitchen": "2,14", "garden": "14", "camera": "14,37", "music": "37"}[row["subject"]],
        lambda row: [int(row["subject"] == name) for name in ("music", "garden", "camera")],
        lambda row: json.dumps([{"rating": row["stars"]}]),
        lambda row: [{"taxonomy": [["goods", row["subject"]]]}],
    ],
    ids=["codes", "vector", "rating cell", "taxonomy cell"],
)
def test_predictions_come_back_in_the_layout_of_the_labels(run, label):
    predicted = run(ROWS[:150], [label(row) for row in ROWS[:120]])[1]
    assert sum(row["prediction"] == label(row) for row in predicted) >= 27


@pytest.mark.regression
def test_the_advice_keeps_a_class_that_is_called_na(run):
    labels = [row["subject"].replace("music", "NA") for row in ROWS[:60]]
    assert "--keep-label" in run(ROWS[:80], labels)[2]
    predicted = run(ROWS[:80], labels, "--keep-label", "NA")[1]
    assert [row["prediction"] for row in predicted] == [row["subject"].replace("music", "NA") for row in ROWS[60:80]]


@pytest.mark.regression
@pytest.mark.parametrize(("label", "blank"), [(lambda row: row["stars"], -1), (lambda row: [row["subject"]], [])])
def test_the_advice_for_a_value_that_means_no_label_works(run, label, blank):
    labels = [label(row) for row in ROWS[:60]] + [blank] * 20
    facts, _, said = run(ROWS[:80], labels)
    assert facts["predicted"] == 0 and "Label more" not in said and str(blank) in said
    facts, predicted, _ = run(ROWS[:80], labels, "--unlabelled", re.search(r"--unlabelled='(.*?)'", said)[1])
    assert facts["predicted"] == 20 and sum(row["prediction"] == label(row) for row in predicted) >= 17


def test_every_figure_of_evaluate_lies_in_its_interval(run):
    rng = random.Random(0)
    labels = [min(5, row["stars"] + rng.randrange(2)) for row in ROWS[:100]]
    (found,) = run(ROWS[:100], labels, "--model", "ridge", name="evaluate")[0]["models"]
    assert found.keys() - found["intervals"].keys() == {"model", "beats_constant", "seconds", "intervals"}
    assert all(low <= found[name] <= high and low < high for name, (low, high) in found["intervals"].items())


def test_a_few_labels_without_an_error_leave_doubt_about_f1_too(run):
    (found,) = run(ROWS[:20], [row["stars"] > 3 for row in ROWS[:20]], "--model", "auto", name="evaluate")[0]["models"]
    assert found["intervals"]["macro_f1"][0] < 0.85


def test_the_interval_of_f1_holds_the_truth_although_small_classes_do_worse_held_out(run):
    rows = planted(100, 2000)
    truth = [f"class {row['code']}" for row in rows]
    facts, predicted, _ = run([{"text": row["text"]} for row in rows], truth[:200])
    low, high = facts["quality"]["unlabelled"]["intervals"]["macro_f1"]
    assert low <= metrics.macro_f1(truth[200:], [row["prediction"] for row in predicted]) <= high


def test_a_models_labels_in_a_finished_data_set_are_not_scored_as_peoples(run):
    cells = [
        {"label": CODES[row["subject"]], "source": "person" if place < 50 else "model", "confidence": None}
        for place, row in enumerate(ROWS[:200])
    ]
    facts, _, said = run(ROWS[:200], cells, name="evaluate")
    assert facts["n_labels"] == 50 and "a model gave 150 of the labels" in said


@pytest.mark.parametrize("agreement", [1.0, 0.6])
def test_a_random_sample_of_a_file_full_of_copies_gets_a_true_score(run, agreement):
    rng = random.Random(0)
    rows = rng.choices(planted(60, 1500), weights=[1 / (rank + 10) for rank in range(1500)], k=3000)
    truth = [f"class {row['code'] if rng.random() < agreement else rng.randrange(60)}" for row in rows]
    facts, predicted, said = run([{"text": row["text"]} for row in rows], truth[:400])
    assert "not a random sample" not in said
    stated = facts["quality"]["unlabelled"]
    low, high = stated["intervals"]["accuracy"]
    assert stated["copies"] > 0.4
    assert low <= metrics.accuracy(truth[400:], [row["prediction"] for row in predicted]) <= high < low + 0.13


def test_the_intervals_for_numbers_allow_for_copies(run):
    rng = random.Random(0)
    texts = [row["text"] for row in planted(40, 150)]
    amounts = {text: round(int(re.search(r"own(\d+)", text)[1]) + rng.gauss(0, 8), 2) for text in texts}
    rows = [{"text": text} for text in rng.choices(texts, k=2000)]
    truth = [amounts[row["text"]] for row in rows]
    facts, predicted, _ = run(rows, truth[:300])
    assert "is that of new texts" in Quality(**facts["quality"]).summary()
    stated, guesses = facts["quality"]["unlabelled"]["intervals"], column(predicted, "prediction")
    for name, score in [("pr2", metrics.pr2), ("mae", metrics.mae)]:
        assert stated[name][0] <= score(np.array(truth[300:]), guesses) <= stated[name][1]
