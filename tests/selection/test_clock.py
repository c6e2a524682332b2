"""A time limit holds in every stage. Fits are counted here, never seconds."""

import numpy as np
import pandas as pd
import pytest

from swarmsift.control import Control
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.pipeline import Pipeline
from tests.support.tables import bundled, codes, planted, run

AT_ONCE = 1e-9


def many_categories():
    cells = np.random.default_rng(0).integers(0, 40, (1200, 12))
    return pd.DataFrame(cells).map("v{}".format).add_prefix("x").assign(**{"class": cells[:, 0] % 2})


@pytest.mark.parametrize("optimizer", ["auto", "imfo", "svb_bpso"])
def test_with_no_time_a_small_table_still_gets_a_mask_and_all_its_metrics(optimizer):
    result = run(bundled("breast_cancer"), optimizer=optimizer, time_limit_s=AT_ONCE)
    assert (result.search.stop_reason, len(result.metrics.per_fold)) == ("time_limit", 5)
    assert "time_limit" in codes(result.warnings)
    assert result.metrics.accuracy > 0.9


@pytest.mark.parametrize(
    "frame, spec",
    [
        (many_categories(), {}),
        (many_categories(), {"optimizer": "aicsa", "scaling": "auto"}),
        (planted(3000), {"classifier": "cart", "cv": "loo"}),
    ],
)
def test_with_no_time_a_large_table_gets_one_fit_for_its_score_and_one_for_its_metrics(frame, spec, fits, monkeypatch):
    pipelines, fit = [], Pipeline.fit
    monkeypatch.setattr(Pipeline, "fit", lambda *arguments: pipelines.append(1) or fit(*arguments))
    result = run(frame, time_limit_s=AT_ONCE, **spec)
    assert (fits["validator"], len(pipelines), len(result.metrics.per_fold)) == (1, 1, 1)
    assert result.metrics.accuracy > 0.8
    assert "from 1 of the 5 outer folds" in result.warnings[codes(result.warnings).index("time_limit")].message


@pytest.mark.parametrize("optimizer", ["auto", "imfo", "bpso", "bpso_svm", "svb_bpso", "aicsa", "svm_rfe"])
@pytest.mark.parametrize("batches_in_time", [0, 1, 3])
def test_whenever_the_time_runs_out_a_scored_subset_comes_back(optimizer, batches_in_time, monkeypatch):
    """The timer of the deadline that is running fires just before a chosen batch."""
    control, batches, predict = Control(), [], CrossValidator.predict

    def predict_late(*arguments):
        if len(batches) == batches_in_time:
            control.halt[0] = 1
        batches.append(1)
        return predict(*arguments)

    monkeypatch.setattr(CrossValidator, "predict", predict_late)
    spec = {"optimizer": optimizer, "max_evaluations": 300, "validation": {"test_size": 0.3}}
    result = run(planted(shift=4, useful=10), control=control, **spec)
    assert result.search.stop_reason == "time_limit"
    assert min(result.search.score, result.metrics.accuracy) > 0.9
