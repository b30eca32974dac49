"""Writes the GLSL that gives a fragment shader its inputs. `interpolate.glsl` has the arithmetic.

The shader's inputs lie side by side in an array of words, which two functions fill:

    load_varyings   once for each piece: reads the words of its three vertices into a slot
    interpolate     once for each fragment: makes its words from that slot, and from the piece
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from glslc.draw.kernels import Arrays
from glslc.draw.layers import Layer
from glslc.draw.state import ShadeModel, State
from glslc.ir.builtin_variables import builtin
from glslc.ir.qualifiers import Interpolation, Sampling
from glslc.ir.ssa.memory import Memory
from glslc.ir.tree.fragment_variables import PixelConvention
from glslc.ir.types import Base
from glslc.ir.varyings import Varying

# The built-in inputs that a draw provides: the GLSL for a vector that starts with their bits.
BUILTINS = {
    "gl_FragCoord": "floatBitsToUint(frag_coord(fragment, {from_top}, {centre}))",
    "gl_FrontFacing": "uvec2(is_front(fragment.vertices))",
    "gl_PrimitiveID": "uvec2(fragment.vertices.w >> 1)",
    "gl_PointCoord": "floatBitsToUint(vec2({point_coord}))",
    "gl_SampleID": "uvec2(fragment.sample_number)",
    "gl_SamplePosition": "floatBitsToUint(vec2(sample_offset(fragment.sample_number) + 0.5))",
    "gl_SampleOffsets": "uvec4(sample_offsets(fragment))",
    "gl_SampleMaskIn": "uvec2(sample_mask(fragment))",
}
_DEFINITIONS = """
void load_varyings(ivec4 vertices) {{
    uvec3 bits[INPUT_WORDS];
    {loads}
}}
uint[INPUT_WORDS] interpolate(Fragment fragment) {{
    uint words[INPUT_WORDS];
    {lines}
    return words;
}}
"""


class FragmentInputs(NamedTuple):
    """The inputs that one fragment shader reads, and where they come from."""

    reads: Mapping[str, Memory]
    routes: Sequence[Varying]  # Which output of the stage before feeds each scalar.
    ports: Mapping[str, range]  # The words that each input takes.

    def glsl(self, layer: Layer, state: State) -> tuple[str, Arrays]:
        """The definitions of `load_varyings` and `interpolate`, and the arrays that they read."""
        corners, blocks, loads, lines = layer.primitives.shape[1], "", [], []
        routes = [r for r in self.routes if state.two_sided or not builtin(r.output).for_back_faces]
        sent = list({route.output: None for route in routes if route.output in layer.outputs})
        for n, name in enumerate(sent):  # Each output is a block, with a row for each vertex.
            size = layer.outputs[name].shape[1]
            blocks += f"readonly buffer Sent{n} {{ uint sent{n}[][{size}]; }};\n"
            rows = ", ".join(f"sent{n}[vertices.{corner}]" for corner in "xyz")
            loads.append(f"uint rows{n}[3][{size}] = {{{rows}}};")
        copies, route_of_word = self._copies(routes, sent, state)
        loads += copies
        for place, route in route_of_word.items():
            load, value = _interpolated(route, place, corners, state)
            loads.append(f"{load};")
            lines.append(f"words[{place}] = {value};")
        lines += self._builtins(corners)
        text = blocks + _DEFINITIONS.format(loads="\n".join(loads), lines="\n".join(lines))
        return text, {f"Sent{n}": layer.outputs[name] for n, name in enumerate(sent)}

    def _copies(
        self, routes: Sequence[Varying], sent: list[str], state: State
    ) -> tuple[list[str], dict[int, Varying]]:
        """Statements that copy each word's three values into `bits`, and the route of each word."""
        copies, route_of_word = [], {}
        for route in routes:
            if route.output not in sent:
                continue
            variable, is_color = self.reads[route.input].variable, builtin(route.input).clamped
            follows_model = is_color and variable and not variable.qualifiers.interpolation
            if follows_model and state.shade_model is ShadeModel.FLAT:
                route = route._replace(interpolation=Interpolation.FLAT)
            # On a back face, gl_BackColor overwrites what gl_FrontColor gave.
            when = "if (!is_front(vertices)) " * builtin(route.output).for_back_faces
            for word in range(route.base.words):
                rows, at = f"rows{sent.index(route.output)}", route.output_word + word
                bits = f"uvec3({rows}[0][{at}], {rows}[1][{at}], {rows}[2][{at}])"
                bits = f"clamped_color({bits})" if is_color else bits
                place = self.ports[route.input].start + route.input_word + word
                copies.append(f"{when}bits[{place}] = {bits};")
                route_of_word[place] = route
        return copies, route_of_word

    def _builtins(self, corners: int) -> list[str]:
        """Statements that fill the words of the built-in inputs that the shader reads."""
        lines = []
        for name in [name for name in BUILTINS if name in self.reads]:
            from_top, centre = PixelConvention.of(self.reads[name].variable)
            value = BUILTINS[name].format(
                from_top=str(from_top).lower(),
                centre=centre,
                # Set-up gives a point its coordinates in the place of its weights.
                point_coord="smooth_weights(fragment, centre(fragment))" if corners == 1 else 0,
            )
            lines += [f"words[{at}] = {value}[{n}];" for n, at in enumerate(self.ports[name])]
        return lines


def _interpolated(route: Varying, word: int, corners: int, state: State) -> tuple[str, str]:
    """The GLSL that loads an input word into a piece's slot, and that gives a fragment's value."""
    varies = route.base in (Base.FLOAT, Base.FLOAT16) and corners > 1
    if route.interpolation is Interpolation.FLAT or not varies:
        bits = f"bits[{word}].{'x' if state.assembly.first_provokes else 'z'}"
        return f"load_flat({word}, {bits})", f"flat_value({word}, fragment.slot)"
    at = "centroid_of(fragment)" if route.sampling is Sampling.CENTROID else "centre(fragment)"
    type = "half" if route.base is Base.FLOAT16 else "float"
    return (
        f"load_{type}({word}, bits[{word}])",
        f"interpolate_{type}({word}, fragment.slot, {route.interpolation}_weights(fragment, {at}))",
    )
