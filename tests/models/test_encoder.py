import json
import sqlite3
from contextlib import closing

import huggingface_hub
import numpy as np
import onnxruntime
import pytest
import tokenizers
from huggingface_hub import hf_hub_download

from ato.corpus.errors import AtoError
from ato.models import storage
from ato.models.encoder import RECOMMENDED, Encoder
from ato.models.encoder.settings import EncoderSettings
from ato.ordering import order
from tests.imports import run
from tests.reviews import write_csv

# No two of these share a word.
TEXTS = ["puppy barking", "mortgage rates", "noisy dogs", "bank loans", "kennel hound", "credit interest"]


@pytest.fixture(scope="module")
def encoder():
    return Encoder(RECOMMENDED)


@pytest.fixture
def folder(tmp_path):
    for source, name in [("onnx/model_quantized.onnx", "model.onnx"), ("tokenizer.json", "tokenizer.json")]:
        (tmp_path / name).symlink_to(hf_hub_download(Encoder(RECOMMENDED).name, source))
    return tmp_path


def test_the_order_follows_meaning_where_no_words_are_shared():
    assert np.count_nonzero(np.diff(order(TEXTS, encoder=RECOMMENDED).indices % 2)) == 1


def test_a_vector_depends_on_its_own_text_alone(encoder, tmp_path, monkeypatch):
    together = encoder.encode([TEXTS[0], "", "\ud800", "word " * 100_000])
    assert np.linalg.norm(together, axis=1) == pytest.approx(1)
    monkeypatch.setenv("ATO_HOME", str(tmp_path))
    assert np.array_equal(encoder.encode(TEXTS[:1]), together[:1])
    assert encoder.encode([]).shape == (0, together.shape[1])


def test_a_stored_encoder_reads_known_texts_from_the_cache(encoder, tmp_path, monkeypatch):
    expected = encoder.encode(TEXTS)
    storage.save(tmp_path / "encoder.npz", encoder)
    monkeypatch.setattr(Encoder, "_vector", None)
    assert np.array_equal(storage.load(tmp_path / "encoder.npz").encode(TEXTS[::-1]), expected[::-1])


def test_a_folder_serves_as_well_as_a_name(encoder, folder):
    assert np.array_equal(Encoder(str(folder)).encode(TEXTS), encoder.encode(TEXTS))


def test_a_missing_or_damaged_model_is_refused(folder):
    (folder / "model.onnx").unlink()
    with pytest.raises(AtoError, match=r"no model\.onnx.*--encoder"):
        Encoder(str(folder)).check()
    (folder / "model.onnx").write_text("cut short")
    with pytest.raises(AtoError, match=r"damaged.*--encoder"):
        Encoder(str(folder)).check()
    with pytest.raises(AtoError, match="no folder"):
        Encoder(str(folder / "absent")).check()


def test_a_damaged_cache_is_named(encoder, ato_home):
    encoder.encode(TEXTS[:1])
    (cache,) = ato_home.iterdir()
    cache.write_text("not a database")
    with pytest.raises(AtoError, match=cache.name):
        encoder.encode(TEXTS[:1])


def token_vectors(folder, text):
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.padding = None
    ids = np.array([list(tokenizer.compile().encode(text).ids)], dtype=np.int64)
    feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return onnxruntime.InferenceSession(folder / "model.onnx").run(None, feeds)[0][0]


def configure(folder, pooling, config):
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
    (folder / "config_sentence_transformers.json").write_text(json.dumps(config))


def test_a_model_is_pooled_and_prefixed_as_its_settings_say(folder):
    prompts = {"prompts": {"query": "question: ", "document": "note: "}}
    cases = [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {}, "", lambda tokens: tokens[0]),
        ({"pooling_mode_max_tokens": True}, {}, "", lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, prompts, "note: ", lambda tokens: tokens[-1]),
        ({}, prompts | {"default_prompt_name": "query"}, "question: ", lambda tokens: tokens.mean(axis=0)),
        ({"include_prompt": False}, prompts, "note: ", lambda tokens: tokens[3:].mean(axis=0)),
    ]
    # All share one cache, which must not answer for one setting with another's vectors.
    for pooling, config, prefix, pool in cases:
        configure(folder, pooling, config)
        expected = pool(token_vectors(folder, prefix + TEXTS[0]))
        found = Encoder(str(folder)).encode(TEXTS[:1])[0]
        assert found == pytest.approx(expected / np.linalg.norm(expected), abs=1e-4)
    configure(folder, {"pooling_mode": "median"}, {})
    with pytest.raises(AtoError, match="pools by median"):
        Encoder(str(folder)).check()


@pytest.mark.regression
@pytest.mark.parametrize(
    ("pooling", "prefix", "pool"),
    [
        ("pooling_mode_cls_token", "", lambda tokens: tokens[0]),
        ("pooling_mode_mean_tokens", "note: ", lambda tokens: tokens.mean(axis=0)),
    ],
    ids=["pooling", "prefix"],
)
def test_a_command_pools_as_the_settings_say(folder, ato_home, pooling, prefix, pool):
    configure(folder, {pooling: True}, {"prompts": {"document": prefix}})
    file = write_csv(folder / "in.csv", [{"text": text} for text in TEXTS])
    assert run("order", file, "--encoder", folder, "-o", folder / "out.csv")[0]
    with closing(sqlite3.connect(next(ato_home.glob("vectors-*.sqlite")))) as cache:
        made = [np.frombuffer(vector, np.float32) for (vector,) in cache.execute("SELECT vector FROM vectors")]
    wanted = pool(token_vectors(folder, prefix + TEXTS[0]))
    assert max(vector @ wanted / np.linalg.norm(vector) / np.linalg.norm(wanted) for vector in made) > 0.999


def test_a_conversion_takes_the_settings_of_its_source_and_asks_once(monkeypatch, tmp_path):
    models = {"someone/converted": {"config.json": {"_name_or_path": "intfloat/e5-small-v2"}}}
    models["intfloat/e5-small-v2"] = {"1_Pooling/config.json": {"pooling_mode_cls_token": True}}

    def download(model, name):
        (tmp_path / "download").write_text(json.dumps(models[model][name]))
        return tmp_path / "download"

    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda model: models[model])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    for _ in range(2):
        assert Encoder("someone/converted")._settings == EncoderSettings(("cls",), "query: ")
        models.clear()
