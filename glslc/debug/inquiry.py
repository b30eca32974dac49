"""One watched launch: the JIT screens it all, and the interpreter replays the parts of interest."""

import time

import numpy as np

from glslc.debug.screened import Screened, items_at
from glslc.debug.tallies import BUFFER_RACE
from glslc.debug.watcher import Watcher
from glslc.ir import ops
from glslc.ir.errors import Timeout
from glslc.ir.interpreter.machine import may_wait
from glslc.ir.ops import Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import Shape, Triple, Units, Words, key_of
from glslc.ir.ssa.memory import MAX_BYTES, Subscript
from glslc.ir.ssa.nodes import Code
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Settings

MAX_SHADOWED = MAX_BYTES // 8  # A byte of a buffer may need eight for the stamps that find races.
GRACE = 0.5  # After a timeout, the seconds in which the interpreter may look for its cause.


class Inquiry:
    """Stands in for a kernel. It leaves what it learns in the `watcher`."""

    def __init__(
        self, watcher: Watcher, screened: Screened | None, bound: Bound, settings: Settings
    ) -> None:
        self.watcher, self.screened, self.settings = watcher, screened, settings
        self.writable = [words for words in bound.writable if words.flags.writeable]
        if screened:
            screened.kernel(watcher.launch)  # Compiling does not count towards the timeout.

    def run(self, units: Units, extent: Triple, threads: int, deadline: float) -> None:
        with deep_recursion():
            if self.screened:
                self._screen(self.screened, units, extent, deadline)
            else:
                self.watcher.run_items(units, extent, deadline)

    def _screen(self, screened: Screened, units: Units, extent: Triple, deadline: float) -> None:
        watcher, before = self.watcher, self._snapshot()
        try:
            settings = self.settings._replace(deadline=deadline)
            screening = screened.run(watcher.launch, units, extent, settings)
        except Timeout:  # An invocation that never ends never publishes its flags.
            self._restore(before)
            watcher.run_items(units, extent, time.monotonic() + GRACE)
            raise
        followed = self._followed(extent)
        for suspect in list(screening.flagged):
            if suspect.fault and not watcher.is_wanted(suspect.fault, suspect.location):
                del screening.flagged[suspect]
        if screening.flagged or len(followed):
            after = self._snapshot()
            self._restore(before)
            if BUFFER_RACE in screening.flagged or _items_interact(watcher.code):
                return watcher.run_items(units, extent, deadline)
            runs = screening.replays(watcher.items_in_step(), followed, watcher.findings)
            try:
                watcher.run_items(units, extent, deadline, runs)
            finally:
                self._restore(after)
        watcher.hits = screening.hits
        return None

    def _snapshot(self) -> list[Words]:
        return [words.copy() for words in self.writable]

    def _restore(self, snapshot: list[Words]) -> None:
        for words, saved in zip(self.writable, snapshot, strict=True):
            words[:] = saved

    def _followed(self, extent: Triple) -> Lanes:
        """The items that hold the invocations that are being traced."""
        watcher, points = self.watcher, list[tuple[int, ...]]()
        for at in watcher.events:
            if watcher.launch.shape is Shape.ROWS:
                names = watcher.naming.coordinates(np.arange(extent[0]))
                matches = np.all([axis == n for axis, n in zip(names, at, strict=False)], axis=0)
                points += [(int(row), 0, 0) for row in np.flatnonzero(matches)]
            else:
                pairs = zip((*at, 0, 0), watcher.code.local_size, strict=False)
                point = tuple(n // size for n, size in pairs)
                points += [point] * all(0 <= n < end for n, end in zip(point, extent, strict=True))
        return items_at(watcher.launch, extent, list(np.array(points, np.intp).reshape(-1, 3).T))


def _items_interact(code: Code) -> bool:
    """Whether one item may see what another did, so that it cannot be replayed alone."""
    return any(
        value.has_effect
        and value.users
        and (value.op is ops.CALL or (value.memory and value.memory.storage is Storage.BUFFER))
        for value in code.instructions()
    ) or may_wait(code)


def buffers_fit(code: Code, units: Units) -> bool:
    """Whether each buffer is long enough for its block, and short enough to be shadowed."""
    for value in code.instructions():
        memory = value.memory
        if memory and memory.storage is Storage.BUFFER and not memory.is_unit_table:
            access, arrays = value.access, units.get(key_of(memory), [])
            sized = [each for each in access.subscripts if each != Subscript.of(None, each.stride)]
            end = access.offset + access.size + sum((s.length - 1) * s.stride for s in sized)
            if len(arrays) < memory.units or not all(
                end <= a.nbytes < MAX_SHADOWED for a in arrays
            ):
                return False
    return True
