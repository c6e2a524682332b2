"""MATLAB files with one matrix of samples and, usually, one vector of labels."""

import math

import numpy as np
import pandas as pd
from scipy import io, sparse

from swarmsift.errors import InvalidInput, listing

from .cells import Cells, cell_text, default_names
from .options import Request, check_shape

_LABEL_NAMES = ("y", "gnd", "label", "labels", "class", "classes", "target", "targets")


def read_matlab(request: Request) -> Cells:
    if io.matlab.matfile_version(request.file)[0] == 2:
        raise InvalidInput("unknown_format", "MATLAB 7.3 files are not read. Save it again with save(..., '-v7').")
    listed = io.whosmat(request.file)
    matrices = {
        name: shape
        for name, shape, kind in listed
        if len(shape) == 2 and min(shape) > 1 and kind not in ("cell", "struct", "char")
    }
    if not matrices:
        raise InvalidInput(
            "unreadable_file", f"The file has no numeric matrix, only {listing(name for name, *_ in listed)}."
        )
    matrix = max(matrices, key=lambda name: math.prod(matrices[name]))
    vectors = {
        name: max(shape)
        for name, shape, kind in listed
        if kind != "struct" and math.prod(shape) == max(shape, default=0) in matrices[matrix]
    }
    wanted = (
        [name for name in vectors if name == request.options.target]
        or [name for name in vectors if name.lower() in _LABEL_NAMES]
        or list(vectors)
    )
    if len(wanted) > 1:
        raise InvalidInput("ambiguous_target", f"Any of {listing(wanted)} may hold the labels. Name one as target.")
    rows, columns = matrices[matrix]
    turned = vectors[wanted[0]] != rows if wanted and rows != columns else request.options.transpose
    rows, columns = (columns, rows) if turned else (rows, columns)
    check_shape(request.limits, rows, columns + len(wanted))

    loaded = io.loadmat(request.file, variable_names=[matrix, *wanted], spmatrix=False)
    numbers, *labels = (
        part.toarray() if sparse.issparse(part) else part for part in (loaded[name] for name in (matrix, *wanted))
    )
    if numbers.dtype.kind == "c":
        raise InvalidInput("unreadable_file", f"The matrix {matrix} holds complex numbers.")
    cells = Cells("mat", [*default_names(columns), *wanted], np.empty((columns + len(wanted), rows)), named=False)
    cells.values[:columns], cells.read_as = numbers if turned else numbers.T, {"matrix": matrix}
    if labels:
        flat = [np.ravel(label)[0] if np.size(label) else np.nan for label in labels[0].ravel()]
        codes, distinct = pd.factorize(np.array(flat, object))
        cells.values[-1], cells.texts[columns] = np.where(codes < 0, np.nan, codes), list(map(cell_text, distinct))
        cells.declared_target = columns
    return cells
