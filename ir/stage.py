"""The shader stages that glslc compiles, and how their inputs and outputs appear in SSA.

A vertex or fragment shader loads inputs at constant offsets, and stores each output once, at its
end. So does a tessellation evaluation shader with its outputs. The other cases are these.

Per-vertex inputs. The three middle stages read a whole primitive or patch. Such an input is a
`Variable` marked `per_vertex`, whose type is an array with an element for each vertex (32 for a
patch). Its memory is loaded directly, and any index may be dynamic, the vertex's included. `gl_in`
is an ordinary array of blocks, so its memory is named `gl_PerVertex`.

    %2 = load.f32 @normal+1[%1 < 3 * 3]        Each vertex takes `Variable.vertex_words`.

Tessellation control outputs. A patch is a workgroup of `Code.local_size[0]` invocations, numbered
by `gl_InvocationID`, and its outputs behave like shared memory: they start as zeros, they are
loaded and stored anywhere at any index, and `barrier` orders them. A per-vertex output is an array
like those above (`gl_out` is named `gl_PerVertex` too). A patch variable, such as
`gl_TessLevelOuter`, has `Sampling.PATCH` and one copy for the patch. The next stage reads it as a
plain input.

Emitted vertices. A geometry shader keeps its outputs in private variables, which hold their values
across `EmitVertex`. Each call becomes a store of every output of its stream, at constant offsets,
and then `emit_vertex` in the same block. Nothing is stored at the end.

    store @gl_Position+0, %1    ...    emit_vertex 0    ...    end_primitive 0

The operand is the stream, and is constant. Whoever runs the code counts the vertices, and drops
those past `max_vertices`. `Module.layout` and `Module.output_layout` hold the stage's layout.
"""

from enum import StrEnum

from glslc.ir.qualifiers import Storage

# The layout qualifiers of these stages that exclude one another (sections 4.4.1 and 4.4.2).
INPUT_PRIMITIVES = {
    "points": 1, "lines": 2, "lines_adjacency": 4, "triangles": 3, "triangles_adjacency": 6
}  # fmt: skip
OUTPUT_PRIMITIVES = ("points", "line_strip", "triangle_strip")
DOMAINS = ("triangles", "quads", "isolines")
SPACINGS = ("equal_spacing", "fractional_even_spacing", "fractional_odd_spacing")
WINDINGS = ("ccw", "cw")
# A fragment shader allows each of these equations with `layout(blend_support_NAME) out;`.
ADVANCED_BLENDS = (
    "multiply", "screen", "overlay", "darken", "lighten", "colordodge", "colorburn", "hardlight",
    "softlight", "difference", "exclusion", "hsl_hue", "hsl_saturation", "hsl_color",
    "hsl_luminosity",
)  # fmt: skip

PER_VERTEX = "gl_PerVertex"  # The name of the block in `gl_in` and `gl_out`.
MAX_PATCH_VERTICES = 32
MAX_STREAMS = 4


class Stage(StrEnum):
    """The graphics stages are listed in the order in which they run."""

    VERTEX = "vert"
    TESS_CONTROL = "tesc"
    TESS_EVALUATION = "tese"
    GEOMETRY = "geom"
    FRAGMENT = "frag"
    COMPUTE = "comp"

    @property
    def noun(self) -> str:
        """The stage's name in messages, such as "vertex"."""
        return self.name.lower().replace("tess_", "tessellation ")

    @property
    def reads_attributes(self) -> bool:
        """Whether its inputs come from the host's vertex arrays, not from an earlier stage."""
        return self is Stage.VERTEX

    @property
    def reads_primitives(self) -> bool:
        """Whether its inputs are arrays, with an element for each vertex of a primitive."""
        return self in (Stage.TESS_CONTROL, Stage.TESS_EVALUATION, Stage.GEOMETRY)

    @property
    def is_rasterised(self) -> bool:
        """Whether it runs after the rasteriser, with interpolated inputs and colour outputs."""
        return self is Stage.FRAGMENT

    @property
    def has_workgroups(self) -> bool:
        """Whether it is dispatched in workgroups, with shared memory and no inputs or outputs."""
        return self is Stage.COMPUTE

    def has_vertex_arrays(self, storage: Storage) -> bool:
        """Whether its variables of this storage are per-vertex arrays, unless they are `patch`."""
        if storage is Storage.OUTPUT:
            return self is Stage.TESS_CONTROL
        return storage is Storage.INPUT and self.reads_primitives


GRAPHICS = [stage for stage in Stage if not stage.has_workgroups]
