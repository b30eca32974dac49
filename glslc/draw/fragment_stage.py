"""What a draw knows of a fragment shader, whatever the state, and the kernels made around it.

Such a kernel is `shade.glsl`, followed by GLSL that is written for this shader: by
`fragment_inputs.py` for its inputs, and by `attachments.py` for its colours. Once that is compiled,
`splice.py` pastes the shader's SSA into it.
"""

from collections.abc import Iterable, Sequence

from glslc.compiler.pipeline import Pipeline
from glslc.draw.attachments import ColorOutputs
from glslc.draw.fragment_inputs import BUILTINS, FragmentInputs
from glslc.draw.kernels import LANES, compiled
from glslc.draw.splice import Ports, splice
from glslc.draw.state import State
from glslc.ir.qualifiers import Interpolation, Sampling
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import uses_subgroups, writes_memory
from glslc.ir.ssa.memory import Memory
from glslc.ir.tree.fragment_variables import LAST_COLORS
from glslc.ir.types import Base
from glslc.ir.varyings import Varying
from glslc.runtime.executable import MAX_KERNELS, Executable
from glslc.runtime.runnable import Runnable

# These come from the provoking vertex, or are zero if no shader writes them.
_LAYER_AND_VIEWPORT = [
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
        is_watched: bool,
    ) -> None:
        self.shader, self.is_watched, module = shader, is_watched, shader.module
        reads, writes = shader.executable.inputs, shader.executable.outputs
        routes = [varying for varying in varyings if varying.input in reads]
        routes += [route for route in _LAYER_AND_VIEWPORT if route.input in reads]
        provided = {route.input for route in routes} | BUILTINS.keys()
        fetched = {name for name in shader.inputs if name.startswith(LAST_COLORS)}
        provided |= fetched
        given = [memory for name, memory in reads.items() if name in provided]
        self.ports = Ports(_side_by_side(given), _side_by_side(writes.values()))
        self.inputs = FragmentInputs(reads, routes, self.ports.inputs)
        self.colors = ColorOutputs(module, self.ports.outputs, self.ports.inputs)
        samplings = {varying.sampling for varying in declared}
        self.per_sample = Sampling.SAMPLE in samplings or not shader.inputs.keys().isdisjoint(
            ["gl_SampleID", "gl_SamplePosition", *fetched]
        )
        self.sees_coverage = Sampling.CENTROID in samplings or not reads.keys().isdisjoint(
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


def _side_by_side(memories: Iterable[Memory]) -> dict[str, range]:
    """The words that each takes, if they follow each other in one array."""
    ports, start = {}, 0
    for memory in memories:
        ports[memory.name] = range(start, start := start + (memory.size or 0))
    return ports
