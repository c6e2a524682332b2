"""One step of each paper's method, worked out by hand."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from swarmsift.optimizers.algorithms import bpso, fafs, imfo, issa, mfo, nofafs, qpaco, ssa, svb_bpso
from swarmsift.optimizers.algorithms.shared import ants
from swarmsift.optimizers.algorithms.shared.moves import Elite
from swarmsift.optimizers.search import Search
from swarmsift.tables.separation import f_scores
from tests.core.test_kernels import problem, scorer_for


class Fixed:
    """A generator whose every draw lies at the same point of its range."""

    def __init__(self, at):
        self.at = at

    def random(self, size=None):
        return self.at if size is None else np.full(size, self.at)

    def uniform(self, low, high, size):
        return np.full(size, low + self.at * (high - low))

    def integers(self, low, high, size):
        return np.full(size, low)

    def normal(self, size):
        return np.ones(size)


def sphere(dimension=1, population=2, low=-5.0, high=5.0):
    return Search(lambda x: (x**2).sum(axis=1), np.full(dimension, low), np.full(dimension, high), population, 10)


def test_imfo_feedback():
    # alpha = (0.4 - 0.2) * 0.5 + 0.2 = 0.3. Only moth 2 has a fitter peer.
    moved = imfo.feedback(np.array([[1.0], [3.0]]), np.array([0.2, 0.4]), np.array([2.0]), 1, Fixed(0.5), imfo.Params())
    assert moved.ravel() == pytest.approx([1 + 0.3 + 0.731059, 3 - 0.3 - 0.6 + 0.880797], abs=1e-6)


def test_imfo_spiral():
    # At t = 5 of 10, l = -1.5 + 0.8 * 2.5 = 0.5, so exp(l) cos(2 pi l) = -1.648721; two of three flames burn.
    flames = Elite(3, np.array([[4.0], [2.0], [9.0]]), np.array([0.2, 0.1, 0.3]))
    moved = mfo.circled(np.array([[1.0], [5.0], [0.0]]), flames, 5, 10, Fixed(0.8), imfo.Params(), inertia=0.6)
    assert moved.ravel() == pytest.approx([1.2 - 1.4 * 1.648721, 2.4 - 1.648721, 2.4 - 4 * 1.648721], abs=1e-5)


def test_imfo_starts_on_henon_orbits():
    x = imfo.henon_start(sphere(6, 3, 0, 1), np.random.default_rng(0)) * 2.558 - 1.285
    assert x[:, 2:] == pytest.approx(1 - 1.4 * x[:, 1:-1] ** 2 + 0.3 * x[:, :-2])


def test_nofafs_move():
    # The distance is 0.5, so the pull is exp(-0.25) = 0.778801. The brighter firefly stays.
    flies = np.array([[0.2, 0.2], [0.5, 0.6]])
    moved = fafs.flown(flies, np.array([0.3, 0.1]), np.random.default_rng(0), nofafs.Params(alpha=0))
    assert moved.ravel() == pytest.approx([0.2 + 0.3 * 0.778801, 0.2 + 0.4 * 0.778801, 0.5, 0.6], abs=1e-6)


def test_nofafs_opposes_the_worst_that_lie_apart():
    flies, fitness = np.array([[0.9], [0.85], [0.3], [0.1]]), np.array([0.81, 0.7225, 0.09, 0.01])
    worst = nofafs.spread_out_worst(flies, fitness, nofafs.Params(opposed_share=0.5))
    assert worst == [0, 2]  # 0.85 is within R = 0.1 of 0.9
    assert nofafs.oppose(sphere(low=0, high=1), flies[worst], fitness[worst])[0].ravel() == pytest.approx([0.1, 0.3])


def test_qpaco_deposit_evaporates_and_expires():
    # D = N = 2: the better ant lays 1 * D / N = 1 on its edge, and the worse nothing.
    trail = qpaco.Trail(2, qpaco.Params(evaporation=0.5, lifetime=2))
    edges = ants.edges_of(np.array([[0, 1], [1, 0]]), np.array([[True, False], [True, True]]))
    assert edges.tolist() == [[1 * 4 + 2], [3 * 4 + 1]]
    seen = []
    for fitness in ([0.1, 0.3], [0.3, 0.1], [0.3, 0.1]):
        trail.update(edges, np.array(fitness))
        seen.append(trail.pheromone[1, 2])
    assert seen == pytest.approx([1.05, 0.525, 0.0125])


def test_qpaco_heuristic_and_transition():
    # Class means 1 and 5 about 3, each with variance 2: (4 + 4) / (2 + 2).
    rows = scorer_for(np.array([[0], [2], [4], [6]], np.float32), np.array([0, 0, 1, 1]), np.arange(4), "knn").rows
    assert f_scores(rows) == pytest.approx([2])
    order, masks = ants.walk(np.tile([1.0, 1, 1, 3, 2, 2], (6, 1)), 30_000, np.random.default_rng(0))
    from_first = order[:, 0] == 0
    assert ((order[:, 1] == 1) & masks[:, 1])[from_first].mean() == pytest.approx(3 / 8, abs=0.015)
    assert (np.sort(order) == [0, 1, 2]).all()


def test_svb_bpso_kernel_width():
    # From (0, 0): 5 and 10 with both columns, 3 and 6 with the first. Row 3 is no support vector.
    values = np.array([[3, 4], [0, 0], [6, 8], [50, 50]], np.float32)
    rows = scorer_for(values, np.array([1, 0, 1, 0]), np.arange(4), "svm").rows
    found = svb_bpso.gammas(rows, np.arange(3), np.array([[True, True], [True, False]]))
    assert found == pytest.approx([1 / (2 * 7.5**2), 1 / (2 * 4.5**2)])


def test_svb_bpso_swarm_step():
    class OneParticle:
        best = np.array([True, False, True])

        def random_masks(self, rng):
            return np.array([[False, True, False]])

        def evaluate_masks(self, masks, judge):
            return np.zeros(1)

    swarm = bpso.Swarm(OneParticle(), Fixed(0.5), svb_bpso.Params())
    swarm.velocity, swarm.bests = np.array([[3.0, 0.5, -1.5]]), np.array([[True, True, False]])
    swarm.step()
    assert swarm.velocity.tolist() == [[4, -0.5, -0.5]]  # 3 + 1 + 1 is clipped
    assert swarm.masks.tolist() == [[True, False, False]]


def test_issa_refraction_and_spiral():
    # omega = 1 + (2 * 0.75 - 1) * 0.5 about the middle 5; s = exp(4.5 * 0.5) * cos(pi).
    opposite = issa.refracted(sphere(low=0, high=10), np.array([[3.0]]), 0.5, Fixed(0.75), issa.Params())
    assert opposite.item() == pytest.approx(5 + 1.25 * 2)
    assert issa.spiral(1, 0.5, Fixed(0.75), issa.Params()).item() == pytest.approx(-9.487736)


def test_issa_producer_and_followers():
    flock = ssa.Flock(sphere(population=4), Fixed(0.5), issa.Params())
    flock.bests = np.array([[4.0], [1.0], [2.0], [3.0]])
    flock.fitness = flock.bests.ravel() ** 2
    producers, fitness = flock.move_producers(10)
    assert producers.item() == pytest.approx(0.818731)  # exp(-1 / (0.5 * 10))
    flock.follow(producers, fitness, reach=0.5)
    assert flock.bests.ravel() == pytest.approx([0.818731, 0.818731 + 0.5 * 1.181269, 0.5 * np.exp(1 / 9), 0.5])


def test_svm_rfe_scores_match_the_formula_on_libsvm_multipliers():
    values, labels, folds = problem(0, rows=90, classes=3, columns=4)
    fitter, mask = (
        scorer_for(values, labels, folds, "svm").trained_on("all", np.arange(90), np.arange(0)),
        np.ones(4, bool),
    )
    expected = np.zeros(4)
    for absent in range(3):
        model = SVC(C=5, gamma=2).fit(values[labels != absent], labels[labels != absent])
        c, vectors = model.dual_coef_[0], model.support_vectors_
        expected += [
            c @ (rbf_kernel(vectors, gamma=2) - rbf_kernel(np.delete(vectors, j, 1), gamma=2)) @ c / 2 for j in range(4)
        ]
    assert fitter.sensitivities(mask, np.array([5.0, 2])) == pytest.approx(expected, rel=0.02, abs=0.02)
