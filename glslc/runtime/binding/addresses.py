"""Gives arrays the addresses that buffer references hold. `ir/ssa/addresses.py` has the format."""

import ctypes
import threading
import weakref
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD
from glslc.ir.ssa.launch import Words
from glslc.ir.ssa.memory import MAX_REFERENCED_BYTES

_NOTHING: Words = np.zeros(0, np.uint32)
_QUARANTINE = 64  # How many numbers rest before one is used again, so that checks see stale ones.


class _Span(NamedTuple):
    """The memory of an array, and the identity of the array that owns it."""

    owner: int
    start: int
    size: int
    read_only: bool


class _Entry(NamedTuple):
    span: _Span
    owner: "weakref.ref[NDArray[Any]]"
    words: Words  # A view that does not keep the owner alive.


class _AddressSpace:
    """The arrays that have addresses. A shader may find any address, so a launch gets them all."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[int, _Entry] = {}
        self._numbers: dict[_Span, int] = {}
        self._dead: deque[int] = deque()  # The garbage collector may add to it at any moment.
        self._free: tuple[deque[int], deque[int]] = deque(), deque()  # Even, and odd.
        self._unused = [2, 3]

    def number(self, array: NDArray[Any]) -> int:
        owner = array
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        span = _Span(id(owner), array.ctypes.data, array.nbytes, not array.flags.writeable)
        with self._lock:
            self._sweep()
            if span not in self._numbers:
                number = self._numbers[span] = self._take(span.read_only)
                alive = weakref.ref(owner, lambda _: self._dead.append(number))
                memory = (ctypes.c_char * span.size).from_address(span.start)
                words = np.frombuffer(memoryview(memory), "u1" if span.size % WORD else "u4")
                self._entries[number] = _Entry(span, alive, words)
            return self._numbers[span]

    def units(self) -> tuple[list[Words], list[object]]:
        """The arrays by number, and their owners, which the caller must hold while it uses them."""
        with self._lock:
            self._sweep()
            units, owners = [_NOTHING] * (max(self._entries, default=0) + 1), list[object]()
            for number, entry in self._entries.items():
                if (owner := entry.owner()) is not None:
                    units[number] = entry.words
                    owners.append(owner)
            return units, owners

    def _take(self, parity: bool) -> int:
        if len(self._free[parity]) > _QUARANTINE:
            return self._free[parity].popleft()
        self._unused[parity] += 2
        return self._unused[parity] - 2

    def _sweep(self) -> None:
        while self._dead:
            number = self._dead.popleft()
            del self._numbers[self._entries.pop(number).span]
            self._free[number % 2].append(number)


SPACE = _AddressSpace()


def address(array: NDArray[Any]) -> int:
    """The address of an array, for a `buffer_reference`. It is good while the array lives.

    Give it as a uniform or store it in a buffer, with any number of bytes added. A shader reaches
    only this array through it: other reads give zero and other writes are dropped, as are writes
    to a read-only array. The address of a slice lasts as long as the array that it was cut from.
    """
    if not isinstance(array, np.ndarray) or array.dtype.hasobject:
        raise UsageError(f"only a NumPy array has an address, not {type(array).__name__}")
    if not (array.flags.c_contiguous and array.dtype.isnative):
        raise UsageError("only a C-contiguous array in native byte order has an address")
    if array.size and array.ctypes.data % WORD:
        advice = "take the address of the whole array, and add to that"
        raise UsageError(f"this slice does not start on a multiple of 4 bytes: {advice}")
    if array.nbytes > MAX_REFERENCED_BYTES:
        raise UsageError("an array must be at most 2 GB to have an address")
    return SPACE.number(array) << 32
