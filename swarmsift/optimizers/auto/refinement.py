"""Small, cautious corrections to a ranked subset. A free local search raises the search score and nothing else."""

import numpy as np

from swarmsift.models import tuning
from swarmsift.optimizers.subset_search import SubsetSearch

from .size_study import repeated_folds
from .soft_scores import credits, held_out_truth, soft_metric, standard_errors

_LARGEST_REFINED = 30
_MOST_TUNING_STEPS = 4
_WORTH_A_STEP = 0.002
_SURE = 1.8  # standard errors


class Refiner:
    def __init__(self, search: SubsetSearch, rng: np.random.Generator) -> None:
        self.search, repeats = search, repeated_folds(search, np.arange(len(search.scorer.truth)), rng)
        self.scorers = [search.scorer]
        if not search.scorer.rows.ordered:
            self.scorers = [search.scorer.refolded(f"refine{at}", folds) for at, folds in enumerate(repeats)]
        self.truth = held_out_truth(self.scorers[0])

    def _affords(self, count: int) -> bool:
        """One evaluation must remain for the winner."""
        return count * len(self.scorers) < self.search.evaluations_left

    def _earned(self, masks: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        earned = np.mean([credits(scorer, masks, parameters) for scorer in self.scorers], axis=0)
        self.search.charge(len(masks) * len(self.scorers))
        return earned

    def tuned(self, mask: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Climbs from a relative point while that clearly pays. Returns a relative point."""
        search = self.search
        parameters = tuning.absolute(search.scorer, search.box, mask[None], point)[0]
        for _ in range(_MOST_TUNING_STEPS):
            grid = tuning.around(search.box, parameters)
            if len(grid) == 1 or not self._affords(len(grid)):
                break
            scores = soft_metric(search.scorer, self._earned(np.tile(mask, (len(grid), 1)), grid), self.truth)
            if scores.max() - scores[0] < min(_WORTH_A_STEP, (1 - scores[0]) / 20) + 1e-5:
                break
            parameters = grid[scores.argmax()]
        return tuning.to_relative(search.scorer, mask, parameters)

    def corrected(self, mask: np.ndarray, point: np.ndarray, waiting: np.ndarray) -> np.ndarray:
        """Each round drops one feature, or adds one of `waiting`, if that surely helps."""
        search = self.search
        for _ in range(search.spec.iterations or search.spec.population):
            flips = np.append(np.flatnonzero(mask & ~search.constraints.forced), waiting[~mask[waiting]])
            masks = np.tile(mask, (len(flips) + 1, 1))
            masks[np.arange(1, len(masks)), flips] ^= True
            masks = masks[~search.constraints.broken(masks)]
            if mask.sum() > _LARGEST_REFINED or not self._affords(len(masks)):
                break
            earned = self._earned(masks, tuning.absolute(search.scorer, search.box, masks, point))
            scores = soft_metric(search.scorer, earned, self.truth)
            fitness, sureness = (
                search.formula(scores, masks),
                (scores - scores[0]) / (standard_errors(search.scorer, earned - earned[0], self.truth) + 1e-12),
            )
            allowed = (fitness < fitness[0]) & (sureness > _SURE)
            if not allowed.any():
                break
            mask = masks[np.where(allowed, fitness, np.inf).argmin()]
        return mask
