"""What compiled code cannot do with an array in plain Numba."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


def address_in(context: Any, builder: Any, signature: Any, operands: Any, array: int = 0) -> Any:
    """A pointer into that operand, a contiguous array read as flat, at the offset that follows. No bound is checked."""
    data = context.make_array(signature.args[array])(context, builder, operands[array]).data
    return builder.gep(data, [context.cast(builder, operands[array + 1], signature.args[array + 1], types.intp)])


@intrinsic
def peek(typing: Any, array: Any, offset: Any) -> Any:
    """The element at a flat offset, without the test for a negative index that `array[offset]` makes.

    Where the kernels write, they avoid that test by indexing with `np.uint64`.
    """

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(address_in(context, builder, signature, operands))

    return array.dtype(array, offset), generate


@intrinsic(prefer_literal=True)
def local_array(typing: Any, length: Any, dtype: Any) -> Any:
    """Zeros that last until the calling function returns. `length` is a constant, and LLVM keeps a few in registers."""
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        cells = cgutils.alloca_once(builder, ir.ArrayType(element, length.literal_value), zfill=True)
        item_size = context.get_abi_sizeof(element)
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(cells, element.as_pointer())
        populate_array(
            array, data, [cgutils.intp_t(length.literal_value)], [cgutils.intp_t(item_size)], item_size, None
        )
        return array._getvalue()

    return kind(length, dtype), generate


@intrinsic
def fetch_add(typing: Any, array: Any, offset: Any, amount: Any) -> Any:
    """Add to an element of an int64 array, atomically, and return what it held before."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.atomic_rmw("add", address_in(context, builder, signature, operands), operands[2], "monotonic")

    return types.int64(array, offset, types.int64), generate
