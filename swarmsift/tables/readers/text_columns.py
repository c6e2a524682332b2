"""Gives a column of texts its meaning: numbers in disguise, dates, categories, ids or free text."""

import string
import unicodedata
from collections import Counter

import numpy as np

from swarmsift.errors import InvalidInput, quoted
from swarmsift.tables import spelling
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import Kind

from . import dates, numbers
from .cells import EXACT_INTEGERS, Cells, StrayText

_PADDING = string.whitespace + "\0"
_MANY = 20  # distinct values; a column with fewer may be categories whatever else it looks like


class TextColumn:
    """Works on the distinct texts, and rewrites the column in `cells` as it learns more."""

    def __init__(self, cells: Cells, column: int) -> None:
        self.cells, self.column, self.name = cells, column, cells.names[column]
        cleaned = [
            text.strip(_PADDING) if text.isascii() else unicodedata.normalize("NFC", text.strip().strip(_PADDING))
            for text in cells.texts[column]
        ]
        self._recode([None if text in numbers.MISSING else text for text in cleaned])

    def _replace_codes(self, by_code: np.ndarray) -> None:
        codes = self.cells.values[self.column]
        codes[:] = np.append(by_code, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.int64)]

    def _recode(self, renamed: list[str | None]) -> None:
        """Sorted, so that the order of the rows does not matter."""
        self.texts = self.cells.texts[self.column] = sorted({text for text in renamed if text is not None})
        position = {text: at for at, text in enumerate(self.texts)}
        self._replace_codes(np.array([np.nan if text is None else position[text] for text in renamed]))
        codes = self.cells.values[self.column]
        self.counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(self.texts))

    def _become_numbers(self, by_code: np.ndarray) -> None:
        self._replace_codes(by_code)
        del self.cells.texts[self.column]
        self.cells.converted.add(self.column)

    def _place_of(self, code: int) -> str:
        return self.cells.where(int(np.argmax(self.cells.values[self.column] == code)))

    def _decimal(self) -> str:
        if decimal := numbers.decimal_mark(self.texts[:: max(len(self.texts) // 500, 1)]) or self.cells.decimal:
            return decimal
        written = [text for text in self.texts if numbers.is_number(text)]
        commas = [text for text in written if "," in text]
        if commas and len(commas) < len(written):
            place = self._place_of(self.texts.index(commas[0]))
            raise InvalidInput(
                "ambiguous_number",
                f"In column {quoted(self.name)}, {quoted(commas[0])} ({place}) may have a decimal comma or a "
                "thousands separator. Set decimal to a comma or a point.",
            )
        return "," if commas else "."

    def _amounts(self, forced: bool) -> numbers.Amounts:
        """One unit may follow the numbers: 3.5kg and 36 months are amounts, but 3G and 4G are categories."""
        amounts = numbers.parse(self.texts, self._decimal())
        read = amounts.numbers[~np.isnan(amounts.numbers)]
        units = [unit.strip() for unit in amounts.units]
        usual = Counter(filter(None, units)).most_common(1)[0][0] if any(units) else ""
        stands_apart = f" {usual}" in amounts.units and len(usual) > 1
        if usual.isalpha() and not (forced or stands_apart or len(read) > _MANY or (read % 1).any()):
            usual = ""
        amounts.numbers[np.array([unit not in (usual, "") for unit in units], bool)] = np.nan
        return amounts

    def _mostly_numbers(self, read: np.ndarray, strays: np.ndarray) -> bool:
        stray_rows, number_rows = self.counts[strays].sum(), self.counts[read].sum()
        if stray_rows <= max(number_rows // 50, number_rows >= 2):
            return bool(number_rows)
        # A word such as "unknown" may be common among numbers that are too varied to be categories.
        return read.sum() > _MANY and len(strays) <= min(read.sum() / 4, _MANY) and stray_rows < number_rows

    def read_numbers(self, *, forced: bool) -> bool:
        """A few words among many numbers are strays: they become missing cells, and are named."""
        some = self.texts[:: max(len(self.texts) // 100, 1)]
        wordy = all(np.isnan(numbers.parse(some, mark).numbers).all() for mark in ".,")
        if not forced and (wordy or any(text.isdecimal() and int(text[:20]) >= EXACT_INTEGERS for text in some)):
            return False
        values, _, is_limit = self._amounts(forced)
        read = ~np.isnan(values)
        if not forced and is_limit[read].all():  # bands, such as <30 and >30
            return False
        strays = np.array([at for at in np.flatnonzero(~read) if not numbers.is_gap(self.texts[at])], int)
        if not forced and not self._mostly_numbers(read, strays):
            return False
        if len(strays):
            stray = StrayText(self.name, self._place_of(strays[0]), self.texts[strays[0]])
            self.cells.stray_texts.append(stray)
            self.cells.warn(
                "stray_text",
                f"{stray.describe()} Such cells "
                f"({self.counts[strays].sum()}) count as missing; set kinds to keep them as categories.",
            )
        if (is_limit & read).any():
            example = self.texts[int(np.argmax(is_limit & read))]
            counted_as = number_text(float(values[np.argmax(is_limit & read)]))
            self.cells.warn(
                "limits", f"In column {quoted(self.name)}, a limit such as {quoted(example)} counts as {counted_as}."
            )
        self._become_numbers(values)
        return True

    def read_dates(self) -> str | None:
        """Dates that cannot be put in order stay texts, and this returns why."""
        seconds, reason = dates.seconds_since_1970(self.texts) if self.texts else (np.empty(0), None)
        if seconds is not None:
            self._become_numbers(seconds)
        return reason

    def merge_spellings(self) -> None:
        """Red and red are one category. Aa and AA are two genotypes, so short codes keep their case."""
        keys = spelling.keys(self.texts)
        usual = {keys[code]: self.texts[code] for code in np.argsort(-self.counts, kind="stable")[::-1]}
        merged = [f"{text} as {usual[key]}" for text, key in zip(self.texts, keys) if text != usual[key]]
        if merged:
            self.cells.warn_of(
                "merged_categories",
                f"In column {quoted(self.name)}, other spellings were read as the usual one",
                merged,
            )
            self._recode([usual[key] for key in keys])

    def kind_of_words(self, most_categories: int) -> tuple[Kind, str | None]:
        distinct, rows = len(self.texts), int(self.counts.sum())
        counted, some = f"{distinct} distinct values in {rows} rows", self.texts[:: max(distinct // 200, 1)]
        if (distinct > _MANY and 2 * distinct > rows) or distinct == rows >= 8:
            spaced = sum(" " in text for text in some) > len(some) / 20
            return "text" if spaced or distinct < 0.9 * rows else "identifier", counted
        if distinct > most_categories:
            return "text", f"{counted}, above the limit of {most_categories} categories"
        if distinct > _MANY and np.mean([text.count(" ") for text in some]) >= 7:
            return "text", "sentences"
        return "categorical", None
