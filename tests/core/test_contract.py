"""What every optimizer promises."""

import threading

import numpy as np
import pytest

from swarmsift.control import Cancelled, Control
from swarmsift.errors import InvalidInput
from swarmsift.optimizers.presets import PRESETS
from swarmsift.optimizers.registry import optimizers
from tests.support.servers import until
from tests.support.tables import NO_VALIDATION, SELECTING, noise, oracle_search_score, planted, run, without_timings

EVERY = list(optimizers())
SMALL = {"population": 6, "iterations": 4, "validation": NO_VALIDATION}


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("columns", [1, 2])
def test_no_mask_is_empty(name, columns, scored):
    result = run(noise(30, columns), optimizer=name, size_weight=0.9, **SMALL)
    assert sum(result.features.mask) >= 1
    assert min(mask.sum() for mask in scored) >= 1


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("budget", [1, 7, 403])
def test_a_budget_is_spent_exactly(name, budget, scored):
    result = run(planted(60), optimizer=name, max_evaluations=budget, validation=NO_VALIDATION)
    assert result.search.evaluations == budget >= len(scored)


@pytest.mark.parametrize("name", EVERY)
def test_cancel_is_obeyed(name):
    control = Control()
    threading.Thread(target=lambda: until(lambda: control.progress().best, every=0.005) and control.cancel()).start()
    with pytest.raises(Cancelled):
        run(planted(60), control=control, optimizer=name, max_evaluations=10**9)


@pytest.mark.parametrize("name", EVERY)
def test_a_seed_repeats_and_a_checkpoint_replays(name):
    recording = Control(2, saved={})
    first = run(planted(60), control=recording, optimizer=name, **SMALL)
    resuming = Control(1, saved=dict(list(recording.unsaved)[: len(recording.unsaved) // 2]))
    assert without_timings(run(planted(60), control=resuming, optimizer=name, **SMALL)) == without_timings(first)
    assert not resuming.saved.keys() & dict(resuming.unsaved).keys()


@pytest.mark.parametrize("name", EVERY)
def test_it_returns_what_it_scored(name, scored):
    frame = planted(shift=1.2)
    result = run(frame, optimizer=name, cv=5, **SMALL)
    assert any(mask.tolist() == result.features.mask for mask in scored)
    assert result.search.score == pytest.approx(oracle_search_score(frame, result), abs=0.01)


@pytest.mark.parametrize("name", SELECTING)
def test_it_finds_a_planted_subset(name):
    frame = noise(240, 8)
    frame["class"] = np.where(frame.x2 + frame.x5 > 0, "a", "b")
    formula = {} if name == "aicsa" else {"size_weight": 0.15}
    result = run(
        frame, optimizer=name, select_features=True, max_evaluations=1200, cv=3, validation=NO_VALIDATION, **formula
    )
    assert {"x2", "x5"} <= set(result.features.selected)
    assert len(result.features.selected) <= 4


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize(
    "classifier, metric",
    [("svm", "g_mean"), ("linear_svm", "f_measure"), ("knn", "balanced_accuracy"), ("cart", "accuracy")],
)
def test_any_classifier_works_or_is_refused_with_a_reason(name, classifier, metric):
    frame = planted(60, 4, shift=4).assign(colour=np.resize(["r", "g", "b"], 60))
    frame.loc[:11, "class"] = "c"
    spec = {"optimizer": name, "classifier": classifier, "metric": metric, "cv": 3, **SMALL, "iterations": 2}
    if classifier in optimizers()[name].classifiers:
        result = run(frame, **spec)
        assert (
            set(result.parameters)
            == {"svm": {"C", "gamma"}, "linear_svm": {"C"}, "knn": {"k"}, "cart": set()}[classifier]
        )
        assert 0 < result.search.score <= 1
    else:
        with pytest.raises(InvalidInput, match="support vectors"):
            run(frame, **spec)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["pso", "bpso", "random"])
def test_a_preset_sets_the_protocol_for_any_optimizer(preset, name):
    result = run(planted(60, 4), optimizer=name, preset=preset, iterations=2)
    assert result.classifier == PRESETS[preset]["classifier"]
    assert result.metrics.method == PRESETS[preset]["validation"]["method"]
    assert list(result.judges) == PRESETS[preset]["validation"].get("classifiers", [])


@pytest.mark.parametrize(
    "name, params",
    [
        ("bpso_svm", {"tune": False}),
        ("svb_bpso", {"scored_on": "support_vectors", "threshold": 0.5}),
        ("svm_rfe", {"refit": False}),
        ("imfo", {"step": "uniform", "drift": "iteration", "greedy": False}),
        ("nofafs", {"absorption": "1/D", "threshold": 0.5}),
    ],
)
def test_the_variants_work(name, params):
    assert run(planted(shift=4), optimizer=name, optimizer_params=params, size_weight=0, **SMALL).search.score > 0.9


def test_a_wide_table_is_prefiltered_on_training_rows():
    result = run(planted(60, 1500, shift=3), optimizer="qpaco", population=4, iterations=1)
    assert result.search.n_columns == 1000
    assert "x0" in result.features.selected
    assert (
        np.mean(
            [
                run(noise(40, 400, seed), optimizer="bpso", prefilter=5, iterations=1).metrics.accuracy
                for seed in range(5)
            ]
        )
        < 0.65
    )
    with pytest.raises(InvalidInput, match="prefilter"):
        run(noise(20, 2600), optimizer="qpaco", prefilter="none")
