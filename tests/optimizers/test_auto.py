"""The default search, on tables with a known answer."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import make_circles

from swarmsift.optimizers.algorithms import auto
from swarmsift.optimizers.constraints import Constraints
from swarmsift.selection.stability import stability
from swarmsift.selection.steadying import steadied_mask
from tests.support.tables import (
    NO_VALIDATION,
    bundled,
    codes,
    noise,
    oracle_search_score,
    planted,
    run,
    without_timings,
)


def selected(frame, **spec):
    return run(frame, validation=NO_VALIDATION, **spec).features.selected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("others", [0, 10])
def test_of_a_perfect_column_and_its_copies_one_is_kept(seed, others):
    frame = planted(columns=1 + others, useful=1, shift=9, seed=seed)
    assert len(selected(frame.assign(**{f"copy{number}": frame.x0 for number in range(5)}))) == 1


@pytest.mark.parametrize(
    "copy_of",
    [
        lambda x: (x / 2.54).round(3),
        lambda x: (32 - 1.8 * x).round(2),
        lambda x: 1e6 * x,
    ],
)
def test_a_column_is_not_kept_beside_itself_in_another_unit(copy_of):
    frame = planted(shift=1, columns=4).round(2)
    frame.loc[::9, "x1"] = np.nan
    assert selected(frame.assign(first=copy_of(frame.x0), second=copy_of(frame.x1)), size_weight=0)[-1][0] == "x"


def test_a_category_is_not_kept_beside_itself_under_other_names():
    frame = noise(200, 2)
    codes = np.where(frame["class"] == "a", np.resize([0, 1, 2], 200), np.resize([2, 3, 4], 200))
    frame = frame.assign(name=np.array(list("vwxyz"))[codes], other=np.array(list("edcab"))[codes])
    assert "other" not in selected(frame, min_features=3)


def test_near_copies_whose_difference_matters_both_stay():
    frame = noise(200, 3)
    frame["x1"] = frame.x0 + 0.01 * frame.x1 + 0.04 * (frame["class"] == "a")
    assert selected(frame, classifier="linear")[:2] == ["x0", "x1"]


@pytest.mark.parametrize("cap", [None, 3])
def test_many_levels_do_not_win_on_noise(cap):
    for seed in range(3):
        levels = np.random.default_rng(seed).integers(0, 50, 400)
        frame = planted(400, 6, useful=4, shift=0.7, seed=seed).assign(junk=[f"v{level}" for level in levels])
        assert "junk" not in selected(frame, max_features=cap)


def test_many_levels_that_matter_are_kept():
    frame, levels = noise(600, 5), np.random.default_rng(1).integers(0, 40, 600)
    frame["class"] = np.where(levels % 2 + frame.x0 / 2 > 0.5, "a", "b")
    assert selected(frame.assign(town=[f"v{level}" for level in levels])) == ["x0", "town"]


@pytest.mark.parametrize("n_mistyped", [0, 1, 3])
def test_mistyped_labels_change_neither_the_metric_nor_the_subset(n_mistyped):
    frame = planted(120, 12)
    frame.loc[: n_mistyped - 1, "class"] = "aa"
    result = run(frame, validation=NO_VALIDATION)
    assert (result.search.metric, result.features.selected) == ("accuracy", ["x0", "x1"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("metric", ["r2", "mae"])
def test_the_target_s_unit_changes_no_choice(metric):
    frame, spec = noise(80, 4), {"metric": metric, "max_features": 1, "validation": NO_VALIDATION}
    usual, huge = (run(frame.assign(**{"class": unit * np.sin(3 * frame.x2)}), **spec) for unit in (1, 2.0**300))
    assert usual.features.selected == huge.features.selected == ["x2"]
    assert usual.parameters["gamma"] == huge.parameters["gamma"]


def test_many_weak_columns_are_kept():
    frame = planted(1000, 30, useful=15, shift=0.3)
    assert len(set(selected(frame)) & set(frame.columns[:15])) >= 13


def test_an_unlucky_final_search_gives_way_to_the_outer_ones(monkeypatch):
    found = auto.Auto._selected

    def unlucky(self, search, *rest):
        mask, relative = found(self, search, *rest)
        return np.roll(mask, 3 * search.problem.gives_the_answer), relative

    monkeypatch.setattr(auto.Auto, "_selected", unlucky)
    frame = planted(useful=1, shift=3)
    assert selected(frame, max_features=1) == ["x3"]
    result = run(frame, max_features=1)
    assert (result.features.selected, result.stability.frequency["x0"]) == (["x0"], 1)
    assert result.search.score == pytest.approx(oracle_search_score(frame, result), abs=0.01)
    assert result.calibration.slope > 0.5


@pytest.mark.parametrize(
    "shares, kept",
    [
        ([1, 0.2, 0.6, 0], [0, 1]),
        ([1, 0, 0.4, 0], [0, 1]),
        ([1, 0, 0.6, 0.8], [0, 3]),
        ([1, 0.6, 1, 0], [0, 1, 2]),
        ([0, 0, 0.4, 0.2], [2, 3]),
    ],
)
def test_a_column_leaves_only_for_a_better_supported_one(shares, kept):
    winner = SimpleNamespace(mask=np.arange(4) < 2)
    search = SimpleNamespace(winner=winner, ranking=np.arange(4), constraints=Constraints.free(4))
    assert np.flatnonzero(steadied_mask(search, np.array(shares))).tolist() == kept


def test_under_a_cap_a_sure_swap_is_made(monkeypatch):
    monkeypatch.setattr(auto.SizeStudy, "findings", lambda _: [(np.array([2, 0, 1, 3]), 2)])
    assert selected(planted(columns=4), max_features=2) == ["x0", "x1"]


@pytest.mark.parametrize("optimizer", ["auto", "imfo"])
def test_with_every_column_kept_the_subset_is_its_own_baseline(optimizer):
    result = run(planted(80, 3, shift=1), optimizer=optimizer, min_features=3, iterations=3)
    assert result.baseline.per_fold == result.metrics.per_fold
    assert result.baseline.difference.log_loss == 0


@pytest.mark.parametrize("optimizer", ["auto", "imfo"])
def test_two_rings_among_noise(optimizer):
    frame = noise(240, 10)
    frame[["x3", "x7"]], frame["class"] = make_circles(240, noise=0.07, factor=0.5, random_state=0)
    result = run(frame, optimizer=optimizer, validation={"test_size": 0.25})
    assert result.features.selected == ["x3", "x7"]
    assert result.metrics.accuracy > 0.9


@pytest.mark.parametrize("classifier", ["svm", "knn", "cart"])
@pytest.mark.parametrize("together, columns", [(2, 200), (3, 30)])
def test_columns_that_matter_only_together(classifier, together, columns):
    frame = noise(600, columns)
    frame["class"] = np.where(frame.iloc[:, :together].prod(axis=1) > 0, "a", "b")
    kept = selected(frame, classifier=classifier)
    assert kept[:together] == [f"x{at}" for at in range(together)]
    assert len(kept) <= together + 2 * (classifier == "cart")


def test_the_minority_class_is_detected():
    frame = noise(200, 8).assign(**{"class": ["rare"] * 10 + ["usual"] * 190})
    frame.iloc[:10, :2] += 2.2
    result = run(frame)
    assert (result.search.metric, result.positive_label) == ("balanced_accuracy", "rare")
    assert result.metrics.recall >= 0.7
    assert result.metrics.g_mean > 0.8


def test_decoys_are_shed_and_the_gain_is_reported():
    rng, frame = np.random.default_rng(0), bundled("wine")
    decoys = noise(178, 120).drop(columns="class").mul(rng.uniform(1, 50, 120))
    result = run(frame.join(decoys))
    assert sum(name.startswith("x") for name in result.features.selected) <= 2
    assert result.metrics.accuracy > 0.93
    assert result.baseline.difference.accuracy > 0
    assert result.stability.frequency["flavanoids"] == 1
    sizes, scores = zip(*((subset.n_features, subset.score) for subset in result.tradeoff))
    assert len(sizes) > 2
    assert (list(sizes), list(scores)) == (sorted(set(sizes)), sorted(set(scores)))


def test_a_subset_that_is_clearly_worse_or_unstable_is_called_so():
    result = run(planted(200, 40, useful=40, shift=0.8), max_features=1)
    assert {"worse_than_all_features", "unstable_selection"} <= set(codes(result.warnings))
    assert run(planted(300, shift=2.5)).warnings == []


def test_nogueiras_index():
    names = np.array(list("abcd"))
    # Shares 1, 1/2, 1/2, 0: the mean unbiased variance is 1/4, and chance gives 1/4 too.
    assert stability(names, [np.array([0, 1]), np.array([0, 2])]).index == pytest.approx(0)
    assert stability(names, [np.array([0, 1])] * 3).index == 1


@pytest.mark.parametrize("budget", [1, 7, 60])
def test_a_small_budget_bounds_the_cross_validations(budget, fits):
    search = run(planted(), max_evaluations=budget, validation=NO_VALIDATION).search
    assert search.evaluations == pytest.approx(fits.total() / 5 + search.cache_hits, abs=2)
    assert search.evaluations <= budget


def test_a_generous_budget_changes_nothing():
    frame = planted(shift=1)
    assert without_timings(run(frame, max_evaluations=100_000)) == without_timings(run(frame))


def test_huge_parameters_on_overlapping_classes_end_and_are_counted():
    result = run(
        noise(300, 1), optimizer="random", C=[1e11, 1e12], gamma=1e3, max_evaluations=2, cv=2, validation=NO_VALIDATION
    )
    assert result.search.unconverged >= 1
    assert "unconverged" in codes(result.warnings)


def test_a_tall_table_is_searched_on_a_sample_and_says_so():
    result = run(planted(6000), max_search_rows=300, max_fit_rows=1000)
    assert (result.metrics.method, result.search.n_rows, result.features.selected) == ("holdout", 300, ["x0", "x1"])
    assert sum(fold is not None for fold in result.search.folds) == 300
    assert {"sampled_rows", "sampled_fit"} <= set(codes(result.warnings))
