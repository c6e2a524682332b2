"""What every optimizer promises."""

import numpy as np
import pytest

from swarmsift.control import Cancelled, Control
from swarmsift.errors import InvalidInput
from swarmsift.models.registry import models
from swarmsift.optimizers.ledger import Ledger
from swarmsift.optimizers.presets import PRESETS
from swarmsift.optimizers.registry import optimizers
from swarmsift.optimizers.search import Budget
from swarmsift.selection import searching
from tests.support.tables import NO_VALIDATION, SELECTING, noise, oracle_search_score, planted, run, without_timings

EVERY = list(optimizers())
# These do no better than random search here. bga aims at half of the features, abaco's ants follow correlations, and
# the rest draw every bit afresh for each candidate.
NEAR_RANDOM = {"random", "bga", "abaco", "fafs", "nofafs", "psofs", "sbboa"}
SMALL = {"population": 6, "iterations": 4, "validation": NO_VALIDATION}


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("columns", [1, 2])
def test_no_mask_is_empty(name, columns, scored):
    result = run(noise(30, columns), optimizer=name, size_weight=0.9, **SMALL)
    assert sum(result.features.mask) >= 1
    assert min(mask.sum() for mask in scored) >= 1


@pytest.fixture
def fits_of_the_optimizer(fits, monkeypatch):
    """Those trained by the time that it stopped."""
    counted, conclude = [], searching.conclude
    monkeypatch.setattr(searching, "conclude", lambda *all: counted.append(fits.total()) or conclude(*all))
    return counted


@pytest.mark.parametrize("name", sorted(set(EVERY) - {"auto"}))
@pytest.mark.parametrize("budget", [1, 7, 403])
def test_a_budget_of_evaluations_is_spent_exactly(name, budget, scored):
    result = run(planted(60), optimizer=name, max_evaluations=budget, validation=NO_VALIDATION)
    assert result.search.evaluations == budget == len(scored)


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("budget", [7, 60, 403])
def test_fits_are_counted_as_they_happen_and_stay_within_their_budget(name, budget, fits_of_the_optimizer):
    spec = {"max_evaluations": budget, "max_fits": "auto", "classifier": "svm", "cv": 5, "scaling": "minmax"}
    search = run(planted(60), optimizer=name, validation=NO_VALIDATION, **spec).search
    assert [search.fits - search.cached_fits] == fits_of_the_optimizer
    assert search.fits <= 5 * budget
    assert 1 <= search.evaluations <= budget
    if name not in ("auto", "aicsa", "svb_bpso", "bpso_svm"):  # they need less, or take fits in large lumps
        assert search.fits > 5 * (budget - 1)


@pytest.mark.parametrize("name", EVERY)
def test_cancel_is_obeyed(name, monkeypatch):
    control, fitness = Control(), Ledger.fitness
    monkeypatch.setattr(Ledger, "fitness", lambda *arguments: (fitness(*arguments), control.cancel())[0])
    with pytest.raises(Cancelled):
        run(planted(60), control=control, optimizer=name, max_evaluations=10**9)
    assert control.progress().best.selected


@pytest.mark.parametrize(
    "change",
    [
        lambda search: setattr(search, "budget", Budget(1, 1)),
        lambda search: setattr(search, "evaluations", 0),
        lambda search: setattr(search.problem, "size_weight", 0),
        lambda search: setattr(search.validator, "metric", None),
        lambda search: search.lower.fill(0),
        lambda search: search.choose_scaling("none"),
    ],
)
def test_the_handle_cannot_be_reconfigured(change, monkeypatch):
    monkeypatch.setattr(optimizers()["pso"], "run", lambda search, *_: change(search))
    with pytest.raises((AttributeError, ValueError), match=r"no setter|cannot assign|read-only|does not offer"):
        run(planted(60), optimizer="pso")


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


def two_useful_among_forty(first):
    frame = noise(120, 40)
    frame["class"] = np.where(frame.iloc[:, first] + frame.iloc[:, first + 1] > 0, "a", "b")
    return frame


def searched(frame, name, **spec):
    fair = {"classifier": "svm", "C": 10, "gamma": 0.3, "scaling": "minmax", "cv": 3, "size_weight": 0.3}
    return run(frame, optimizer=name, select_features=True, validation=NO_VALIDATION, **fair, **spec)


@pytest.mark.parametrize("name", SELECTING)
def test_what_it_tries_depends_on_the_scores(name, scored):
    tried = []
    for first in (0, 20):
        searched(two_useful_among_forty(first), name, population=10, iterations=20)
        tried.append([mask.tolist() for mask in scored])
        scored.clear()
    assert (tried[0] != tried[1]) == (name != "random")


@pytest.fixture(scope="module")
def best_of_random():
    """From five times the budget, among 10^12 masks."""
    return searched(two_useful_among_forty(0), "random", max_evaluations=5 * 2000).search.fitness


@pytest.mark.parametrize("name", sorted(set(SELECTING) - NEAR_RANDOM))
def test_it_finds_a_planted_subset_that_random_search_does_not(name, best_of_random):
    result = searched(two_useful_among_forty(0), name, max_evaluations=2000)
    assert {"x0", "x1"} <= set(result.features.selected)
    assert result.search.fitness < best_of_random


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("model", models("classification").values(), ids=models("classification"))
def test_any_model_scores_as_in_scikit_learn_or_is_refused_with_a_reason(name, model):
    frame = planted(150, 4, shift=1.5)
    frame.loc[:29, "class"] = "c"
    spec = {"optimizer": name, "classifier": model.name, "metric": "f_measure", "cv": 3, **SMALL, "iterations": 2}
    if optimizers()[name].why_not(model):
        with pytest.raises(InvalidInput, match=f"{name} .* cannot use {model.name}"):
            run(frame, **spec)
    else:
        result = run(frame, **spec)
        assert list(result.parameters) == model.space.names
        assert result.search.score == pytest.approx(oracle_search_score(frame, result, balanced=True), abs=0.015)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["pso", "bpso", "random"])
def test_a_preset_sets_the_protocol_for_any_optimizer(preset, name):
    result = run(planted(60, 4), optimizer=name, preset=preset, iterations=2)
    assert result.classifier == PRESETS[preset].protocol["classifier"]
    assert result.metrics.method == PRESETS[preset].protocol["validation"]["method"]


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
