"""What the report and the terminal say of each kind of metric."""

import html
import re

import numpy as np
import pytest
from scipy.stats import wilcoxon

from swarmsift.reports.charts.predictions import calibration_points
from swarmsift.reports.job_page import job_report
from swarmsift.reports.text import text_report
from swarmsift.reports.wording import figure, headline, interval_text, natural_order
from swarmsift.selection.comparisons.summary import blocks_needed
from tests.support.servers import PATIENCE_S
from tests.support.tables import ENDLESS, QUICK, planted, run

SPEC = QUICK | {"validation": {"folds": 3}}


def amounts(unit):
    frame = planted(120, 5)
    return frame.assign(**{"class": unit * (frame.x0 + frame.x1 + np.random.default_rng(0).normal(size=120))})


def page_of(result, spec=SPEC):
    return html.unescape(job_report(result, spec, "table.csv", "the command", None))


@pytest.mark.parametrize(
    ("value", "metric", "expected"),
    [
        (0.9123, "accuracy", "91.2%"),
        (0.9123, "roc_auc", "0.912"),
        (-0.05, "r2", "-0.050"),
        (0.00004321, "rmse", "4.321e-05"),
        (12.5, "mae", "12.50"),
        (999.99, "mae", "1,000"),
        (123456.7, "rmse", "123,457"),
    ],
)
def test_only_a_share_is_a_percentage_and_an_error_keeps_its_digits(value, metric, expected):
    assert figure(value, metric) == expected


def test_an_interval_shows_its_minus_signs():
    assert interval_text((0.8, 0.9), "accuracy") == "80.0\N{EN DASH}90.0"
    assert interval_text((-0.2, -0.1), "r2") == "-0.200 to -0.100"


@pytest.mark.parametrize(("metric", "verdict"), [("r2", "clearly better"), ("rmse", "clearly worse")])
def test_a_higher_figure_is_better_only_if_the_metric_says_so(metric, verdict):
    result = run(amounts(1), **SPEC, metric=metric)
    result.baseline.difference.intervals[metric] = (0.1, 0.2)
    assert headline(result).endswith(f"{verdict}.")


def test_a_regression_has_its_own_metrics_and_no_classes():
    result = run(amounts(1e5), **SPEC, metric="rmse")
    for text in (page_of(result), text_report(result)):
        for fact in (f"{result.metrics.r2:.3f}", f"{result.metrics.rmse:,.0f}", f"{result.baseline.mae:,.0f}"):
            assert fact in text
        assert [word for word in ("Confusion", "ccuracy", "positive class") if word in text] == []


def test_the_column_that_decides_comes_first_and_then_the_sizes():
    spec = {"optimizer": "auto", "classifier": "linear", "validation": {"folds": 3}}
    result = run(planted(120, 30, useful=1).iloc[:, ::-1], **spec, min_features=25)
    page = page_of(result, spec)
    assert re.findall(r'<td class="name">(x\d+)', page)[0] == "x0"
    assert "Selected: x0, " in text_report(result)
    assert page.index("verdict needed") < page.index("With fewer or more columns") < page.index("<h2>On unseen rows")
    assert ("Convergence" in page, "the whole selection and tuning was done again" in page) == (False, True)


def test_classes_sort_as_a_reader_expects():
    in_order = ["-2", "-1", "1", "1.5", "2", "10", "grade 2", "grade 10", "nan"]
    assert sorted(set(in_order), key=natural_order) == in_order


def test_calibration_points_are_weighted_and_keep_ties_together():
    chances, is_member = np.repeat([0.2, 0.9], [80, 20]), np.arange(100) % 2 == 0
    predicted, observed = calibration_points(is_member, chances, np.where(is_member, 3.0, 1.0))
    assert (predicted.tolist(), observed.tolist()) == (pytest.approx([0.2, 0.9]), [0.75, 0.75])


@pytest.mark.parametrize("n_pairs", [1, 6, 45])
def test_the_runs_said_to_be_needed_are_the_fewest_that_can_pass(n_pairs):
    best_p = [n_pairs * wilcoxon(np.arange(1.0, blocks_needed(n_pairs) + more)).pvalue for more in (0, 1)]
    assert best_p[0] >= 0.05 > best_p[1]


def page_at(service, work):
    answer = service.client.get(work["links"]["report"], headers={"Accept": "text/html,*/*;q=0.8"})
    assert answer.headers["content-type"].startswith("text/html")
    return html.unescape(answer.raise_for_status().text)


def test_a_job_has_a_page_in_every_state(embedded):
    dataset_id = embedded.dataset(planted())
    running = embedded.job_when(embedded.submit(dataset_id, **ENDLESS), lambda job: job["progress"]["best"])
    queued = embedded.submit(dataset_id, **ENDLESS)
    assert "is queued" in page_at(embedded, queued)
    assert embedded.client.get(queued["links"]["report"]).status_code == 409
    assert "is running" in page_at(embedded, running)
    error = '{"code": "worker_lost", "detail": "It <died>."}'
    embedded.sql(f"UPDATE jobs SET status = 'failed', error = '{error}' WHERE id = '{queued['id']}'")
    assert "It <died>." in page_at(embedded, queued)
    best = embedded.client.post(running["links"]["cancel"]).json()["progress"]["best"]
    assert [fact in page_at(embedded, running) for fact in ("was cancelled", ", ".join(best["selected"]))] == [True] * 2


def compare(service, table, runs, wait=PATIENCE_S):
    spec = {"max_evaluations": 10, "validation": {"folds": 2}}
    body = {"dataset_ids": [service.dataset(table)], "optimizers": ["pso", "random"], "runs": runs, "spec": spec}
    return service.client.post("/v1/comparisons", params={"wait": wait}, json=body).json()


def test_a_comparison_names_no_winner_after_a_leak_or_a_cancel(embedded):
    page = page_at(embedded, compare(embedded, planted().assign(answer=lambda frame: frame["class"]), runs=1))
    assert [fact in page for fact in ("ranked best", "1 runs", "'answer'", "at least 6 runs")] == [
        False,
        False,
        True,
        True,
    ]

    comparison = compare(embedded, planted(), runs=2000, wait=0)
    embedded.job({"id": comparison["job_ids"][1]}, wait=PATIENCE_S)
    assert "not done yet" in page_at(embedded, comparison)
    n_cancelled = embedded.client.post(comparison["links"]["cancel"]).json()["jobs"]["cancelled"]
    page = page_at(embedded, comparison)
    assert ("ranked best" in page, f"incomplete: {n_cancelled:,} jobs cancelled, of 4,000" in page) == (False, True)


def test_the_threshold_is_stated_even_without_validation():
    result = run(planted(), **QUICK, threshold=0.35)
    for text in (page_of(result), text_report(result)):
        assert "threshold of 0.35." in text
