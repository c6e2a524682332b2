"""Ranks the features on one fold's training rows, dropping the weakest few at a time, and tests each size on the
fold's held-out rows. No size is then flattered by rows that helped to pick its features."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from swarmsift.models import tuning
from swarmsift.models.batch import Batch
from swarmsift.models.contract import RankingModel
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.panel.columns import ColumnSource
from swarmsift.models.panel.panel import Panel, shares
from swarmsift.models.panel.targets import Targets
from swarmsift.models.proper_loss import ProperLoss
from swarmsift.models.space import Space
from swarmsift.optimizers.constraints import Constraints
from swarmsift.optimizers.ladder import leading, places, rungs
from swarmsift.tables.splits import TRAIN_ONLY, sample

_MOST_RANKED = 3000  # beyond this most columns would never be tried, so the univariate score makes a first cut
_LARGEST_FROM_A_FOREST = 40  # it is there to find a few columns among many
_EARLIER_ROUNDS = 0.5  # what they count for together, beside the latest


class Ranker(Enum):
    PANEL = auto()
    FOREST = auto()
    MODEL = auto()  # the job's own


class Route(NamedTuple):
    ranker: Ranker
    per_cost: bool = False  # merit counts for less in a feature that costs more


class Path(NamedTuple):
    """One route's outcome in one fold."""

    rank: np.ndarray
    errors: np.ndarray  # (sizes, parameter points, held-out rows)
    fits: int  # besides those that a validator counted


@dataclass(frozen=True)
class Ground:
    """What the folds share."""

    validator: CrossValidator
    space: Space
    limits: Constraints
    sidelined: np.ndarray  # the features that rank last, whatever a fold makes of them
    targets: Targets
    source: ColumnSource
    trees: int

    @cached_property
    def rungs(self) -> list[int]:
        return rungs(self.limits, min(int((~self.sidelined).sum()), _MOST_RANKED))

    def sizes(self, route: Route) -> list[int]:
        """Those that the route tests, largest first."""
        allowed = [size for size in self.rungs if size <= self.limits.most]
        if route.ranker is not Ranker.FOREST:
            return allowed
        return [size for size in allowed if size <= _LARGEST_FROM_A_FOREST] or allowed[-1:]

    def most_fits(self, route: Route) -> int:
        """In one fold."""
        model = self.validator.model
        ranking = 0 if route.ranker is Ranker.FOREST else len(self.rungs)
        if not model.is_sized_by_the_panel:
            return ranking + len(self.sizes(route)) * len(model.trial_points())
        ranking_tests_too = route.ranker is Ranker.PANEL and self.limits.max_cost == np.inf
        return ranking + (0 if ranking_tests_too else len(self.sizes(route)))


class Elimination:
    def __init__(self, ground: Ground, route: Route, split: tuple[np.ndarray, np.ndarray], seed: int) -> None:
        self._ground = ground
        self._route = route
        self._train, self._held = self._split = split
        self._seed = seed
        self._validator = ground.validator
        self._predictions: dict[bytes, np.ndarray] = {}  # the panel's, by mask
        self._fits = 0

    def path(self) -> Path:
        """The checkpoint keeps it. If the job's own model tests the sizes, `own_errors` must follow."""
        n_features = len(self._ground.sidelined)
        packed = self._validator.control.recall(self._packed, key=(self._validator.name, self._route, self._seed))
        errors = packed[1 + n_features :].reshape(len(self._ground.sizes(self._route)), 1, -1)
        return Path(packed[1 : 1 + n_features].astype(np.int64), errors, int(packed[0]))

    def own_errors(self, rank: np.ndarray) -> np.ndarray:
        """With the job's model, at each of its trial points."""
        ground, held = self._ground, self._held
        folds = np.repeat([TRAIN_ONLY, 0], [len(self._train), len(held)])
        data = self._validator.data.refolded(folds, np.append(self._train, held))
        validator = ProperLoss(self._validator.on(f"sizes {self._seed}", data)).validator
        points = self._validator.model.trial_points()
        subsets = leading(ground.limits, rank, ground.sizes(self._route))
        masks = np.repeat(subsets, len(points), axis=0)
        parameters = tuning.to_absolute(data, ground.space, masks, np.tile(points, (len(subsets), 1)))

        def squared_errors(batch: Batch) -> np.ndarray:
            estimates = batch.outputs[:, data.held_out] if data.is_regression else validator.held_out_outputs(batch)
            return ground.targets.errors(ground.targets.from_estimates(estimates), held).astype(np.float32)

        errors = validator.summarise(masks, parameters, squared_errors).values
        self._validator.control.check()
        return errors.reshape(len(subsets), len(points), len(held))

    def ranked(self) -> np.ndarray:
        ground, limits = self._ground, self._ground.limits
        rank = self._first_cut.copy()
        merits = None
        for size in ground.rungs:
            alive = rank < size
            found = shares(self._importances(alive, merits))
            self._validator.control.check()
            merits = found if merits is None else found + _EARLIER_ROUNDS * shares(merits * alive)
            worth = merits
            if self._route.per_cost:
                worth = merits / np.sqrt(limits.costs + limits.costs.mean() / 20)  # finite for a free feature too
            rank[alive] = places(np.where(limits.forced, np.inf, worth)[alive])
        return rank

    def _packed(self) -> np.ndarray:
        ground = self._ground
        rank = self.ranked()
        errors = []
        if self._validator.model.is_sized_by_the_panel:
            for mask in leading(ground.limits, rank, ground.sizes(self._route)):
                if mask.tobytes() not in self._predictions:
                    self._ask_the_panel(mask, shares(mask))
                    self._validator.control.check()
                errors.append(ground.targets.errors(self._predictions[mask.tobytes()], self._held))
        return np.concatenate([[self._fits], rank, *errors], dtype=np.float32)

    @cached_property
    def _first_cut(self) -> np.ndarray:
        """A rank in which the sidelined come last."""
        ground = self._ground
        merits = np.zeros(len(ground.sidelined))
        if (~ground.sidelined).sum() > _MOST_RANKED:
            merits = self._validator.data.univariate_scores(self._train)
        return places(np.select([ground.limits.forced, ground.sidelined], [np.inf, -np.inf], merits))

    @cached_property
    def _panel(self) -> Panel:
        ground = self._ground
        mask = self._first_cut < ground.rungs[0]
        if ground.limits.max_cost < np.inf:  # a subset may need the cheapest features, however they rank
            mask[ground.limits.cheapest()] = True
        return Panel.of(self._validator.data, ground.source, ground.targets, mask, self._split, self._seed)

    @cached_property
    def _rows_for_the_model(self) -> FoldedRows:
        data, model = self._validator.data, cast(RankingModel, self._validator.model)
        strata = data.task.strata(data.truth)[self._train]
        kept = sample(strata, model.most_ranking_rows, np.random.default_rng(self._seed))
        return data.single_split(self._train[kept])

    def _ask_the_panel(self, mask: np.ndarray, merits: np.ndarray | None) -> np.ndarray:
        self._fits += 1
        importances, self._predictions[mask.tobytes()] = self._panel.opinion(mask, merits)
        return importances

    def _importances(self, alive: np.ndarray, merits: np.ndarray | None) -> np.ndarray:
        control = self._validator.control
        if self._route.ranker is Ranker.PANEL:
            return self._ask_the_panel(alive, merits)
        if self._route.ranker is Ranker.FOREST:
            return self._panel.forest_importances(alive, self._ground.trees, control.halt)
        self._fits += 1
        return cast(RankingModel, self._validator.model).importances(self._rows_for_the_model, alive, control)
