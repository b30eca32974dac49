"""The sizes past which glslc refuses a shader, and room to recurse below them."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SOURCE_BYTES = 16 << 20
MACRO_TOKENS = 1_000_000
INCLUDE_DEPTH = 64
NESTING_DEPTH = 200
INSTRUCTIONS = 1_000_000
PRIVATE_BYTES = 1 << 20
SHARED_BYTES = 1 << 20

_RECURSION_LIMIT = 1_000_000
_lock = threading.Lock()
_outer_limits: list[int] = []


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Let walkers recurse as deep as a long sum or `else if` chain goes.

    Calls from Python to Python take no C stack, so only the interpreter's counter is in the way.
    A walker must therefore recurse directly or through a list comprehension, never through C:
    not through `map`, `any`, `tuple(generator)`, `functools.cache` or a recursive generator.
    """
    with _lock:
        _outer_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_RECURSION_LIMIT, _outer_limits[0]))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_outer_limits.pop())
