"""Checks a spec against its table and fixes every split, so that what can be refused is refused at once."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swarmsift.errors import Incompatible, InvalidInput
from swarmsift.metrics.contract import Metric
from swarmsift.metrics.registry import metrics
from swarmsift.models.contract import Model
from swarmsift.models.folded import fewest_training_rows
from swarmsift.models.pipeline import Examples
from swarmsift.models.registry import models
from swarmsift.models.space import Space
from swarmsift.optimizers.constraints import Constraints
from swarmsift.optimizers.contract import Optimizer
from swarmsift.optimizers.registry import find
from swarmsift.optimizers.search import Budget
from swarmsift.tables.encoding import MOST_CATEGORIES
from swarmsift.tables.repeated_rows import copy_groups
from swarmsift.tables.splits import RowSet
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Task

from .defaults import parameter_bounds, settle
from .features import Candidates, check_width, checked_constraints, find_candidates
from .spec import SettledSpec, Spec
from .splits import Split, make_splits, row_set
from .target import read_target, target_name
from .test_table import TestRows, read_test_rows, without_training_rows


@dataclass(frozen=True)
class Plan:
    table: Table
    spec: SettledSpec
    task: Task
    rows: np.ndarray  # the table's rows that count. All other row numbers are positions among these
    truth: np.ndarray
    weights: np.ndarray
    row_set: RowSet
    splits: list[Split]  # the search on all rows, then one for each outer fold
    candidates: Candidates
    constraints: Constraints
    n_copied_rows: int
    test: TestRows | None

    @cached_property
    def n_encoded_columns(self) -> int:
        names = self.candidates.names
        levels = [len(self.table.levels[name]) for name in names[self.candidates.categorical]]
        return len(names) - len(levels) + sum(min(count, MOST_CATEGORIES) for count in levels)

    @property
    def model(self) -> Model:
        return models(self.task.name)[self.spec.classifier]

    @property
    def metric(self) -> Metric:
        return metrics()[self.spec.metric]

    @property
    def optimizer(self) -> Optimizer:
        return find(self.spec.optimizer)

    @property
    def balanced(self) -> bool:
        return self.spec.class_weight == "balanced"

    @property
    def fixed_threshold(self) -> float | None:
        return None if isinstance(self.spec.threshold, str) else self.spec.threshold

    def values(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(the features' table columns, rows)."""
        positions = self.candidates.positions[self.candidates.columns_of(features)]
        return self.table.values[np.ix_(positions, self.rows[rows])]

    def examples(self, features: np.ndarray, rows: np.ndarray) -> Examples:
        categorical = self.candidates.categorical[self.candidates.columns_of(features)]
        return Examples(self.task, self.values(features, rows), categorical, self.truth[rows], self.weights[rows])

    def space_of(self, model: Model) -> Space:
        """The spec's bounds are for the job's own model. A judge has its usual ones."""
        space = model.space.for_spread(self.task.spread(self.truth))
        return space.within(parameter_bounds(self.spec)) if model is self.model else space.for_any_variance()

    def budget(self, split: Split) -> Budget:
        spec = self.spec
        evaluations = spec.max_evaluations or math.inf
        fits = evaluations * split.n_folds if spec.max_fits == "auto" else spec.max_fits or math.inf
        return Budget(spec.population, spec.iterations, evaluations, fits)


def _check_split(plan: Plan, split: Split) -> None:
    n_rows = fewest_training_rows(split.folds, plan.spec.order_by is not None)
    for name, parameter in plan.space_of(plan.model).parameters.items():
        if parameter.counts_rows and parameter.low > n_rows:
            raise InvalidInput("too_few_rows", f"{name} is above the {n_rows} rows that some folds train on.")
    if plan.budget(split).max_fits < split.n_folds:
        detail = f"max_fits: scoring one candidate takes {split.n_folds} fits, one for each fold."
        raise Incompatible(detail)


def make_plan(table: Table, spec: Spec, test_table: Table | None = None) -> Plan:
    target = target_name(table, spec)
    task, (rows, truth, weights) = read_target(table, target, spec)
    settled = settle(spec, target, task, truth)
    candidates = find_candidates(table, settled)
    constraints = checked_constraints(table, settled, candidates)
    check_width(settled, len(candidates.features))
    strata = task.strata(truth)
    copies = copy_groups(table.values, candidates.positions, rows, strata)
    splittable = row_set(table, settled, task, rows, strata, copies)
    test = None
    if settled.validation.method == "dataset":
        test = read_test_rows(table, test_table, settled, task, candidates.names.tolist())
        test = without_training_rows(test, table.values[np.ix_(candidates.positions, rows)], truth)
    plan = Plan(
        table=table,
        spec=settled,
        task=task,
        rows=rows,
        truth=truth,
        weights=weights,
        row_set=splittable,
        test=test,
        splits=make_splits(splittable, settled),
        candidates=candidates,
        constraints=constraints,
        n_copied_rows=int(np.count_nonzero(copies != np.arange(len(rows)))),
    )
    for split in plan.splits:
        _check_split(plan, split)
    return plan
