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

WIDTH = 16
Lanes = Any
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(operands, signature.args)))

    return generate


def _operation(emit: Callable[..., Any], returns: Any = _LANES) -> Callable[..., Any]:
    def name(*operands: Any) -> Any:
        raise TypeError("lanes exist in compiled code only")

    type_callable(name)(lambda _: lambda a=None, b=None, c=None, d=None: returns)
    lower_builtin(name, types.VarArg(types.Any))(_on_lanes(emit))
    return name


def _define_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(_on_lanes(lambda builder, a, b: getattr(builder, instruction)(a, b)))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _call(builder: Any, name: str, returns: Any, *operands: Any, fastmath: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(returns, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands, fastmath=fastmath)


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(comparison, a, b), yes, no)


def _at_most_bits(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(WIDTH)), ir.IntType(64))


def _largest(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.fmax.v{WIDTH}f32", ir.FloatType(), a, fastmath=("nnan", "nsz"))


def _total(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.fadd.v{WIDTH}f32", ir.FloatType(), ir.FloatType()(0), a)


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INTEGERS), _INTEGERS([127] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INTEGERS([23] * WIDTH)), _FLOATS)


splat = _operation(lambda builder, a: a)
lane_numbers = _operation(lambda builder: _FLOATS([float(lane) for lane in range(WIDTH)]))
multiply_add = _operation(lambda builder, *abc: _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _FLOATS, *abc))
if_less = _operation(_choice("<"))  # (a, b, yes, no)
if_equal = _operation(_choice("=="))
maximum = _operation(lambda builder, a, b: _choice(">")(builder, a, b, a, b))
at_most_bits = _operation(_at_most_bits, types.int64)  # a bit for each lane in which a <= b
largest = _operation(_largest, types.float32)
power_of_two = _operation(_power_of_two)
square_root = _operation(lambda builder, a: _call(builder, f"llvm.sqrt.v{WIDTH}f32", _FLOATS, a))
total = _operation(_total, types.float32)


def _address(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    return builder.gep(data, [context.cast(builder, operands[1], signature.args[1], types.intp)])


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address = _address(context, builder, signature, operands)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _LANES(array, offset), generate


@intrinsic
def peek(typing: Any, array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index that `array[offset]` makes."""
    return array.dtype(array, offset), lambda *call: call[1].load(_address(*call))


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, operands), _FLOATS.as_pointer())
        builder.store(_widen(context, builder, operands[2], signature.args[2]), address, align=4)

    return types.void(array, offset, value), generate


@intrinsic
def fetch_add(typing: Any, array: Any, offset: Any, amount: Any) -> Any:
    """Atomic on an int64 array. Threads take tickets with it, and read flags that others set."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.atomic_rmw("add", _address(context, builder, signature, operands), operands[2], "monotonic")

    return types.int64(array, offset, types.int64), generate
