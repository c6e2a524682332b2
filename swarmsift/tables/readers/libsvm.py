"""LIBSVM's sparse text. The label is column c0, and the first index, 0 or 1, is column c1."""

import re
from collections.abc import Sequence

import numpy as np

from .cells import Cells, default_names
from .limits import check_shape
from .options import Request

LINE = re.compile(rb"\s*[+-]?[\d.][\d.eE+-]*([ \t]+(qid|\d+):[\w.+-]+)+\s*(#.*)?")


def read_libsvm(request: Request) -> Cells:
    from sklearn.datasets import load_svmlight_file

    features, labels = load_svmlight_file(request.file, zero_based=True)
    first_index = 0 if (features.indices == 0).any() else 1
    check_shape(request, features.shape[0], features.shape[1] - first_index + 1)
    features = features[:, first_index:]
    values = np.zeros((features.shape[1] + 1, len(labels)))
    values[0] = labels
    features.T.toarray(out=values[1:])

    def written(rows: Sequence[int]) -> list[list[str]]:
        """The label alone."""
        request.file.seek(0)
        firsts = [start.split(None, 1)[0] for line in request.file if (start := line[:100].partition(b"#")[0].strip())]
        return [[firsts[row].decode()] for row in rows]

    cells = Cells("libsvm", default_names(len(values)), values, named=False, declared_target=0, written=written)
    cells.read_as["first_index"] = first_index
    return cells
