"""Routes a fragment shader's colour outputs to the images of a framebuffer."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.formats import Format
from glslc.draw.framebuffer import Framebuffer, format_name, format_of
from glslc.draw.kernels import defines
from glslc.draw.state import State
from glslc.frontend.link.locations import assign_slots
from glslc.ir.errors import UsageError
from glslc.ir.tree.fragment_variables import LAST_COLORS, is_color_output, last_color_of
from glslc.ir.tree.nodes import Module
from glslc.ir.types import Base
from glslc.runtime.binding.values import DTYPES


class Channel(NamedTuple):
    """The scalar of a fragment output that fills one component at a location."""

    output: str
    word: int
    component: int
    base: Base


def color_channels(module: Module, index: int = 0) -> dict[int, list[Channel]]:
    """The channels at each location. Outputs of index 1 are the second source of blending."""
    outputs = [
        variable
        for variable in module.variables
        if is_color_output(variable) and (variable.qualifiers.layout.get("index") or 0) == index
    ]
    found: dict[int, list[Channel]] = {}
    for variable, slots in assign_slots(outputs).items():
        word = 0
        for slot, base in zip(slots, variable.type.bases, strict=True):
            channel = Channel(variable.name, word, slot.component, base)
            found.setdefault(slot.location, []).append(channel)
            word += base.words
    return found


class Attachment(NamedTuple):
    """An image that a draw writes."""

    location: int
    channels: list[Channel]
    second_source: list[Channel]
    format: Format
    samples: NDArray[Any]


def attachment_glsl(suffix: int | str, format: Format, color: str, blended: bool = False) -> str:
    """Defines the block `Attachment` and its functions `read` and `write`, each with a suffix."""
    macros = {
        "NUMBERED(name)": f"name##{suffix}",
        "STORED": f"{format.dtype.name}_t",
        "CHANNELS": format.channels,
        "COLOR": color,
        "LARGEST": format.largest,
        "SRGB": format.srgb,
        "BLENDED": blended,
    }
    return defines(macros) + '#include "attachment.glsl"\n'


class ColorOutputs:
    """The colours of one fragment shader. `outputs` and `inputs` have the words of its `Ports`."""

    def __init__(
        self, module: Module, outputs: Mapping[str, range], inputs: Mapping[str, range]
    ) -> None:
        self.outputs, self.inputs = outputs, inputs
        # Whether it reads the framebuffer, through an `inout` output or gl_LastFragData.
        self.fetches = any(name.startswith(LAST_COLORS) for name in inputs)
        # The channels that it writes at each location, for the two sources of blending.
        self.first, self.second = [
            {
                location: written
                for location, channels in color_channels(module, index).items()
                if (written := [channel for channel in channels if channel.output in outputs])
            }
            for index in (0, 1)
        ]
        # OpenGL 4.6, section 17.4.1. GLSL ES has a second draw buffer only with the extension.
        self.writes_every_color = "gl_FragColor" in outputs and (
            not module.es or "GL_EXT_draw_buffers" in module.extensions
        )

    def attach(self, target: Framebuffer) -> list[Attachment]:
        """The images that are written or read. The framebuffer makes those that it lacks."""
        colors, found = self.first, []
        if self.writes_every_color:
            colors = dict.fromkeys([0, *target.colors], colors[0])
        if LAST_COLORS in self.inputs:
            colors = {location: [] for location in target.colors} | colors
        for location, channels in colors.items():
            base = channels[0].base if channels else Base.FLOAT
            target.color(location, DTYPES[base])
            format = format_of(target, location, base.is_float)
            if format.largest and not base.is_float:
                raise UsageError(
                    f"'{channels[0].output}' is an integer output, but the format "
                    f"{format_name(target, location)} holds numbers from 0 to 1. "
                    "A dict gives each location a format of its own"
                )
            second, samples = self.second.get(location, []), target.color_samples(location)
            found.append(Attachment(location, channels, second, format, samples))
        return found

    def glsl(self, attachments: list[Attachment], state: State) -> str:
        """The definitions of `write_colors` and `fetch_colors`, which `shade.glsl` declares."""
        includes, calls, reads = "", "", ""
        for number, (location, channels, second, format, _) in enumerate(attachments):
            base, dtype = channels[0].base if channels else Base.FLOAT, format.dtype
            can_blend = base.is_float and (dtype.kind == "f" or format.largest > 0)
            color = "vec4" if base.is_float else "ivec4" if base.is_signed else "uvec4"
            color = color if base.width < 64 else f"{color[0]}64vec4"
            includes += attachment_glsl(
                number, format, color, can_blend and state.blend is not None
            )
            reads += self._fetched(location, channels, f"read{number}(index)")
            if channels:
                calls += f"write{number}(index, {color}({self._components(channels)}), "
                calls += f"vec4({self._components(second)}));\n"
        return (
            f"{includes}void write_colors(int index, uint words[OUTPUT_WORDS]) {{\n{calls}}}\n"
            f"void fetch_colors(int index, inout uint words[INPUT_WORDS]) {{\n{reads}}}\n"
        )

    def _fetched(self, location: int, channels: list[Channel], color: str) -> str:
        """Statements that give the colour at a location to the inputs that stand for it."""
        wanted = [each._replace(output=last_color_of(each.output)) for each in channels]
        wanted += [Channel(LAST_COLORS, 4 * location + n, n, Base.FLOAT) for n in range(4)]
        text = ""
        for name, word, component, base in wanted:
            if word < len(port := self.inputs.get(name, ())):
                if base.width == 64:
                    raise UsageError("not supported: an 'inout' output of 64 bits")
                value = f"{color}[{component}]"
                if base.is_float:
                    pack = (
                        "floatBitsToUint({})" if base.width == 32 else "packHalf2x16(vec2({}, 0))"
                    )
                    value = pack.format(value)
                text += f"words[{port[word]}] = uint({value});\n"
        return text

    def _components(self, channels: list[Channel]) -> str:
        """The GLSL for four components. Those that no output fills are (0, 0, 0, 1)."""
        components = ["0", "0", "0", "1"]
        for output, word, component, base in channels:
            at = self.outputs[output].start + word
            if base.width == 64:
                value = f"packUint2x32(uvec2(words[{at}], words[{at + 1}]))"
            elif base.is_float:
                unpack = "uintBitsToFloat" if base.width == 32 else "unpackHalf2x16"
                value = f"{unpack}(words[{at}]).x"
            else:
                value = f"{np.dtype(DTYPES[base]).name}_t(words[{at}])"
            components[component] = value
        return ", ".join(components)
