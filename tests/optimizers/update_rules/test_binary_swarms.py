"""The binary particle swarms, butterflies and gravitational search."""

from math import exp

import numpy as np
import pytest
from scipy.special import expit

from tests.optimizers.update_rules.scripted import Draws, assert_chances, column, digits, masks_tried, placing, setting

PULLS = (0.25, 0.75)  # 0.5 (p - x) + 1.5 (g - x)


@pytest.mark.parametrize(("name", "limit"), [("bpso", 4), ("bpso_svm", 4), ("svb_bpso", 4), ("catfish_bpso", 6)])
def test_bpso_sets_a_bit_by_the_sigmoid_of_its_velocity(name, limit):
    def after_two_steps(draws):
        velocity = placing([[0, 1, 2], [3.5, 0.5, -1]], (-limit, limit))
        rng = Draws(setting("101", "010"), velocity, (*PULLS, setting("101", "001")), (*PULLS, draws))
        return masks_tried(name, rng, [[1, 2], [1, 3]], n_features=3)[-1]

    # The first particle is the best, so nothing pulls it. The second gains 1.5 (1, -1, 1) from g, then
    # 1.5 (1, 0, 0) from g and 0.5 (0, 1, -1) from its own best.
    assert_chances(after_two_steps, expit([[0, 1, 2], [limit, -0.5, 0]]))


@pytest.mark.parametrize(("coin", "catfish", "velocity"), [(0.49, "111", [0, -1.5, 0]), (0.51, "000", [1.5, 0, 1.5])])
def test_catfish_replaces_the_worst_after_three_stalled_iterations(coin, catfish, velocity):
    def after_the_restart(draws):
        masks = setting("101", "010")
        rng = Draws(masks, 0.75, *[(*PULLS, masks)] * 3, coin, (*PULLS, draws))
        *_, restarted, moved = masks_tried("catfish_bpso", rng, [[1, 2]] * 4 + [[5]], n_features=3)
        assert digits(restarted) == [catfish]
        return moved[1]

    assert_chances(after_the_restart, expit(velocity))  # at rest and on its own best, it is pulled by g alone


def test_sbboa_flies_by_fragrance_and_keeps_what_is_no_worse():
    def after_two_flights(draws):
        flight = [(column(0.81, 0.79), 0.5), (1, 0)]  # one local and one global; r = 0.5, j = 1 and k = 0
        rng = Draws(setting("10", "01"), *flight, setting("01", "11"), *flight, draws)
        return masks_tried("sbboa", rng, [[0.2, 0.5], [0.3, 0.5]], n_features=2, iterations=4)[-1]

    best = np.array([1, 0])  # its move was worse
    other = np.array([1, 1])  # its move was as good
    power = 0.1 + 0.2 * 2 / 4
    local = best + (0.25 * other - best) * 0.01 * 0.2**power
    towards_best = other + (0.25 * best - other) * 0.01 * 0.5**power
    assert_chances(after_two_flights, expit([local, towards_best]))


def test_ibgsa_flips_by_gravity_and_by_the_length_of_the_stall():
    fitness = [0.1, 0.2, 0.4]  # the masses are 0.6, 0.4 and 0

    def flips_in_the_third_iteration(draws):
        motionless = [0.5, 0.25, 1.0]  # r = 0.5 in a pull, a quarter of the velocity stays, and no bit flips
        rng = Draws(setting("1100", "1010", "0011"), *motionless * 2, 0.5, 0.25, draws)
        tried = masks_tried("ibgsa", rng, [fitness] * 3, n_features=4, iterations=4)
        return tried[-1] ^ tried[0]

    # M (x_j - x) / R, towards the best agent and towards the second.
    to_best = 0.6 * np.array([[0, 0, 0, 0], [0, 2, -2, 0], [1, 1, -1, -1]])
    to_second = 0.4 * np.array([[0, -2, 2, 0], [0, 0, 0, 0], [2, 0, 0, -2]])
    velocity = 0
    for gravity, pull in [(0.75, to_best + to_second), (0.5, to_best + to_second), (0.25, to_best)]:
        velocity = 0.25 * velocity + gravity * 0.5 * pull
    floor = 1 - exp(-2 / 500)
    assert_chances(flips_in_the_third_iteration, floor + (1 - floor) * abs(np.tanh(velocity)))


def test_ibgsa_agent_moves_only_if_no_worse():
    flip_all = [0.5, 0.5, -1.0]
    flip_none = [0.5, 0.5, 1.0]
    rng = Draws(setting("10", "10", "10"), *flip_all, *flip_none)
    assert digits(masks_tried("ibgsa", rng, [[2, 2, 2], [1, 2, 3]], n_features=2)[-1]) == ["01", "01", "10"]
