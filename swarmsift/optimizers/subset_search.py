"""The search handle for subsets and model parameters. It decodes, repairs, caches and scores candidates."""

from functools import cached_property, partial

import numpy as np

from swarmsift.control import Stop
from swarmsift.models import tuning
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.space import Space

from .constraints import Constraints
from .fitness import Formula
from .ledger import Candidate, Ledger
from .problem import Problem, Scoring, Setup
from .search import Budget, Search, read_only

_BOUNDS = {"sign": (-5.0, 5.0), "probability": (0.0, 1.0)}
_TUNING_SHARE = 0.5  # of max_fits, at most, goes on the reference parameters


class SubsetSearch(Search):
    """A position holds the searched parameters, then one coordinate for each feature."""

    def __init__(self, problem: Problem, setup: Setup, budget: Budget, rng: np.random.Generator) -> None:
        self._problem = problem
        self._setup = setup
        self._rng = rng
        self._scaling = problem.scalings[0]
        self._formula = Formula(
            problem.fitness, problem.size_weight, problem.constraints, setup.target_share, lambda: self.reference.score
        )
        self._ledger = Ledger(self._formula)
        self._own_fits = 0
        self._ranking: np.ndarray | None = None
        if not setup.has_iterations:
            budget = budget._replace(max_evaluations=budget.planned_evaluations)
        dimension = len(problem.space.searched) + (self.n_features if problem.select_features else 0)
        low, high = _BOUNDS[problem.encoding]
        super().__init__(self._score_positions, np.full(dimension, low), np.full(dimension, high), budget)

    @property
    def problem(self) -> Problem:
        return self._problem

    @property
    def space(self) -> Space:
        return self._problem.space

    @property
    def constraints(self) -> Constraints:
        return self._problem.constraints

    @property
    def n_features(self) -> int:
        return len(self.constraints.costs)

    @property
    def scaling(self) -> str:
        return self._scaling

    @property
    def validator(self) -> CrossValidator:
        """On the job's folds. What a method scores with it, or with one made from it, counts as fits."""
        return self._problem.validator_under(self._scaling)

    @property
    def data(self) -> FoldedRows:
        return self.validator.data

    @property
    def formula(self) -> Formula:
        return self._formula

    @property
    def ledger(self) -> Ledger:
        """For the job to read."""
        return self._ledger

    @property
    def winner(self) -> Candidate:
        assert self._ledger.winner is not None, "nothing has been evaluated"
        return self._ledger.winner

    @property
    def ranking(self) -> np.ndarray | None:
        return self._ranking

    @property
    def fits(self) -> int:
        """A cache hit counts the fits that it spared, as it counts as an evaluation."""
        return self.validator.fits.count + self._own_fits + self._ledger.cached_fits

    @property
    def widest_mask(self) -> np.ndarray:
        """Every feature, or as many as the constraints allow."""
        return self._widest_mask

    @property
    def reference(self) -> tuning.Tuned:
        """The parameters tuned on the widest mask, and their score."""
        return self._reference

    def random_masks(self, rng: np.random.Generator, count: int | None = None) -> np.ndarray:
        """By default a population of them."""
        return rng.random((count or self.population, self.n_features)) < 0.5

    def usual_parameters(self, masks: np.ndarray) -> np.ndarray:
        """The reference parameters, adapted to each mask."""
        if not len(self.space.searched):
            return np.repeat(self.space.low[None], len(masks), axis=0)
        return tuning.to_absolute(self.data, self.space, masks, self._relative_reference)

    def evaluate_masks(
        self, masks: np.ndarray, parameters: np.ndarray | None = None, scoring: Scoring | None = None
    ) -> np.ndarray:
        """As `evaluate`, for a method that works on bits. Repairs the masks in place.

        Without `parameters` or a `scoring` of its own, it gets the usual parameters.
        """
        self.constraints.repair(masks, self._rng)
        if parameters is None:
            parameters = np.zeros((len(masks), len(self.space.names))) if scoring else self.usual_parameters(masks)
        scoring = scoring or self._on_job_folds
        return self._spend(masks, partial(self._score, parameters=parameters, scoring=scoring))

    def score_on_job_folds(self, masks: np.ndarray, parameters: np.ndarray) -> tuning.Scored:
        return tuning.Scored(parameters, *self.validator.score(masks, parameters))

    def charge(self, *, evaluations: int = 0, fits: int = 0) -> None:
        """Count what a method scored or trained by itself. It must have checked that the budget has room."""
        self._evaluations += evaluations
        self._ledger.evaluations += evaluations
        self._own_fits += fits
        if self.evaluations_left <= 0:
            raise Stop("max_evaluations")

    def report_ranking(self, rank: np.ndarray) -> None:
        """Each feature's place, 0 being the best. The job then tests each size, and steadies the answer."""
        self._ranking = read_only(rank)

    def choose_scaling(self, scaling: str) -> None:
        """Move to another of the problem's scalings, under which no earlier score holds."""
        if scaling not in self._problem.scalings:
            raise ValueError(f"this job does not offer the scaling {scaling!r}")
        if scaling != self._scaling:
            self._scaling = scaling
            self._ledger.forget()

    def choose(self, mask: np.ndarray, parameters: np.ndarray) -> None:
        """Score one candidate and make it the winner, though others may have scored better on these folds."""
        self._ledger.reopen()
        self.evaluate_masks(mask[None], parameters[None])

    @cached_property
    def _widest_mask(self) -> np.ndarray:
        masks = np.ones((1, self.n_features), bool)
        self.constraints.repair(masks, self._rng)
        return read_only(masks[0])

    @cached_property
    def _reference(self) -> tuning.Tuned:
        most_points = _TUNING_SHARE * self.fits_left / self.validator.n_folds
        if most_points < 1:
            return tuning.Tuned(tuning.coarse_grid(self.data, self.space, self.widest_mask)[0], 1.0)
        return self._setup.tune_reference(self.validator, self.space, self.widest_mask, most_points)

    @cached_property
    def _relative_reference(self) -> np.ndarray:
        return tuning.to_relative(self.data, self.space, self.widest_mask, self.reference.parameters)

    @property
    def _on_job_folds(self) -> Scoring:
        return Scoring(self.score_on_job_folds, self.validator.n_folds)

    def _score_positions(self, positions: np.ndarray) -> np.ndarray:
        low, high = _BOUNDS[self._problem.encoding]
        n_searched = len(self.space.searched)
        parameters = self.space.decode((positions[:, :n_searched] - low) / (high - low))
        coordinates = positions[:, n_searched:]
        if not self._problem.select_features:
            masks = np.ones((len(positions), self.n_features), bool)
        elif self._problem.encoding == "sign":
            masks = coordinates > 0
        else:
            masks = coordinates > (self._setup.threshold or self._rng.random(coordinates.shape))
        self.constraints.repair(masks, coordinates)
        return self._score(masks, parameters, self._on_job_folds)

    def _score(self, masks: np.ndarray, parameters: np.ndarray, scoring: Scoring) -> np.ndarray:
        """The fitness of as many of the candidates as there are fits left for."""
        if self._formula.needs_reference:
            self.reference  # noqa: B018 (its fits come first)
        count = len(masks)
        if scoring.fits:
            count = int(min(count, max(self.fits_left, 0) / scoring.fits))
        fitness = self._ledger.fitness(masks[:count], parameters[:count], scoring) if count else np.empty(0)
        self.validator.control.check()
        return fitness
