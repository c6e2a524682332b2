"""Checks a spec against its table and fixes every split, so that what can be refused is refused at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.optimizers.constraints import Constraints
from swarmsift.tables.labels import class_labels
from swarmsift.tables.repeated_rows import copy_groups
from swarmsift.tables.splits import UNUSED, RowSet, sample, split
from swarmsift.tables.table import Table, label_key

from .defaults import Settled, settle
from .roles import check_width, checked_constraints, checked_target, exclusions
from .spec import Spec

_OUTER, _INNER, _FIT, SEARCH, REPORT = range(5)


class Design(NamedTuple):
    """The rows of one search, as positions among the labelled rows."""

    number: int  # 0 for the search on all rows
    search: np.ndarray
    folds: np.ndarray
    fit: np.ndarray
    test: np.ndarray


class TestTable(NamedTuple):
    values: np.ndarray
    labels: np.ndarray


@dataclass
class Plan:
    table: Table
    spec: Settled
    classes: list[str]
    rows: np.ndarray  # the table's labelled rows
    population: RowSet
    features: np.ndarray  # the table's columns that can be selected
    excluded: dict[str, str]
    constraints: Constraints
    copied_rows: int
    test: TestTable | None = None
    unseen_classes: tuple[str, ...] = ()

    @cached_property
    def names(self) -> np.ndarray:
        return np.array([self.table.columns[at].name for at in self.features], object)

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.array([self.table.columns[at].kind == "categorical" for at in self.features])

    @property
    def positive(self) -> int | None:
        return None if self.spec.positive_label is None else self.classes.index(self.spec.positive_label)

    def generator(self, purpose: int, number: int = 0) -> np.random.Generator:
        """Each purpose has a stream of its own, so one seed gives every optimizer the same splits."""
        return np.random.default_rng([self.spec.seed, purpose, number])

    def values(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.table.values[np.ix_(self.features[features], self.rows[rows])]

    def _design(self, number: int, train: np.ndarray, test: np.ndarray) -> Design:
        rng, labels = self.generator(_INNER, number), self.population.strata[train]
        search = train[sample(labels, self.spec.max_search_rows, rng)]
        folds = split(self.population[search], self.spec.cv, rng)
        search, folds = search[folds != UNUSED], folds[folds != UNUSED]
        sizes = np.bincount(folds + 1, minlength=2)
        fewest_trained = sizes[0] if self.population.order is not None else len(folds) - sizes[1:].max()
        if not sizes[1] or not fewest_trained:
            raise _too_few_rows(self.spec)
        if self.spec.k is not None and np.min(self.spec.k) > fewest_trained:
            raise InvalidInput("too_few_rows", f"k is above the {fewest_trained} rows that some folds train on.")
        return Design(
            number,
            search,
            folds,
            train[sample(labels, self.spec.max_fit_rows, self.generator(_FIT, number))],
            test,
        )

    @cached_property
    def designs(self) -> list[Design]:
        """The search on all rows, then one for each outer fold."""
        everything, validation = np.arange(len(self.rows)), self.spec.validation
        designs = [self._design(0, everything, everything[:0])]
        if scheme := validation.folds or validation.test_size:
            folds = split(self.population, scheme, self.generator(_OUTER))
            scored = ~np.isin(self.population.strata, self.population.unsplittable_strata())
            for fold in np.unique(folds[scored & (folds >= 0)]):
                trains = (folds != UNUSED) & (folds != fold if self.population.order is None else folds < fold)
                designs.append(self._design(fold + 1, everything[trains], everything[scored & (folds == fold)]))
            if len(designs) == 1:
                raise _too_few_rows(self.spec)
        return designs


def _too_few_rows(spec: Settled) -> InvalidInput:
    detail = "There are too few rows to split: at least two classes need several distinct rows each."
    if spec.group_by:
        detail += f" A group of {quoted(spec.group_by)} counts as one row."
    if spec.order_by:
        detail += f" Later values of {quoted(spec.order_by)} must bring rows, and groups, that are new."
    return InvalidInput("too_few_rows", detail)


def _joined(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Rows that share a number in either array come to share one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(groups)
    links = coo_array((np.ones(size), (groups, size + others)), shape=(3 * size, 3 * size))
    return connected_components(links, directed=False)[1][groups].astype(np.int64)


def _population(table: Table, spec: Settled, rows: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> RowSet:
    order = None
    if spec.group_by is not None:
        cells = table.values[table.positions[spec.group_by], rows]
        groups = _joined(groups, np.unique(cells, return_inverse=True, equal_nan=False)[1])
    if spec.order_by is not None:
        order = table.values[table.positions[spec.order_by], rows]
        if spec.order_by in table.levels:
            reason = table.columns[table.positions[spec.order_by]].reason or "it holds text"
            detail = f"order_by: {quoted(spec.order_by)} must hold numbers or dates such as 2024-03-31 ({reason})."
            raise InvalidInput("unordered_column", detail)
        if np.isnan(order).any():
            row = rows[np.isnan(order).argmax()] + 1
            raise InvalidInput("unordered_column", f"order_by: {quoted(spec.order_by)} has no value in row {row}.")
    population = RowSet(labels, groups, order)
    if labels.max() + 1 - len(population.unsplittable_strata()) < 2:
        raise _too_few_rows(spec)
    return population


def _attach_test_table(plan: Plan, test_table: Table | None) -> None:
    if test_table is None:
        raise InvalidInput("invalid_field", "validation.dataset_id: method dataset needs a test table.")
    test_table.position(plan.spec.target, "validation.dataset_id")
    codes, names = class_labels(test_table, plan.spec.target)
    known = {label_key(name): at for at, name in enumerate(plan.classes)}
    plan.unseen_classes = tuple(name for name in names if label_key(name) not in known)
    if len(plan.unseen_classes) == len(names) or len(plan.unseen_classes) > 256:
        detail = f"The test table has the labels {listing(names)}, but training has {listing(plan.classes)}."
        raise InvalidInput("unknown_label", detail)
    known |= {label_key(name): len(plan.classes) + at for at, name in enumerate(plan.unseen_classes)}
    labels = np.array([known[label_key(name)] for name in names])[codes[codes >= 0]]
    plan.test = TestTable(plan.table.read_like(test_table, plan.names.tolist())[:, codes >= 0], labels)


def make_plan(table: Table, spec: Spec, test_table: Table | None = None) -> Plan:
    target = checked_target(table, spec)
    labels, classes = class_labels(table, target)
    if len(classes) < 2:
        raise InvalidInput("single_class", f"The target {quoted(target)} has only the class {listing(classes)}.")
    rows = np.flatnonzero(labels >= 0)
    settled = settle(spec, target, classes, np.bincount(labels[rows]))
    excluded = exclusions(table, settled)
    names = [name for name in table.positions if name != target and name not in excluded]
    constraints = checked_constraints(table, settled, names, excluded)
    check_width(settled, len(names))
    features = np.array([table.positions[name] for name in names])
    copies = copy_groups(table.values, features, rows, labels[rows])
    population = _population(table, settled, rows, labels[rows], copies)
    copied_rows = int(np.count_nonzero(copies != np.arange(len(rows))))
    plan = Plan(table, settled, classes, rows, population, features, excluded, constraints, copied_rows)
    if settled.validation.method == "dataset":
        _attach_test_table(plan, test_table)
    plan.designs  # noqa: B018 (splitting is the last check)
    return plan
