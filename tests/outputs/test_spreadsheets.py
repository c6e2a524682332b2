import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swarmsift.service.spreadsheets import csv_lines, escape_formula, text_cells

texts = st.text('ab,"\r\n =.0null')


@given(st.lists(st.tuples(st.floats(allow_infinity=False), texts), min_size=1))
def test_numbers_and_texts_read_back_as_they_were(rows):
    numbers, words = zip(*rows)
    written = csv_lines([np.array(numbers), text_cells(np.arange(len(rows)), words)])
    read_numbers, read_words = zip(*csv.reader(io.StringIO(written, newline="")))
    np.testing.assert_array_equal([float(cell) if cell else np.nan for cell in read_numbers], numbers)
    assert list(read_words) == [escape_formula(word) for word in words]


def test_whole_numbers_have_no_fraction_and_gaps_no_text():
    columns = [np.array([10.0, -0.0, np.nan, 100.0]), text_cells(np.array([0, -1, 1, 0]), ["1.0", None])]
    assert csv_lines(columns) == "10,1.0\r\n0,\r\n,\r\n100,1.0\r\n"
