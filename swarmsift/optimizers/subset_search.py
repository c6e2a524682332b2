"""The search handle for subsets and classifier parameters: decoding, constraints and the fitness formula."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.scorer import Scorer
from swarmsift.models.space import ParameterBox
from swarmsift.selection.defaults import Settled
from swarmsift.tables.splits import RowSet

from .constraints import Constraints
from .ledger import Candidate, Judge, Ledger, Verdicts
from .search import Search

_BOUNDS = {"sign": (-5.0, 5.0), "probability": (0.0, 1.0)}


class SubsetSearch(Search):
    """A position holds the searched parameters, then one coordinate for each feature."""

    def __init__(
        self,
        spec: Settled,
        scorer_under: Callable[[str], Scorer],
        scalings: list[str],
        box: ParameterBox,
        constraints: Constraints,
        rows: RowSet,
        rng: np.random.Generator,
    ) -> None:
        self.spec, self.box, self.constraints, self.rows, self._rng = spec, box, constraints, rows, rng
        self.scorer_under, self.scalings = scorer_under, scalings
        self.scaling, self.scorer = scalings[0], scorer_under(scalings[0])
        self.n_features, self._n_parameters = len(constraints.costs), len(box.searched)
        self.ledger = Ledger(self.formula)
        self.fixed_threshold: float | None = None  # replaces the draws of the probability encoding
        self.scores_off_the_folds = False  # then the winner is tuned and scored on them afterwards
        self.target_share = 0.5  # of the target_size formula
        dimension = self._n_parameters + self.n_features * spec.select_features
        lower, upper = (np.full(dimension, bound) for bound in _BOUNDS[spec.encoding])
        super().__init__(self._score_positions, lower, upper, spec.population, spec.iterations, spec.max_evaluations)

    @property
    def winner(self) -> Candidate:
        assert self.ledger.winner is not None, "nothing has been evaluated"
        return self.ledger.winner

    def random_masks(self, rng: np.random.Generator, count: int | None = None) -> np.ndarray:
        return rng.random((count or self.population, self.n_features)) < 0.5

    def evaluate_masks(
        self, masks: np.ndarray, parameters: np.ndarray | None = None, judge: Judge | None = None
    ) -> np.ndarray:
        """As `evaluate`, for a method that works on bits. Repairs the masks in place.

        Without `parameters` or a `judge` of its own, it gets those tuned once on the widest allowed subset.
        """
        self.constraints.repair(masks, self._rng)
        if parameters is None:
            parameters = np.zeros((len(masks), 2)) if judge else self.usual_parameters(masks)
        return self.spend(masks, lambda some: self._score(some, parameters[: len(some)], judge or self.judge))

    def rescale(self, scaling: str) -> None:
        """Move to another of `scalings`, under which no earlier score holds."""
        if scaling != self.scaling:
            self.scaling, self.scorer = scaling, self.scorer_under(scaling)
            self.ledger.forget()

    def charge(self, evaluations: int) -> None:
        """Count work that a method scored by itself. It must leave room in the budget."""
        charged = min(evaluations, self.evaluations_left - 1)
        self.evaluations += int(charged)
        self.ledger.entries += int(charged)

    def choose(self, mask: np.ndarray, parameters: np.ndarray) -> None:
        """Score one candidate and make it the winner, though others may have scored better on these folds."""
        self.ledger.dethrone()
        self.evaluate_masks(mask[None], parameters[None])

    def spend_the_rest(self, rng: np.random.Generator) -> None:
        """A method that ends before a budget which must be spent in full tries parameters near its winner's."""
        while self.spends_whole_budget:
            near = self.winner.parameters * np.exp(rng.normal(size=(self.population, 2)))
            self.evaluate_masks(np.tile(self.winner.mask, (self.population, 1)), self.box.clip(near))

    def judge(self, masks: np.ndarray, parameters: np.ndarray) -> Verdicts:
        return Verdicts(parameters, *self.scorer.score(masks, parameters))

    @cached_property
    def widest_mask(self) -> np.ndarray:
        masks = np.ones((1, self.n_features), bool)
        self.constraints.repair(masks, self._rng)
        return masks[0]

    @cached_property
    def reference(self) -> tuple[np.ndarray, float]:
        """The parameters tuned on the widest allowed subset, and their score. A method may set its own."""
        return tuning.tune(self.scorer, self.box, self.widest_mask)

    @cached_property
    def _relative_parameters(self) -> np.ndarray:
        if not self._n_parameters:
            return self.box.low
        return tuning.to_relative(self.scorer, self.widest_mask, self.reference[0])

    def usual_parameters(self, masks: np.ndarray) -> np.ndarray:
        if not self._n_parameters:
            return np.repeat(self.box.low[None], len(masks), axis=0)
        return tuning.absolute(self.scorer, self.box, masks, self._relative_parameters)

    @property
    def target_size(self) -> int:
        return min(max(math.ceil(self.n_features * self.target_share), self.constraints.fewest), self.constraints.most)

    def formula(self, scores: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Lower is better, so where a paper maximises f this is 1 - f."""
        size = np.einsum("mf,f->m", masks, self.constraints.costs)
        if (weight := self.spec.size_weight) is not None:
            return (1 - weight) * (1 - scores) + weight * size / self.constraints.total_cost
        in_features = np.maximum(size * self.n_features / max(self.constraints.costs.sum(), 1e-300), 1)
        match self.spec.fitness:
            case "inverse_size":
                return 1 - (0.5 * scores + 0.5 / in_features)
            case "support_vector":
                return 1 - (scores + 0.1 * self.reference[1] / in_features)
            case "target_size":
                return 1 - (scores - 0.5 * np.abs(masks.sum(axis=1) - self.target_size))
        return 1 - scores

    def _score_positions(self, positions: np.ndarray) -> np.ndarray:
        low, high = _BOUNDS[self.spec.encoding]
        parameters = self.box.decode((positions[:, : self._n_parameters] - low) / (high - low))
        coordinates = positions[:, self._n_parameters :]
        if not self.spec.select_features:
            masks = np.ones((len(positions), self.n_features), bool)
        elif self.spec.encoding == "sign":
            masks = coordinates > 0
        else:
            masks = coordinates > (self.fixed_threshold or self._rng.random(coordinates.shape))
        self.constraints.repair(masks, coordinates)
        return self._score(masks, parameters, self.judge)

    def _score(self, masks: np.ndarray, parameters: np.ndarray, judge: Judge) -> np.ndarray:
        fitness = self.ledger.fitness(masks, parameters, judge)
        self.scorer.control.check()
        return fitness
