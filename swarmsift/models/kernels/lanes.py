"""A value of 16 float32 lanes for compiled code. LLVM lowers it to the vector unit at hand.

The auto-vectoriser gives up on loops that track an argmax or keep a tile in registers, which is all
that the kernels do. Any operand may be a scalar, which fills every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16  # one 64-byte cache line, and one AVX-512 register
Lanes = Any  # for annotations: the type exists in compiled code only
_EXPONENT_BIAS = 127  # of an IEEE 754 float32
_MANTISSA_BITS = 23
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    """Numba's name for the type. `_LanesModel` tells it what that is in LLVM."""


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Lanes as they are, or a scalar copied to every lane."""
    if kind == _LANES:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A Numba code generator that widens its operands, then calls `emit(builder, *operands)`."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        widened = [_widen(context, builder, value, kind) for value, kind in zip(operands, signature.args)]
        return emit(builder, *widened)

    return generate


def _operation(emit: Callable[..., Any], returns: Any = _LANES) -> Callable[..., Any]:
    """A function of up to four operands for compiled code, whose instructions `emit` writes."""

    def placeholder(*operands: Any) -> Any:
        raise TypeError("lanes exist in compiled code only")

    type_callable(placeholder)(lambda _: lambda a=None, b=None, c=None, d=None: returns)
    lower_builtin(placeholder, types.VarArg(types.Any))(_on_lanes(emit))
    return placeholder


def _define_operator(function: Any, instruction: str) -> None:
    """Make an arithmetic operator work lane by lane when either side is lanes."""
    type_callable(function)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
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


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(comparison, a, b), yes, no)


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
lane_numbers = _operation(lambda builder: _FLOATS([float(lane) for lane in range(WIDTH)]))  # 0, 1, 2, ...
# multiply_add(a, b, c) is a * b + c, fused where the processor can.
multiply_add = _operation(lambda builder, *abc: _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _FLOATS, *abc))
if_less = _operation(_choice("<"))  # if_less(a, b, yes, no) is `yes if a < b else no` in each lane
if_equal = _operation(_choice("=="))
maximum = _operation(lambda builder, a, b: _choice(">")(builder, a, b, a, b))
at_most_bits = _operation(_at_most_bits, types.int64)  # a bit for each lane in which a <= b
largest = _operation(_largest, types.float32)  # of all lanes
power_of_two = _operation(_power_of_two)  # for whole exponents from -126 to 127
square_root = _operation(lambda builder, a: _call(builder, f"llvm.sqrt.v{WIDTH}f32", _FLOATS, a))
total = _operation(_pairwise_total, types.float32)  # of all lanes


def _address(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    """A pointer into operand 0, a contiguous array read as flat, at offset operand 1. No bound is checked."""
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    return builder.gep(data, [context.cast(builder, operands[1], signature.args[1], types.intp)])


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The WIDTH values of a float32 array from a flat offset on."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address = _address(context, builder, signature, operands)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _LANES(array, offset), generate


@intrinsic
def peek(typing: Any, array: Any, offset: Any) -> Any:
    """The element at a flat offset, without the test for a negative index that `array[offset]` makes.

    Where the kernels write, they avoid that test by indexing with `np.uint64`.
    """

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_address(context, builder, signature, operands))

    return array.dtype(array, offset), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write WIDTH values to a float32 array from a flat offset on."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, operands), _FLOATS.as_pointer())
        builder.store(_widen(context, builder, operands[2], signature.args[2]), address, align=4)

    return types.void(array, offset, value), generate


@intrinsic
def fetch_add(typing: Any, array: Any, offset: Any, amount: Any) -> Any:
    """Add to an element of an int64 array, atomically, and return what it held before."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.atomic_rmw("add", _address(context, builder, signature, operands), operands[2], "monotonic")

    return types.int64(array, offset, types.int64), generate
