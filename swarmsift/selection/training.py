"""A job keeps the rows that its model trains on, not the model: that outlives any version of any library."""

import numpy as np

from swarmsift.tables.table import Column, Table

from .plan import Plan
from .result import Result


def training_table(plan: Plan, result: Result) -> Table:
    """The selected columns, then the target."""
    table, fit, names = plan.table, plan.designs[0].fit, result.features.selected
    positions = np.array([table.positions[name] for name in names])
    values = np.vstack([table.values[np.ix_(positions, plan.rows[fit])], plan.population.strata[fit]])
    levels = {name: table.levels[name] for name in names if name in table.levels} | {result.target: plan.classes}
    return Table(
        [*(table.columns[at] for at in positions), Column(result.target, "categorical")], values, levels, result.target
    )
