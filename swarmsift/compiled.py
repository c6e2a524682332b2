"""The ways in which this package compiles a function."""

from collections.abc import Callable
from typing import Any

from numba import njit

from swarmsift.kernel_cache import enable_cache

# Division by zero gives inf or nan, as in NumPy, which saves a test. Nothing is called through a C pointer.
_COMMON = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It is cached on disk, and frees the GIL so that threads fill the cores."""
    dispatcher = njit(nogil=True, **_COMMON)(function)
    enable_cache(dispatcher, function)
    return dispatcher


# Called from compiled code only. It cannot allocate, so its arrays need no reference counting.
inner = njit(_nrt=False, no_cpython_wrapper=True, **_COMMON)
# The same, for a function so short that passing its tuples of arrays would cost more than its work.
inline = njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_COMMON)
# As `inner`, but free to reorder its sums, without which a loop that adds up floats is not vectorised.
summing = njit(_nrt=False, no_cpython_wrapper=True, fastmath={"reassoc", "contract", "nsz"}, **_COMMON)
