"""MATLAB files with one matrix of samples and, usually, one vector of labels."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from swarmsift.errors import InvalidInput, listing, quoted

from .cells import Cells, cell_text, default_names
from .limits import check_shape
from .options import Request

_LABEL_NAMES = ("y", "gnd", "label", "labels", "class", "classes", "target", "targets")
_HDF5_VERSION = 2  # as SciPy numbers MATLAB 7.3
Shape = tuple[int, ...]
Variable = tuple[str, Shape, str]  # its name, shape and class


def _largest_matrix(variables: list[Variable]) -> tuple[str, Shape]:
    matrices = {
        name: shape
        for name, shape, kind in variables
        if len(shape) == 2 and min(shape) > 1 and kind not in ("cell", "struct", "char")
    }
    if not matrices:
        detail = f"The file has no numeric matrix, only {listing(name for name, *_ in variables)}."
        raise InvalidInput("unreadable_file", detail)
    name = max(matrices, key=lambda name: math.prod(matrices[name]))
    return name, matrices[name]


def _label_vector(variables: list[Variable], matrix_shape: Shape, target: str | None) -> dict[str, int]:
    """The name and length of the vector that has a label for each row or column of the matrix, if there is one."""
    lengths = {
        name: math.prod(shape)
        for name, shape, kind in variables
        if kind != "struct" and math.prod(shape) == max(shape, default=0) and math.prod(shape) in matrix_shape
    }
    asked = [name for name in lengths if name == target]
    called_so = [name for name in lengths if name.lower() in _LABEL_NAMES]
    names = asked or called_so or list(lengths)
    if len(names) > 1:
        raise InvalidInput("ambiguous_target", f"Any of {listing(names)} may hold the labels. Name one as target.")
    return {name: lengths[name] for name in names}


def _dense(array: Any) -> np.ndarray:
    return array.toarray() if sparse.issparse(array) else array


def _set_labels(cells: Cells, labels: np.ndarray) -> None:
    """In the last column. A cell array wraps each label in an array of its own."""
    column = len(cells.names) - 1
    flat = [np.ravel(label)[0] if np.size(label) else np.nan for label in labels.ravel()]
    codes, distinct = pd.factorize(np.array(flat, object))
    cells.values[column] = np.where(codes < 0, np.nan, codes)
    cells.texts[column] = list(map(cell_text, distinct))
    cells.declared_target = column


def read_matlab(request: Request) -> Cells:
    if io.matlab.matfile_version(request.file)[0] == _HDF5_VERSION:
        raise InvalidInput("unknown_format", "MATLAB 7.3 files are not read. Save it again with save(..., '-v7').")
    variables = io.whosmat(request.file)
    matrix, (rows, columns) = _largest_matrix(variables)
    labels = _label_vector(variables, (rows, columns), request.options.target)
    turned = rows not in labels.values() if labels and rows != columns else request.options.transpose
    if turned:
        rows, columns = columns, rows
    check_shape(request, rows, columns + len(labels))

    loaded = io.loadmat(request.file, variable_names=[matrix, *labels], spmatrix=False)
    numbers = _dense(loaded[matrix])
    if numbers.dtype.kind == "c":
        raise InvalidInput("unreadable_file", f"The matrix {quoted(matrix)} holds complex numbers.")
    names = [*default_names(columns), *labels]
    cells = Cells("mat", names, np.empty((len(names), rows)), named=False, read_as={"matrix": matrix})
    cells.values[:columns] = numbers if turned else numbers.T
    for name in labels:
        _set_labels(cells, _dense(loaded[name]))
    return cells
