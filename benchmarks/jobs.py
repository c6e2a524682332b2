"""A job on one core, and what its delivered model scores on other rows."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

from swarmsift.control import Control
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import Plan, make_plan
from swarmsift.selection.result import Result
from swarmsift.selection.spec import Spec
from swarmsift.selection.warm_up import warm_up
from tests.support.tables import table_of

warm_up_once = cache(warm_up)  # in each process, so that no job's time includes loading the kernels


def has_classes(table: pd.DataFrame) -> bool:
    """A target of floats is a regression."""
    return table["class"].dtype.kind != "f"


def default_job(frame: pd.DataFrame, seed: int, **spec) -> tuple[Plan, Result]:
    warm_up_once()
    task = "classification" if has_classes(frame) else "regression"
    plan = make_plan(table_of(frame), Spec.parse({"seed": seed, "task": task, **spec}))
    return plan, run_plan(plan, Control(1)).result


def mean_auc(truth: pd.Series, classes: list[str], probabilities: np.ndarray) -> float:
    """Of each class against the rest."""
    members = [(truth == label, own) for label, own in zip(classes, probabilities.T)]
    return float(np.mean([roc_auc_score(is_member, own) for is_member, own in members if is_member.any()]))


def true_scores(plan: Plan, result: Result, unseen: pd.DataFrame) -> dict[str, float]:
    model = DeliveredModel.fit(training_table(plan, result), result, plan.balanced, Control())
    predicted, probabilities, _ = model.predict(model.read(table_of(unseen)))
    if probabilities is None:
        return {"r2": r2_score(unseen["class"], predicted)}
    return {
        "accuracy": accuracy_score(unseen["class"], np.array(model.classes)[predicted]),
        "roc_auc": mean_auc(unseen["class"], model.classes, probabilities),
    }
