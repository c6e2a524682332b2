"""Walks down the rows from the highest score for a class to the lowest. Rows with equal scores enter together.

`scores` and `orders` are (candidates, judged classes, rows). An order lists the rows from the lowest score up.
"""

import numpy as np

from swarmsift.compiled import inline, kernel

ROW_BITS = 32
_TINY = 1e-300  # keeps 0 / 0 at 0 while only rows without weight have entered


@kernel
def sort_keys(bits: np.ndarray, keys: np.ndarray) -> None:
    """From float32 scores viewed as int32: integers that sort as the scores do, and end in the row's number."""
    for case in range(len(bits)):
        for row in range(bits.shape[1]):
            own = np.int64(bits[case, row])
            rising = own ^ 0x7FFFFFFF if own < 0 else own  # the bits of a negative float rise as it falls
            keys[case, row] = rising << ROW_BITS | row


@inline
def _ends_a_tie(scores: np.ndarray, order: np.ndarray, place: int) -> bool:
    return place == 0 or scores[np.uint64(order[np.uint64(place)])] != scores[np.uint64(order[np.uint64(place - 1)])]


@inline
def _gains(members: float, others: float, new_members: float, new_others: float) -> tuple[float, float]:
    """What a tie adds to the pairs won and to the sum of precisions. `members` and `others` include it."""
    return new_others * (members - new_members / 2), new_members * members / (members + others + _TINY)


@kernel
def sweep_candidates(
    scores: np.ndarray, orders: np.ndarray, truth: np.ndarray, classes: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Fills `out`, (4, judged classes, candidates), with the fields of `Curves`."""
    for candidate in range(len(scores)):
        for at in range(len(classes)):
            own_scores, order, label = scores[candidate, at], orders[candidate, at], classes[at]
            members = others = new_members = new_others = pairs_won = precisions = 0.0
            for place in range(len(truth) - 1, -1, -1):
                row = np.uint64(order[np.uint64(place)])
                as_member = weights[row] * (truth[row] == label)
                new_members += as_member
                new_others += weights[row] - as_member
                if _ends_a_tie(own_scores, order, place):
                    members += new_members
                    others += new_others
                    won, precision = _gains(members, others, new_members, new_others)
                    pairs_won += won
                    precisions += precision
                    new_members = new_others = 0.0
            for field, value in enumerate((members, others, pairs_won, precisions)):
                out[field, at, candidate] = value


@kernel
def sweep_weightings(
    scores: np.ndarray, orders: np.ndarray, truth: np.ndarray, classes: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """The same for one candidate, under `weights` of shape (rows, weightings) side by side. `out` starts at 0."""
    width = weights.shape[1]
    new_members, new_others = np.zeros(width), np.zeros(width)
    for at in range(len(classes)):
        members, others, pairs_won, precisions = out[0, at], out[1, at], out[2, at], out[3, at]
        own_scores, order = scores[0, at], orders[0, at]
        for place in range(len(truth) - 1, -1, -1):
            row = order[place]
            if truth[row] == classes[at]:
                for case in range(width):
                    new_members[case] += weights[row, case]
            else:
                for case in range(width):
                    new_others[case] += weights[row, case]
            if _ends_a_tie(own_scores, order, place):
                _enter(members, others, pairs_won, precisions, new_members, new_others)


@inline
def _enter(
    members: np.ndarray,
    others: np.ndarray,
    pairs_won: np.ndarray,
    precisions: np.ndarray,
    new_members: np.ndarray,
    new_others: np.ndarray,
) -> None:
    for case in range(len(members)):
        members[case] += new_members[case]
        others[case] += new_others[case]
        won, precision = _gains(members[case], others[case], new_members[case], new_others[case])
        pairs_won[case] += won
        precisions[case] += precision
        new_members[case] = new_others[case] = 0.0
