"""Limits hold for every candidate that any optimizer scores."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from swarmsift.errors import InvalidInput
from swarmsift.optimizers.constraints import Constraints
from tests.support.tables import NO_VALIDATION, SELECTING, planted, run

SMALL = {"population": 6, "iterations": 3, "validation": NO_VALIDATION, "select_features": True}


@given(st.integers(0, 10_000), st.integers(1, 6), st.integers(0, 6), st.floats(1, 60))
def test_repair_meets_any_limits_that_can_be_met(seed, fewest, slack, max_cost):
    rng = np.random.default_rng(seed)
    limits = Constraints(
        rng.random(12) < 0.1, rng.integers(0, 12, 12).astype(float), fewest, fewest + slack, max_cost, 1.0
    )
    try:
        limits.check()
    except InvalidInput:
        assume(False)
    masks = rng.random((20, 12)) < rng.random((20, 1))
    allowed = ~limits.broken(masks) & (masks >= limits.forced).all(axis=1)
    repaired = masks.copy()
    limits.repair(repaired, rng)
    assert (fewest <= repaired.sum(axis=1)).all()
    assert (repaired.sum(axis=1) <= fewest + slack).all()
    assert (repaired @ limits.costs <= max_cost).all()
    assert (repaired >= limits.forced).all()
    assert (repaired[allowed] == masks[allowed]).all()


@pytest.mark.parametrize("name", SELECTING)
def test_a_cap_holds_from_the_first_candidate(name, scored):
    result = run(planted(60, 2000), optimizer=name, max_features=10, **SMALL | {"iterations": 1})
    assert max(mask.sum() for mask in scored) <= 10 >= len(result.features.selected)


@pytest.mark.parametrize("name", SELECTING)
def test_size_inclusion_exclusion_and_cost_hold_together(name, scored):
    limits = {"min_features": 5, "max_features": 5, "always_include": ["x9"], "exclude": ["x0"]}
    costs = {"feature_costs": {"x1": 3, "x2": 3, "x3": 50}, "max_cost": 7}
    result = run(planted(60), optimizer=name, **limits, **costs, **SMALL)
    assert {(mask.sum(), mask[-1], mask[2], mask[0] & mask[1]) for mask in scored} == {(5, True, False, False)}
    assert len(result.features.selected) == 5
    assert "x9" in result.features.selected
    assert result.features.excluded == {"x0": "named in exclude"}


@pytest.mark.parametrize("name", ["auto", "imfo", "bpso"])
@pytest.mark.parametrize("cheap, dear", [("x0", "twin"), ("twin", "x0")])
def test_of_twin_columns_the_cheap_one_is_kept(name, cheap, dear):
    frame = planted(columns=4, useful=1, shift=6).assign(twin=lambda frame: frame.x0)
    assert run(
        frame, optimizer=name, feature_costs={cheap: 1, dear: 100}, validation=NO_VALIDATION
    ).features.selected == [cheap]


@pytest.mark.parametrize("name", ["auto", "imfo", "bpso", "svb_bpso", "random"])
def test_the_tradeoff_climbs_by_cost_and_holds_the_returned_subset(name):
    frame = planted(columns=6, useful=4, shift=1.5)
    frame.iloc[::2, 0] += 3
    costs = {"x0": 1000}
    result = run(frame, optimizer=name, feature_costs=costs, size_weight=0.3, validation=NO_VALIDATION)
    listed = [sum(costs.get(name, 1) for name in subset.selected) for subset in result.tradeoff]
    assert listed == sorted(listed) == [subset.cost for subset in result.tradeoff]
    assert listed[0] < 1000
    assert result.features.selected in [subset.selected for subset in result.tradeoff]


@pytest.mark.parametrize(
    "spec, named",
    [
        ({"min_features": 11}, "min_features"),
        ({"min_features": 3, "max_features": 2}, "min_features"),
        ({"always_include": ["x1", "x2"], "max_features": 1}, "always_include"),
        ({"always_include": ["class"]}, "the target"),
        ({"always_include": ["x1"], "exclude": ["x1"]}, "both name"),
        ({"max_cost": 0.5}, "cheapest"),
        ({"feature_costs": {"x99": 1}}, "x99"),
        ({"optimizer": "all_features", "max_features": 3}, "select_features"),
    ],
)
def test_limits_that_cannot_be_met_are_refused(spec, named):
    with pytest.raises(InvalidInput, match=named):
        run(planted(), **spec)
