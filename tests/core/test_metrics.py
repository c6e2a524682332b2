import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmsift.metrics.counts import METRICS, Counts, count
from tests.support.tables import oracle_metric


@given(st.integers(0, 1000), st.integers(2, 5), st.sampled_from(METRICS))
def test_metrics_match_scikit_learn(seed, classes, name):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.permutation(40) % classes, rng.integers(0, classes, 40).astype(np.int32)
    positive = 1 if classes == 2 else None
    found = count(predicted[None], truth, classes).metric(name, positive)[0]
    assert found == pytest.approx(oracle_metric(name, truth, predicted, positive))


@pytest.mark.parametrize(
    "confusion, g_mean",
    [([[4, 0, 0], [2, 2, 0], [0, 2, 2]], 0.630), ([[4, 0, 0], [0, 4, 0], [4, 0, 0]], 0), ([[190, 0], [10, 0]], 0)],
)
def test_g_mean(confusion, g_mean):
    assert Counts.of_confusion(np.array(confusion)).metric("g_mean", None) == pytest.approx(g_mean, abs=5e-4)
