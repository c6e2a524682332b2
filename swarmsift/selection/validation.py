"""Predicts a split's held-out rows with what its search found, with all features, and with each judge."""

import time
from typing import NamedTuple

import numpy as np

from swarmsift.models.pipeline import Pipeline
from swarmsift.models.registry import models

from .training_rows import Choice, TrainingRows, fingerprint


class Predicted(NamedTuple):
    labels: np.ndarray
    n_features: int


class HeldOut(NamedTuple):
    """One outer fold."""

    truth: np.ndarray
    groups: np.ndarray
    subset: Predicted
    baseline: Predicted
    judges: dict[str, Predicted]


def rival_choices(rows: TrainingRows, subset: Choice, seconds: float) -> list[Choice]:
    """The baseline, then the judges, each tuned on the training rows."""
    plan = rows.plan
    rivals = [(np.arange(len(plan.features)), plan.model)]
    rivals += [(subset.features, models()[name]) for name in plan.spec.validation.classifiers]
    end = time.perf_counter() + seconds
    return [
        rows.tuned(features, model, (end - time.perf_counter()) / (len(rivals) - done))
        for done, (features, model) in enumerate(rivals)
    ]


def _predict(rows: TrainingRows, choice: Choice) -> Predicted:
    """By the pipeline that users get. The held-out rows teach it nothing, not even its scaling."""
    plan, split, control = rows.plan, rows.split, rows.control
    features, recipe = choice

    def compute() -> np.ndarray:
        training = plan.values(features, split.fit)
        pipeline = Pipeline.fit(recipe, plan.task, training, plan.categorical[features], plan.truth[split.fit], control)
        held = plan.test.values[features] if plan.test else plan.values(features, split.test)
        return pipeline.predict(held, control).labels

    key = "held out", fingerprint(split, features, recipe.model, recipe.scaling), recipe.parameters
    return Predicted(control.recall(compute, key=key), len(features))


def hold_out(rows: TrainingRows, subset: Choice, rivals: list[Choice]) -> HeldOut:
    plan, test = rows.plan, rows.split.test
    own = _predict(rows, subset)

    def predicted_by(rival: Choice) -> Predicted:
        is_the_same = rival.recipe == subset.recipe and np.array_equal(rival.features, subset.features)
        return own if is_the_same else _predict(rows, rival)

    baseline, *judges = map(predicted_by, rivals)
    truth = plan.test.truth if plan.test else plan.truth[test]
    groups = np.arange(len(truth)) if plan.test else plan.row_set.groups[test]
    return HeldOut(truth, groups, own, baseline, dict(zip(plan.spec.validation.classifiers, judges)))
