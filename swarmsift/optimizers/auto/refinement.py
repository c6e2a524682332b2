"""Small, cautious corrections to a ranked subset. A free local search raises the search score and nothing else."""

import numpy as np

from swarmsift.models import tuning
from swarmsift.optimizers.subset_search import SubsetSearch

from .folds import repeated_folds, spare_evaluations
from .soft_scores import SoftScores

_LARGEST_REFINED = 30  # features; in a larger subset no single one makes a sure difference
_MOST_TUNING_STEPS = 4
# A tuning step must gain this much score, or else this share of the errors that remain.
_WORTH_A_STEP = 0.002
_SHARE_OF_ERRORS_WORTH_A_STEP = 1 / 20
_SURE = 1.8  # standard errors


class Refiner:
    def __init__(self, search: SubsetSearch, rng: np.random.Generator) -> None:
        self.search = search
        repeats = repeated_folds(search, np.arange(search.data.n_rows), rng)
        self.validators = [search.validator]
        if not search.data.rows.ordered:
            self.validators = [
                search.validator.on(f"refine{number}", search.data.refolded(folds))
                for number, folds in enumerate(repeats)
            ]
        self.soft = SoftScores(search.validator)
        self.rows = self.validators[0].data.held_out

    def _affords(self, count: int) -> bool:
        n_folds = max(validator.n_folds for validator in self.validators)
        return count * len(self.validators) <= spare_evaluations(self.search, n_folds)

    def _credits(self, masks: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        credits = np.mean([self.soft.credits(validator, masks, parameters) for validator in self.validators], axis=0)
        self.search.charge(evaluations=len(masks) * len(self.validators))
        return credits

    def tuned(self, mask: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Climbs from a relative point while that clearly pays. Returns a relative point."""
        search = self.search
        parameters = tuning.to_absolute(search.data, search.space, mask[None], point)[0]
        for _ in range(_MOST_TUNING_STEPS):
            grid = search.space.around(parameters)
            if len(grid) == 1 or not self._affords(len(grid)):
                break
            scores = self.soft.scores(self._credits(np.tile(mask, (len(grid), 1)), grid), self.rows)
            worthwhile = min(_WORTH_A_STEP, (1 - scores[0]) * _SHARE_OF_ERRORS_WORTH_A_STEP) + 1e-5
            if scores.max() - scores[0] < worthwhile:
                break
            parameters = grid[scores.argmax()]
        return tuning.to_relative(search.data, search.space, mask, parameters)

    def corrected(self, mask: np.ndarray, point: np.ndarray, waiting: np.ndarray) -> np.ndarray:
        """Each round drops one feature, or adds one of `waiting`, if that surely helps."""
        search = self.search
        for _ in range(search.budget.iterations or search.population):
            masks = self._with_neighbours(mask, waiting)
            if mask.sum() > _LARGEST_REFINED or not self._affords(len(masks)):
                break
            credits = self._credits(masks, tuning.to_absolute(search.data, search.space, masks, point))
            scores = self.soft.scores(credits, self.rows)
            fitness = search.formula(scores, masks)
            errors = self.soft.standard_errors(credits - credits[0], self.rows)
            surely_better = (fitness < fitness[0]) & ((scores - scores[0]) / (errors + 1e-12) > _SURE)
            if not surely_better.any():
                break
            mask = masks[np.where(surely_better, fitness, np.inf).argmin()]
        return mask

    def _with_neighbours(self, mask: np.ndarray, waiting: np.ndarray) -> np.ndarray:
        """The mask, then each allowed one that differs from it in one feature."""
        limits = self.search.constraints
        flips = np.append(np.flatnonzero(mask & ~limits.forced), waiting[~mask[waiting]])
        masks = np.tile(mask, (len(flips) + 1, 1))
        masks[np.arange(1, len(masks)), flips] ^= True
        return masks[~limits.broken(masks)]
