"""Raises Python's recursion limit while deeply nested trees are walked."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RECURSION_LIMIT = 1_000_000
_YOUNG_OBJECTS = 1_000_000
_outer_settings: list[tuple[int, int]] = []
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Let walkers recurse as deep as a long sum or `else if` chain goes.

    Calls from Python to Python take no C stack, so only the interpreter's counter is in the way.
    A walker must therefore recurse directly or through a list comprehension, never through C:
    not through `map`, `any`, `tuple(generator)`, `functools.cache` or a recursive generator.

    The garbage collector runs less often too. A compilation makes many objects and little garbage,
    and scanning them repeatedly would take a third of the time of a long one.
    """
    with _lock:
        depth, young = sys.getrecursionlimit(), gc.get_threshold()[0]
        _outer_settings.append((depth, young))
        _apply(max(depth, _RECURSION_LIMIT), young and max(young, _YOUNG_OBJECTS))
    try:
        yield
    finally:
        with _lock:
            _apply(*_outer_settings.pop())


def _apply(recursion_limit: int, young_objects: int) -> None:
    sys.setrecursionlimit(recursion_limit)
    gc.set_threshold(young_objects)
