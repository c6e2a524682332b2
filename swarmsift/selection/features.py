"""What a search may keep or drop, and within what limits. A feature is one column, or a group of them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swarmsift.errors import Incompatible, InvalidInput, listing, quoted
from swarmsift.optimizers.constraints import Constraints
from swarmsift.optimizers.registry import find
from swarmsift.tables.table import FEATURE_KINDS, Table

from .spec import SettledSpec

_MOST_SWARM_CELLS = 20_000_000


@dataclass(frozen=True)
class Candidates:
    """The columns that can be selected, in the table's order."""

    positions: np.ndarray  # in the table
    names: np.ndarray
    categorical: np.ndarray
    owners: np.ndarray  # the feature of each
    excluded: dict[str, str]  # the other columns, with the reason

    @cached_property
    def features(self) -> np.ndarray:
        return np.arange(self.owners.max() + 1)

    @cached_property
    def members(self) -> dict[int, list[str]]:
        """The names of each feature's columns."""
        members = defaultdict(list)
        for name, feature in zip(self.names, self.owners.tolist()):
            members[feature].append(name)
        return members

    def columns_of(self, features: np.ndarray) -> np.ndarray:
        """As positions among these columns."""
        return np.flatnonzero(np.isin(self.owners, features))

    def names_of(self, features: np.ndarray) -> list[str]:
        return self.names[self.columns_of(features)].tolist()


def _group_of_each_column(table: Table, spec: SettledSpec) -> dict[str, str]:
    group_of: dict[str, str] = {}
    for group, members in spec.feature_groups.items():
        if group in table.positions and group not in members:
            raise Incompatible(
                f"feature_groups: {quoted(group)} is the name of a column outside that group. Rename it."
            )
        for name in members:
            table.position(name, "feature_groups")
            if name == spec.target:
                raise Incompatible(f"feature_groups: {quoted(name)} is the target.")
            if group_of.setdefault(name, group) != group:
                raise Incompatible(
                    f"feature_groups: {quoted(name)} is in both {quoted(group_of[name])} and {quoted(group)}."
                )
    return group_of


def _columns_named(table: Table, spec: SettledSpec, field: str, name: str) -> list[str]:
    """A group's name stands for its columns."""
    return spec.feature_groups.get(name) or [table.columns[table.position(name, field)].name]


def _exclusions(table: Table, spec: SettledSpec) -> dict[str, str]:
    excluded = {
        column.name: f"{column.kind}: {column.reason}" if column.reason else column.kind
        for column in table.columns
        if column.kind not in FEATURE_KINDS
    }
    named = {column: "exclude" for name in spec.exclude for column in _columns_named(table, spec, "exclude", name)}
    for field in ("group_by", "order_by", "weight_by"):
        if (name := getattr(spec, field)) is not None:
            table.position(name, field)
            named[name] = field
    if spec.target in named:
        raise Incompatible(f"{named[spec.target]}: {quoted(spec.target)} is the target.")
    for group, members in spec.feature_groups.items():
        left_out = [name for name in members if name in named]
        if left_out and any(name not in named and name not in excluded for name in members):
            detail = f"{named[left_out[0]]}: {quoted(left_out[0])} is in the group {quoted(group)}, which stays whole."
            raise Incompatible(f"{detail} Take it out of the group.")
    excluded.pop(spec.target, None)
    return excluded | {name: f"named in {field}" for name, field in named.items()}


def find_candidates(table: Table, spec: SettledSpec) -> Candidates:
    group_of = _group_of_each_column(table, spec)
    excluded = _exclusions(table, spec)
    names = [name for name in table.positions if name != spec.target and name not in excluded]
    if not names:
        reasons = listing(f"{name} ({reason})" for name, reason in excluded.items())
        raise InvalidInput("no_features", f"No column is left to select from. Ruled out: {reasons or 'none'}.")
    numbers: dict[str, int] = {}
    owners = [numbers.setdefault(group_of.get(name, name), len(numbers)) for name in names]
    positions = np.array([table.positions[name] for name in names])
    categorical = np.array([table.columns[at].kind == "categorical" for at in positions])
    return Candidates(positions, np.array(names, object), categorical, np.array(owners), excluded)


def _features_named(table: Table, spec: SettledSpec, owner_of: dict[str, int], field: str, name: str) -> list[int]:
    """The one feature that a name stands for, or none if it cannot be selected."""
    return [owner_of[column] for column in _columns_named(table, spec, field, name) if column in owner_of][:1]


def checked_constraints(table: Table, spec: SettledSpec, candidates: Candidates) -> Constraints:
    """A feature costs what is listed for it and for its columns together, or else 1."""
    n_features = len(candidates.features)
    owner_of = dict(zip(candidates.names, candidates.owners.tolist()))
    listed_costs = np.full(n_features, np.nan)
    for name, cost in spec.feature_costs.items():
        feature = _features_named(table, spec, owner_of, "feature_costs", name)
        listed_costs[feature] = np.nan_to_num(listed_costs[feature]) + cost
    costs = np.nan_to_num(listed_costs, nan=1.0)
    forced = np.zeros(n_features, bool)
    for name in spec.always_include:
        if not (feature := _features_named(table, spec, owner_of, "always_include", name)):
            reason = "the target" if name == spec.target else candidates.excluded.get(name, "no column of it can")
            detail = f"always_include: {quoted(name)} cannot be selected ({reason})."
            raise InvalidInput("unsatisfiable_constraints", detail)
        forced[feature] = True
    constraints = Constraints(
        forced=forced,
        costs=costs,
        fewest=spec.min_features,
        most=min(spec.max_features or n_features, n_features),
        # The allowance keeps 0.1 + 0.2 within 0.3.
        max_cost=np.inf if spec.max_cost is None else spec.max_cost * (1 + 1e-12),
        total_cost=float(costs.sum()) or 1.0,
    )
    constraints.check()
    if not spec.select_features and constraints.broken(np.ones((1, n_features), bool))[0]:
        detail = "select_features is false, which keeps every column, but max_features or max_cost forbids that."
        raise InvalidInput("unsatisfiable_constraints", detail)
    return constraints


def check_width(spec: SettledSpec, n_features: int) -> None:
    width = n_features if isinstance(spec.prefilter, str) else min(n_features, spec.prefilter)
    most = min(find(spec.optimizer).most_columns, _MOST_SWARM_CELLS // spec.population)
    if spec.select_features and width > most:
        detail = f"prefilter: {spec.optimizer} with a population of {spec.population} has room for {most} columns,"
        raise InvalidInput("too_many_columns", f"{detail} not {width}. Lower prefilter or population.")
