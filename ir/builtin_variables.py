"""What each built-in variable means to the passes, the runtime and the tools.

The front end lists the types of the variables, and the stages and versions that have them. This
table says how they behave, so that no other code needs to recognise a variable by its name.
"""

from glslc.ir.tuples import NamedTuple


class Builtin(NamedTuple):
    """The properties of one built-in variable."""

    alias: str | None = None  # Its name in the extension that introduced it.
    default: tuple[float | int | bool, ...] = ()  # An input's value if the host gives none.
    uniform: bool = False  # Every invocation of a subgroup reads the same value.
    describes_launch: bool = False  # It says where the invocation runs. The launch computes it.
    within_workgroup: bool = False  # It is zero on each axis along which a workgroup has size 1.
    describes_subgroup: bool = False  # Its value depends on the size of a subgroup.
    mask: str | None = None  # It has a bit for each lane that compares so with the invocation's.
    numbers_vertices: bool = False  # It counts the rows of a launch, unless the host gives it.
    texture_coordinates: bool = False  # An array of vec4, each of which spans a rendered image.
    rasterised: bool = False  # The rasteriser makes it, rather than the vertex stage.
    clamped: bool = False  # Clamped to [0, 1] in a draw (OpenGL 4.6 compatibility, section 13.1).
    for_back_faces: bool = False  # In a two-sided draw, back faces take their colour from it.
    fixed_function: bool = False  # Clipping or rasterising reads it, even if no shader does.
    color: bool = False  # It is written to the colour attachments.
    mediump: bool = False  # GLSL ES declares it `mediump`, even where `highp` is available.
    per_invocation: bool = False  # It differs among the invocations that share a primitive.
    patch: bool = False  # It has one value for a whole patch.
    must_be_written: bool = False  # The output has no meaning if any component is left unset.
    internal: bool = False  # Only glslc's own code can name it. The front end does not declare it.


_LAUNCH = Builtin(describes_launch=True)
_PATCH = Builtin(patch=True, fixed_function=True)
_SUBGROUP = Builtin(describes_launch=True, describes_subgroup=True)

BUILTINS = {
    # Vertex inputs.
    "gl_VertexID": Builtin(numbers_vertices=True),
    "gl_VertexIndex": Builtin(numbers_vertices=True),
    "gl_InstanceID": Builtin(alias="gl_InstanceIDARB"),
    "gl_BaseVertex": Builtin(alias="gl_BaseVertexARB"),
    "gl_BaseInstance": Builtin(alias="gl_BaseInstanceARB"),
    "gl_DrawID": Builtin(alias="gl_DrawIDARB"),
    "gl_Normal": Builtin(default=(0.0, 0.0, 1.0)),
    # Vertex outputs.
    "gl_Position": Builtin(fixed_function=True, must_be_written=True),
    "gl_PointSize": Builtin(fixed_function=True),
    "gl_ClipVertex": Builtin(fixed_function=True),
    "gl_ClipDistance": Builtin(fixed_function=True),
    "gl_CullDistance": Builtin(fixed_function=True),
    "gl_Layer": Builtin(fixed_function=True),
    "gl_ViewportIndex": Builtin(fixed_function=True),
    "gl_BackColor": Builtin(for_back_faces=True),
    "gl_BackSecondaryColor": Builtin(for_back_faces=True),
    # Inputs of the stages that read primitives.
    "gl_PatchVerticesIn": Builtin(default=(32,)),
    "gl_InvocationID": Builtin(per_invocation=True),
    "gl_TessCoord": Builtin(per_invocation=True),
    "gl_Owner": Builtin(per_invocation=True, internal=True),  # See `OWNER` in `ssa/launch.py`.
    "gl_Row": Builtin(numbers_vertices=True, internal=True),  # The invocation's row of the launch.
    # Tessellation control outputs.
    "gl_TessLevelOuter": _PATCH,
    "gl_TessLevelInner": _PATCH,
    **{f"gl_BoundingBox{vendor}": _PATCH for vendor in ("", "EXT", "OES")},
    # Fragment inputs. The two colours are also vertex inputs.
    "gl_Color": Builtin(default=(1.0, 1.0, 1.0, 1.0), clamped=True),
    "gl_SecondaryColor": Builtin(clamped=True),
    "gl_TexCoord": Builtin(texture_coordinates=True),
    "gl_FragCoord": Builtin(default=(0.5, 0.5, 0.5, 1.0), rasterised=True),
    "gl_FrontFacing": Builtin(default=(True,), rasterised=True),
    "gl_PrimitiveID": Builtin(rasterised=True, fixed_function=True),  # Also a geometry output.
    "gl_PointCoord": Builtin(mediump=True),
    "gl_SamplePosition": Builtin(default=(0.5, 0.5), mediump=True),
    "gl_SampleMaskIn": Builtin(default=(1,)),
    "gl_SampleOffsets": _LAUNCH._replace(internal=True),  # See the library's `fragment.glsl`.
    "gl_HelperInvocation": _LAUNCH,
    # Fragment outputs.
    "gl_FragColor": Builtin(color=True, must_be_written=True),
    "gl_FragData": Builtin(color=True),
    "gl_FragDepth": Builtin(alias="gl_FragDepthEXT", must_be_written=True),
    # Workgroups and subgroups.
    "gl_NumWorkGroups": _LAUNCH._replace(uniform=True),
    "gl_WorkGroupID": _LAUNCH._replace(uniform=True),
    "gl_LocalInvocationID": _LAUNCH._replace(within_workgroup=True),
    "gl_LocalInvocationIndex": _LAUNCH,
    "gl_GlobalInvocationID": _LAUNCH,
    "gl_NumSubgroups": _SUBGROUP._replace(uniform=True),
    "gl_SubgroupID": _SUBGROUP._replace(uniform=True),
    "gl_SubgroupSize": _SUBGROUP._replace(alias="gl_SubGroupSizeARB", uniform=True),
    "gl_SubgroupInvocationID": _SUBGROUP._replace(alias="gl_SubGroupInvocationARB"),
    **{
        name: _SUBGROUP._replace(mask=order)
        for order in ("Eq", "Ge", "Gt", "Le", "Lt")
        for name in (f"gl_Subgroup{order}Mask", f"gl_SubGroup{order}MaskARB")
    },
}
ALIASES = {row.alias: name for name, row in BUILTINS.items() if row.alias}
ALIASES["gl_InstanceIDEXT"] = "gl_InstanceID"
_PLAIN = Builtin()


def builtin(name: str) -> Builtin:
    """The properties of a variable. A name without a row, such as a user's, has none of them."""
    return BUILTINS.get(name, _PLAIN)


def is_reserved(name: str) -> bool:
    """Whether only a built-in variable, type or block can have this name (section 3.7)."""
    return name.startswith("gl_")
