"""A compilation together with what it takes to run it: bindings, kernels and output arrays."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glslc.compiler.compilation import Compilation
from glslc.compiler.linking import with_aliasing
from glslc.ir import ops
from glslc.ir.errors import UsageError
from glslc.ir.layout import word_count
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import (
    DISCARDED,
    NARROW,
    PIXEL,
    REGION,
    Launch,
    Shape,
    Triple,
    Words,
    output_key,
)
from glslc.ir.stage import Stage
from glslc.ir.tree.fragment_variables import is_color_output
from glslc.ir.tree.nodes import Operation, Variable
from glslc.ir.tree.walk import walk
from glslc.ir.types import Numeric, innermost
from glslc.runtime.binding.bindings import Bindings, Buffers, Uniforms, as_dict
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.values import unpack
from glslc.runtime.executable import Executable, Settings, check_extent
from glslc.runtime.inputs import Inputs, as_rows, packed, supply, supply_vertices
from glslc.runtime.primitives import (
    addressed_outputs,
    emitted_vertices,
    supply_primitives,
    with_patch_size,
)
from glslc.runtime.region import Region


class Runnable:
    """Launches one compilation over rows, pixels or workgroups. Everything is made on first use."""

    def __init__(self, compilation: Compilation) -> None:
        self.compilation = compilation
        self.module = compilation.module
        self.inputs = compilation.declared(Storage.INPUT)
        self.outputs = compilation.declared(Storage.OUTPUT)
        self._variants: dict[frozenset[str], Executable] = {}  # By the blocks that are aliased.

    @cached_property
    def bindings(self) -> Bindings:
        """The uniforms and buffers. Linked stages share theirs, so this has those of them all."""
        modules = self.compilation.program_modules
        variables = (variable for module in modules for variable in module.variables)
        return Bindings(variables, self.module.vulkan, self.module.follows_vulkan)

    def bind(self, uniforms: Uniforms | None, buffers: Buffers | None, settings: Settings) -> Bound:
        """The memory for one call."""
        return self.bindings.bind(uniforms, buffers, settings.ignore_unknown)

    @cached_property
    def executable(self) -> Executable:
        """The code for the usual call, in which no block overlaps a written one."""
        if self.module.main is None:
            raise UsageError(f"{self.module.file} has no main(): use `call` to run its functions")
        return Executable(self.compilation.code, self.compilation.pipeline)

    def executable_for(self, bound: Bound, settings: Settings) -> Executable:
        """The code that is right for the arrays of one call."""
        if bound.aliased <= self.compilation.options.aliased:
            return self.executable
        if bound.aliased not in self._variants:
            variant = with_aliasing(self.compilation, bound.aliased)
            self._variants[bound.aliased] = Executable(variant.code, variant.pipeline)
        return self._variants[bound.aliased]

    # Rows.

    def rows(self, inputs: Inputs | None, count: int | None) -> tuple[int, dict[str, Words]]:
        """The number of rows and the raw words that `execute` takes."""
        declared = with_patch_size(self.inputs, as_dict(inputs, "inputs"))
        return as_rows(self.executable, packed(declared, inputs, axes=1), count)

    def execute(
        self, count: int, inputs: Mapping[str, Words], bound: Bound, settings: Settings
    ) -> dict[str, Words]:
        """Run `count` rows. Each input is (count, words), or (1, words) to serve every row."""
        executable = self.executable_for(bound, settings)
        stage, outputs = self.module.stage, {}
        if stage and stage.reads_primitives:
            launch = supply_primitives(executable, self.module, inputs, bound)
        elif stage is Stage.VERTEX:
            launch = supply_vertices(executable, inputs, bound, count)
        else:
            launch = supply(executable, inputs, bound, (count,))
        if stage in (Stage.TESS_CONTROL, Stage.GEOMETRY):
            for name, size in addressed_outputs(executable, self.module).items():
                outputs[name] = allocate((count, size), np.uint32, np.zeros)
                bound.units[output_key(name)] = [outputs[name].reshape(-1)]
        else:
            sizes = {name: memory.size or 0 for name, memory in executable.outputs.items()}
            for name, size in (sizes | {DISCARDED: 1} if executable.discards else sizes).items():
                make = np.zeros if size > NARROW else np.empty  # A narrow output is written whole.
                outputs[name] = allocate((count, size), np.uint32, make)
                bound.units[Storage.OUTPUT, name] = [outputs[name].reshape(-1)]
        executable.launch(launch, (count, 1, 1), bound, settings)
        return outputs

    def unpacked(self, count: int, outputs: dict[str, Words]) -> dict[str, Any]:
        """The raw words from `execute` as arrays of the outputs' declared types."""
        if self._can_discard:  # Even if optimisation has found that it never does.
            outputs.setdefault(DISCARDED, np.zeros((count, 1), np.uint32))
        declared = self.outputs
        if self.module.stage is Stage.GEOMETRY:
            return emitted_vertices(self.module, declared, outputs)
        return {
            name: unpack(declared[name].type, each) if name in declared else each[:, 0] != 0
            for name, each in outputs.items()
            if name in declared or name == DISCARDED
        }

    @cached_property
    def _can_discard(self) -> bool:
        bodies = [function.body or () for function in self.module.functions]
        nodes = (node for body in bodies for node in walk(body))
        return any(type(node) is Operation and node.op is ops.DISCARD for node in nodes)

    # Images and workgroups.

    def render(
        self,
        size: tuple[int, int],
        inputs: Inputs | None,
        output: str | None,
        bound: Bound,
        settings: Settings,
        region: Region | None = None,
    ) -> NDArray[np.float32]:
        """Run a fragment shader for each pixel, and give the image of one output."""
        width, height = size
        check_extent((width, height))
        executable = self.executable_for(bound, settings)
        launch = supply(executable, packed(self.inputs, inputs, axes=2), bound, (height, width))
        launch = launch._replace(colour=self.colour(output), has_region=bool(region))
        if region:
            width, height = region.window
            bound.units[REGION] = [np.array(region, np.uint32)]
        image = allocate((height, width, 4))
        bound.units[PIXEL] = [image.reshape(-1)]
        executable.launch(launch, (width, height, 1), bound, settings)
        return (region.crop(image) if region else image).view(np.float32)

    def dispatch(self, groups: Triple, bound: Bound, settings: Settings) -> None:
        self.executable_for(bound, settings).launch(Launch(Shape.GROUPS), groups, bound, settings)

    @cached_property
    def colours(self) -> dict[str, Variable]:
        """The outputs that an image can show."""
        return {
            name: variable
            for name, variable in self.outputs.items()
            if isinstance(innermost(variable.type), Numeric) and is_color_output(variable)
        }

    def colour(self, output: str | None = None) -> tuple[str, int]:
        """The output that an image shows, and its first word: by default, that at location 0."""
        colours = self.colours
        if output is None:
            return min(colours, key=lambda name: _location_order(colours[name]), default=""), 0
        name, _, index = output.removesuffix("]").partition("[")
        if name not in colours or not (index or "0").isdecimal():
            raise UsageError.unknown("colour output", output, colours)
        return name, int(index or 0) * word_count(innermost(colours[name].type))


def _location_order(output: Variable) -> tuple[int, bool]:
    """An output with no location takes the first free one, so only location 0 comes before it."""
    location = output.qualifiers.layout.get("location")
    return location or 0, location is None


def allocate(
    shape: tuple[int, ...], dtype: DTypeLike = np.uint32, make: Callable[..., Any] = np.empty
) -> NDArray[Any]:
    try:
        return np.asarray(make(shape, dtype))
    except (MemoryError, ValueError):
        raise UsageError(f"there is not enough memory for a result of shape {shape}") from None
