"""No regular expression of the package takes more than linear time.

Every unbounded repeat in every pattern is fed a long run of what it accepts, followed by something that nothing does.
"""

import ast
import importlib
import itertools
import pkgutil
import re
from pathlib import Path
from re import _compiler, _parser
from re import _constants as op

import pytest

import swarmsift
from swarmsift.models.exports import patterns as exported
from tests.reading.cost import cpu_limit

RUN = 200_000  # characters. Quadratic time is 20 billion steps
CHARACTERS = "01 aA.,\n=\\"
ENDINGS = ["", "\x01;\n\x01"]
REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)
SEARCHING = ("search", "findall", "finditer", "sub", "split")
ANCHORED = ("match", "fullmatch")


def parts_of(code, argument):
    """The sequences inside one element of a parsed pattern."""
    if code is op.BRANCH:
        return argument[1]
    if code in (*REPEATS, op.SUBPATTERN, op.ASSERT, op.ASSERT_NOT):
        return [argument[-1]]
    return [argument] if code is op.ATOMIC_GROUP else []


def examples(sequence, element):
    """Some short texts that one element accepts."""
    code, argument = element
    if code is op.LITERAL:
        return [chr(argument)]
    if code in (op.IN, op.ANY, op.NOT_LITERAL):
        alone = _compiler.compile(_parser.SubPattern(sequence.state, [element]))
        return list(filter(alone.match, CHARACTERS)) or list(filter(alone.match, map(chr, range(128))))[:1] or [""]
    if code in (op.ASSERT, op.ASSERT_NOT):
        return [""]
    return [text for part in parts_of(code, argument) for text in examples_of_sequence(part)] or [""]


def shortest(sequence, element):
    code, argument = element
    if code in REPEATS:
        return examples(sequence, element)[0] * argument[0]
    if code in (op.SUBPATTERN, op.ATOMIC_GROUP, op.BRANCH):
        part = parts_of(code, argument)[0]
        return "".join(shortest(part, inner) for inner in part)
    return examples(sequence, element)[0]


def examples_of_sequence(sequence):
    if len(sequence) == 1:
        return examples(sequence, sequence[0])
    return ["".join(shortest(sequence, element) for element in sequence)]


def pumps(sequence, lead=""):
    """For each unbounded repeat, a text that leads up to it and one that it repeats."""
    for element in sequence:
        code, argument = element
        if code in REPEATS and argument[1] == op.MAXREPEAT:
            yield from ((lead, unit) for unit in examples(sequence, element) if unit)
        for part in parts_of(code, argument):
            yield from pumps(part, lead)
        lead += shortest(sequence, element)


def long_texts(pattern, method):
    for lead, unit in set(pumps(_parser.parse(pattern.pattern, pattern.flags))):
        runs = [lead + unit * (RUN // len(unit))]
        if method == "search" and lead:
            runs.append((lead + unit) * (RUN // len(lead + unit)))
        for run, ending in itertools.product(runs, ENDINGS):
            text = run + ending if method != "search" else f"{ending}{run}{ending}"
            yield text.encode("latin-1") if isinstance(pattern.pattern, bytes) else text


def patterns_in(module):
    """Those that it compiles when imported, and those that it writes into a call of `re`."""
    source = Path(module.__file__).read_text()
    for name, value in vars(module).items():
        method = "search" if any(f"{name}.{call}" in source for call in SEARCHING) else "fullmatch"
        members = [*value, *value.values()] if isinstance(value, dict) else [value]
        yield from ((member, method) for member in members if isinstance(member, re.Pattern))
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), call), [ast.Constant(text), *_]) if call != "compile":
                yield re.compile(text), "fullmatch" if call in ANCHORED else "search"


def patterns_of_the_package():
    for found in pkgutil.walk_packages(swarmsift.__path__, "swarmsift."):
        source = Path(found.module_finder.find_spec(found.name).origin).read_text()
        if "import re\n" in source:
            yield from patterns_in(importlib.import_module(found.name))


def patterns_of_the_exports():
    for decimal in ".,":
        yield from ((re.compile(pattern), "search") for pattern, _ in exported.number_rewrites(decimal))
    for pattern in [exported.GAP, *exported.category_patterns(["0", "0.5", "70", "a b", "."])]:
        yield re.compile(pattern), "fullmatch"


def pump(pattern, method):
    for text in long_texts(pattern, method):
        getattr(pattern, method)(text)


@pytest.mark.parametrize(("source", "fewest"), [(patterns_of_the_package, 50), (patterns_of_the_exports, 20)])
def test_every_pattern_takes_linear_time(source, fewest):
    found = set(source())
    assert len(found) >= fewest
    for pattern, method in found:
        with cpu_limit(pattern.pattern):
            pump(pattern, method)


@pytest.mark.parametrize(
    ("text", "method"), [(r"(\d+\.?\d*|\.\d+)e", "fullmatch"), (r"\s+\Z", "search"), (r"<c [^>]*>", "search")]
)
def test_pumping_stalls_a_quadratic_pattern(text, method):
    with pytest.raises(pytest.fail.Exception), cpu_limit(text, seconds=0.1):
        pump(re.compile(text), method)
