"""The three ways in which this package compiles a function."""

from numba import njit

_COMMON = {"error_model": "numpy", "no_cfunc_wrapper": True}

# Called from Python: cached on disk, and free of the GIL so that plain threads fill the cores.
kernel = njit(cache=True, nogil=True, **_COMMON)
# Called from compiled code only. It cannot allocate, so its arrays need no reference counting.
inner = njit(_nrt=False, no_cpython_wrapper=True, **_COMMON)
# The same, for a function so short that passing its tuples of arrays would cost more than its work.
inline = njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_COMMON)
