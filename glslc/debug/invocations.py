"""Names the invocation in each lane as the author would: a row, a pixel or an invocation ID."""

from collections.abc import Sequence
from math import prod

import numpy as np

from glslc.ir.interpreter import Interpreter
from glslc.ir.ops import Lanes
from glslc.ir.ssa.launch import Shape, Triple
from glslc.ir.stage import Stage
from glslc.runtime.executable import Naming
from glslc.runtime.region import Region


class Invocations:
    """For each lane: its `coordinates`, its `order` in reports, and whether it is `present`.

    A lane past the end of the launch is not present.
    """

    def __init__(self, machine: Interpreter, extent: Triple, naming: Naming) -> None:
        launch, self.order = machine.launch, machine.invocations
        self._naming = naming
        self._extent, self._group_size = extent, machine.batches * launch.lanes
        self.local_size: Sequence[int] = ()
        self.coordinates: Sequence[Lanes]
        if launch.shape is Shape.ROWS:
            self.noun, self.present = naming.noun, self.order < extent[0]
            self.coordinates = naming.coordinates(np.minimum(self.order, extent[0] - 1))
        elif launch.shape is Shape.IMAGE:
            self.noun = "pixel"
            (x, y), region = machine.pixels(), Region.bound_in(machine.memories.units)
            self.coordinates = x + region.window_x, y + region.window_y
            self.order, self.present = y * extent[0] + x, (x < extent[0]) & (y < extent[1])
        elif machine.code.stage is Stage.TESS_CONTROL:
            index = machine.coordinates[3] * launch.lanes + machine.lane
            self.noun, self.present = (
                f"{naming.noun} and invocation",
                index < machine.code.local_size[0],
            )
            self.coordinates = [*naming.coordinates(machine.coordinates[0]), index]
        else:
            self.noun, self.local_size = "invocation", machine.code.local_size
            *groups, batch = machine.coordinates
            index, count = batch * launch.lanes + machine.lane, prod(self.local_size)
            self.present = index < count
            local = np.unravel_index(index % count, self.local_size, order="F")
            self.coordinates = [
                g * n + i for g, n, i in zip(groups, self.local_size, local, strict=True)
            ]

    def at(self, lane: int) -> tuple[int, ...]:
        return tuple(int(axis[lane]) for axis in self.coordinates)

    def first(self, lanes: Lanes) -> int:
        candidates = np.flatnonzero(lanes)
        return int(candidates[self.order[candidates].argmin()])

    def find(self, wanted: tuple[int, ...]) -> Lanes:
        """The lanes at these coordinates. Those of a compute shader may leave out zeros."""
        wanted += (0,) * (len(self.local_size) - len(wanted))
        if len(wanted) != len(self.coordinates):
            return np.zeros_like(self.present)
        pairs = zip(self.coordinates, wanted, strict=True)
        return np.asarray(np.all([axis == n for axis, n in pairs], axis=0) & self.present)

    def describe(self, lane: int) -> str:
        return self._spell(self.at(lane))

    def describe_number(self, invocation: int) -> str:
        """Name any invocation of a dispatch, even one that is no longer in a lane."""
        item, index = divmod(invocation, self._group_size)
        if not self.local_size:  # The group is a patch.
            ((patch,),) = self._naming.coordinates(np.array([item]))
            return self._spell((int(patch), index))
        group = np.unravel_index(item, self._extent, order="F")
        local = np.unravel_index(index, self.local_size, order="F")
        axes = zip(group, self.local_size, local, strict=True)
        return self._spell(tuple(int(g * size + i) for g, size, i in axes))

    def _spell(self, at: tuple[int, ...]) -> str:
        text = f"{self.noun} {at[0] if len(at) == 1 else at}"
        if not self.local_size:
            return text
        group = tuple(n // size for n, size in zip(at, self.local_size, strict=True))
        return f"{text} of work group {group}" if any(group) else text
