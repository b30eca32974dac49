"""Which words are keywords, and which are reserved, in each dialect (section 3.6 of each)."""

from enum import StrEnum

from glslc.ir import versions
from glslc.ir.tuples import NamedTuple
from glslc.ir.versions import (
    ALWAYS,
    MEMORY_SCOPES,
    NEVER,
    TESSELLATION,
    VULKAN,
    Availability,
    Language,
    TargetEnv,
)


class Terminal(StrEnum):
    """The grammar's classes of token. Any other keyword or symbol stands for itself."""

    NAME = "NAME"
    TYPE = "TYPE"
    QUALIFIER = "QUALIFIER"
    PRECISION = "PRECISION"
    LITERAL = "LITERAL"
    RESERVED = "RESERVED"
    END = "$end"


class Keyword(NamedTuple):
    terminal: str
    availability: Availability


def _words(text: str) -> list[str]:
    """`*vec2` stands for `vec2`, `ivec2` and `uvec2`."""
    return [
        prefix + word.lstrip("*")
        for word in text.split()
        for prefix in (("", "i", "u") if word[0] == "*" else ("",))
    ]


def _vectors(scalar: str, prefix: str) -> str:
    return f"{scalar} {prefix}vec2 {prefix}vec3 {prefix}vec4"


def _matrices(prefix: str) -> str:
    return " ".join(f"{prefix}mat{n}{rows}" for n in "234" for rows in ("", "x2", "x3", "x4"))


def _floats(scalar: str, prefix: str) -> str:
    return f"{_vectors(scalar, prefix)} {_matrices(prefix)}"


def _integers(width: int) -> str:
    return f"{_vectors(f'int{width}_t', f'i{width}')} {_vectors(f'uint{width}_t', f'u{width}')}"


def _or_with(availability: Availability, extension: str) -> Availability:
    return availability._replace(extensions=f"{availability.extensions} {extension}")


_IMAGES = "ARB_shader_image_load_store"
_BUFFERS = "ARB_shader_storage_buffer_object"
_SHADER4 = "EXT_gpu_shader4"
_GPU_SHADER5 = "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5"
_TEXTURE_BUFFER = "EXT_texture_buffer OES_texture_buffer"
_CUBE_ARRAY = "EXT_texture_cube_map_array OES_texture_cube_map_array"
_MULTISAMPLE_ARRAY = "ARB_texture_multisample OES_texture_storage_multisample_2d_array"
_LAYOUT = f"""
    ARB_explicit_attrib_location ARB_explicit_uniform_location ARB_fragment_coord_conventions
    AMD_conservative_depth ARB_compute_shader ARB_conservative_depth ARB_enhanced_layouts
    ARB_separate_shader_objects ARB_shader_atomic_counters ARB_shading_language_420pack
    ARB_uniform_buffer_object EXT_separate_shader_objects {_IMAGES} {_BUFFERS}
    EXT_shader_framebuffer_fetch_non_coherent"""

_DISTINCT = {
    "break continue discard do else for if return struct void while": ALWAYS,
    "case default switch": Availability(130, 300),
    "precision": Availability(130, 100),
    "layout": Availability(140, 300, _LAYOUT),
    "subroutine": Availability(400, extensions="ARB_shader_subroutine"),
    "nonuniformEXT": Availability(extensions="EXT_nonuniform_qualifier"),
    "coopmat": versions.COOPERATIVE_MATRIX,
    "demote": Availability(extensions="EXT_demote_to_helper_invocation"),
    "terminateInvocation": Availability(extensions="EXT_terminate_invocation"),
}
_QUALIFIERS = {
    "const in inout out uniform": ALWAYS,
    "attribute varying": Availability(110, 100, es_until=300),
    "invariant": Availability(120, 100),
    "centroid": Availability(120, 300, _SHADER4),
    "flat": versions.INTEGERS,
    "smooth": Availability(130, 300),
    "noperspective": Availability(130, NEVER, f"NV_shader_noperspective_interpolation {_SHADER4}"),
    "patch": TESSELLATION,
    "precise": Availability(400, 320, _GPU_SHADER5),
    "sample": Availability(400, 320, "ARB_gpu_shader5 OES_shader_multisample_interpolation"),
    "coherent readonly restrict volatile writeonly": Availability(
        420, 310, f"{_IMAGES} {_BUFFERS}"
    ),
    """devicecoherent queuefamilycoherent workgroupcoherent subgroupcoherent
    nonprivate""": MEMORY_SCOPES,
    "buffer": Availability(430, 310, _BUFFERS),
    "shared": Availability(430, 310, "ARB_compute_shader"),
}
_TYPES = {
    """bool int float vec2 vec3 vec4 ivec2 ivec3 ivec4 bvec2 bvec3 bvec4 mat2 mat3 mat4
    sampler2D samplerCube""": ALWAYS,
    "sampler1D sampler1DShadow": Availability(110),
    "sampler3D": Availability(110, 300, "OES_texture_3D"),
    "sampler2DShadow": Availability(110, 300, "EXT_shadow_samplers"),
    # ARB_texture_rectangle predates `#extension`, so it is always on.
    "sampler2DRect sampler2DRectShadow": Availability(110),
    "mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4": Availability(120, 300),
    """uint uvec2 uvec3 uvec4 samplerCubeShadow isampler2D usampler2D isampler3D usampler3D
    isamplerCube usamplerCube isampler2DArray usampler2DArray""": versions.INTEGERS,
    "isampler1D usampler1D isampler1DArray usampler1DArray": Availability(130, NEVER, _SHADER4),
    "sampler1DArray sampler1DArrayShadow": Availability(
        130, NEVER, f"EXT_texture_array {_SHADER4}"
    ),
    "sampler2DArray sampler2DArrayShadow": Availability(130, 300, f"EXT_texture_array {_SHADER4}"),
    "isampler2DRect usampler2DRect": Availability(140, NEVER, _SHADER4),
    "*samplerBuffer": Availability(140, 320, f"{_TEXTURE_BUFFER} {_SHADER4}"),
    "*sampler2DMS": Availability(150, 310, "ARB_texture_multisample"),
    "*sampler2DMSArray": Availability(150, 320, _MULTISAMPLE_ARRAY),
    "*samplerCubeArray samplerCubeArrayShadow": Availability(
        400, 320, f"ARB_texture_cube_map_array {_CUBE_ARRAY}"
    ),
    _floats("double", "d"): _or_with(versions.DOUBLE, "ARB_vertex_attrib_64bit"),
    _vectors("float16_t", "f16"): _or_with(versions.FLOAT16, "EXT_shader_16bit_storage"),
    _matrices("f16"): versions.FLOAT16,
    _floats("float32_t", "f32"): Availability(extensions=versions.explicit_types("float32")),
    _floats("float64_t", "f64"): Availability(extensions=versions.explicit_types("float64")),
    _integers(8): _or_with(versions.INT8, "EXT_shader_8bit_storage"),
    _integers(16): _or_with(versions.INT16, "EXT_shader_16bit_storage"),
    _integers(32): Availability(extensions=versions.explicit_types("int32")),
    _integers(64): versions.INT64,
    "atomic_uint": Availability(420, 310, "ARB_shader_atomic_counters"),
    "*image2D *image3D *imageCube *image2DArray": Availability(420, 310, _IMAGES),
    "*image1D *image1DArray *image2DRect *image2DMS *image2DMSArray": Availability(
        420, NEVER, _IMAGES
    ),
    "*imageBuffer": Availability(420, 320, f"{_IMAGES} {_TEXTURE_BUFFER}"),
    "*imageCubeArray": Availability(420, 320, f"{_IMAGES} {_CUBE_ARRAY}"),
    "samplerExternalOES": Availability(
        extensions="OES_EGL_image_external OES_EGL_image_external_essl3"
    ),
    """sampler samplerShadow *texture1D *texture1DArray *texture2D *texture2DArray *texture2DRect
    *texture2DMS *texture2DMSArray *texture3D *textureCube *textureCubeArray *textureBuffer
    *subpassInput *subpassInputMS""": VULKAN,
}
KEYWORDS = {
    word: Keyword(terminal or word, availability)
    for terminal, table in [
        (None, _DISTINCT),
        (Terminal.QUALIFIER, _QUALIFIERS),
        (Terminal.TYPE, _TYPES),
        (Terminal.PRECISION, {"highp lowp mediump": Availability(130, 100)}),
        (Terminal.LITERAL, {"false true": ALWAYS}),
    ]
    for words, availability in table.items()
    for word in _words(words)
}

# Where these are not keywords yet, or no longer, they cannot be names either.
_RESERVED = {
    """asm cast class default double dvec2 dvec3 dvec4 enum extern external fixed fvec2 fvec3
    fvec4 goto half hvec2 hvec3 hvec4 inline input interface long namespace noinline output public
    sampler1D sampler1DShadow sampler2DRect sampler2DRectShadow sampler2DShadow sampler3D
    sampler3DRect short sizeof static switch template this typedef union unsigned using
    volatile""": ALWAYS,
    "packed": Availability(110, 100, core_until=140, es_until=300),
    "flat": Availability(es=100),
    "highp lowp mediump precision": Availability(120),
    "superp": Availability(130, 100),
    """active attribute common filter noperspective partition varying *image1D *image2D *image3D
    *imageCube *image1DArray *image2DArray *imageBuffer""": Availability(130, 300),
    "image1DShadow image2DShadow image1DArrayShadow image2DArrayShadow": Availability(
        130, core_until=420
    ),
    "samplerBuffer": Availability(130, 300),
    "row_major": Availability(130, core_until=140),
    "resource": Availability(420, 300),
    """atomic_uint coherent patch readonly restrict sample subroutine writeonly sampler1DArray
    sampler1DArrayShadow isampler1D usampler1D isampler1DArray usampler1DArray isampler2DRect
    usampler2DRect isamplerBuffer usamplerBuffer *sampler2DMS
    *sampler2DMSArray""": Availability(es=300),
    "*image2DRect *image2DMS *image2DMSArray": Availability(es=310),
}
RESERVED = {word: where for words, where in _RESERVED.items() for word in _words(words)}


def classify(word: str, language: Language) -> str:
    """The terminal that a word is in this dialect.

    Vulkan's types stay names unless the target is strictly Vulkan, since OpenGL shaders use
    `sampler` for variables and `texture2D` for a function.
    """
    keyword = KEYWORDS.get(word)
    if keyword and keyword.availability is VULKAN and language.target_env is not TargetEnv.VULKAN:
        return Terminal.NAME
    if keyword and language.has(keyword.availability):
        return keyword.terminal
    return Terminal.RESERVED if word in RESERVED and language.has(RESERVED[word]) else Terminal.NAME
