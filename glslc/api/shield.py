"""Shields a call of the API from the state of the host process.

A library built with `-ffast-math` turns on flush-to-zero for the thread that loads it. That would
change what NumPy, the constant folder and our machine code compute, and new threads inherit it.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from glslc.ir.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")

_DENORMAL, _NUDGE = 5e-324, 1e-30
_ENVIRONMENT_BYTES = 64  # More than any platform's `fenv_t`.


def shielded(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function in the default floating-point mode, and report a lack of memory as ours."""

    @wraps(function)
    def shield(*arguments: P.args, **keywords: P.kwargs) -> R:
        is_default = _DENORMAL + _DENORMAL != 0.0 and 1.0 + _NUDGE == 1.0 - _NUDGE
        callers_mode = None if is_default else _reset_float_mode()
        try:
            return function(*arguments, **keywords)
        except MemoryError as error:
            raise UsageError(f"there is not enough memory: {error}".rstrip(": ")) from None
        finally:
            if callers_mode:
                _c_library().fesetenv(callers_mode)

    return shield


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def _reset_float_mode() -> ctypes.Array[ctypes.c_char]:
    """C's `fesetenv(FE_DFL_ENV)`, which each platform spells its own way. Gives the old mode."""
    library, old = _c_library(), ctypes.create_string_buffer(_ENVIRONMENT_BYTES)
    library.fegetenv(old)
    if sys.platform == "win32":
        library._fpreset()
    elif sys.platform == "darwin":
        library.fesetenv(ctypes.byref(ctypes.c_char.in_dll(library, "_FE_DFL_ENV")))
    else:
        library.fesetenv(ctypes.c_void_p(-1))
    return old
