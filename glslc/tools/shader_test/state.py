"""What OpenGL would remember between the commands of a test."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glslc.api.program import Program
from glslc.api.shader import Shader, runnable_of
from glslc.draw.framebuffer import Framebuffer
from glslc.frontend.link.locations import PortSlot, assign_slots
from glslc.ir.errors import CompileError, Timeout
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric, Opaque, innermost, leaves
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.executable import Engine
from glslc.tools.shader_test.arguments import Failure
from glslc.tools.shader_test.building import StageShaders, with_fixed_function
from glslc.tools.shader_test.parser import Script
from glslc.tools.shader_test.units import Unit
from glslc.tools.shader_test.vertex_data import VertexData, read_vertex_data

Buffers: TypeAlias = dict[int, NDArray[Any]]  # By binding.


class OpaquePart(NamedTuple):
    variable: Variable
    path: str
    type: Opaque
    position: int  # Among the variable's parts.


@dataclass
class GLState:
    script: Script
    sources: StageShaders
    outcome: Program | Shader | CompileError  # What linking gave.
    window: Framebuffer
    engine: str | Engine
    threads: int | None
    deadline: float
    expects_link_error: bool = False

    texture_target: Framebuffer | None = None
    clear_color: list[float] = field(default_factory=lambda: [0.0] * 4)
    clear_depth: float = 1.0
    drawing: dict[str, Any] = field(default_factory=dict)  # Keywords of `Program.draw`.
    viewports: dict[int, list[float]] = field(default_factory=dict)
    tolerance: NDArray[np.float64] = field(default_factory=lambda: np.full(4, 0.01))

    color: list[float] = field(default_factory=lambda: [1.0] * 4)
    projection: NDArray[np.float64] = field(default_factory=lambda: np.eye(4))  # [row][column]
    clip_planes: NDArray[np.float64] = field(default_factory=lambda: np.zeros((8, 4)))
    enabled_planes: set[int] = field(default_factory=set)

    uniforms: dict[str, object] = field(default_factory=dict)  # By path.
    unit_numbers: dict[str, int] = field(default_factory=dict)  # Of samplers and images, by path.
    block_index: int = 0
    storage_buffers: Buffers = field(default_factory=dict)
    counter_buffers: Buffers = field(default_factory=dict)
    feedback_buffers: Buffers = field(default_factory=dict)
    units: dict[int, Unit] = field(default_factory=dict)
    images: dict[int, NDArray[Any]] = field(default_factory=dict)
    active: Unit | None = None

    @property
    def target(self) -> Framebuffer:
        return self.texture_target or self.window

    @property
    def linked(self) -> Program | Shader:
        if isinstance(self.outcome, CompileError):
            raise self.outcome
        return self.outcome

    @cached_property
    def program(self) -> Program:
        if Stage.COMPUTE in self.sources:
            raise Failure("a compute shader cannot draw")
        if isinstance(self.linked, Program) and Stage.FRAGMENT in self.sources:
            return self.linked
        return with_fixed_function(self.sources)

    @cached_property
    def bindings(self) -> Bindings:
        if isinstance(self.linked, Shader) and self.linked.stage is Stage.COMPUTE:
            return runnable_of(self.linked).bindings
        return runnable_of(self.program.vertex).bindings

    @cached_property
    def opaques(self) -> list[OpaquePart]:
        """Each sampler, image and counter among the uniforms."""
        return [
            OpaquePart(variable, path, type, index)
            for variable in self.bindings.variables.values()
            if not variable.block and not isinstance(innermost(variable.type), Numeric)
            for index, (path, type) in enumerate(leaves(variable.type, variable.name))
            if isinstance(type, Opaque)
        ]

    @cached_property
    def slots(self) -> dict[Variable, list[PortSlot]]:
        return assign_slots(
            list(runnable_of(self.program.vertex).inputs.values()), are_attributes=True
        )

    @cached_property
    def attribute_locations(self) -> dict[str, int]:
        return {variable.name: slots[0][0] for variable, slots in self.slots.items()}

    @cached_property
    def vertex_data(self) -> VertexData:
        return read_vertex_data(self.script.vertex_data)

    def settings(self) -> dict[str, Any]:
        """The keywords that say how a draw or a dispatch runs."""
        if (left := self.deadline - time.monotonic()) <= 0:
            raise Timeout("the test timed out")
        return {"engine": self.engine, "threads": self.threads, "timeout": min(left, 1e6)}
