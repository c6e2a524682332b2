"""Imputing, scaling and one-hot coding, learnt from training rows, as the exported pipeline does them."""

import numpy as np

MOST_CATEGORIES = 100
N_QUANTILES = 1000
_LARGEST = 1e15  # its square, summed over the columns, still fits a float32


def kept_categories(codes: np.ndarray) -> np.ndarray:
    """The commonest get a column each. A rarer, new or missing one is all zeros."""
    found, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return np.sort(found[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]) if len(found) else np.zeros(1)


def _medians(numbers: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    medians = np.zeros(len(numbers))
    ranked = np.sort(numbers[wanted], axis=1)
    known = np.count_nonzero(~np.isnan(ranked), axis=1)[:, None]
    middle = np.take_along_axis(ranked, np.hstack([(known - 1) // 2, known // 2]), axis=1)
    medians[wanted] = np.nan_to_num(middle.mean(axis=1))
    return medians


def _scale_by_quantile(numbers: np.ndarray, n_train: int) -> None:
    shares = np.linspace(0, 1, min(n_train, N_QUANTILES))
    ranked = np.sort(numbers[:, :n_train], axis=1)
    places, whole = shares * (n_train - 1), np.arange(n_train)
    for cells, known in zip(numbers, ranked):
        marks = known if len(shares) == n_train else np.interp(places, whole, known)
        middle = (np.interp(cells, marks, shares) - np.interp(-cells, -marks[::-1], -shares[::-1])) / 2
        cells[:] = np.where(cells <= marks[0], 0, np.where(cells >= marks[-1], 1, middle))


def _scale(numbers: np.ndarray, n_train: int, scaling: str) -> None:
    """In place. Every column is also centred: that moves no distance, and spares float32's digits."""
    gaps = np.isnan(numbers)
    np.copyto(numbers, _medians(numbers[:, :n_train], gaps.any(axis=1))[:, None], where=gaps)
    if scaling == "quantile":
        _scale_by_quantile(numbers, n_train)
    np.clip(numbers, -1e150, 1e150, out=numbers)
    train = numbers[:, :n_train]
    extent = np.ptp(train, axis=1)
    numbers -= train.mean(axis=1, keepdims=True)
    if scaling in ("minmax", "standard"):
        unit = extent if scaling == "minmax" else train.std(axis=1)
        numbers /= np.where((extent > 0) & (unit > 0), unit, 1)[:, None]
    np.clip(numbers, -_LARGEST, _LARGEST, out=numbers)


def prepare(values: np.ndarray, categorical: np.ndarray, n_train: int, scaling: str) -> tuple[np.ndarray, np.ndarray]:
    """`values` is (features, rows), of which only the first `n_train` rows teach anything.

    Returns the float32 matrix and the offsets of each feature's columns in it.
    """
    categories = {at: kept_categories(values[at, :n_train]) for at in np.flatnonzero(categorical)}
    widths = np.ones(len(values), np.int64)
    widths[categorical] = [len(kept) for kept in categories.values()]
    offsets = np.append(0, widths.cumsum())
    matrix = np.empty((offsets[-1], values.shape[1]), np.float32)
    numbers = values[~categorical]
    _scale(numbers, n_train, scaling)
    matrix[offsets[:-1][~categorical]] = numbers
    for at, kept in categories.items():
        matrix[offsets[at] : offsets[at + 1]] = values[at] == kept[:, None]
    return matrix, offsets
