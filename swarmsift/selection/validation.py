"""Predicts a split's held-out rows with what its search found, with all features, and with each judge."""

from typing import NamedTuple

import numpy as np

from swarmsift.models.pipeline import Pipeline
from swarmsift.models.registry import models
from swarmsift.tables.tasks import Classification

from .calibrating import calibrated
from .target import WeightedTarget
from .training_rows import Choice, TrainingRows, fingerprint


class Predicted(NamedTuple):
    predicted: np.ndarray  # labels or values
    probabilities: np.ndarray | None  # (rows, classes)
    n_features: int


class HeldOut(NamedTuple):
    """The predictions of one outer fold."""

    target: WeightedTarget  # its rows are those of the table, or of the test table
    groups: np.ndarray
    subset: Predicted
    baseline: Predicted
    judges: dict[str, Predicted]


class OuterFold(NamedTuple):
    rows: TrainingRows
    choice: Choice
    by_rank: np.ndarray | None  # the features, best first, if the optimizer ranks them
    held_out: HeldOut


def _is_the_same(choice: Choice, other: Choice) -> bool:
    return choice.recipe == other.recipe and np.array_equal(choice.features, other.features)


def tuned_rivals(rows: TrainingRows, subset: Choice, seconds: float) -> list[Choice]:
    """The baseline, then the judges, each tuned on the training rows. A subset of all features is its own baseline."""
    plan = rows.plan
    rivals = [(plan.candidates.features, plan.model)]
    rivals += [(subset.features, models(plan.task.name)[name]) for name in plan.spec.validation.classifiers]
    end = rows.control.clock() + seconds
    return [
        subset
        if model is plan.model and len(features) == len(subset.features) == len(plan.candidates.features)
        else rows.for_judge(model).tuned(features, model, (end - rows.control.clock()) / (len(rivals) - done))
        for done, (features, model) in enumerate(rivals)
    ]


def all_calibrated(rows: TrainingRows, choices: list[Choice], seconds: float, must_finish: bool) -> list[Choice]:
    """The first is the subset."""
    end = rows.control.clock() + seconds
    subset = calibrated(rows, choices[0], seconds, must_finish)
    return [
        subset
        if _is_the_same(choice, subset)
        else calibrated(rows.for_judge(choice.recipe.model), choice, end - rows.control.clock(), must_finish)
        for choice in choices
    ]


def predict_held_out(rows: TrainingRows, choice: Choice) -> Predicted:
    """By the pipeline that users get. The held-out rows teach it nothing, not even its scaling."""
    features, recipe, decision = choice
    plan, split, control = rows.plan, rows.for_judge(recipe.model).split, rows.control

    def compute() -> np.ndarray:
        pipeline = Pipeline.fit(recipe, plan.examples(features, split.fit), decision, control)
        held = (
            plan.test.values[plan.candidates.columns_of(features)] if plan.test else plan.values(features, split.test)
        )
        predicted, probabilities, _ = pipeline.predict(held, control)
        return predicted[:, None] if probabilities is None else np.column_stack([predicted, probabilities])

    key = "held out", fingerprint(split, features, recipe.model, recipe.scaling), recipe.parameters, decision
    found = control.recall(compute, key=key)
    task = plan.test.task if plan.test else plan.task
    if not isinstance(task, Classification):
        return Predicted(found[:, 0], None, len(features))
    n_unseen = len(task.classes) - found[:, 1:].shape[1]
    return Predicted(found[:, 0].astype(np.int64), np.pad(found[:, 1:], ((0, 0), (0, n_unseen))), len(features))


def hold_out(rows: TrainingRows, choices: list[Choice]) -> HeldOut:
    """`choices` are the subset, the baseline and the judges."""
    plan, test = rows.plan, rows.split.test
    subset = predict_held_out(rows, choices[0])
    baseline, *judges = (
        subset if _is_the_same(rival, choices[0]) else predict_held_out(rows, rival) for rival in choices[1:]
    )
    target = plan.test.target if plan.test else WeightedTarget(plan.rows[test], plan.truth[test], plan.weights[test])
    groups = target.rows if plan.test else plan.row_set.groups[test]
    return HeldOut(target, groups, subset, baseline, dict(zip(plan.spec.validation.classifiers, judges)))
