"""SSA and ISSA. Of five sparrows, one is a producer and one a scout, and ranks 3 to 5 starve."""

from math import cos, exp, pi

from pytest import approx

from tests.optimizers.update_rules.scripted import Draws, column, placing, positions_tried

START = column(4, 1, 2, 3, 5)
FITNESS = [4, 1, 2, 3, 5]
SAFE = [0.79, 0.75]  # no alarm, and r = 1 - 0.75
FOLLOW = [0.5, 0.25]  # Q = 0.5, and the sign is minus
STARVING = [0.5 * exp((5 - 3) / 3**2), 0.5 * exp((5 - 4) / 4**2), 0.5 * exp(0)]
PRODUCER = 1 * exp(-1 / (0.25 * 10))


def one_iteration(scout):
    draws = Draws(placing(START), *SAFE, *FOLLOW, scout, 0.5, 0.75, *SAFE)  # the scout has Q = K = 0.5
    return positions_tried("ssa", draws, [FITNESS, [0.5], [9, 9, 9, 9]])


def test_ssa_producer_and_followers():
    _, producers, followers, _ = one_iteration(scout=0)
    assert producers.item() == approx(PRODUCER)
    assert followers == approx(column(PRODUCER - abs(2 - PRODUCER), *STARVING))


def test_ssa_producer_scatters_on_an_alarm():
    _, producers = positions_tried("ssa", Draws(placing(START), 0.81, -0.3), [FITNESS])
    assert producers.item() == approx(1 - 0.3)


def test_ssa_worse_scout_flees_to_the_best():
    # Its move as a follower was worse, so it starts from 4.
    assert one_iteration(scout=3)[-1].item() == approx(PRODUCER + 0.5 * abs(4 - PRODUCER))


def test_ssa_best_scout_steps_aside():
    assert one_iteration(scout=0)[-1].item() == approx(PRODUCER + 0.5 * abs(PRODUCER - 5) / (0.5 - 5))


def test_issa_followers_spiral_round_the_refracted_producer():
    box = (0, 10)
    draws = Draws(placing(START, box), *SAFE, 0.25, 0.55, *FOLLOW)  # omega = 1 - 0.5 * t / T, and l = 0.1
    _, producers, opposites, followers = positions_tried("issa", draws, [FITNESS, [0.5], [0.4]], iterations=2, box=box)
    assert producers.item() == approx(exp(-1 / (0.25 * 2)))
    opposite = 5 + 0.75 * (5 - exp(-2))
    assert opposites.item() == approx(opposite)
    reach = exp((5 - 1 / 2) * 0.1) * cos(2 * pi * 0.1)
    assert followers[0].item() == approx(opposite - reach * abs(2 - opposite))
    assert followers[1:] == approx(reach * column(*STARVING))
