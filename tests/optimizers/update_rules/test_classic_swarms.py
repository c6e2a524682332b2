"""Differential evolution, grey wolves, whales, particles and random search."""

from math import exp

import numpy as np
import pytest
from pytest import approx

from tests.optimizers.update_rules.scripted import Draws, column, placing, positions_tried


def test_de_mutates_crosses_and_keeps_what_is_no_worse():
    start = placing([[1, -1], [2, -2], [4, -4], [8, -8]])
    next_three = [0.1, 0.2, 0.3]  # a, b and c are the three members that follow
    crossover = [[0.95, 0.89], [0.95, 0.91], [0.95, 0.89], [0.95, 0.91]]
    iteration = [next_three, crossover, 0]  # coordinate 0 is the one that always crosses
    fitness = [[1, 1, 1, 1], [0, 1, 2, 2]]
    _, first, second = positions_tried("de", Draws(start, *iteration * 2), fitness, dimension=2)
    # The mutants are 2 + (4 - 8) / 2, 4 + (8 - 1) / 2, 8 + (1 - 2) / 2 and 1 + (2 - 4) / 2.
    assert first == approx(np.array([[0, 0], [7.5, -2], [7.5, -7.5], [0, -8]]))
    # The better trial and the equal one were kept, so the members are 0, 7.5, 4 and 8.
    assert second[:, 0] == approx([7.5 + (4 - 8) / 2, 4 + (8 - 0) / 2, 8 + (0 - 7.5) / 2, 0 + (7.5 - 4) / 2])


def test_gwo_follows_the_three_best_so_far_as_a_falls():
    draws = Draws(placing(column(1, 2, 3, 6)), (0.75, 0.25), (0.75, 0.25))  # A = a / 2 and C = 1 / 2
    _, first, second = positions_tried("gwo", draws, [[1, 2, 3, 4], [9, 9, 9, 0]], iterations=4)
    # a = 1.5. The leaders 1, 2 and 3 have the mean 2, and the mean of |L / 2 - x| is 1/3, 1, 2 and 5.
    assert first == approx(2 - 0.75 * column(1 / 3, 1, 2, 5))
    # a = 1. The leaders are now -1.75, 1 and 2, and the first wolf is at 1.75.
    assert second[0, 0] == approx((-1.75 + 1 + 2) / 3 - 0.5 * (2.625 + 1.25 + 0.75) / 3)


def test_woa_encircles_spirals_and_explores():
    # At a = 1.5, A is 0.75, 0.75 and 1.2. C and l are 0.5. The best whale is at 1, and the random one at 3.
    moves = (column(0.75, 0.75, 0.9), 0.25, 0.75, column(0.51, 0.49, 0.51))
    _, moved = positions_tried("woa", Draws(placing(column(1, 3, 4)), moves, 1), [[1, 2, 3]], iterations=4)
    encircling = 1 - 0.75 * abs(0.5 * 1 - 1)
    spiralling = abs(1 - 3) * -exp(0.5) + 1
    exploring = 3 - 1.2 * abs(0.5 * 3 - 4)
    assert moved == approx(column(encircling, spiralling, exploring))


@pytest.mark.parametrize("name", ["pso", "psofs"])
def test_pso_velocity_has_a_limit_a_falling_inertia_and_two_pulls(name):
    pulls = (0.25, 0.75)  # 0.5 (p - x) + 1.5 (g - x)
    draws = Draws(placing(column(-9, 2)), pulls, pulls, pulls)
    _, first, second, third = positions_tried(name, draws, [[2, 1], [3, 1], [0, 1]], iterations=5)
    assert first == approx(column(-9 + 10, 2))  # 1.5 * 11 is cut to half the range
    assert second == approx(column(1 + 0.7 * 10 + 0.5 * (-9 - 1) + 1.5 * (2 - 1), 2))  # p is still -9
    assert third == approx(column(4.5 + 0.6 * 3.5, 2 + 1.5 * (4.5 - 2)))  # p and g are 4.5


def test_random_search_draws_its_whole_budget_uniformly():
    [tried] = positions_tried("random", np.random.default_rng(3), [[0] * 7], dimension=2, iterations=1, box=(2, 6))
    assert tried == approx(np.random.default_rng(3).uniform(2, 6, (7, 2)))
