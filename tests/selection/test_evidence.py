"""The ranking, the sizes, and how far the numbers hold."""

import numpy as np
import pytest

from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from tests.support.tables import NO_VALIDATION, codes, noise, planted, run, table_of

SWARM = {"optimizer": "imfo", "iterations": 3}


def by_name(result):
    return {column.name: column for column in result.features.ranking}


def with_copies(seed, is_regression):
    """x0 matters most, x1 less, and x2 and x3 only together."""
    frame, rng = noise(400, 24, seed), np.random.default_rng([seed, 1])
    signal = 2 * frame.x0 + frame.x1 + 1.5 * frame.x2 * frame.x3 + rng.normal(0, 0.5, 400)
    frame["class"] = signal if is_regression else np.where(signal > 0, "a", "b")
    frame["x4"], frame["x5"] = rng.choice(list("abcdefghijklmnopqrst"), 400), rng.lognormal(size=400)
    return frame.assign(**{f"copy{at}": frame[f"x{at}"] + rng.normal(0, 0.5, 400) for at in range(4)})


@pytest.mark.parametrize("spec", [{}, SWARM])
@pytest.mark.parametrize("is_regression", [False, True])
def test_verdicts_part_what_was_planted_from_noise(spec, is_regression):
    noise_escapes = []
    for seed in range(3):
        columns = by_name(run(with_copies(seed, is_regression), validation=NO_VALIDATION, **spec))
        assert all(columns[f"{role}{at}"].verdict != "no_signal" for role in ("x", "copy") for at in range(4))
        noise_escapes += [columns[f"x{at}"].verdict != "no_signal" for at in range(4, 24)]
    assert np.mean(noise_escapes) <= 0.05


@pytest.mark.parametrize("spec", [{}, {"metric": "log_loss"}, {"metric": "rmse"}, {"classifier": "linear"}])
def test_the_ranking_lists_every_column_best_first(spec):
    frame = with_copies(0, spec.get("metric") == "rmse")
    result = run(frame, validation=NO_VALIDATION, exclude=["x9"], **spec)
    ranking, columns = result.features.ranking, by_name(result)
    assert sorted(columns) == sorted(set(frame) - {"class", "x9"})
    assert {column.name for column in ranking if column.selected} == set(result.features.selected)
    importances = [column.importance for column in ranking]
    assert importances == sorted(importances, reverse=True)
    assert (ranking[0].name, ranking[0].verdict, importances[-1]) == ("x0", "needed", 0)
    assert (columns["copy0"].verdict, columns["copy0"].similar_to) == ("redundant", ["x0"])
    assert all(column.selected for column in ranking if column.verdict == "doubtful")


def test_importance_is_the_score_lost_without_the_column():
    frame = planted(600, 4, shift=1.5)
    both, one = (run(frame, optimizer="all_features", exclude=["x2", "x3", *gone]) for gone in ([], ["x0"]))
    assert by_name(both)["x0"].importance == pytest.approx(both.metrics.accuracy - one.metrics.accuracy, abs=0.025)
    assert by_name(one)["x1"].importance == pytest.approx(one.metrics.accuracy - 0.5, abs=0.025)


def test_a_column_that_a_cap_kept_out_is_still_needed():
    first, second, *rest = run(planted(300), max_features=1, validation=NO_VALIDATION).features.ranking
    assert [(column.selected, column.verdict) for column in (first, second)] == [(True, "needed"), (False, "needed")]
    assert second.importance > 0.03
    assert not any(column.verdict == "needed" for column in rest)


def test_the_columns_of_a_group_share_their_evidence():
    columns = by_name(run(planted(), feature_groups={"pair": ["x0", "x5"]}, validation=NO_VALIDATION))
    assert columns["x5"].model_copy(update={"name": "x0"}) == columns["x0"]


def test_on_noise_nothing_is_needed_and_no_size_beats_chance():
    results = [run(noise(100, 60, seed), metric="roc_auc", validation={"folds": 2}) for seed in range(4)]
    assert not any(column.verdict == "needed" for result in results for column in result.features.ranking)
    at_five = [size.score for result in results for size in result.sizes if size.n_features == 5]
    assert np.mean(at_five) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("spec", [{}, {"classifier": "linear", "metric": "roc_auc"}])
def test_sizes_tell_what_fewer_columns_would_cost(spec):
    frame = planted(400, 12, useful=8, shift=0.8)
    result = run(frame, **spec)
    metric, sizes = result.search.metric, {size.n_features: size for size in result.sizes}
    assert list(sizes) == sorted({1, 2, 3, 5, 10, 12, len(result.features.selected)})
    assert sizes[1].score < sizes[3].score < sizes[10].score
    assert sizes[12].score == getattr(result.baseline, metric)
    assert all(size.interval[0] < size.score < size.interval[1] for size in result.sizes)
    assert sizes[5].score == pytest.approx(getattr(run(frame, max_features=5, **spec).metrics, metric), abs=0.03)


def test_sizes_keep_to_the_limits_and_need_a_ranking_and_held_out_rows():
    limits = {"min_features": 2, "max_features": 4, "validation": {"test_size": 0.3}}
    assert [size.n_features for size in run(planted(), **limits).sizes] == [2, 3]
    assert run(planted(), validation=NO_VALIDATION).sizes is None
    assert run(planted(), **SWARM).sizes is None


@pytest.mark.parametrize("n_rows, upwards, downwards", [(150, 1.63, 1.2), (2000, 1.05, 1.01)])
def test_the_interval_nears_the_binomial_one_as_rows_are_added(n_rows, upwards, downwards):
    metrics = run(planted(n_rows, 3, shift=0.7), optimizer="all_features", classifier="linear").metrics
    low, high = metrics.intervals["accuracy"]
    binomial = 1.96 * np.sqrt(metrics.accuracy * (1 - metrics.accuracy) / n_rows)
    assert (high - metrics.accuracy) / binomial == pytest.approx(upwards, rel=0.17)
    assert (metrics.accuracy - low) / binomial == pytest.approx(downwards, rel=0.17)


def test_the_interval_of_a_perfect_score_is_no_point():
    low, high = run(planted(30, 2, shift=20)).metrics.intervals["accuracy"]
    assert low < 0.95 < high == 1


@pytest.mark.parametrize("n_rare, method", [(1, "holdout"), (6, "nested"), (99, "nested"), (100, "holdout")])
def test_a_tall_table_with_a_rare_class_has_every_row_tested(n_rare, method):
    frame = noise(5200, 1)
    frame.loc[: n_rare - 1, "class"] = "rare"
    assert make_plan(table_of(frame), Spec()).spec.validation.method == method


def test_a_holdout_that_was_asked_for_says_when_it_tests_few_rows_of_a_class():
    frame = planted(200)
    frame.loc[:5, "class"] = "rare"
    assert "few_test_rows" in codes(run(frame, validation={"test_size": 0.2}, **SWARM).warnings)
