"""The default search, on tables with a known answer."""

import numpy as np
import pytest
from sklearn.datasets import make_circles

from swarmsift.selection.stability import stability
from tests.support.tables import NO_VALIDATION, bundled, codes, noise, planted, run, without_timings


def selected(frame, **spec):
    return run(frame, validation=NO_VALIDATION, **spec).features.selected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("others", [0, 10])
def test_of_a_perfect_column_and_its_copies_one_is_kept(seed, others):
    frame = planted(columns=1 + others, useful=1, shift=9, seed=seed)
    assert len(selected(frame.assign(**{f"copy{number}": frame.x0 for number in range(5)}))) == 1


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


def test_the_interval_is_about_as_wide_as_the_binomial_one_and_never_a_point():
    result = run(planted(400, 3, shift=1.2), optimizer="all_features")
    low, high = result.metrics.intervals["accuracy"]
    assert high - low == pytest.approx(
        3.92 * np.sqrt(result.metrics.accuracy * (1 - result.metrics.accuracy) / 400), rel=0.15
    )
    assert run(planted(30, 2, shift=20)).metrics.intervals["accuracy"][0] < 0.95


def test_a_subset_that_is_clearly_worse_or_unstable_is_called_so():
    result = run(planted(300, 20, useful=20, shift=0.8), max_features=1)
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
    assert search.evaluations == fits["validator"] // 5 + search.cache_hits <= budget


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
