"""Orange's headers, which give each column's type and role: in two more lines, or in prefixes such as cD#."""

import re
from dataclasses import dataclass, replace

from swarmsift.tables.table import TRAIT, Kind

from . import annotations
from .cells import Cells

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "numeric"),
    **dict.fromkeys(("d", "discrete", "categorical"), "categorical"),
    **dict.fromkeys(("s", "string", "text"), "text"),
    **dict.fromkeys(("t", "time"), "date"),
}
_ROLES = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_REASONS = {"meta": annotations.NOT_A_FEATURE, "ignore": annotations.NOT_A_FEATURE, "weight": annotations.WEIGHT}
_PREFIXED = re.compile(r"([cmiw]?[CDST]|[CDST]?[cmiw])#([^\s_].*)")
_FLAG = re.compile(r"(?:\\ |\S)+")  # it may hold an escaped space
_MOST_TITLES = 8  # that may stand above the header


@dataclass
class Header:
    names: list[str]
    types: list[str]
    roles: list[list[str]]
    n_records: int
    position: int = 0  # among the records


def _roles(flags: str) -> list[str]:
    """A flag such as key=value says nothing of the role."""
    return [_ROLES.get(flag, flag) for flag in _FLAG.findall(flags) if "=" not in flag[1:]]


def _three_line_header(rows: list[list[str]], lines: list[int]) -> Header | None:
    """A row of data may hold letters such as c and d too, so the line of flags must bear the types out."""
    names, types, flags = rows[:3]
    if sum(map(bool, names)) < sum(map(bool, types)):  # a title, above names with spaces in them
        return None
    # A type may also be a list of the column's categories.
    if not all(cell in _KINDS or " " in cell or not cell for cell in types):
        return None
    has_types = any(cell in _KINDS for cell in types)
    roles = [_roles(cell) for cell in flags]
    if all(role in _ROLES.values() for own in roles for role in own):
        spelled_out = any(flag in _ROLES.values() for cell in flags for flag in cell.split())
        if spelled_out or (has_types and sum(map(bool, roles)) < len(names)):
            return Header(names, types, roles, n_records=3)
    flags_are_blank = lines[1] == lines[0] + 1 and lines[2] == lines[1] + 2
    return Header(names, types, [], n_records=2) if has_types and flags_are_blank else None


def _one_line_header(row: list[str]) -> Header | None:
    matches = [_PREFIXED.fullmatch(cell) for cell in row]
    prefixes = [match[1] if match else "" for match in matches]
    roles = [[_ROLES[letter] for letter in prefix if letter.islower()] for prefix in prefixes]
    if not any(roles) and sum(map(bool, prefixes)) < 2:  # one name such as C#jobs is only a name
        return None
    names = [match[2] if match else cell for match, cell in zip(matches, row)]
    types = ["".join(filter(str.isupper, prefix)).lower() for prefix in prefixes]
    return Header(names, types, roles, n_records=1)


def find_header(rows: list[list[str]], lines: list[int]) -> Header | None:
    """`rows` are the first records that are not blank, and `lines` their line numbers."""
    filled = [sum(map(bool, row)) for row in rows[:_MOST_TITLES]]
    for position, count in enumerate(filled):
        header = _three_line_header(rows[position:], lines[position:]) if len(rows) >= position + 3 else None
        if header := header or _one_line_header(rows[position]):
            return replace(header, position=position)
        if count == max(filled):  # no title, so the header cannot come later
            break
    return None


def declare(header: Header, cells: Cells) -> None:
    for column, written in enumerate(header.types[: len(cells.names)]):
        if written:
            cells.declared_kinds[column] = _KINDS.get(written, "categorical")
    roles = header.roles[: len(cells.names)]
    reasons = {name: _REASONS[role] for name, own in zip(cells.names, roles) for role in own if role in _REASONS}
    classes = [column for column, own in enumerate(roles) if own == ["class"]]
    if len(classes) == 1:
        cells.declared_target = classes[0]
    else:
        reasons |= {cells.names[column]: TRAIT for column in classes}
    annotations.set_aside(cells, reasons)
