"""Rough costs, in multiplications, by which a job shares out threads and time."""

WORK_PER_SECOND = 1e10  # of one core
NEGLIGIBLE_WORK = WORK_PER_SECOND / 100
_WORK_PER_DISTANCE = 20  # besides its columns


def distance_work(n_rows: int, n_columns: int) -> float:
    """Of the distances between all pairs of rows, in half of the columns."""
    return n_rows**2 / 2 * (n_columns / 2 + _WORK_PER_DISTANCE)
