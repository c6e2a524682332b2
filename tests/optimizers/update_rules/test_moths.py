"""MFO and IMFO."""

from math import exp

import numpy as np
import pytest
from pytest import approx

from swarmsift.optimizers.algorithms import imfo
from tests.optimizers.update_rules.scripted import Draws, column, placing, positions_tried

HALF_TURN = -exp(0.5)  # exp(l) cos(2 pi l) at l = 0.5
SIGMOID_1 = 0.7310586
SIGMOID_2 = 0.8807971


def test_mfo_spirals_round_ever_fewer_flames():
    # l = -1.5 + 0.8 * 2.5 = 0.5 in the first iteration, and -2 + 3 / 3 = -1 in the second.
    draws = Draws(placing(column(1, 2, 4)), 0.8, 1 / 3)
    _, first, second = positions_tried("mfo", draws, [[2, 1, 3], [5, 5, 0]], iterations=2)
    # Two flames burn, at 2 and at 1. The third moth shares the last, but its distance is to its own, at 4.
    assert first == approx(column(1 * HALF_TURN + 2, 1 * HALF_TURN + 1, 0 * HALF_TURN + 1))
    flames = column(1, 2, 1)  # the third moth's, then the two best of the start
    assert second == approx(abs(flames - first) * exp(-1) + flames[0])


def test_imfo_starts_on_henon_orbits():
    start, _ = positions_tried("imfo", np.random.default_rng(0), [[1, 2, 3]], dimension=6, box=(-1.285, 1.273))
    assert start[:, 2:] == approx(1 - 1.4 * start[:, 1:-1] ** 2 + 0.3 * start[:, :-2])


@pytest.fixture
def moths_at_1_and_3(monkeypatch):
    monkeypatch.setattr(imfo, "henon_start", lambda search, rng: column(1, 3))


def test_imfo_keeps_better_feedback_moves_then_spirals_with_inertia(moths_at_1_and_3):
    # alpha = 0.2 + 0.5 * (0.4 - 0.2) = 0.3, and l = -1.25 + 2.25 * 7 / 9 = 0.5.
    _, trials, flown = positions_tried("imfo", Draws(1, 0.5, 7 / 9), [[0.2, 0.4], [0.3, 0.1]], iterations=4)
    kept = 3 + 0.3 * (1 - 3) + 0.3 * (1 - 3) + SIGMOID_2  # only the second moth has a fitter peer
    assert trials == approx(column(1 + SIGMOID_1, kept))
    moths = column(1, kept)
    flames = column(kept, 1)
    inertia = 0.4 + 0.4 * 3 / 4
    assert flown == approx(abs(flames - inertia * moths) * HALF_TURN + inertia * flames, abs=1e-6)


def test_imfo_other_readings_of_the_paper(moths_at_1_and_3):
    options = {"step": "uniform", "drift": "iteration", "greedy": False}
    _, flown = positions_tried("imfo", Draws(1, 0.25, 7 / 9), [[0.2, 0.4]], iterations=4, **options)
    trials = column(1, 3 + 0.25 * -4) + SIGMOID_1  # which are never evaluated
    flames = column(1, 3)
    assert flown == approx(abs(flames - 0.7 * trials) * HALF_TURN + 0.7 * flames)
