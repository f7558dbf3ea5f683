"""Run as a module, this writes the kept file of a new format version. Those of older versions never change."""

import io
import json
import random
import re
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ato
from ato.analysis.completion import Detail, Predictor
from ato.corpus.labels import read_labels
from ato.corpus.spellings.classes import ClassSpelling
from ato.corpus.spellings.control_cells import ControlSpelling
from ato.corpus.spellings.flags import FlagSpelling
from ato.corpus.spellings.studio_cells import StudioSpelling
from ato.corpus.tables.table import Table
from ato.corpus.tokens import tokenise
from ato.models.encoder import RECOMMENDED
from ato.models.features import CorpusFeatures
from ato.models.formulas.operations import OPERATIONS
from ato.models.learning import learn
from ato.models.registry import MODELS
from ato.models.saved import archive
from ato.models.saved.model_file import ModelFile, Question
from ato.models.stack.ridge import Ridge
from tests.reviews import reviews

KEPT = Path(__file__).with_name("saved")
DETAIL = Detail(n_words=2, probabilities=True)
NEW = [row["text"] for row in reviews(6, seed=1)]
NEW += ["", "The <b>LENS</b> isn't very good &amp; I hate it!", "Ｋｅｔｔｌｅｓ, 水壶很好 👍 but awful", "guitars"]


def answers(row, rng):
    """A label of each kind. One in five is at random, so that no model is sure."""
    row = rng.choice(reviews(20)) if rng.random() < 0.2 else row
    stars = row["stars"]
    return {
        "rating": f"{stars} stars",
        "class": row["subject"] if row["id"][-2:] != "23" else "rare",
        "multi": ";".join([row["subject"], *["happy"] * (stars > 3)]),
        "number": f"{10 * stars + rng.random():.2f}".replace(".", ","),
        "price": round(rng.lognormvariate(stars, 1.5), 2),
        "date": f"{rng.randint(13, 28)}/0{stars}/2020",
    }


RNG = random.Random(0)
ROWS = [{"text": row["text"]} | answers(row, RNG) for row in reviews(61)]
TEXTS = [row["text"] for row in ROWS]
COLUMNS = list(ROWS[0])[1:]
ADVISED = ["rating", "class", "multi", "number"]


def question(corpus, column, model="auto", texts=TEXTS, members=()):
    labels = read_labels(Table(Path("reviews"), ["text", *COLUMNS], ROWS), column)
    learner = learn(corpus, corpus.transform(texts), labels.values, labels.scale, model=model, members=members)
    return Question.of(f"{column} {model}", labels.scale, labels.spelling, learner)


def advised_question(corpus, column):
    """Another model is right for two rows in three, and is silent on some."""
    labels = read_labels(Table(Path("reviews"), ["text", *COLUMNS], ROWS), column)
    theirs = [None if row % 7 == 0 else labels.values[row - (row % 3 == 0)] for row in range(len(ROWS))]
    learner = learn(corpus, corpus.transform(TEXTS).with_prelabels(theirs), labels.values, labels.scale)
    return Question.of(f"{column} advised", labels.scale, labels.spelling, learner), theirs[: len(NEW)]


def saved(path, corpus, *questions):
    ModelFile(corpus, list(questions), ["text"]).save(path)
    return path


def assert_same(rows, expected):
    for row, wanted in zip(rows, expected, strict=True):
        assert row.keys() == wanted.keys()
        for name, cell in wanted.items():
            if re.fullmatch(r"\d+,\d+", str(cell)):
                row[name], cell = (float(text.replace(",", ".")) for text in (row[name], cell))
            assert row[name] == (pytest.approx(cell, rel=1e-3, abs=1e-3) if isinstance(cell, float) else cell), name


@pytest.fixture(scope="module")
def corpus():
    return CorpusFeatures.fit(TEXTS, n_topics=4, lone_terms=False)


@pytest.fixture(scope="module")
def entries():
    with zipfile.ZipFile(KEPT / f"version-{archive.VERSION}.ato") as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(path, entries, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, content in entries.items():
            file.writestr(name, content)
    return path


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_model_predicts_as_the_fitted_one_did(corpus, model, tmp_path):
    for column in COLUMNS:
        if column == "multi" and MODELS[model].is_from_papers:
            continue
        fitted = question(corpus, column, model)
        predictor = Predictor(corpus, fitted.forecaster, fitted.scale, fitted.spelling, DETAIL)
        loaded = ato.load(saved(tmp_path / "model.ato", corpus, fitted))
        expected = list(predictor.cells(NEW))
        assert_same(loaded.predict_rows(NEW, words=2, probabilities=True), expected)
        assert loaded.predict(NEW) == [cells["prediction"] for cells in expected]


@pytest.mark.parametrize("column", COLUMNS)
def test_a_saved_model_follows_another_models_answers_as_the_fitted_one_did(corpus, column, tmp_path):
    fitted, theirs = advised_question(corpus, column)
    loaded = ato.load(saved(tmp_path / "model.ato", corpus, fitted))
    expected = list(Predictor(corpus, fitted.forecaster, fitted.scale, fitted.spelling, DETAIL).cells(NEW, theirs))
    (kept,) = loaded.file.questions
    found = Predictor(loaded.file.reader, kept.forecaster, kept.scale, kept.spelling, DETAIL).cells(NEW, theirs)
    assert_same(list(found), expected)
    assert [row["confidence"] for row in loaded.predict_rows(NEW)] != [row["confidence"] for row in expected]


@pytest.mark.parametrize("version", range(1, archive.VERSION + 1))
def test_the_kept_file_of_each_version_predicts_what_it_did(version):
    expected = json.loads((KEPT / f"version-{version}.json").read_bytes())
    model = ato.load(KEPT / f"version-{version}.ato")
    assert_same(model.predict_rows(expected["texts"], probabilities=True), expected["rows"])
    for each in expected["advised"]:
        model = ato.load(KEPT / f"version-{version}.ato", label=each["label"])
        assert_same(model.predict_rows(expected["texts"], each["prelabels"]), each["rows"])


def test_a_kept_file_leaves_the_same_room_for_classes_not_yet_seen():
    model = ato.load(KEPT / "unseen-classes-1.ato")
    rows = model.predict_rows(["The hose and the rake are superb.", "A violin for the tent."], probabilities=True)
    left = [1 - sum(value for name, value in row.items() if name.startswith("p_")) for row in rows]
    assert left == pytest.approx([0.061, 0.198], abs=0.002)


def test_every_operation_is_in_a_kept_file_and_no_class_is_named():
    described = "".join(zipfile.ZipFile(path).read("model.json").decode() for path in KEPT.glob("*.ato"))
    assert [name for name in OPERATIONS if f'"operation": "{name}"' not in described] == []
    assert "ato.models" not in described


@pytest.mark.parametrize("model", ["auto", "anchor-gp", "slda-phrases"])
def test_the_file_holds_no_document_and_no_row_for_one(model, tmp_path):
    texts = [f"{text} Zebedee{number} phoned 5550{number:03}" for number, text in enumerate(TEXTS)]
    texts[1] = texts[2] = "seeds lens guitar kettle tulips zoom"
    corpus = CorpusFeatures.fit(texts, lone_terms=False)
    questions = [question(corpus, column, model, texts) for column in ("class", "number", "rating")]
    description, arrays = archive.read_archive(saved(tmp_path / "model.ato", corpus, *questions))
    assert "zebedee" not in json.dumps(description).lower() and "555" not in str(description["word_lists"])
    # No word list is in order of first use.
    spread = Counter(word for text in set(texts) for word in set(tokenise([text]).words))
    for words in description["word_lists"]:
        is_lexicon = len(words) > 5000
        assert is_lexicon or words in (sorted(words), sorted(words, key=lambda word: (-spread[word], word)))
    assert corpus.transform([texts[1]]).views["phrases"].nnz == 0
    assert not {len(texts), len(texts) - 1} & {size for array in arrays.values() for size in array.shape}

    def closest(formula, views):
        """The least distance between a kernel's landmarks and the documents."""
        inner = [closest(each, views) for each in getattr(formula, "inputs", ())]
        if getattr(formula, "operation", "") == "gaussian_kernel":
            (source,) = formula.inputs
            points = views[source] if isinstance(source, str) else source.evaluate(views)
            inner.append(np.linalg.norm(points[:, None] - formula.constants["landmarks"], axis=2).min())
        return min(inner, default=np.inf)

    file = ato.load(tmp_path / "model.ato").file
    formulas = [*file.reader.formulas.values(), *(each.forecaster.blend.parts[0][1] for each in file.questions)]
    distance = min(closest(formula, corpus.transform(texts).views) for formula in formulas)
    assert distance > 1e-3 and (distance < np.inf or model == "slda-phrases")


def test_an_encoder_must_be_the_same_and_is_not_downloaded_unasked(tmp_path):
    corpus = CorpusFeatures.fit(TEXTS, RECOMMENDED, lone_terms=False)
    fitted = question(corpus, "class")
    path = saved(tmp_path / "model.ato", corpus, fitted)
    assert ato.load(path).predict(NEW) == fitted.forecaster.forecast(corpus.transform(NEW)).labels
    description, arrays = archive.read_archive(path)
    for change, message in [({"name": "nobody/nothing"}, "not on this machine"), ({"fingerprint": "0"}, "differs")]:
        archive.write_archive(path, description | {"encoder": description["encoder"] | change}, arrays)
        with pytest.raises(ato.AtoError, match=message):
            ato.load(path)
    archive.write_archive(path, description | {"encoder": description["encoder"] | {"name": "moved"}}, arrays)
    assert ato.load(path, encoder=RECOMMENDED).predict(NEW[:1])


def npy(array, **options):
    np.save(buffer := io.BytesIO(), array, **options)
    return buffer.getvalue()


def test_a_foreign_newer_or_oversized_file_is_refused_by_name(entries, tmp_path):
    path, description = tmp_path / "model.ato", json.loads(entries["model.json"])
    huge = npy(np.zeros(1)).replace(b"(1,), }" + b" " * 11, b"(999999999999,), }")
    cases = [
        ({"data.csv": b"text"}, "not a model of ato"),
        (entries | {"model.json": json.dumps(description | {"version": archive.VERSION + 1})}, "Upgrade ato"),
        (entries | {"model.json": "[" * 100_000}, "damaged"),
        (entries | {"0.npy": npy(np.array([print]), allow_pickle=True)}, "array's type"),
        (entries | {"0.npy": npy(np.array([np.nan]))}, "a number"),
        (entries | {"0.npy": huge}, "array's length"),
        ({"model.json": entries["model.json"][:9], "0.npy": bytes(2**25)}, "holds more than"),
    ]
    for content, message in cases:
        with pytest.raises(ato.AtoError, match=message):
            ato.load(zipped(path, content, zipfile.ZIP_DEFLATED))
    for other in tmp_path, tmp_path / "absent", Path(__file__):
        with pytest.raises(ato.AtoError, match="ato train"):
            ato.load(other)


def test_an_array_of_another_size_or_an_index_out_of_bounds_is_refused(entries, tmp_path):
    description, arrays = archive.read_archive(zipped(path := tmp_path / "model.ato", entries))
    topics = description["views"]["topics"]["inputs"][0]["topics"]["array"]
    rows = next(name for name, array in arrays.items() if array.dtype == np.int32)
    for change in {topics: arrays[topics][:, :-1]}, {rows: arrays[rows] + 1}, {rows: -arrays[rows]}:
        with pytest.raises(ato.AtoError, match="not valid"):
            ato.load(zipped(path, entries | {name: npy(array) for name, array in change.items()}))


@given(st.floats(0, 0.999), st.booleans())
def test_a_cut_or_changed_byte_is_refused_or_harmless(tmp_path, share, cut):
    whole = (KEPT / "version-1.ato").read_bytes()
    place = int(share * len(whole))
    (path := tmp_path / "model.ato").write_bytes(whole[:place] + (b"" if cut else b"\xa5" + whole[place + 1 :]))
    try:
        model = ato.load(path)
    except ato.AtoError:
        return
    assert model.predict(NEW) == ato.load(KEPT / "version-1.ato").predict(NEW)


@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.sampled_from([None, True, -1, 0, 10**9, 1e308, "", "texts", [], {}]))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_value_in_the_description_gives_predictions_or_a_clear_error(entries, tmp_path, rng, value):
    node = description = json.loads(entries["model.json"])
    key = rng.choice(["views", "questions", "questions", rng.choice(list(node))])
    while isinstance(node[key], list | dict) and node[key] and rng.random() < 0.9:
        node = node[key]
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    node[key] = value
    try:
        rows = ato.load(zipped(tmp_path / "model.ato", entries | {"model.json": json.dumps(description)})).predict(NEW)
    except ato.AtoError as error:
        assert "\n" not in str(error)
    else:
        assert len(rows) == len(NEW)


if __name__ == "__main__":
    reader = CorpusFeatures.fit(TEXTS, n_topics=4, lone_terms=False)
    others = [("rating", "anchor"), ("class", "gibbs"), ("number", "slda-phrases")]
    kept = [question(reader, *pair) for pair in [*((column, "auto") for column in COLUMNS), *others]]
    kept.append(question(reader, "number", "ridge", members=[Ridge({"topics": 1.0}, 1.0, "topics", 1.0)]))
    kept += [advised_question(reader, column)[0] for column in ADVISED]
    kept[0] = replace(kept[0], whether=kept[1].forecaster)
    spellings = {
        "multi": FlagSpelling(["music", "happy"], 0, 1, "columns", False),
        "class": StudioSpelling(ClassSpelling({}), "taxonomy", True),
        "date": ControlSpelling({}, "month", "%m/%Y"),
    }
    kept += [replace(question(reader, column, "ridge"), spelling=each) for column, each in spellings.items()]
    model_path = KEPT / f"version-{archive.VERSION}.ato"
    assert not model_path.exists()
    found = ato.load(saved(model_path, reader, *kept)).predict_rows(NEW, probabilities=True)
    theirs = {column: [row[column] for row in ROWS[: len(NEW)]] for column in ADVISED}
    advised = [
        {"label": label, "prelabels": cells, "rows": ato.load(model_path, label=label).predict_rows(NEW, cells)}
        for column, cells in theirs.items()
        for label in [f"{column} advised"]
    ]
    model_path.with_suffix(".json").write_text(json.dumps({"texts": NEW, "rows": found, "advised": advised}) + "\n")
