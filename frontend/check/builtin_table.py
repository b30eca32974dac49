"""The built-in variables and constants (chapter 7), as data.

How each variable behaves is in `ir/builtin_variables.py`.
"""

from glslc.frontend.check.features import FETCH
from glslc.ir.memory_model import Scope, Semantics, StorageSemantics
from glslc.ir.qualifiers import Storage
from glslc.ir.stage import GRAPHICS, Stage
from glslc.ir.versions import (
    ALWAYS,
    COOPERATIVE_MATRIX,
    GEOMETRY,
    INTEGERS,
    MEMORY_SCOPES,
    NEVER,
    TESSELLATION,
    VULKAN,
    Availability,
    TargetEnv,
)

_VERTEX, _CONTROL, _EVALUATION, _GEOMETRY, _FRAGMENT, _COMPUTE = Stage
_IN, _OUT, _UNIFORM = Storage.INPUT, Storage.OUTPUT, Storage.UNIFORM
_OPENGL = TargetEnv.OPENGL

COMPATIBILITY = Availability(110, core_until=140, only=_OPENGL)
_CLIP = Availability(130, NEVER, "EXT_clip_cull_distance")
_CULL = Availability(450, NEVER, "ARB_cull_distance EXT_clip_cull_distance")
_SAMPLES = Availability(400, 320, "ARB_sample_shading OES_sample_variables")
_DISPATCH = Availability(430, 310, "ARB_compute_shader")
_SUBGROUP = Availability(extensions="KHR_shader_subgroup_basic")
_MASKS = " ".join(f"gl_Subgroup{order}Mask" for order in ("Eq", "Ge", "Gt", "Le", "Lt"))
_ARB_MASKS = _MASKS.replace("group", "Group").replace("Mask", "MaskARB")
_MATRICES = " ".join(
    f"gl_{name}Matrix{variant}{size}"
    for name, size in [
        ("ModelView", ""), ("Projection", ""), ("ModelViewProjection", ""), ("Texture", "[8]")
    ]
    for variant in ("", "Inverse", "Transpose", "InverseTranspose")
)  # fmt: skip
_PLANES = " ".join(f"gl_{space}Plane{axis}[8]" for space in ("Eye", "Object") for axis in "STRQ")
_COORDINATES = " ".join(f"gl_MultiTexCoord{unit}" for unit in range(8))

_LEVELS = "float gl_TessLevelOuter[4] gl_TessLevelInner[2]"
_TESS_SIZE = Availability(150, NEVER, "EXT_tessellation_point_size OES_tessellation_point_size")
_GEOMETRY_SIZE = Availability(150, NEVER, "EXT_geometry_point_size OES_geometry_point_size")
_VIEWPORTS = Availability(410, NEVER, "ARB_viewport_array OES_viewport_array")
INVOCATIONS = GEOMETRY._replace(desktop=400, extensions=f"ARB_gpu_shader5 {GEOMETRY.extensions}")

# The members of `gl_PerVertex` in each stage, in their order.
PER_VERTEX = {
    stage: [
        (ALWAYS, "vec4 gl_Position"),
        (point_size, "float gl_PointSize"),
        (_CLIP, "float gl_ClipDistance[]"),
        (_CULL, "float gl_CullDistance[]"),
        (COMPATIBILITY, "vec4 gl_ClipVertex gl_FrontColor gl_BackColor gl_FrontSecondaryColor"
            " gl_BackSecondaryColor gl_TexCoord[]; float gl_FogFragCoord"),
    ]
    for stage, point_size in [
        (_VERTEX, ALWAYS), (_CONTROL, _TESS_SIZE), (_EVALUATION, _TESS_SIZE),
        (_GEOMETRY, _GEOMETRY_SIZE),
    ]
}  # fmt: skip
# The arrays of those blocks. Their rows below say `void`, since the members depend on the dialect.
VERTEX_ARRAYS = {_IN: "gl_in", _OUT: "gl_out"}

# A stage of None is every stage.
VARIABLES: list[tuple[Stage | None, Storage, Availability, str]] = [
    (_VERTEX, _IN, INTEGERS._replace(only=_OPENGL), "int gl_VertexID"),
    (_VERTEX, _IN, Availability(140, 300, "ARB_draw_instanced EXT_gpu_shader4", only=_OPENGL),
        "int gl_InstanceID"),
    (_VERTEX, _IN, Availability(extensions="EXT_draw_instanced"), "int gl_InstanceIDEXT"),
    (_VERTEX, _IN, Availability(extensions="ARB_draw_instanced"), "int gl_InstanceIDARB"),
    (_VERTEX, _IN, VULKAN, "int gl_VertexIndex gl_InstanceIndex"),
    (_VERTEX, _IN, Availability(460), "int gl_BaseVertex gl_BaseInstance gl_DrawID"),
    (_VERTEX, _IN, Availability(extensions="ARB_shader_draw_parameters"),
        "int gl_BaseVertexARB gl_BaseInstanceARB gl_DrawIDARB"),
    (_VERTEX, _IN, COMPATIBILITY,
        f"vec4 gl_Vertex gl_Color gl_SecondaryColor {_COORDINATES}; vec3 gl_Normal;"
        "float gl_FogCoord"),
    *[(stage, _OUT, *member) for stage in (_VERTEX, _EVALUATION, _GEOMETRY)
        for member in PER_VERTEX[stage]],
    *[(stage, _OUT, Availability(extensions="ARB_shader_viewport_layer_array"),
        "int gl_Layer gl_ViewportIndex") for stage in (_VERTEX, _EVALUATION)],

    (_FRAGMENT, _IN, ALWAYS, "vec4 gl_FragCoord; bool gl_FrontFacing; vec2 gl_PointCoord"),
    (_FRAGMENT, _IN, _CLIP, "float gl_ClipDistance[]"),
    (_FRAGMENT, _IN, _CULL, "float gl_CullDistance[]"),
    (_FRAGMENT, _IN, GEOMETRY._replace(extensions=f"{GEOMETRY.extensions} EXT_gpu_shader4"),
        "int gl_PrimitiveID"),
    (_FRAGMENT, _IN, Availability(430, 320, f"ARB_fragment_layer_viewport {GEOMETRY.extensions}"),
        "int gl_Layer"),
    (_FRAGMENT, _IN, Availability(430, NEVER, "ARB_fragment_layer_viewport OES_viewport_array"),
        "int gl_ViewportIndex"),
    (_FRAGMENT, _IN, _SAMPLES, "int gl_SampleID; vec2 gl_SamplePosition"),
    (_FRAGMENT, _IN, Availability(400, 320, "ARB_gpu_shader5 OES_sample_variables"),
        "int gl_SampleMaskIn[1]"),
    (_FRAGMENT, _IN, Availability(450, 310, "ARB_ES3_1_compatibility"), "bool gl_HelperInvocation"),
    (_FRAGMENT, _IN, COMPATIBILITY,
        "vec4 gl_Color gl_SecondaryColor gl_TexCoord[]; float gl_FogFragCoord"),
    (_FRAGMENT, _OUT, Availability(110, 100, core_until=420, es_until=300, only=_OPENGL),
        "vec4 gl_FragColor gl_FragData[8]"),
    (_FRAGMENT, _IN, Availability(extensions=FETCH), "vec4 gl_LastFragData[8]"),
    (_FRAGMENT, _OUT, Availability(110, 300), "float gl_FragDepth"),
    (_FRAGMENT, _OUT, Availability(extensions="EXT_frag_depth"), "float gl_FragDepthEXT"),
    (_FRAGMENT, _OUT, _SAMPLES, "int gl_SampleMask[1]"),

    (_CONTROL, _IN, ALWAYS, "void gl_in[]; int gl_PatchVerticesIn gl_PrimitiveID gl_InvocationID"),
    (_CONTROL, _OUT, ALWAYS, f"void gl_out[]; {_LEVELS}"),
    (_CONTROL, _OUT, Availability(es=320), "vec4 gl_BoundingBox[2]"),
    *[(_CONTROL, _OUT, Availability(extensions=f"{vendor}_primitive_bounding_box"),
        f"vec4 gl_BoundingBox{vendor}[2]") for vendor in ("EXT", "OES")],
    (_EVALUATION, _IN, ALWAYS,
        f"void gl_in[]; int gl_PatchVerticesIn gl_PrimitiveID; vec3 gl_TessCoord; {_LEVELS}"),

    (_GEOMETRY, _IN, ALWAYS, "void gl_in[]; int gl_PrimitiveIDIn"),
    (_GEOMETRY, _IN, INVOCATIONS, "int gl_InvocationID"),
    (_GEOMETRY, _OUT, ALWAYS, "int gl_PrimitiveID gl_Layer"),
    (_GEOMETRY, _OUT, _VIEWPORTS, "int gl_ViewportIndex"),

    (_COMPUTE, _IN, _DISPATCH,
        "uvec3 gl_NumWorkGroups gl_WorkGroupID gl_LocalInvocationID gl_GlobalInvocationID;"
        "uint gl_LocalInvocationIndex"),
    (_COMPUTE, Storage.CONSTANT, _DISPATCH, "uvec3 gl_WorkGroupSize"),
    (_COMPUTE, _IN, _SUBGROUP, "uint gl_NumSubgroups gl_SubgroupID"),

    *[(stage, _IN, Availability(extensions="EXT_multiview"), "int gl_ViewIndex")
        for stage in GRAPHICS],
    (None, _IN, _SUBGROUP, "uint gl_SubgroupSize gl_SubgroupInvocationID"),
    (None, _IN, Availability(extensions="KHR_shader_subgroup_ballot"), f"uvec4 {_MASKS}"),
    (None, _IN, Availability(extensions="ARB_shader_ballot"),
        f"uint gl_SubGroupSizeARB gl_SubGroupInvocationARB; uint64_t {_ARB_MASKS}"),
    (None, _UNIFORM, Availability(110, 100, only=_OPENGL), "gl_DepthRangeParameters gl_DepthRange"),
    (None, _UNIFORM, _SAMPLES._replace(only=_OPENGL), "int gl_NumSamples"),
    (None, _UNIFORM, COMPATIBILITY,
        f"mat4 {_MATRICES}; mat3 gl_NormalMatrix; float gl_NormalScale;"
        f"vec4 gl_ClipPlane[8] gl_TextureEnvColor[8] {_PLANES};"
        "gl_PointParameters gl_Point; gl_FogParameters gl_Fog;"
        "gl_MaterialParameters gl_FrontMaterial gl_BackMaterial;"
        "gl_LightSourceParameters gl_LightSource[8]; gl_LightModelParameters gl_LightModel;"
        "gl_LightModelProducts gl_FrontLightModelProduct gl_BackLightModelProduct;"
        "gl_LightProducts gl_FrontLightProduct[8] gl_BackLightProduct[8]"),
]  # fmt: skip

STRUCTS = {
    "gl_DepthRangeParameters": (ALWAYS, "float near far diff"),
    "gl_PointParameters": (COMPATIBILITY,
        "float size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation"
        " distanceLinearAttenuation distanceQuadraticAttenuation"),
    "gl_MaterialParameters": (COMPATIBILITY,
        "vec4 emission ambient diffuse specular; float shininess"),
    "gl_LightSourceParameters": (COMPATIBILITY,
        "vec4 ambient diffuse specular position halfVector; vec3 spotDirection;"
        "float spotExponent spotCutoff spotCosCutoff constantAttenuation linearAttenuation"
        " quadraticAttenuation"),
    "gl_LightModelParameters": (COMPATIBILITY, "vec4 ambient"),
    "gl_LightModelProducts": (COMPATIBILITY, "vec4 sceneColor"),
    "gl_LightProducts": (COMPATIBILITY, "vec4 ambient diffuse specular"),
    "gl_FogParameters": (COMPATIBILITY, "vec4 color; float density start end scale"),
}  # fmt: skip

# Each name lacks its `gl_`. No value is below the minimum that any version asks for.
LIMITS: list[tuple[Availability, str]] = [
    (ALWAYS, """MaxVertexAttribs=16 MaxVertexTextureImageUnits=32 MaxTextureImageUnits=32
        MaxCombinedTextureImageUnits=192 MaxDrawBuffers=8"""),
    (Availability(110), """MaxVertexUniformComponents=4096 MaxFragmentUniformComponents=4096
        MaxVaryingFloats=128"""),
    (COMPATIBILITY, "MaxLights=8 MaxClipPlanes=8 MaxTextureUnits=8 MaxTextureCoords=8"),
    (Availability(410, 100, "ARB_ES2_compatibility"),
        "MaxVertexUniformVectors=1024 MaxFragmentUniformVectors=1024"),
    (Availability(410, 100, "ARB_ES2_compatibility", es_until=300), "MaxVaryingVectors=32"),
    (Availability(es=300), "MaxVertexOutputVectors=32 MaxFragmentInputVectors=32"),
    (INTEGERS, "MinProgramTexelOffset=-32 MaxProgramTexelOffset=31"),
    (Availability(130), "MaxVaryingComponents=128"),
    (_CLIP, "MaxClipDistances=8"),
    (_CULL, "MaxCullDistances=8 MaxCombinedClipAndCullDistances=8"),
    (Availability(150), """MaxVertexOutputComponents=128 MaxFragmentInputComponents=128
        MaxGeometryVaryingComponents=64"""),
    (GEOMETRY, """MaxGeometryInputComponents=64 MaxGeometryOutputComponents=128
        MaxGeometryTextureImageUnits=16 MaxGeometryOutputVertices=256
        MaxGeometryTotalOutputComponents=1024 MaxGeometryUniformComponents=1024"""),
    (TESSELLATION, """MaxTessControlInputComponents=128 MaxTessGenLevel=64
        MaxTessControlOutputComponents=128 MaxTessControlTextureImageUnits=16 MaxPatchVertices=32
        MaxTessControlUniformComponents=1024 MaxTessControlTotalOutputComponents=4096
        MaxTessEvaluationInputComponents=128 MaxTessEvaluationOutputComponents=128
        MaxTessEvaluationTextureImageUnits=16 MaxTessEvaluationUniformComponents=1024
        MaxTessPatchComponents=120"""),
    (_VIEWPORTS, "MaxViewports=16"),
    (Availability(400, NEVER, "ARB_gpu_shader5"), "MaxVertexStreams=4"),
    (Availability(420, 310, "ARB_shader_atomic_counters"), """MaxVertexAtomicCounters=4096
        MaxFragmentAtomicCounters=4096 MaxCombinedAtomicCounters=4096 MaxAtomicCounterBindings=32
        MaxGeometryAtomicCounters=4096 MaxTessControlAtomicCounters=4096
        MaxTessEvaluationAtomicCounters=4096"""),
    (Availability(420, 310), """MaxVertexAtomicCounterBuffers=32 MaxFragmentAtomicCounterBuffers=32
        MaxCombinedAtomicCounterBuffers=32 MaxAtomicCounterBufferSize=16384
        MaxGeometryAtomicCounterBuffers=32 MaxTessControlAtomicCounterBuffers=32
        MaxTessEvaluationAtomicCounterBuffers=32"""),
    (Availability(420, 310, "ARB_shader_image_load_store"), """MaxImageUnits=32
        MaxVertexImageUniforms=32 MaxFragmentImageUniforms=32 MaxCombinedImageUniforms=64
        MaxGeometryImageUniforms=32 MaxTessControlImageUniforms=32
        MaxTessEvaluationImageUniforms=32"""),
    (Availability(420, NEVER, "ARB_shader_image_load_store"),
        "MaxCombinedImageUnitsAndFragmentOutputs=64 MaxImageSamples=0"),
    (Availability(430, 310, "ARB_ES3_1_compatibility"), "MaxCombinedShaderOutputResources=64"),
    (_DISPATCH, """MaxComputeWorkGroupCount=65535,65535,65535 MaxComputeWorkGroupSize=1024,1024,1024
        MaxComputeUniformComponents=4096 MaxComputeTextureImageUnits=32 MaxComputeImageUniforms=32
        MaxComputeAtomicCounters=4096 MaxComputeAtomicCounterBuffers=32"""),
    (Availability(440, NEVER, "ARB_enhanced_layouts"),
        "MaxTransformFeedbackBuffers=4 MaxTransformFeedbackInterleavedComponents=64"),
    (Availability(450, 320, "ARB_ES3_1_compatibility OES_sample_variables"), "MaxSamples=4"),
    (MEMORY_SCOPES, " ".join(
        f"{kind.__name__}{name.title().replace('_', '')}={value}"
        for kind in (Scope, Semantics, StorageSemantics)
        for name, value in kind.__members__.items()
    )),
    (COOPERATIVE_MATRIX, """MatrixUseA=0 MatrixUseB=1 MatrixUseAccumulator=2
        MatrixOperandsSaturatingAccumulation=16 CooperativeMatrixLayoutRowMajor=0
        CooperativeMatrixLayoutColumnMajor=1"""),
]  # fmt: skip

# The limit on each array that a shader sizes for itself.
ARRAY_LIMITS = {
    "gl_TexCoord": "gl_MaxTextureCoords",
    "gl_ClipDistance": "gl_MaxClipDistances",
    "gl_CullDistance": "gl_MaxCullDistances",
}

# The specification has removed these from the core profile. Using one there is tolerated.
REMOVED = {"gl_MaxVaryingFloats": Availability(110, core_until=420)}
