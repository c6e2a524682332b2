"""Calibrates a classifier, and chooses its threshold, on the training rows of one split."""

import numpy as np

from swarmsift.control import Stop
from swarmsift.metrics.calibration import Calibration
from swarmsift.metrics.counts import LabelMetric
from swarmsift.metrics.registry import metrics
from swarmsift.models.decision import Decision, HeldOutScores
from swarmsift.models.pipeline import held_out_scores
from swarmsift.models.work import NEGLIGIBLE_WORK
from swarmsift.tables.splits import TRAIN_ONLY, split
from swarmsift.tables.tasks import Classification

from .plan import Plan
from .streams import Stream
from .training_rows import Choice, TrainingRows, fingerprint

FOLDS = 5


def _label_metric(plan: Plan) -> LabelMetric:
    """The one that the labels should suit: the job's, or if that ignores labels the task's usual one."""
    metric = plan.metric if isinstance(plan.metric, LabelMetric) else metrics()[plan.task.default_metric(plan.truth)]
    assert isinstance(metric, LabelMetric)
    return metric


def fresh_folds(rows: TrainingRows) -> np.ndarray:
    """Not the search's, on which its winner was lucky."""
    rng = Stream.CALIBRATION.generator(rows.plan.spec.seed, rows.split.number)
    folds = split(rows.plan.row_set[rows.split.search], FOLDS, rng)
    return folds if (folds >= 0).any() else rows.split.folds


def _scores(rows: TrainingRows, choice: Choice, folds: np.ndarray) -> HeldOutScores:
    plan, search, recipe = rows.plan, rows.split.search, choice.recipe

    def compute() -> np.ndarray:
        examples = plan.examples(choice.features, search)
        return np.column_stack(held_out_scores(recipe, examples, folds, plan.spec.order_by is not None, rows.control))

    key = (
        "calibration",
        fingerprint(rows.split, choice.features, recipe.model, recipe.scaling),
        recipe.parameters,
        folds,
    )
    found = rows.control.recall(compute, key=key)
    return with_truth(rows, found[:, 0].astype(np.int64), found[:, 1:])


def with_truth(rows: TrainingRows, held: np.ndarray, scores: np.ndarray) -> HeldOutScores:
    """`held` numbers the scores' rows among those of the search."""
    plan, held = rows.plan, rows.split.search[held]
    train = rows.split.train  # not the samples of it, which hold more of the small classes
    totals = np.bincount(plan.truth[train], plan.weights[train], plan.truth.max() + 1)
    return HeldOutScores(scores, plan.truth[held], plan.weights[held], totals / totals.sum())


def decision_from(rows: TrainingRows, choice: Choice, held_out: HeldOutScores) -> Decision:
    plan = rows.plan
    assert isinstance(plan.task, Classification)
    if plan.spec.threshold == "model":
        decision = Decision(Calibration.fit(*held_out))
    else:
        metric = _label_metric(plan)
        decision = Decision.learn(plan.task, held_out, metric, choice.recipe.balanced, plan.fixed_threshold)
    if rows.trust == 1:
        return decision
    tempered = decision.tempered(plan.task, rows.trust, held_out.shares)
    return tempered if plan.fixed_threshold is None else decision._replace(calibration=tempered.calibration)


def calibrated(rows: TrainingRows, choice: Choice, seconds: float, must_finish: bool = True) -> Choice:
    """If the time runs out, one fold must do; or, unless it `must_finish`, this raises Stop."""
    plan = rows.plan
    if not isinstance(plan.task, Classification):
        return choice
    folds = fresh_folds(rows)
    if choice.recipe.model.work(len(folds), plan.n_encoded_columns, FOLDS) <= NEGLIGIBLE_WORK:
        held_out = _scores(rows, choice, folds)
    else:
        try:
            with rows.control.deadline(seconds):
                held_out = _scores(rows, choice, folds)
        except Stop:
            if not must_finish:
                raise
            held_out = _scores(rows, choice, np.where(folds == folds.max(), 0, np.minimum(folds, TRAIN_ONLY)))
    return choice._replace(decision=decision_from(rows, choice, held_out))
