"""What a draw knows of a fragment shader, whatever the state, and the kernels made around it."""

from collections.abc import Iterable, Sequence

from glslc.compiler.pipeline import Pipeline
from glslc.draw.attachments import ColorOutputs
from glslc.draw.geometry import Geometry
from glslc.draw.kernels import LANES, Arrays, compiled
from glslc.draw.splice import Ports, splice
from glslc.draw.state import ShadeModel, State
from glslc.ir.builtin_variables import builtin
from glslc.ir.qualifiers import Interpolation, Sampling
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import uses_subgroups, writes_memory
from glslc.ir.ssa.memory import Memory
from glslc.ir.tree.fragment_variables import LAST_COLORS, PixelConvention
from glslc.ir.types import Base
from glslc.ir.varyings import Varying
from glslc.runtime.executable import MAX_KERNELS, Executable
from glslc.runtime.runnable import Runnable

# The built-in inputs that a draw provides: the GLSL for a vector that starts with their bits.
_BUILTINS = {
    "gl_FragCoord": "floatBitsToUint(frag_coord(fragment, {from_top}, {centre}))",
    "gl_FrontFacing": "uvec2(front_facing(fragment))",
    "gl_PrimitiveID": "uvec2(fragment.vertices.w >> 1)",
    "gl_PointCoord": "floatBitsToUint(vec2({point_coord}))",
    "gl_SampleID": "uvec2(fragment.number)",
    "gl_SamplePosition": "floatBitsToUint(vec2(sample_offset(fragment.number) + 0.5))",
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
# These come from the provoking vertex, or are zero if no shader writes them.
_CHOICES = [
    Varying(name, 0, name, 0, Interpolation.FLAT, builtin=True, base=Base.INT)
    for name in ("gl_Layer", "gl_ViewportIndex")
]


class FragmentStage:
    """A linked fragment shader, with where its inputs come from and its outputs go.

    `declared` are the varyings before linking. They decide whether each sample gets an invocation,
    so that the result does not depend on what the optimiser removes.
    """

    def __init__(
        self,
        shader: Runnable,
        varyings: Sequence[Varying],
        declared: Sequence[Varying],
        is_watched: bool = False,
    ) -> None:
        self.shader, self.is_watched, module = shader, is_watched, shader.module
        self.reads, writes = shader.executable.inputs, shader.executable.outputs
        self.routes = [varying for varying in varyings if varying.input in self.reads]
        self.routes += [route for route in _CHOICES if route.input in self.reads]
        provided = {route.input for route in self.routes} | _BUILTINS.keys()
        fetched = {name for name in shader.inputs if name.startswith(LAST_COLORS)}
        provided |= fetched
        given = [memory for name, memory in self.reads.items() if name in provided]
        self.ports = Ports(_side_by_side(given), _side_by_side(writes.values()))
        self.colors = ColorOutputs(module, self.ports.outputs, self.ports.inputs)
        samplings = {varying.sampling for varying in declared}
        self.per_sample = Sampling.SAMPLE in samplings or not shader.inputs.keys().isdisjoint(
            ["gl_SampleID", "gl_SamplePosition", *fetched]
        )
        self.sees_coverage = Sampling.CENTROID in samplings or not self.reads.keys().isdisjoint(
            ["gl_SampleMaskIn", "gl_SampleOffsets"]
        )
        code = shader.compilation.code
        self.has_subgroups = uses_subgroups(code)
        self.lanes = shader.compilation.options.subgroup_size if self.has_subgroups else LANES
        # Whether nothing can tell that an invocation did not run, if its outputs are not needed.
        self.is_unobserved = not (is_watched or self.has_subgroups or writes_memory(code))
        self.may_drop_samples = shader.executable.discards or "gl_SampleMask" in writes
        self._kernels: dict[str, Executable] = {}  # By the source of `shade.glsl`.

    def tests_early(self, state: State, samples: int) -> bool:
        """Whether the tests come before the shader: if it asks for that, or could not tell."""
        if "early_fragment_tests" in self.shader.module.layout:
            return True
        sees_tests = not self.is_unobserved or (samples > 1 and self.sees_coverage)
        if sees_tests or "gl_FragDepth" in self.ports.outputs:
            return False
        return not (self.may_drop_samples and state.writes_depth_or_stencil)

    def kernel(self, text: str) -> Executable:
        """The kernel with this source, and with the shader inside it."""
        if (kernel := self._kernels.get(text)) is None:
            if len(self._kernels) >= MAX_KERNELS:
                self._kernels.clear()
            compilation = self.shader.compilation
            pipeline = Pipeline(compilation.options._replace(subgroup_size=self.lanes))
            with deep_recursion():
                around = compiled(text, self.lanes).code
                code = splice(around, compilation.code, self.ports, pipeline.context)
            kernel = self._kernels[text] = Executable(code, pipeline)
        return kernel

    def glsl(self, geometry: Geometry, state: State) -> tuple[str, Arrays]:
        """The definitions of `load_varyings` and `interpolate`, and the arrays that they read."""
        corners, heading, loads = geometry.primitives.shape[1], "", []
        routes = [r for r in self.routes if state.two_sided or not builtin(r.output).for_back_faces]
        sent = list({route.output: None for route in routes if route.output in geometry.outputs})
        for n, name in enumerate(sent):
            size = geometry.outputs[name].shape[1]
            heading += f"readonly buffer Sent{n} {{ uint sent{n}[][{size}]; }};\n"
            rows = ", ".join(f"sent{n}[vertices.{corner}]" for corner in "xyz")
            loads.append(f"uint rows{n}[3][{size}] = {{{rows}}};")
        blends: dict[int, Varying] = {}  # By the place among the input words.
        for route in routes:
            said = self.reads[route.input].variable
            is_color = builtin(route.input).clamped and said and not said.qualifiers.interpolation
            if is_color and state.shade_model is ShadeModel.FLAT:
                route = route._replace(interpolation=Interpolation.FLAT)
            when = "if ((vertices.w & 1) == 0) " * builtin(route.output).for_back_faces
            for word in range(route.base.words if route.output in sent else 0):
                rows, at = f"rows{sent.index(route.output)}", route.output_word + word
                bits = f"uvec3({rows}[0][{at}], {rows}[1][{at}], {rows}[2][{at}])"
                bits = f"clamped({bits})" if builtin(route.input).clamped else bits
                place = self.ports.inputs[route.input].start + route.input_word + word
                loads.append(f"{when}bits[{place}] = {bits};")
                blends[place] = route
        lines = []
        for place, route in blends.items():
            load, value = _interpolated(route, place, corners, state)
            loads.append(f"{load};")
            lines.append(f"words[{place}] = {value};")
        for name in [name for name in _BUILTINS if name in self.reads]:
            from_top, centre = PixelConvention.of(self.reads[name].variable)
            value = _BUILTINS[name].format(
                from_top=str(from_top).lower(),
                centre=centre,
                point_coord="smooth_weights(fragment, centre(fragment))" if corners == 1 else 0,
            )
            lines += [
                f"words[{at}] = {value}[{n}];" for n, at in enumerate(self.ports.inputs[name])
            ]
        text = heading + _DEFINITIONS.format(loads="\n".join(loads), lines="\n".join(lines))
        return text, {f"Sent{n}": geometry.outputs[name] for n, name in enumerate(sent)}


def _side_by_side(memories: Iterable[Memory]) -> dict[str, range]:
    ports, start = {}, 0
    for memory in memories:
        ports[memory.name] = range(start, start := start + (memory.size or 0))
    return ports


def _interpolated(route: Varying, word: int, corners: int, state: State) -> tuple[str, str]:
    """The GLSL that loads an input word into a piece's slot, and that gives a fragment's value."""
    is_blended = route.base in (Base.FLOAT, Base.FLOAT16) and corners > 1
    if route.interpolation is Interpolation.FLAT or not is_blended:
        bits = f"bits[{word}].{'x' if state.assembly.first_provokes else 'z'}"
        return f"load_flat({word}, {bits})", f"flat_value({word}, fragment.slot)"
    at = "centroid_of(fragment)" if route.sampling is Sampling.CENTROID else "centre(fragment)"
    type = "half" if route.base is Base.FLOAT16 else "float"
    return (
        f"load_{type}({word}, bits[{word}])",
        f"interpolate_{type}({word}, fragment.slot, {route.interpolation}_weights(fragment, {at}))",
    )
