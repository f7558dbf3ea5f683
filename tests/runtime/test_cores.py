import os

import numpy as np
import pytest

from ato.ordering import order
from ato.runtime import cores
from tests.reviews import reviews


@pytest.mark.parametrize("n_rows", [0, 1, 2999, 3000, 100_001])
def test_the_stretches_cover_every_row_once_and_in_order(n_rows):
    assert np.concatenate(cores.by_rows(np.arange, n_rows)).tolist() == list(range(n_rows))


@pytest.mark.parametrize("width", [1, 2, 7])
def test_work_by_columns_equals_work_on_the_whole(width):
    dense = np.random.default_rng(0).random((2 * cores.LEAST_ROWS, width))
    assert np.array_equal(cores.by_columns(lambda part: part.cumsum(axis=0), dense), dense.cumsum(axis=0))


def test_the_order_is_the_same_on_any_number_of_cores(monkeypatch):
    texts, orders = [row["text"] for row in reviews(3 * cores.LEAST_ROWS)], []
    for count in (1, 8):
        monkeypatch.setattr(os, "cpu_count", lambda count=count: count)
        orders.append(order(texts).indices.tolist())
    assert orders[0] == orders[1]
