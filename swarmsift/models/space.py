"""A classifier's parameters as the kernels take them: two numbers, (C, gamma), (C, 0), (k, 0) or (0, 0)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Bounds = float | list[float]

DEFAULT_RANGES: dict[str, dict[str, list[float]]] = {
    "svm": {"C": [2.0**-5, 2.0**15], "gamma": [2.0**-15, 2.0**3]},
    # Past this C, a linear fit takes scikit-learn minutes and changes nothing.
    "linear_svm": {"C": [2.0**-7, 2.0**7]},
    "knn": {"k": [1, 15]},
    "cart": {},
}
# For methods that look for gamma around 1 / (summed variance), wherever that lies.
ANY_GAMMA = [1e-20, 1e12]


@dataclass(frozen=True)
class ParameterBox:
    names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, bounds: dict[str, Any], largest_k: int) -> "ParameterBox":
        box = np.zeros((2, 2))
        for at, (name, value) in enumerate(bounds.items()):
            box[at] = np.minimum(value, largest_k) if name == "k" else value
        return cls(tuple(bounds), box[:, 0], box[:, 1])

    @property
    def searched(self) -> np.ndarray:
        return np.flatnonzero(self.low < self.high)

    def clip(self, parameters: np.ndarray) -> np.ndarray:
        return np.clip(np.rint(parameters) if "k" in self.names else parameters, self.low, self.high)

    def decode(self, shares: np.ndarray) -> np.ndarray:
        """`shares` is (candidates, searched parameters) in [0, 1]."""
        parameters = np.repeat(self.low[None], len(shares), axis=0)
        for share, at in zip(shares.T, self.searched):
            low, high = self.low[at], self.high[at]
            if self.names[at] == "k":
                parameters[:, at] = np.minimum(np.floor(low + share * (high - low + 1)), high)
            else:
                # The papers search the kernel's width, which falls as gamma rises.
                value = low * (high / low) ** (1 - share if self.names[at] == "gamma" else share)
                parameters[:, at] = np.minimum(value, high)
        return parameters

    def named(self, parameters: np.ndarray) -> dict[str, Any]:
        return {name: int(value) if name == "k" else float(value) for name, value in zip(self.names, parameters)}
