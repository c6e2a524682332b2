"""Gives a column of texts its meaning: numbers in disguise, dates, categories, ids or free text."""

import string
import unicodedata
from collections import Counter

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.tables import spelling
from swarmsift.tables.table import Kind

from . import dates, numbers, units
from .cells import EXACT_INTEGERS, Cells, StrayText

_PADDING = string.whitespace + "\0"
MANY = 20  # distinct values; a column with fewer may be categories whatever else it looks like
_SAMPLED_TEXTS = 200
_MOST_SPELLINGS = 256  # as many as a target has classes
_NUMBERS_PER_STRAY = 50
_FEWEST_UNIQUE_ROWS = 8  # in fewer, categories may all differ by chance
_WORDS_IN_A_SENTENCE = 8


def _clean(text: str) -> str:
    if text.isascii():
        return text.strip(_PADDING)
    return unicodedata.normalize("NFC", text.strip().strip(_PADDING))


class TextColumn:
    """Works on the distinct texts, and rewrites the column in `cells` as it learns more."""

    def __init__(self, cells: Cells, column: int) -> None:
        self.cells = cells
        self.column = column
        self.name = cells.names[column]
        self._recode([None if text in numbers.MISSING else text for text in map(_clean, cells.texts[column])])

    def _replace_codes(self, by_code: np.ndarray) -> None:
        codes = self.cells.values[self.column]
        gaps_as_last = np.fmax(codes, -1).astype(np.int64)
        codes[:] = np.append(by_code, np.nan)[gaps_as_last]

    def _recode(self, renamed: list[str | None]) -> None:
        """Sorted, so that the order of the rows does not matter."""
        self.texts = self.cells.texts[self.column] = sorted(filter(None, dict.fromkeys(renamed)))
        position: dict[str | None, float] = dict(zip(self.texts, range(len(self.texts))))
        position[None] = np.nan
        self._replace_codes(np.fromiter(map(position.__getitem__, renamed), float))
        codes = self.cells.values[self.column]
        self.counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(self.texts))

    def _become_numbers(self, by_code: np.ndarray) -> None:
        self._replace_codes(by_code)
        del self.cells.texts[self.column]

    def _place_of(self, code: int) -> str:
        return self.cells.where(int(np.argmax(self.cells.values[self.column] == code)))

    def _sample(self) -> list[str]:
        return self.texts[:: len(self.texts) // _SAMPLED_TEXTS + 1]

    def _decimal(self) -> str:
        some = self._sample()
        if self.cells.decimal == "." and not any("," in text or text.count(".") > 1 for text in some):
            return "."
        if decimal := numbers.decimal_mark(some) or self.cells.decimal:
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

    def _may_hold_numbers(self) -> bool:
        """A quick look. Whole numbers too long for a float are ids."""
        some = self._sample()
        if any(text.isdecimal() and int(text[:20]) >= EXACT_INTEGERS for text in some):
            return False
        return any(map(numbers.may_be_amount, some))

    def _mostly_numbers(self, read: np.ndarray, strays: np.ndarray) -> bool:
        stray_rows = self.counts[strays].sum()
        number_rows = self.counts[read].sum()
        if number_rows < 2:
            return number_rows > stray_rows
        if stray_rows <= max(number_rows // _NUMBERS_PER_STRAY, 1):
            return True
        # A word such as "unknown" may be common among numbers that are too varied to be categories.
        return read.sum() > MANY and strays.sum() <= min(read.sum() / 4, MANY) and stray_rows < number_rows

    def _are_amounts(self, values: np.ndarray, written_units: list[str], unit: str, strays: np.ndarray) -> bool:
        """3.5 kg and 2 doors are amounts. 3G and 4G are categories, and so are <=50K and >50K."""
        read = ~np.isnan(values)
        if all(numbers.is_limit(self.texts[code]) for code in np.flatnonzero(read)):
            return False
        if unit and not units.is_known(unit) and read.sum() <= MANY and not (values[read] % 1).any():
            as_words = sum(own.startswith(" ") for own in written_units)
            if 2 * as_words <= read.sum():
                with_unit = np.array(list(map(bool, written_units)))
                return self._mostly_numbers(read & ~with_unit, strays | with_unit)
        return self._mostly_numbers(read, strays)

    def _units(self, values: np.ndarray, written_units: list[str]) -> tuple[str, np.ndarray]:
        """The commonest unit, and which texts are in another. A bare number is in the commonest, but 900 is no 9K."""
        if not any(written_units):
            return "", np.zeros(len(values), bool)
        name_of = {written: units.name_of(written) for written in set(written_units)}
        names = [name_of[written] for written in written_units]
        bare_differs = not units.MULTIPLIERS.isdisjoint(names)
        counted = np.array([bare_differs or bool(name) for name in names]) & ~np.isnan(values) & (values != 0)
        rows = Counter[str]()
        for code in np.flatnonzero(counted).tolist():
            rows[names[code]] += int(self.counts[code])
        unit = max(rows, key=rows.__getitem__, default="")
        return unit, counted & np.array([name != unit for name in names])

    def _warn_of_units(self, written_units: list[str]) -> None:
        names = sorted({units.name_of(written) for written in set(written_units)} - {""})
        if all(units.is_known(name) or name in units.MULTIPLIERS for name in names):
            message = f"Column {quoted(self.name)} mixes units ({listing(names)}), so it was not read as numbers."
            self.cells.warn("mixed_units", f"{message} Convert it to one unit.", self.name)

    def _warn_of_strays(self, strays: np.ndarray) -> None:
        first = int(strays.argmax())
        stray = StrayText(self.name, self._place_of(first), self.texts[first])
        self.cells.stray_texts.append(stray)
        outcome = f"Such cells ({self.counts[strays].sum()}) count as missing; set kinds to keep them as categories."
        self.cells.warn("stray_text", f"{stray.describe()} {outcome}", self.name)

    def read_numbers(self, *, forced: bool) -> bool:
        """A few words among many numbers are strays: they become missing cells, and are named."""
        if not forced and not self._may_hold_numbers():
            return False
        values, written_units = numbers.parse(self.texts, self._decimal())
        unit, in_other_units = self._units(values, written_units)
        values[in_other_units] = np.nan
        strays = np.isnan(values)
        strays[strays] = [not numbers.is_gap(self.texts[code]) for code in np.flatnonzero(strays)]
        if not forced and not self._are_amounts(values, written_units, unit, strays):
            if 2 * in_other_units.sum() > strays.sum():
                self._warn_of_units(written_units)
            return False
        if strays.any():
            self._warn_of_strays(strays)
        read = np.flatnonzero(np.isfinite(values))
        commonest = read[np.argsort(-self.counts[read], kind="stable")[:_MOST_SPELLINGS]]
        seen = list(zip([self.texts[code] for code in commonest.tolist()], values[commonest].tolist()))
        if len(read) > _MOST_SPELLINGS:  # no labels, but perhaps codes
            seen = [(text, value) for text, value in seen if numbers.is_plain(text)]
        self.cells.parsed_texts[self.column] = seen
        self.cells.units[self.column] = unit
        self._become_numbers(values)
        return True

    def drop_missing_marks(self) -> None:
        """Among labels, None and - may be classes. A statistics package's mark for a gap never is."""
        self._recode([None if text.lower() in numbers.MISSING_MARKS else text for text in self.texts])

    def looks_like_dates(self) -> bool:
        return dates.look_like_dates([text for text in self._sample() if not dates.is_gap(text)])

    def read_dates(self) -> str | None:
        """Dates that cannot be put in order stay texts, and this returns why."""
        if any(gaps := list(map(dates.is_gap, self.texts))):
            self._recode([None if gap else text for text, gap in zip(self.texts, gaps)])
        moments = dates.read(self.texts) if self.texts else dates.Moments(np.empty(0))
        if moments.seconds is not None:
            self._become_numbers(moments.seconds)
        return moments.fault

    def merge_spellings(self) -> None:
        """Red and red are one category. Aa and AA are two genotypes, so short codes keep their case."""
        keys = spelling.keys(self.texts)
        if len(set(keys)) == len(keys):
            return
        usual = {keys[code]: self.texts[code] for code in np.argsort(-self.counts, kind="stable")[::-1]}
        merged = (f"{text} as {usual[key]}" for text, key in zip(self.texts, keys) if text != usual[key])
        message = f"In column {quoted(self.name)}, other spellings were read as the usual one: {listing(merged)}."
        self.cells.warn("merged_categories", message, self.name)
        self._recode([usual[key] for key in keys])

    def kind_of_words(self, most_categories: int) -> tuple[Kind, str | None]:
        n_distinct = len(self.texts)
        n_rows = int(self.counts.sum())
        counted = f"{n_distinct} distinct values in {n_rows} rows"
        spaces = [text.count(" ") for text in self._sample()]
        if (n_distinct > MANY and 2 * n_distinct > n_rows) or n_distinct == n_rows >= _FEWEST_UNIQUE_ROWS:
            has_phrases = np.count_nonzero(spaces) > 0.05 * len(spaces)
            return "text" if has_phrases or n_distinct < 0.9 * n_rows else "identifier", counted
        if n_distinct > most_categories:
            return "text", f"{counted}, above the limit of {most_categories} categories"
        if n_distinct > MANY and np.mean(spaces) + 1 >= _WORDS_IN_A_SENTENCE:
            return "text", "sentences"
        return "categorical", None
