"""ACOFS, ABACO and QPACO."""

from math import sqrt

import numpy as np
import pytest
from pytest import approx

from swarmsift.optimizers.algorithms import qpaco
from swarmsift.optimizers.algorithms.shared import ants
from tests.optimizers.update_rules.scripted import Draws, assert_chances, masks_tried, setting

# The F-scores are (4 + 4) / (2 + 2) = 2 and (1 + 1) / (2 + 2) = 0.5, so dropping has the appeal 0.5 * 1.25.
VALUES = [[0, 0], [2, 2], [4, 2], [6, 4]]
DROP_APPEAL = 0.625
CORRELATION = 12 / sqrt(20 * 8)
EVAPORATED = 0.1 * (1 - 0.049)  # what is left of the first pheromone; ants see at least 0.1


def chance(pheromone, heuristic, other_pheromone, other_heuristic):
    weight = pheromone * sqrt(heuristic)
    return weight / (weight + other_pheromone * sqrt(other_heuristic))


def test_acofs_keeps_a_feature_by_pheromone_and_f_score():
    def second_masks(draws):
        return masks_tried("acofs", Draws(setting("10", "11"), draws), [[0.2, 0.4]], values=VALUES)[-1]

    best_ant = 0.8 / 1.01 / 2 + 0.1
    other_ant = 0.6 / 1.02 / 2
    keep_first = chance(EVAPORATED + best_ant + other_ant, 2, 0.1, DROP_APPEAL)
    keep_second = chance(EVAPORATED + other_ant, 0.5, EVAPORATED + best_ant, DROP_APPEAL)
    assert_chances(second_masks, [keep_first, keep_second])


@pytest.mark.parametrize(
    ("name", "drop_chance"),
    [
        # The best ant alone lays its accuracy.
        ("abaco", chance(0.1, CORRELATION, EVAPORATED + 0.9, 1 - CORRELATION)),
        # The ants have the qualities 0, 1 and 0.5, and each lays its quality times D / N.
        ("qpaco", chance(EVAPORATED + 0.5 * 2 / 3, DROP_APPEAL, EVAPORATED + 1 * 2 / 3, 0.5)),
    ],
)
def test_a_graph_colony_chooses_by_pheromone_and_heuristic(name, drop_chance):
    def drops_the_second_feature(draw):
        start = 0.3  # node 1 of 4, which keeps the first feature
        only_the_second_ant_keeps = [[start, 0.01], [start, 0.99], [start, 0.01]]
        rng = Draws(only_the_second_ant_keeps, [start, draw])
        masks = masks_tried(name, rng, [[0.3, 0.1, 0.2]], values=VALUES)[-1]
        assert masks[:, 0].all()
        return ~masks[:, 1]

    assert_chances(drops_the_second_feature, drop_chance)


def test_qpaco_deposit_evaporates_and_expires():
    # D = N = 2: the better ant lays 1 * D / N = 1 on its edge, and the worse nothing.
    trail = qpaco.Trail(2, qpaco.Params(evaporation=0.5, lifetime=2))
    edges = ants.edges_of(np.array([[0, 1], [1, 0]]), np.array([[True, False], [True, True]]))
    assert edges.tolist() == [[1 * 4 + 2], [3 * 4 + 1]]
    seen = []
    for fitness in ([0.1, 0.3], [0.3, 0.1], [0.3, 0.1]):
        trail.update(edges, np.array(fitness))
        seen.append(trail.pheromone[1, 2])
    assert seen == approx([1.05, 0.525, 0.0125])


def test_an_ant_chooses_among_both_nodes_of_every_unvisited_feature():
    tours, masks = ants.walk(np.tile([1.0, 1, 1, 3, 2, 2], (6, 1)), 30_000, np.random.default_rng(0))
    from_first = tours[:, 0] == 0
    keeps_second_next = (tours[:, 1] == 1) & masks[:, 1]
    assert keeps_second_next[from_first].mean() == approx(3 / (1 + 3 + 2 + 2), abs=0.015)
    assert (np.sort(tours) == [0, 1, 2]).all()
