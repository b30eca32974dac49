"""One watched launch: the JIT screens it all, and the interpreter replays the parts of interest."""

import time
from collections.abc import Iterable

import numpy as np

from glslc.debug.ghosts import is_ghost
from glslc.debug.screened import Screened, items_at
from glslc.debug.tallies import BUFFER_RACE
from glslc.debug.visibility import Source, Unfollowed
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
from glslc.runtime.region import Region

MAX_SHADOWED = MAX_BYTES // 8  # A byte of a buffer may need eight for the stamps that find races.
GRACE = 0.5  # After a timeout, the seconds in which the interpreter may look for its cause.


class Inquiry:
    """Stands in for a kernel. It leaves what it learns in the `watcher`."""

    def __init__(
        self,
        watcher: Watcher,
        screened: Screened | None,
        bound: Bound,
        settings: Settings,
        alone: bool,
    ) -> None:
        self.alone = alone  # Whether to run only the items that are traced.
        self.watcher, self.screened, self.settings = watcher, screened, settings
        self.writable = [words for words in bound.writable if words.flags.writeable]
        if screened:
            screened.kernel(watcher.launch)  # Compiling does not count towards the timeout.

    def run(self, units: Units, extent: Triple, threads: int, deadline: float) -> None:
        watcher = self.watcher
        with deep_recursion():
            before = self._snapshot() if self.screened or watcher.visible is not None else []
            try:
                if self.screened:
                    self._screen(self.screened, units, extent, deadline, before)
                elif self.alone:
                    items = self._traced_items(units, extent)
                    watcher.run_items(units, extent, deadline, [items] if len(items) else [])
                else:
                    watcher.run_items(units, extent, deadline)
                self._require_followed(watcher.suspected)
            except Unfollowed:
                self._restore(before)
                raise

    def _require_followed(self, faults: Iterable[Source]) -> None:
        """Under `check="visible"`, raise `Unfollowed` if any of these faults has no taint yet."""
        if self.watcher.visible is not None:
            self.watcher.visible.require(each for each in faults if self.watcher.is_wanted(*each))

    def _screen(
        self, screened: Screened, units: Units, extent: Triple, deadline: float, before: list[Words]
    ) -> None:
        """Run the launch on the JIT, and then replay the flagged and the traced items.

        A replay starts from the buffers as they were `before`, and the JIT's results are put back
        after it. If items can affect each other, the whole launch is interpreted instead.
        """
        watcher = self.watcher
        try:
            settings = self.settings._replace(deadline=deadline)
            screening = screened.run(watcher.launch, units, extent, settings)
        except Timeout:  # An invocation that never ends never publishes its flags.
            self._restore(before)
            watcher.run_items(units, extent, time.monotonic() + GRACE)
            raise
        traced = self._traced_items(units, extent)
        for suspect in list(screening.flagged):
            if suspect.fault and not watcher.is_wanted(suspect.fault, suspect.location):
                del screening.flagged[suspect]
        self._require_followed((fault, at) for fault, at in screening.flagged if fault)
        if screening.flagged or len(traced):
            after = self._snapshot()
            self._restore(before)
            if BUFFER_RACE in screening.flagged or items_interact(watcher.code):
                return watcher.run_items(units, extent, deadline)
            runs = screening.replays(watcher.items_in_step(), traced, watcher.findings)
            try:
                watcher.run_items(units, extent, deadline, runs)
            finally:
                self._restore(after)
        if watcher.at_fault is not None:
            faults = {fault for fault, _ in watcher.findings}
            watcher.at_fault |= screening.pixels(
                [s for s in screening.flagged if s.fault in faults]
            )
        watcher.hits = screening.hits
        return None

    def _snapshot(self) -> list[Words]:
        return [words.copy() for words in self.writable]

    def _restore(self, snapshot: list[Words]) -> None:
        for words, saved in zip(self.writable, snapshot, strict=True):
            words[:] = saved

    def _traced_items(self, units: Units, extent: Triple) -> Lanes:
        """The items that hold the invocations that are being traced."""
        watcher, points = self.watcher, list[tuple[int, ...]]()
        corner = (*Region.bound_in(units)[:2], 0)
        for at in watcher.events:
            if watcher.launch.shape is Shape.ROWS:
                names = watcher.naming.coordinates(np.arange(extent[0]))
                matches = np.all([axis == n for axis, n in zip(names, at, strict=False)], axis=0)
                points += [(int(row), 0, 0) for row in np.flatnonzero(matches)]
            else:
                pairs = zip((*at, 0, 0), corner, watcher.code.local_size, strict=False)
                point = tuple((n - start) // size for n, start, size in pairs)
                points += [point] * all(0 <= n < end for n, end in zip(point, extent, strict=True))
        return items_at(watcher.launch, extent, list(np.array(points, np.intp).reshape(-1, 3).T))


def items_interact(code: Code) -> bool:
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
            if is_ghost(memory):
                end = 0
            if len(arrays) < memory.units or not all(
                end <= a.nbytes < MAX_SHADOWED for a in arrays
            ):
                return False
    return True
