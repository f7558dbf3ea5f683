import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from ato.corpus.errors import AtoError
from ato.models import storage
from ato.models.encoder import EXAMPLE, Encoder
from ato.ordering import order

# No two of these share a word.
TEXTS = ["puppy barking", "mortgage rates", "noisy dogs", "bank loans", "kennel hound", "credit interest"]


@pytest.fixture(scope="module")
def encoder():
    return Encoder(EXAMPLE)


@pytest.fixture
def folder(tmp_path):
    for source, name in [("onnx/model_quantized.onnx", "model.onnx"), ("tokenizer.json", "tokenizer.json")]:
        (tmp_path / name).symlink_to(hf_hub_download(EXAMPLE, source))
    return tmp_path


def test_the_order_follows_meaning_where_no_words_are_shared():
    assert np.count_nonzero(np.diff(order(TEXTS, encoder=EXAMPLE).indices % 2)) == 1


def test_a_vector_depends_on_its_own_text_alone(encoder, tmp_path, monkeypatch):
    together = encoder.encode([TEXTS[0], "", "\ud800", "word " * 100_000])
    assert np.linalg.norm(together, axis=1) == pytest.approx(1)
    monkeypatch.setenv("ATO_HOME", str(tmp_path))
    assert np.array_equal(encoder.encode(TEXTS[:1]), together[:1])
    assert encoder.encode([]).shape == (0, together.shape[1])


def test_a_stored_encoder_reads_known_texts_from_the_cache(encoder, tmp_path, monkeypatch):
    expected = encoder.encode(TEXTS)
    storage.save(tmp_path / "encoder.npz", encoder)
    monkeypatch.delattr(Encoder, "_vector")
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
