"""Measures each feature: what it tells of the target, what it adds to the kept ones, and which of those it is like."""

import contextlib
from dataclasses import replace

import numpy as np

from swarmsift.control import Stop
from swarmsift.models import tuning
from swarmsift.models.panel.association import MOST_PAIRED, alone, either, in_a_pair
from swarmsift.models.panel.columns import ColumnSource
from swarmsift.models.panel.panel import Panel
from swarmsift.models.panel.targets import Targets
from swarmsift.models.proper_loss import mean_and_error
from swarmsift.models.work import NEGLIGIBLE_WORK
from swarmsift.selection.calibrating import fresh_folds
from swarmsift.selection.streams import Stream
from swarmsift.selection.training_rows import Choice, TrainingRows
from swarmsift.tables.splits import UNUSED

from .ablation import Ablation, Trial

_MOST_ADDED = 5
_MOST_SIMILAR = 3
_KEPT_AT_ONCE = 100
_WORTH_ADDING = 1e-3  # a p-value
_FEWEST_TRIALS = 2
_AFFORDABLE_WORK = 10 * NEGLIGIBLE_WORK
_MOST_AFFORDABLE_TRIALS = 100


def _blocks(features: np.ndarray, count: int) -> list[np.ndarray]:
    """At most `count`: the first features alone, and the rest in ever larger blocks."""
    if len(features) <= count:
        return list(features[:, None])
    n_alone = count * 3 // 4
    ends = np.geomspace(n_alone, len(features), count - n_alone + 1).round().astype(int)
    return np.split(features, np.union1d(np.arange(1, n_alone), ends[:-1]))


class Findings:
    """Every array is over the features. It works on the search's rows, in folds that the search did not use."""

    def __init__(self, rows: TrainingRows, choice: Choice) -> None:
        plan, recipe = rows.plan, choice.recipe
        folds = fresh_folds(rows)
        used = folds != UNUSED
        self._rows = replace(rows, split=rows.split._replace(search=rows.split.search[used], folds=folds[used]))
        self._recipe = recipe
        self._rng = Stream.EVIDENCE.generator(plan.spec.seed)
        self._validator = self._rows.validator(plan.candidates.features, recipe.model, recipe.scaling)
        data = self._validator.data
        self._targets = Targets.of(data, plan.metric.balances_classes)
        every_row, every_feature = np.arange(data.n_rows), np.ones(data.n_features, bool)
        source, seed = ColumnSource.of(data.plain_rows), int(self._rng.integers(2**62))
        self._panel = Panel.of(data, source, self._targets, every_feature, (every_row, every_row[:0]), seed)

        self.kept = np.isin(plan.candidates.features, choice.features)
        self._columns = source.with_dummies()
        self.alone = alone(self._columns, self._targets.values, data.rows.weights, self._rng)  # p-values
        self.in_a_pair = np.ones(data.n_features)
        self.beside_the_kept = np.ones(data.n_features)  # whether it goes with what the other kept ones miss
        self.importances = np.full(data.n_features, np.nan)
        self.sureness = np.zeros(data.n_features)  # the rise in the proper loss without it, in standard errors

    @property
    def signal(self) -> np.ndarray:
        """The p-value of all the tests together."""
        return either(self.alone, self.in_a_pair, self.beside_the_kept)

    def measure(self, by_rank: np.ndarray, most_trials: float, seconds: float) -> None:
        """All that takes fits, as far as the time allows. `by_rank` lists the features, likeliest first."""
        kept_first = by_rank[np.argsort(~self.kept[by_rank], kind="stable")]
        self._pair(kept_first)
        affordable = min(_AFFORDABLE_WORK / self._validator.work, _MOST_AFFORDABLE_TRIALS)
        with contextlib.suppress(Stop), self._rows.control.deadline(seconds):
            self._ablate(kept_first[: self.kept.sum()], int(max(most_trials, affordable, _FEWEST_TRIALS)))

    def _pair(self, by_rank: np.ndarray) -> None:
        owners, _, ranks = self._panel.columns
        paired = np.argsort(np.argsort(by_rank)[owners], kind="stable")[:MOST_PAIRED]
        p_values, _ = in_a_pair(ranks[paired], self._panel.targets, self._panel.weights)
        np.minimum.at(self.in_a_pair, owners[paired], p_values * np.bincount(owners)[owners[paired]])

    def _mask(self, features: np.ndarray) -> np.ndarray:
        return np.isin(np.arange(len(self.kept)), features)

    def likeness(self) -> tuple[np.ndarray, np.ndarray]:
        """(features, a few): the other kept features that each is most like, and its rank correlation with them."""
        columns = self._panel.columns
        by_feature = np.argsort(columns.owners, kind="stable")
        owners, ranks = columns.owners[by_feature], _unit_length(columns.ranks[by_feature])
        starts = np.searchsorted(owners, np.arange(len(self.kept)))
        likest = np.zeros((len(self.kept), _MOST_SIMILAR), np.int64)
        correlations = np.zeros(likest.shape, np.float32)
        for some in np.array_split(np.flatnonzero(self.kept), self.kept.sum() // _KEPT_AT_ONCE + 1):
            theirs = np.flatnonzero(np.isin(owners, some))
            found = np.maximum.reduceat(np.abs(ranks @ ranks[theirs].T), starts)
            found = np.maximum.reduceat(found, np.searchsorted(owners[theirs], some), axis=1)
            found[some, np.arange(len(some))] = 0
            likest = np.hstack([likest, np.broadcast_to(some, found.shape)])
            correlations = np.hstack([correlations, found])
            best = np.argsort(-correlations, axis=1, kind="stable")[:, :_MOST_SIMILAR]
            likest, correlations = np.take_along_axis(likest, best, 1), np.take_along_axis(correlations, best, 1)
        return likest, correlations

    def _ablate(self, kept: np.ndarray, n_trials: int) -> None:
        data = self._validator.data
        space = self._rows.space(self._recipe.model)
        relative = tuning.to_relative(data, space, self.kept, space.points(1, **self._recipe.parameters)[0])
        ablation = Ablation(self._validator, space, relative, self._targets, self._rows.plan.fixed_threshold)
        held_out_columns = self._columns.of_rows(data.held_out)
        weights = data.rows.weights[data.held_out]

        def record(block: np.ndarray, having: Trial, lacking: Trial) -> None:
            self.importances[block] = max(having.value - lacking.value, 0) / len(block)
            rise, error = mean_and_error(lacking.losses - having.losses, ablation.loss.weights)
            self.sureness[block] = rise / (error or np.inf) if len(block) == 1 else 0

        def flipped(blocks: list[np.ndarray]) -> np.ndarray:
            return np.array([self.kept ^ self._mask(block) for block in blocks], bool)

        blocks = _blocks(kept, n_trials)
        whole, *without = ablation.trials(flipped([kept[:0], *blocks]))
        self.beside_the_kept = alone(held_out_columns, whole.residuals, weights, self._rng)
        self.importances[:] = 0
        for block, lacking in zip(blocks, without):
            record(block, whole, lacking)
            own = held_out_columns.of_features(self._mask(block))
            self.beside_the_kept[np.sort(block)] = alone(own, lacking.residuals, weights, self._rng)

        n_added = min(_MOST_ADDED, n_trials - 1)
        promising = np.flatnonzero(~self.kept & (self.beside_the_kept < _WORTH_ADDING))
        additions = list(promising[np.argsort(self.beside_the_kept[promising], kind="stable")][:n_added, None])
        if additions:
            for block, having in zip(additions, ablation.trials(flipped(additions))):
                record(block, having, whole)


def _unit_length(ranks: np.ndarray) -> np.ndarray:
    return ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-12)
