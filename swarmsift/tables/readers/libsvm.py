"""LIBSVM's sparse text. The label is column c0, and the first index, 0 or 1, is column c1."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from swarmsift.tables.spelling import number_text

from .cells import Cells, default_names
from .options import Request, check_shape

LINE = re.compile(rb"\s*[+-]?[\d.][\d.eE+-]*([ \t]+(qid|\d+):[+-]?[\w.+-]+)+\s*(#.*)?")


def read_libsvm(request: Request) -> Cells:
    from sklearn.datasets import load_svmlight_file

    features, labels = load_svmlight_file(request.file, zero_based=True)
    first_index = 0 if (features.indices == 0).any() else 1
    check_shape(request.limits, features.shape[0], features.shape[1] - first_index + 1)
    features = features[:, first_index:]
    values = np.zeros((features.shape[1] + 1, len(labels)))
    values[0] = labels
    features.T.toarray(out=values[1:])

    @cache
    def written_labels() -> list[bytes]:
        request.file.seek(0)
        return [start.split(None, 1)[0] for line in request.file if (start := line[:100].partition(b"#")[0].strip())]

    def written(column: int, rows: Sequence[int]) -> list[str]:
        if column > 0:
            return [number_text(float(values[column, row])) for row in rows]
        return [written_labels()[row].decode() for row in rows]

    cells = Cells("libsvm", default_names(len(values)), values, named=False, declared_target=0, written=written)
    cells.read_as["first_index"] = first_index
    return cells
