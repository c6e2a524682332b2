"""Tunes a classifier's parameters for one subset: a coarse grid, then the neighbours of its best point."""

import itertools

import numpy as np

from swarmsift.optimizers.ledger import Verdicts

from .batch import PENDING, SOUND
from .scorer import Scorer
from .space import ParameterBox

# Likelier values come first, and so win ties. Gamma is in units of 1 / (summed variance of the subset).
_GRIDS: dict[str, list[float]] = {
    "C": [8, 1, 64, 1024],
    "gamma": [1, 1 / 4, 1 / 16, 4, 1 / 64],
    "k": [5, 3, 9, 15, 1, 7, 11, 25],
}
_LINEAR_GRID = [1, 1 / 8, 8, 1 / 64, 64]
_FINE_STEPS = {"C": 3.0, "gamma": 2.0, "k": 1.0}


def absolute(scorer: Scorer, box: ParameterBox, masks: np.ndarray, relative: np.ndarray) -> np.ndarray:
    """Parameters for each mask. A relative gamma keeps its meaning as the subset changes."""
    parameters = np.array(np.broadcast_to(relative, (len(masks), 2)), float)
    parameters[:, 1] /= _spread(scorer, masks)
    if "k" in box.names:
        parameters[:, 0] = np.minimum(parameters[:, 0], scorer.largest_k)
    return box.clip(parameters)


def to_relative(scorer: Scorer, mask: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """One subset's parameters in the form that `absolute` takes."""
    return parameters * [1, _spread(scorer, mask[None])[0]]


def _spread(scorer: Scorer, masks: np.ndarray) -> np.ndarray:
    summed = np.einsum("mf,f->m", masks, scorer.feature_variances)
    return np.where(summed > 0, summed, 1)


def coarse_grid(scorer: Scorer, box: ParameterBox, mask: np.ndarray) -> np.ndarray:
    axes = [_LINEAR_GRID if scorer.classifier == "linear_svm" else _GRIDS[name] for name in box.names]
    points = np.array(list(itertools.product(*axes, *[[0.0]] * (2 - len(axes)))))
    return distinct(absolute(scorer, box, np.tile(mask, (len(points), 1)), points))


def around(box: ParameterBox, centre: np.ndarray) -> np.ndarray:
    """The centre, then its neighbours."""
    axes = [[1, 1 / _FINE_STEPS[name], _FINE_STEPS[name]] for name in box.names]
    return distinct(box.clip(centre * np.array(list(itertools.product(*axes, *[[1.0]] * (2 - len(axes)))))))


def distinct(points: np.ndarray) -> np.ndarray:
    return np.array(list(dict.fromkeys(map(tuple, points.tolist()))))


def libsvm_grid(scorer: Scorer, box: ParameterBox, step: int) -> np.ndarray:
    """C from 2^-5 to 2^15 and gamma from 2^-15 to 2^3, as LIBSVM's guide has it."""
    if "C" not in box.names:
        return coarse_grid(scorer, box, np.ones(len(scorer.feature_variances), bool))
    return distinct(box.clip(2.0 ** np.array(list(itertools.product(range(-5, 16, step), range(-15, 4, step))))))


def best_for_each(scorer: Scorer, masks: np.ndarray, grids: np.ndarray) -> Verdicts:
    """`grids` is (masks, points, 2). A mask is PENDING unless all its points were scored."""
    scored = scorer.score(np.repeat(masks, grids.shape[1], axis=0), grids.reshape(-1, 2))
    scores, status = (part.reshape(grids.shape[:2]) for part in scored)
    best = np.arange(len(masks)), np.argmax(scores + (status == SOUND), axis=1)
    return Verdicts(grids[best], scores[best], np.where((status == PENDING).any(axis=1), PENDING, status[best]))


def best_on_grid(scorer: Scorer, mask: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, float]:
    best = best_for_each(scorer, mask[None], grid[None])
    scorer.control.check()
    return best.parameters[0], float(best.scores[0])


def tune(scorer: Scorer, box: ParameterBox, mask: np.ndarray) -> tuple[np.ndarray, float]:
    """The best parameters and their score."""
    rough, _ = best_on_grid(scorer, mask, coarse_grid(scorer, box, mask))
    return best_on_grid(scorer, mask, around(box, rough))
