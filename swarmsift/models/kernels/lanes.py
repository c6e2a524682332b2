"""A value of 16 lanes for compiled code. LLVM lowers it to the vector unit at hand.

The auto-vectoriser gives up on loops that track an argmax or keep a tile in registers, which is all
that the kernels do. Any operand may be a scalar, which fills every lane. Lanes are float32, unless they come from a
float64 array or from an operation on such lanes.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .arrays import address_in

WIDTH = 16  # in float32, one 64-byte cache line, and one AVX-512 register
_, _, _CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()
# Sums that a loop should keep going at once: enough to hide an addition's delay, and few enough for the registers.
SUMS_AT_ONCE = 8 if "+avx512f" in _CPU_FEATURES else 4
Lanes = Any  # for annotations: the type exists in compiled code only
_EXPONENT_BIAS = 127  # of an IEEE 754 float32
_MANTISSA_BITS = 23
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    """Numba's name for the type. `_LanesModel` tells it what that is in LLVM."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes({dtype})")
        self.dtype = dtype


_LANES = _LanesType(types.float32)
_DOUBLE_LANES = _LanesType(types.float64)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS if numba_type == _LANES else _DOUBLES)


def _widest(*kinds: Any) -> Any:
    return _DOUBLE_LANES if _DOUBLE_LANES in kinds else _LANES


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """Lanes in the wanted precision, or a scalar copied to every lane."""
    if kind == wanted:
        return value
    if isinstance(kind, _LanesType):
        return builder.fptrunc(value, _FLOATS) if wanted == _LANES else builder.fpext(value, _DOUBLES)
    scalar = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(context.get_value_type(wanted)(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A Numba code generator that makes its operands lanes of one precision, then calls `emit(builder, *operands)`."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        wanted = _widest(*signature.args)
        converted = [_convert(context, builder, value, kind, wanted) for value, kind in zip(operands, signature.args)]
        return emit(builder, *converted)

    return generate


def _operation(emit: Callable[..., Any], returns: Callable[[Any], Any] = lambda lanes: lanes) -> Callable[..., Any]:
    """A function of up to four operands for compiled code. `emit` writes its instructions, and `returns` gives its
    type from that of its lanes."""

    def placeholder(*operands: Any) -> Any:
        raise TypeError("lanes exist in compiled code only")

    type_callable(placeholder)(lambda _: lambda a=None, b=None, c=None, d=None: returns(_widest(a, b, c, d)))
    lower_builtin(placeholder, types.VarArg(types.Any))(_on_lanes(emit))
    return placeholder


def _define_operator(function: Any, instruction: str) -> None:
    """Make an arithmetic operator work lane by lane when either side is lanes."""
    type_callable(function)(lambda _: lambda a, b: _widest(a, b) if _LanesType in (type(a), type(b)) else None)
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(_on_lanes(lambda builder, a, b: getattr(builder, instruction)(a, b)))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _call(builder: Any, name: str, returns: Any, *operands: Any, fastmath: tuple[str, ...] = ()) -> Any:
    """Call the LLVM intrinsic of that name."""
    kind = ir.FunctionType(returns, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands, fastmath=fastmath)


def _lane_by_lane(name: str, builder: Any, *operands: Any) -> Any:
    kind = operands[0].type
    return _call(builder, f"llvm.{name}.v{WIDTH}{kind.element.intrinsic_name}", kind, *operands)


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(comparison, a, b), yes, no)


def _lane_numbers(kind: Any) -> Any:
    return kind([float(lane) for lane in range(WIDTH)])


def _first_lanes(builder: Any, lanes: Any, count: Any, otherwise: Any) -> Any:
    return _choice("<")(builder, _lane_numbers(count.type), count, lanes, otherwise)


def _at_most_bits(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _largest(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.fmax.v{WIDTH}f32", ir.FloatType(), a, fastmath=("nnan", "nsz"))


def _pairwise_total(builder: Any, a: Any) -> Any:
    half = WIDTH // 2
    while half:
        a = builder.fadd(a, builder.shuffle_vector(a, a, _INTEGERS([lane ^ half for lane in range(WIDTH)])))
        half //= 2
    return builder.extract_element(a, ir.IntType(32)(0))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INTEGERS), _INTEGERS([_EXPONENT_BIAS] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INTEGERS([_MANTISSA_BITS] * WIDTH)), _FLOATS)


splat = _operation(lambda builder, a: a)  # a scalar in every lane
lane_numbers = _operation(lambda builder: _lane_numbers(_FLOATS))  # 0, 1, 2, ...
multiply_add = _operation(partial(_lane_by_lane, "fmuladd"))  # a * b + c, fused where the processor can
if_less = _operation(_choice("<"))  # if_less(a, b, yes, no) is `yes if a < b else no` in each lane
if_equal = _operation(_choice("=="))
first_lanes = _operation(_first_lanes)  # first_lanes(a, count, b) has that many lanes of a, and the rest of b
maximum = _operation(lambda builder, a, b: _choice(">")(builder, a, b, a, b))
minimum = _operation(lambda builder, a, b: _choice("<")(builder, a, b, a, b))
at_most_bits = _operation(_at_most_bits, lambda _: types.int64)  # a bit for each lane in which a <= b
single = _operation(lambda builder, a: builder.fptrunc(a, _FLOATS), lambda _: _LANES)  # from float64 lanes
absolute = _operation(partial(_lane_by_lane, "fabs"))
square_root = _operation(partial(_lane_by_lane, "sqrt"))
total = _operation(_pairwise_total, lambda lanes: lanes.dtype)  # of all lanes
# These take float32 lanes only.
double = _operation(lambda builder, a: builder.fpext(a, _DOUBLES), lambda _: _DOUBLE_LANES)
largest = _operation(_largest, lambda _: types.float32)  # of all lanes
power_of_two = _operation(_power_of_two)  # for whole exponents from -126 to 127


@intrinsic
def in_lane(typing: Any, lanes: Any, lane: Any) -> Any:
    """One of the values."""
    return lanes.dtype(lanes, lane), lambda context, builder, signature, operands: builder.extract_element(*operands)


@intrinsic
def tagged(typing: Any, lanes: Any, tag: Any) -> Any:
    """Finite float32 lanes as float64, with a whole number below 2^28 in the bits that this leaves empty.

    Positive values then sort by value, and equal ones by tag.
    """

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), WIDTH)
        tag_as_float = builder.bitcast(operands[1], ir.DoubleType())
        tags = _convert(context, builder, tag_as_float, types.float64, _DOUBLE_LANES)
        values = builder.fpext(operands[0], _DOUBLES)
        return builder.bitcast(builder.or_(builder.bitcast(values, words), builder.bitcast(tags, words)), _DOUBLES)

    return _DOUBLE_LANES(_LANES, types.int64), generate


def _load(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)


def _store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=4)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The WIDTH values of a float array from a flat offset on."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address = address_in(context, builder, signature, operands)
        return _load(builder, address, context.get_value_type(signature.return_type))

    return _LanesType(array.dtype)(array, offset), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write WIDTH values to a float array from a flat offset on."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        lanes = _convert(context, builder, operands[2], value, _LanesType(array.dtype))
        _store(builder, address_in(context, builder, signature, operands), lanes)

    return types.void(array, offset, value), generate


@intrinsic
def transpose(typing: Any, source: Any, start: Any, target: Any, target_start: Any, stride: Any) -> Any:
    """Copy a square of WIDTH lines of float32, mirrored. In both arrays the lines are `stride` apart."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        def line_addresses(array: int) -> list[Any]:
            first = address_in(context, builder, signature, operands, array)
            return [builder.gep(first, [builder.mul(operands[4], operands[4].type(line))]) for line in range(WIDTH)]

        lines = [_load(builder, address, _FLOATS) for address in line_addresses(0)]
        half = WIDTH // 2
        riffles = [_INTEGERS([first + lane // 2 + lane % 2 * WIDTH for lane in range(WIDTH)]) for first in (0, half)]
        for _ in range(half.bit_length()):  # each perfect shuffle moves one bit of the line number to the lane number
            pairs = zip(lines[:half], lines[half:])
            lines = [builder.shuffle_vector(upper, lower, riffle) for upper, lower in pairs for riffle in riffles]
        for address, line in zip(line_addresses(2), lines):
            _store(builder, address, line)

    return types.void(source, start, target, target_start, types.intp), generate
