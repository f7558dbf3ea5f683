import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ato.corpus.scale import Kind, Scale
from ato.models import storage
from ato.ordering import order

PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
VALUES = st.recursive(
    PLAIN | st.sampled_from([Kind.DATE, Scale(Kind.CLASS, ("a", "b"))]),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(PLAIN, inner),
    max_leaves=10,
)


@given(VALUES)
def test_values_come_back_the_same(tmp_path, value):
    storage.save(tmp_path / "model.npz", value)
    assert repr(storage.load(tmp_path / "model.npz")) == repr(value)


def test_arrays_keep_their_values_and_types(tmp_path):
    dense = np.eye(3, dtype=np.float32)
    storage.save(tmp_path / "model.npz", [dense, sparse.csr_array(dense), np.array(["a", None])])
    array, matrix, objects = storage.load(tmp_path / "model.npz")
    assert array.dtype == matrix.dtype == np.float32
    assert array.tolist() == matrix.toarray().tolist() == dense.tolist()
    assert objects.tolist() == ["a", None]


@given(st.floats(0, 0.99))
def test_a_file_cut_anywhere_is_unreadable(tmp_path, share):
    storage.save(path := tmp_path / "model.npz", np.arange(100))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(storage.UnreadableModel):
        storage.load(path)


@pytest.mark.parametrize(
    "manifest",
    [
        {"format": storage.FORMAT + 1, "model": 1},
        {"format": storage.FORMAT, "model": {"class": "pathlib:Path", "member": "x"}},
        {"format": storage.FORMAT, "model": {"class": "ato.models.storage:Path", "member": "x"}},
    ],
)
def test_another_format_or_a_foreign_class_is_not_loaded(tmp_path, manifest):
    np.savez(tmp_path / "model.npz", manifest=np.frombuffer(json.dumps(manifest).encode(), dtype=np.uint8))
    with pytest.raises(storage.UnreadableModel):
        storage.load(tmp_path / "model.npz")


def test_a_queues_topics_of_format_1_still_open_and_nothing_else_of_it_does(tmp_path):
    vocabulary = {"class": "ato.corpus.counts:Vocabulary", "fields": {"keys": ["words"], "values": [["pan", "lens"]]}}
    fields = {
        "keys": ["vocabulary", "distributions", "rarity", "axes"],
        "values": [vocabulary, *({"array": name} for name in "010")],
    }

    def load(name):
        manifest = json.dumps({"format": 1, "model": {"class": name, "fields": fields}}).encode()
        arrays = {"0": np.eye(2, dtype=np.float32), "1": np.ones(2, np.float32)}
        np.savez(tmp_path / "topics.npz", manifest=np.frombuffer(manifest, dtype=np.uint8), **arrays)
        return storage.load(tmp_path / "topics.npz")

    queue = order(["lens", "pan", "a lens", "a pan"], topics=load("ato.ordering.space:TopicSpace"))
    assert queue.topic.tolist() == (1 - queue.indices % 2).tolist()
    with pytest.raises(storage.UnreadableModel):
        load("ato.models.features:CorpusFeatures")


def test_a_failed_save_keeps_the_old_file(tmp_path):
    storage.save(tmp_path / "model.npz", "old")
    with pytest.raises(TypeError):
        storage.save(tmp_path / "model.npz", object())
    assert storage.load(tmp_path / "model.npz") == "old"
