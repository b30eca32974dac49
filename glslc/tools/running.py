"""The work of `glslc run`: run a shader or a program once, and collect its results by name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.api.program import Program
from glslc.api.shader import Shader, compilation_of, runnable_of
from glslc.draw.framebuffer import Framebuffer, read_back
from glslc.ir.builtin_variables import is_reserved
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Variable
from glslc.ir.tree.reports import has_reports
from glslc.ir.types import Numeric, Opaque, Resource, innermost
from glslc.runtime import texel_formats
from glslc.runtime.binding.names import Part
from glslc.runtime.binding.values import shape_of
from glslc.runtime.runnable import allocate

RESOLUTIONS = ("resolution", "iResolution", "u_resolution")
Arrays = dict[str, NDArray[Any]]


@dataclass
class ShaderRun:
    """The shaders and what is bound to them. With one stage, `first` is also `last`."""

    first: Shader
    last: Shader
    program: Program | None
    size: tuple[int, int]
    uniforms: dict[str, Any]
    buffers: dict[int | str, NDArray[Any]]  # By binding or block name.
    named_buffers: Arrays  # The same arrays, under the names that the user wrote.
    settings: dict[str, Any]  # The engine, threads, timeout and checks.
    region: tuple[int, ...] | None = None  # The part of the image to render.
    is_image: bool = False  # Set once the run has made images.

    @property
    def _keywords(self) -> dict[str, Any]:
        return {"uniforms": self.uniforms, "buffers": self.buffers, **self.settings}

    def dispatch(self, groups: list[int]) -> Arrays:
        self.first.dispatch(groups, **self._keywords)
        return self._written() or self.named_buffers

    def rows(self, inputs: Arrays, count: int | None) -> Arrays:
        outputs = self.first.run(inputs, count=count, **self._keywords)
        return dict(flatten(outputs)) | self._written()

    def draw(
        self, target: Framebuffer, inputs: Arrays, state: dict[str, Any], wants_all: bool
    ) -> Arrays:
        """`state` has keywords of `Program.draw`."""
        assert self.program
        self.is_image = True
        self.program.draw(target, inputs, **state, **self._keywords)
        locations = self.program.locations if wants_all else {runnable_of(self.last).colour()[0]: 0}
        return {name: read_back(target, at) for name, at in locations.items()}

    def capture(self, inputs: Arrays, state: dict[str, Any]) -> Arrays:
        """`state` has keywords of `Program.capture`."""
        assert self.program
        outputs = self.program.capture(inputs, **state, **self._keywords)
        return dict(flatten(outputs)) | self._written()

    def render(self, inputs: Arrays, wants_all: bool) -> Arrays:
        """Each output takes a run of its own, so a shader with side effects gives only one."""
        shader, first, self.is_image = self.first, runnable_of(self.first).colour()[0], True
        is_pure = not (self._written() or has_reports(compilation_of(shader).module))
        names = runnable_of(shader).colours if wants_all and is_pure and first else [first]
        render = partial(
            shader.render, self.size, inputs=inputs, region=self.region, **self._keywords
        )
        return {name: render(output=name or None) for name in names}

    def has_state(self) -> bool:
        """Whether a run may leave something behind for the next one."""
        return bool(self.buffers or self._written())

    def _written(self) -> Arrays:
        """The images and buffers that the shader may change."""
        bindings, results = runnable_of(self.first).bindings, {}
        for name in bindings.known(self.uniforms):
            if not is_reserved(name) and is_written_image(bindings.names.find(name)):
                results[name] = self.uniforms[name]
        for key, value in self.buffers.items():
            given = bindings.bind(None, {key: value}, ignore_unknown=True).given
            if given & runnable_of(self.first).executable.written:
                results[str(key)] = value
        return results


def resolutions(shader: Shader, size: tuple[int, int]) -> dict[str, Any]:
    """The image's size, for each uniform that by convention holds it and has no initialiser."""
    uniforms = {}
    for name in RESOLUTIONS:
        variable = runnable_of(shader).bindings.variables.get((Storage.UNIFORM, name))
        if variable and shape_of(variable.type) in ((2,), (3,)) and not variable.value:
            uniforms[name] = (*size, 1)[: variable.type.size]
    return uniforms


def flatten(outputs: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in outputs.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def is_written_image(part: Part) -> bool:
    is_image = isinstance(type := part.layout.type, Opaque) and type.resource is Resource.IMAGE
    return is_image and "readonly" not in part.variable.qualifiers.memory


def blank_images(shader: Shader, size: tuple[int, int]) -> Arrays:
    """Zeros for each 2D image that may be written."""
    images = {}
    for variable in compilation_of(shader).declared(Storage.UNIFORM).values():
        type, name = variable.type, variable.name
        is_flat = isinstance(type, Opaque) and type.dimension == "2D" and not type.arrayed
        if (
            isinstance(type, Opaque)
            and is_flat
            and is_written_image(runnable_of(shader).bindings.names.find(name))
        ):
            stored = texel_formats.image_format(type, variable.qualifiers)
            _, channels, dtype = stored or ("", 4, texel_formats.widest(type.base))
            images[name] = allocate((*size[::-1], channels), dtype, np.zeros)
    return images


def as_rows(variable: Variable, values: NDArray[Any]) -> NDArray[Any]:
    type = variable.type
    if values.ndim != 1 or not isinstance(innermost(type), Numeric):
        return values
    if values.size % type.size:
        raise UsageError(
            f"'{variable.name}' is {type}, so it takes numbers {type.size} at a time, "
            f"not {values.size}"
        )
    return values.reshape(shape_of(type) if values.size == type.size else (-1, *shape_of(type)))
