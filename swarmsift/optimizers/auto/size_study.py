"""Runs an elimination in every fold, by one or more routes, and settles on a ranking and a size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from swarmsift.models.contract import RankingModel
from swarmsift.models.panel.association import alone
from swarmsift.models.panel.columns import ColumnSource
from swarmsift.models.panel.targets import Targets
from swarmsift.optimizers.ladder import leading, places
from swarmsift.optimizers.subset_search import SubsetSearch
from swarmsift.tables.splits import TRAIN_ONLY, sample, split, training_rows
from swarmsift.threads import map_on

from .copies import copies
from .elimination import Elimination, Ground, Path, Ranker, Route
from .size_choice import Curve, fitness_of_sizes, without_lucky_noise

_FOLDS = 5
_MOST_ROWS_FOR_A_REPEAT = 300
_HEAT_FOLDS = 2  # after these, the other routes go on only if they lead
_FEWEST_FEATURES_FOR_A_FOREST = 11
_LEVELS_BY_CHANCE = 0.05  # a p-value above which a category's many levels can only cost accuracy
_OWN_ROW_SHARE = 1 / 3  # of the most rows that a model searches on, if it must test every size itself
_BUDGET_SHARE = 0.6  # the rest is for tuning

Split = tuple[np.ndarray, np.ndarray]  # training rows, held-out rows


class Finding(NamedTuple):
    rank: np.ndarray
    size: int


def spare_evaluations(search: SubsetSearch, n_folds: int) -> float:
    """Of that many fits each, once the winner's own is set aside."""
    return min(search.evaluations_left - 1, (search.fits_left - search.validator.n_folds) / n_folds)


def _splits(search: SubsetSearch, rng: np.random.Generator) -> list[Split]:
    """Few rows are dealt twice. Folds in order of time cannot be drawn anew, only joined."""
    data, model = search.data, search.validator.model
    rows = np.arange(data.n_rows)
    if not model.is_sized_by_the_panel:
        rows = sample(data.task.strata(data.truth), round(_OWN_ROW_SHARE * model.most_search_rows), rng)
    if data.rows.ordered:
        joined = data.rows.folds * min(_FOLDS, data.rows.n_folds) // data.rows.n_folds
        deals = [np.where(data.rows.folds < 0, TRAIN_ONLY, joined)[rows]]
    else:
        n_deals = 2 if len(rows) <= _MOST_ROWS_FOR_A_REPEAT and not model.is_costly else 1
        deals = [split(search.problem.rows[rows], _FOLDS, rng) for _ in range(n_deals)]
    splits = [
        (rows[training_rows(folds, fold, data.rows.ordered)], rows[folds == fold])
        for folds in deals
        for fold in np.unique(folds[folds >= 0])
    ]
    return [(train, held) for train, held in splits if len(train)]


def _routes(search: SubsetSearch) -> list[Route]:
    """The likeliest first."""
    ranks_itself = isinstance(search.validator.model, RankingModel)
    routes = [Route(Ranker.MODEL if ranks_itself else Ranker.PANEL)]
    if np.ptp(search.constraints.costs):
        routes.append(routes[0]._replace(per_cost=True))
    if not ranks_itself and search.n_features >= _FEWEST_FEATURES_FOR_A_FOREST:
        routes.append(Route(Ranker.FOREST))
    return routes


class SizeStudy:
    def __init__(self, search: SubsetSearch, trees: int, rng: np.random.Generator) -> None:
        data, validator, limits = search.data, search.validator, search.constraints
        self._search = search
        targets, source = Targets.of(data, validator.metric.balances_classes), ColumnSource.of(data.plain_rows)
        p_values = alone(source.with_dummies(), targets.values, data.rows.weights, rng)
        is_copy = copies(data.plain_rows, limits)
        has_many_levels = np.isin(np.arange(data.n_features), list(source.many_levels))
        sidelined = is_copy | has_many_levels & (p_values > _LEVELS_BY_CHANCE) & ~limits.forced
        self._ground = Ground(validator, search.space, limits, sidelined, targets, source, trees)
        self._p_values = np.where(is_copy, np.nan, p_values)
        self._first_seed = int(rng.integers(2**62))
        self._splits = _splits(search, rng)
        self._paths: dict[Route, list[Path]] = {route: [] for route in _routes(search)}
        self._fit_the_budget()

    @property
    def sidelined(self) -> np.ndarray:
        return self._ground.sidelined

    @property
    def rungs(self) -> list[int]:
        """The sizes that the limits allow, largest first."""
        return self._ground.sizes(Route(Ranker.PANEL))

    def findings(self) -> Iterator[Finding]:
        """One after the first folds, and the last after all."""
        if not self._splits:
            every_row = np.arange(self._search.data.n_rows)
            by_forest = Elimination(self._ground, Route(Ranker.FOREST), (every_row, every_row[:0]), self._first_seed)
            yield Finding(by_forest.ranked(), self.rungs[0])
            return
        numbers = range(len(self._splits))
        for some in (numbers[:_HEAT_FOLDS], numbers[_HEAT_FOLDS:]):
            if some:
                self._run(some)
                yield self._judge()

    def _fit_the_budget(self) -> None:
        """Other routes go first, then folds."""
        allowed = _BUDGET_SHARE * spare_evaluations(self._search, _FOLDS) * _FOLDS

        def needed() -> int:
            return len(self._splits) * sum(map(self._ground.most_fits, self._paths))

        while len(self._paths) > 1 and needed() > allowed:
            self._paths.popitem()
        while self._splits and needed() > allowed:
            self._splits.pop()

    def _run(self, numbers: range) -> None:
        search = self._search
        fits_before = search.fits
        runs = [(route, number) for route in self._paths for number in numbers]

        def elimination(run: tuple[Route, int]) -> Elimination:
            route, number = run
            return Elimination(self._ground, route, self._splits[number], self._first_seed + number)

        paths = map_on(search.validator.control.threads, lambda run: elimination(run).path(), runs)
        for run, path in zip(runs, paths):
            search.charge(fits=path.fits)
            if not search.validator.model.is_sized_by_the_panel:
                path = path._replace(errors=elimination(run).own_errors(path.rank))
            self._paths[run[0]].append(path)
        search.charge(evaluations=(search.fits - fits_before) // _FOLDS)
        search.report_progress(0.7 * numbers.stop / len(self._splits))

    def _judge(self) -> Finding:
        """The best so far. Only its route and the likeliest stay."""
        search, routes = self._search, list(self._paths)
        held = np.concatenate([held for _, held in self._splits[: len(self._paths[routes[0]])]])
        rows, place_of = np.unique(held, return_inverse=True)
        weights = search.data.rows.weights[rows]
        ranks, curves = [], []
        for route, paths in self._paths.items():
            ranks.append(places(-np.log1p([path.rank for path in paths]).mean(axis=0)))
            errors = np.concatenate([path.errors for path in paths], axis=2)
            best_points = np.average(errors, axis=2, weights=weights[place_of]).argmin(axis=1)
            by_row = [np.bincount(place_of, own[point]) for own, point in zip(errors, best_points)]
            masks = leading(search.constraints, ranks[-1], self._ground.sizes(route))
            curves.append(Curve(masks, by_row / np.bincount(place_of)))
        fitness = fitness_of_sizes(search, curves, weights)
        best = int(np.argmin([own.min() for own in fitness]))
        self._paths = {route: self._paths[route] for route in (routes[0], routes[best])}
        chosen = without_lucky_noise(curves[best], int(fitness[best].argmin()), self._p_values, weights)
        return Finding(ranks[best], self._ground.sizes(routes[best])[chosen])
