"""The columns that an exported model takes, and how it reads their cells."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from pandas._libs.parsers import STR_NA_VALUES

from swarmsift.models.pipeline import Pipeline
from swarmsift.tables.readers.numbers import MISSING
from swarmsift.tables.table import Table

from .patterns import Rewrite, category_patterns, number_rewrites

# The service knows these as categories, but pandas reads them as NaN unless it is told not to.
_LOST_BY_PANDAS = frozenset(STR_NA_VALUES - MISSING)


@dataclass(frozen=True)
class Categories:
    """A categorical column."""

    levels: list[str]
    encoded: list[int]  # the levels that the model tells apart
    had_gaps: bool

    @cached_property
    def patterns(self) -> list[str]:
        """Of the encoded levels."""
        patterns = category_patterns(self.levels)
        return [patterns[level] for level in self.encoded]

    @property
    def unicode_form(self) -> Literal["NFKC", "NFC"]:
        """NFKC, as in the service, unless that would turn a level into another one or into a gap."""
        normalised = {unicodedata.normalize("NFKC", level) for level in self.levels}
        return "NFKC" if len(normalised - MISSING) == len(self.levels) else "NFC"

    @property
    def behind_nan(self) -> str:
        """What a NaN was in the file: a level such as None, if training had just one such and no gap, or else blank."""
        lost = _LOST_BY_PANDAS.intersection(self.levels)
        return min(lost) if len(lost) == 1 and not self.had_gaps else ""

    @cached_property
    def as_numbers(self) -> np.ndarray | None:
        """The encoded levels, if pandas reads all levels as distinct numbers, as it does 7 or TRUE."""
        try:
            numbers = np.array([{"true": 1, "false": 0}.get(text.lower(), text) for text in self.levels], float)
        except ValueError:
            return None
        return numbers[self.encoded] if np.isfinite(numbers).all() and len(set(numbers)) == len(numbers) else None


class Inputs(NamedTuple):
    names: list[str]  # in the table's order
    numbers: list[str]
    with_gaps: list[int]  # places among the numbers
    number_rewrites: list[Rewrite]
    categories: dict[str, Categories]

    @property
    def table_order(self) -> list[int]:
        """Where each column stands among the numbers followed by the categories."""
        places = {name: place for place, name in enumerate([*self.numbers, *self.categories])}
        return [places[name] for name in self.names]


def inputs_of(pipeline: Pipeline, training: Table) -> Inputs:
    """`training` starts with the pipeline's features."""
    encoding = pipeline.encoding
    names = [column.name for column in training.columns[: len(encoding.numeric) + len(encoding.categories)]]
    categories = {
        names[feature]: Categories(
            levels=training.levels[names[feature]],
            encoded=codes.astype(int).tolist(),
            had_gaps=bool(np.isnan(training.values[feature]).any()),
        )
        for feature, codes in encoding.categories.items()
    }
    return Inputs(
        names=names,
        numbers=[names[at] for at in encoding.numeric],
        with_gaps=np.searchsorted(encoding.numeric, encoding.with_gaps).tolist(),
        number_rewrites=number_rewrites(training.read_as.get("decimal", ".")),
        categories=categories,
    )
