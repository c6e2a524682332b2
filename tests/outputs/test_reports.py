"""What the report and the terminal say of each kind of metric."""

import html

import numpy as np
import pytest

from swarmsift.reports.pages import job_report
from swarmsift.reports.text import text_report
from swarmsift.reports.wording import figure, headline, interval_text
from tests.support.tables import QUICK, planted, run

SPEC = QUICK | {"validation": {"folds": 3}}


def amounts(unit):
    frame = planted(120, 5)
    return frame.assign(**{"class": unit * (frame.x0 + frame.x1 + np.random.default_rng(0).normal(size=120))})


def page_of(result):
    return html.unescape(job_report(result, SPEC, "table.csv"))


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


def test_the_threshold_is_stated_even_without_validation():
    result = run(planted(), **QUICK, threshold=0.35)
    for text in (page_of(result), text_report(result)):
        assert "threshold of 0.35." in text
