"""A job's random numbers. Each purpose has a stream of its own, so one seed gives every optimizer the same splits."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    OUTER_FOLDS = 0
    INNER_FOLDS = 1
    FIT_SAMPLE = 2
    SEARCH = 3
    INTERVALS = 4
    CALIBRATION = 5
    EVIDENCE = 6

    def generator(self, seed: int, split_number: int = 0) -> np.random.Generator:
        return np.random.default_rng([seed, self.value, split_number])
