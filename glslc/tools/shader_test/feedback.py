"""The commands of transform feedback, which record outputs where their `xfb_offset` says."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.api.shader import compilation_of
from glslc.frontend.check.declarations.feedback import recorded_words, strides
from glslc.ir.layout import WORD
from glslc.ir.stage import Stage
from glslc.runtime.binding.values import pack
from glslc.tools.shader_test.arguments import Arguments, Failure
from glslc.tools.shader_test.commands import command
from glslc.tools.shader_test.draws import array_attributes, vertex_inputs
from glslc.tools.shader_test.resources import BASES, bind, scalar_at
from glslc.tools.shader_test.state import GLState

_TOLERANCE = 0.01  # That of piglit's probes of a buffer.
_FOR_VERTICES = ("patch_", "provoking_vertex")  # The state that `capture` shares with `draw`.


@command("xfb buffer object")
def _buffer(state: GLState, arguments: Arguments) -> None:
    number = arguments.count()
    state.feedback_buffers[number] = np.zeros(arguments.count() // WORD, np.uint32)


@command("xfb draw arrays")
def _record(state: GLState, arguments: Arguments) -> None:
    attributes, how = array_attributes(state, arguments)
    how |= {key: value for key, value in state.drawing.items() if key.startswith(_FOR_VERTICES)}
    how |= state.settings()
    inputs, program = vertex_inputs(state, attributes), state.program
    last = [stage for stage in program.stages if stage.stage is not Stage.FRAGMENT][-1]
    module = compilation_of(last).module
    outputs = [variable for variable in module.variables if variable.is_captured]
    streams = {each: each.qualifiers.layout.get("stream") or 0 for each in outputs}
    found: dict[str, Any] = {}
    uniforms, buffers = bind(state)
    for stream in sorted(set(streams.values())):
        found |= program.capture(inputs, uniforms, buffers, **how, stream=stream)
    for variable in outputs:
        words = pack(variable.type, found[variable.interface_name], variable.interface_name)
        for word, number, offset in recorded_words(variable):
            first = variable.qualifiers.layout["xfb_buffer"] or 0
            rows = _vertices(state, number, strides(module)[first], len(words))
            rows[:, offset // WORD] = words[:, word]


def _vertices(state: GLState, number: int, stride: int, count: int) -> NDArray[np.uint32]:
    """The start of a buffer, with a row of words for each vertex."""
    if number not in state.feedback_buffers:
        raise Failure(f"there is no xfb buffer object {number}")
    words, width = state.feedback_buffers[number], stride // WORD
    if count * width > len(words):
        raise Failure(f"xfb buffer {number} has no room for {count} vertices of {stride} bytes")
    return words[: count * width].reshape(count, width)


@command("probe xfb buffer")
def _probe(state: GLState, arguments: Arguments) -> None:
    base, number, index = arguments.choice(BASES), arguments.count(), arguments.count()
    [observed] = scalar_at(state.feedback_buffers, number, index * base.width // 8, base)
    [expected] = arguments.scalars(base, 1)
    if not abs(float(observed) - float(expected)) <= _TOLERANCE:
        raise Failure(f"at index {index} expected {expected}, observed {observed}")
