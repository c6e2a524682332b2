"""FAFS and NOFAFS. Their compiled move needs a real generator, so a twin of it tells the draws."""

from math import dist, exp

import numpy as np
import pytest
from pytest import approx

from swarmsift.optimizers.algorithms import nofafs
from tests.optimizers.update_rules.scripted import column, positions_tried


@pytest.mark.parametrize(("params", "gamma"), [({}, 1), ({"absorption": "1/D"}, 1 / 2)])
@pytest.mark.parametrize(("name", "fitness"), [("fafs", [[1, 2, 3]]), ("nofafs", [[1, 2, 3], [9, 9, 9]])])
def test_a_firefly_moves_towards_each_brighter_one(name, fitness, params, gamma):
    twin = np.random.default_rng(1)
    brightest, middle, dimmest = twin.random((3, 2))

    def towards(brighter, x):
        return np.clip(x + exp(-gamma * dist(x, brighter) ** 2) * (brighter - x) + 0.2 * (twin.random(2) - 0.5), 0, 1)

    expected = [towards(brightest, brightest), towards(brightest, middle), towards(middle, towards(brightest, dimmest))]
    tried = positions_tried(name, np.random.default_rng(1), fitness, dimension=2, box=(0, 10), **params)
    assert tried[-1] == approx(10 * np.array(expected))


def motionless_nofafs(fitness):
    return positions_tried("nofafs", np.random.default_rng(0), fitness, box=(0, 1), alpha=0, beta0=0)


def test_nofafs_starts_from_the_opposites_that_are_no_worse():
    start, opposites, kept = motionless_nofafs([[2, 2, 2], [1, 2, 3]])
    assert opposites == approx(1 - start)
    assert kept == approx(np.array([opposites[0], opposites[1], start[2]]))


def test_nofafs_opposes_the_worst_after_every_five_stalled_iterations():
    stalled = [[1, 3, 2]] * 5
    tried = motionless_nofafs([[1, 3, 2], [9, 9, 9], *stalled, [2.5], *stalled])
    assert [len(batch) for batch in tried[2:]] == [3, 3, 3, 3, 3, 1] * 2
    start = tried[0]
    assert tried[7] == approx(1 - start[[1]])
    assert tried[8] == approx(np.array([start[0], 1 - start[1], start[2]]))


def test_nofafs_passes_over_a_firefly_near_one_already_chosen():
    flies = np.repeat(column(0.9, 0.81, 0.79, 0.1), 4, axis=1)  # R = 0.2; the second and third are 0.18 and 0.22 away
    assert nofafs.spread_out_worst(flies, np.array([4, 3, 2, 1]), nofafs.Params(opposed_share=0.5)) == [0, 2]
