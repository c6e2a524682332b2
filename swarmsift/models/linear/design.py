"""The columns that a linear fit works on: centred, and never more of them than there are rows.

Neither step changes a prediction. The intercept is free, so it takes up any shift. An L2 penalty does not mind a
rotation, so the rows of a wide table can be written in a basis of the space that they span: the dual form.
"""

from typing import NamedTuple, Self

import numpy as np

_ROWS_FOR_A_CENTRE = 32
_LEAST_PIVOT = 1e-4  # of the longest row; products square this, and then still have eight digits


class Design(NamedTuple):
    matrix: np.ndarray  # (all columns, rows)
    centres: np.ndarray  # of all columns
    columns: np.ndarray  # those in use

    @classmethod
    def of(cls, matrix: np.ndarray) -> Self:
        """A centre is the median of a few rows. A mean would follow an outlier, and cost the other rows digits."""
        some = matrix[:, :: max(matrix.shape[1] // _ROWS_FOR_A_CENTRE, 1)]
        centres = np.sort(some, axis=1)[:, some.shape[1] // 2].copy()
        return cls(np.ascontiguousarray(matrix), centres, np.arange(len(matrix)))

    @property
    def is_wide(self) -> bool:
        return len(self.columns) > self.matrix.shape[1]

    def using(self, is_used: np.ndarray) -> Self:
        return self._replace(columns=np.flatnonzero(is_used))

    def centred(self, rows: slice = slice(None)) -> np.ndarray:
        """float64 (columns in use, rows)."""
        values = self.matrix[self.columns, rows].astype(float)
        values -= self.centres[self.columns, None]
        return values

    def narrowed(self) -> "Design":
        """The same products between rows, from no more columns than rows."""
        if not self.is_wide:
            return self
        values = self.centred()
        products = values.T @ values
        try:
            coordinates = np.linalg.cholesky(products, upper=True)
            if coordinates.diagonal().min() > _LEAST_PIVOT * np.sqrt(products.max()):
                return Design.of(coordinates.astype(np.float32))
        except np.linalg.LinAlgError:
            pass
        # Rows repeat, or one column dwarfs the others. This is slower, but loses no digits.
        return Design.of(np.array(np.linalg.qr(values, mode="r"), np.float32))
