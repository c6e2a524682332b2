"""Which column is the target, which may be selected, and within what limits."""

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.optimizers.constraints import Constraints
from swarmsift.optimizers.registry import find
from swarmsift.tables.likely_targets import likely_targets
from swarmsift.tables.table import FEATURE_KINDS, Table

from .spec import SettledSpec, Spec

_MOST_SWARM_CELLS = 20_000_000


def target_name(table: Table, spec: Spec) -> str:
    name = table.target if spec.target is None else spec.target
    if name is None:
        likely = likely_targets(table)
        hint = (
            f"Likely columns, best first: {listing(likely)}."
            if likely
            else "No column looks like classes; continuous targets need binning."
        )
        raise InvalidInput("target_required", f"It is not clear which column holds the classes: set target. {hint}")
    table.position(name, "target")
    return name


def exclusions(table: Table, spec: SettledSpec) -> dict[str, str]:
    excluded = {
        column.name: f"{column.kind}: {column.reason}" if column.reason else column.kind
        for column in table.columns
        if column.kind not in FEATURE_KINDS
    }
    named = [("exclude", name) for name in spec.exclude] + [
        ("group_by", spec.group_by),
        ("order_by", spec.order_by),
    ]
    for field, name in named:
        if name is not None:
            table.position(name, field)
            if name == spec.target:
                raise InvalidInput("incompatible_settings", f"{field}: {quoted(name)} is the target.")
            excluded[name] = f"named in {field}"
    excluded.pop(spec.target, None)
    return excluded


def checked_constraints(table: Table, spec: SettledSpec, names: list[str], excluded: dict[str, str]) -> Constraints:
    if not names:
        reasons = listing(f"{name} ({reason})" for name, reason in excluded.items())
        raise InvalidInput("no_features", f"No column is left to select from. Ruled out: {reasons or 'none'}.")
    for name in spec.feature_costs:
        table.position(name, "feature_costs")
    for name in spec.always_include:
        table.position(name, "always_include")
        if name in excluded or name == spec.target:
            detail = f"always_include: {quoted(name)} cannot be selected ({excluded.get(name, 'the target')})."
            raise InvalidInput("unsatisfiable_constraints", detail)
    costs, forced = np.array([spec.feature_costs.get(name, 1.0) for name in names]), set(spec.always_include)
    constraints = Constraints(
        forced=np.array([name in forced for name in names]),
        costs=costs,
        fewest=spec.min_features,
        most=min(spec.max_features or len(names), len(names)),
        # The allowance keeps 0.1 + 0.2 within 0.3.
        max_cost=np.inf if spec.max_cost is None else spec.max_cost * (1 + 1e-12),
        total_cost=float(costs.sum()) or 1.0,
    )
    constraints.check()
    if not spec.select_features and constraints.broken(np.ones((1, len(names)), bool))[0]:
        detail = "select_features is false, which keeps every column, but max_features or max_cost forbids that."
        raise InvalidInput("unsatisfiable_constraints", detail)
    return constraints


def check_width(spec: SettledSpec, n_features: int) -> None:
    width = n_features if isinstance(spec.prefilter, str) else min(n_features, spec.prefilter)
    most = min(find(spec.optimizer).most_columns, _MOST_SWARM_CELLS // spec.population)
    if spec.select_features and width > most:
        detail = f"prefilter: {spec.optimizer} with a population of {spec.population} has room for {most} columns,"
        raise InvalidInput("too_many_columns", f"{detail} not {width}. Lower prefilter or population.")
