"""What each number of features would score: every outer search's best few, tested on its held-out rows."""

from dataclasses import replace

import numpy as np

from swarmsift.control import Stop
from swarmsift.models import tuning
from swarmsift.models.batch import Batch
from swarmsift.models.proper_loss import ProperLoss
from swarmsift.optimizers.ladder import leading

from .calibrating import decision_from, with_truth
from .held_out_metrics import scores_with_intervals
from .plan import Plan
from .result import SizeScore
from .training_rows import Choice, TrainingRows
from .validation import OuterFold, Predicted, predict_held_out

_ROUND_SIZES = (1, 2, 3, 5, 10, 20, 50, 100, 300, 1000)


def _prefixes(fold: OuterFold, sizes: list[int]) -> np.ndarray:
    """The masks of its best features."""
    assert fold.by_rank is not None
    plan = fold.rows.plan
    rank = np.full(len(plan.candidates.features), len(fold.by_rank))
    rank[fold.by_rank] = np.arange(len(fold.by_rank))
    return leading(plan.constraints, rank, sizes)


def _choices(rows: TrainingRows, own: Choice, masks: np.ndarray) -> list[Choice]:
    """Each mask with the parameters of the fold's `own` subset, adapted to it, and with its own calibration."""
    model, scaling = own.recipe.model, own.recipe.scaling
    features = np.union1d(own.features, np.flatnonzero(masks.any(axis=0)))
    masks, space = masks[:, features], rows.space(model)
    validator = ProperLoss(rows.validator(features, model, scaling)).validator
    data = validator.data
    own_point = space.points(1, **own.recipe.parameters)[0]
    relative = tuning.to_relative(data, space, np.isin(features, own.features), own_point)
    parameters = tuning.to_absolute(data, space, masks, relative)
    choices = [rows.choice(features[mask], model, scaling, point) for mask, point in zip(masks, parameters)]
    if data.is_regression:
        return choices

    def scores(batch: Batch) -> np.ndarray:
        return batch.outputs[:, data.held_out].reshape(len(batch.masks), -1)

    found = validator.summarise(masks, parameters, scores).values.reshape(len(masks), len(data.held_out), -1)
    rows.control.check()
    return [
        choice._replace(decision=decision_from(rows, choice, with_truth(rows, data.held_out, own.astype(float))))
        for choice, own in zip(choices, found)
    ]


def _predictions(fold: OuterFold, masks: np.ndarray) -> list[Predicted]:
    rows, split = fold.rows, fold.rows.split
    subsets = [np.flatnonzero(mask) for mask in masks]
    known = {
        fold.choice.features.tobytes(): fold.held_out.subset,
        rows.plan.candidates.features.tobytes(): fold.held_out.baseline,
    }
    if len(split.fit) > len(split.search):  # fitting all the rows at every size would take most of the job's time
        rows, known = replace(rows, split=split._replace(fit=split.search)), {}
    if (is_new := np.array([subset.tobytes() not in known for subset in subsets])).any():
        for choice in _choices(rows, fold.choice, masks[is_new]):
            known[choice.features.tobytes()] = predict_held_out(rows, choice)
    return [known[subset.tobytes()] for subset in subsets]


def size_curve(plan: Plan, folds: list[OuterFold], n_kept: int, seconds: float) -> list[SizeScore]:
    """At the sizes that the limits allow. Empty if the time runs out."""
    wanted = sorted({*_ROUND_SIZES, n_kept, len(plan.candidates.features)})
    allowed = [size for size in wanted if plan.constraints.fewest <= size <= plan.constraints.most]
    masks = np.array([_prefixes(fold, allowed) for fold in folds])
    is_reached = (masks.sum(axis=2) == allowed).all(axis=0)  # costs and forced features can rule a size out
    if not is_reached.any():
        return []
    try:
        with folds[0].rows.control.deadline(seconds):
            by_fold = [_predictions(fold, own[is_reached]) for fold, own in zip(folds, masks)]
    except Stop:
        return []
    scores = scores_with_intervals(plan, [fold.held_out for fold in folds], list(map(list, zip(*by_fold))))
    return [
        SizeScore(n_features=size, score=score, interval=interval)
        for size, (score, interval) in zip(np.compress(is_reached, allowed), scores)
    ]
