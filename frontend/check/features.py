"""Which versions and extensions have each feature of the language.

Keywords are the lexer's business, and layout qualifiers and built-ins have tables of their own.
"""

from glslc.ir.stage import Stage
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Base
from glslc.ir.versions import (
    EXPLICIT_TYPES,
    GEOMETRY,
    INTEGERS,
    NEVER,
    TESSELLATION,
    VULKAN,
    Availability,
    TargetEnv,
)


class Feature(NamedTuple):
    """The name starts a message: "an array constructor requires GLSL 1.20"."""

    name: str
    availability: Availability


def _row(
    name: str,
    desktop: int,
    es: int = NEVER,
    extensions: str = "",
    core_until: int = NEVER,
    es_until: int = NEVER,
) -> Feature:
    return Feature(name, Availability(desktop, es, extensions, core_until, es_until))


_PACK = "ARB_shading_language_420pack"
_SHADER5 = "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5"
_IMPLICIT = f"EXT_shader_implicit_conversions {EXPLICIT_TYPES}"
_CONVERSIONS = f"ARB_gpu_shader5 MESA_shader_integer_functions {_IMPLICIT}"
_OPENGL = Availability(110, 100, only=TargetEnv.OPENGL)

SEPARATE_SHADERS = Availability(410, 310, "ARB_separate_shader_objects EXT_separate_shader_objects")
STAGES = {
    Stage.GEOMETRY: Feature("a geometry shader", GEOMETRY),
    Stage.TESS_CONTROL: Feature("a tessellation control shader", TESSELLATION),
    Stage.TESS_EVALUATION: Feature("a tessellation evaluation shader", TESSELLATION),
}

# Expressions.
TO_FLOAT = _row("implicit conversion to float", 120, NEVER, _IMPLICIT)
TO_UINT = _row("implicit conversion to uint", 400, NEVER, _CONVERSIONS)
WIDENING = _row("implicit conversion to a wider type", 110, NEVER, _IMPLICIT)
FROM_SMALL = _row(
    "implicit conversion of an 8- or 16-bit type", NEVER, NEVER,
    f"{EXPLICIT_TYPES} AMD_gpu_shader_half_float AMD_gpu_shader_int16",
)  # fmt: skip
UINT_TO_INT64 = _row("implicit conversion from uint to int64_t", NEVER, NEVER, EXPLICIT_TYPES)
BEST_OVERLOAD = _row("choosing between inexact overloads", 400, NEVER, _CONVERSIONS)
INTEGER_OPERATORS = Feature("this integer operator", INTEGERS)
SCALAR_SWIZZLE = _row("a swizzle of a scalar", 420, NEVER, _PACK)
MATRIX_FROM_MATRIX = _row("constructing a matrix from a matrix", 120, 100)
CONSTANT_COMMA = _row("a comma in a constant expression", 110, 100, core_until=430, es_until=300)
COMMA_IN_SIZES = _row("a comma in an array size", NEVER, 100, es_until=300)
CONSTANT_CALLS = _row("a built-in function in a constant expression", 120, 100)
DROPPING_RESTRICT = _row("passing a restrict image to a plain parameter", 420, 310)
INTERPOLANT_SWIZZLES = _row("interpolating a swizzle", 440)
SUBGROUP_TYPES = {
    base: _row(
        f"a subgroup op on {base}",
        NEVER,
        NEVER,
        f"EXT_shader_subgroup_extended_types_{part}",
    )
    for part, bases in [
        ("int8", (Base.INT8, Base.UINT8)),
        ("int16", (Base.INT16, Base.UINT16)),
        ("int64", (Base.INT64, Base.UINT64)),
        ("float16", (Base.FLOAT16,)),
    ]
    for base in bases
}
NONUNIFORM = _row("nonuniformEXT", NEVER, NEVER, "EXT_nonuniform_qualifier")
DEBUG_PRINTF = _row("debugPrintfEXT", NEVER, NEVER, "EXT_debug_printf")
ASSERT = _row("assert", NEVER, NEVER, "GLSLC_assert")
COOPERATIVE_MATRIX = _row("coopmat", NEVER, NEVER, "KHR_cooperative_matrix")
COMBINING = Feature("combining a texture with a sampler", VULKAN)

# Arrays.
ARRAY_VALUES = _row("using an array as a whole", 120, 300)
STRUCT_ARRAY_VALUES = _row("using a struct that holds an array as a whole", 110, 300)
ARRAY_OUT_ARGUMENTS = _row("an array as an out parameter", 120, 100)
ARRAY_TYPES = _row("an array size after the type", 120, 100)
ARRAY_LENGTH = _row("length()", 120, 300)
VECTOR_LENGTH = _row("length() of a vector or matrix", 420, 300, _PACK)
IMPLICIT_LENGTH = _row(
    "length() of an array with no size", 430, NEVER, "ARB_shader_storage_buffer_object"
)
ARRAYS_OF_ARRAYS = _row("an array of arrays", 430, 310, "ARB_arrays_of_arrays")
ARRAYS_OF_BLOCK_ARRAYS = _row("an array of arrays of blocks", 110)
IMPLICIT_SIZES = _row("an array with no size", 110, NEVER, "EXT_nonuniform_qualifier")
DESCRIPTOR_ARRAYS = _row(
    "a variable index into resources of no size", NEVER, NEVER, "EXT_nonuniform_qualifier"
)
SAMPLER_INDEXING = _row("a variable index into an array of samplers", 400, 320, _SHADER5)
EARLY_SAMPLER_INDEXING = 130, 300  # The desktop and ES versions that first forbade it.
IMAGE_INDEXING = _row("a variable index into an array of images", 110)
UNIFORM_BLOCK_INDEXING = _row("a variable index into uniform blocks", 400, 320, _SHADER5)
BUFFER_BLOCK_INDEXING = _row("a variable index into buffer blocks", 400, NEVER, "ARB_gpu_shader5")
OUTPUT_INDEXING = _row("a variable index into fragment outputs", 110, 100, es_until=300)

# Declarations.
INITIALIZER_LISTS = _row("an initializer list", 420, NEVER, _PACK)
NULL_INITIALIZERS = _row("an empty initializer list", NEVER, NEVER, "EXT_null_initializer")
COMPUTED_CONSTANTS = _row("a const variable with a computed value", 420, NEVER, _PACK)
COMPUTED_GLOBALS = _row("a global variable with a computed value", 110)
WEBGL_COMPUTED_GLOBALS = 100  # The one version of GLSL ES in which WebGL allows them.
UNIFORM_INITIALIZERS = _row("an initializer on a uniform", 120)
PLAIN_UNIFORMS = Feature("a uniform outside a block", _OPENGL)
ATOMIC_COUNTERS = Feature("atomic_uint", _OPENGL)
UNFORMATTED_IMAGES = _row(
    "reading an image with no format", NEVER, NEVER, "EXT_shader_image_load_formatted"
)
NESTED_STRUCTS = 110  # The one version in which a struct may be defined inside another.
ANY_ORDER = _row("this order of qualifiers", 420, 310, _PACK)
SEVERAL_LAYOUTS = _row("more than one layout(...)", 420, 310, _PACK)
REPEATED_LAYOUT = _row("repeating a layout qualifier", 420, 300, f"{_PACK} ARB_enhanced_layouts")
LAYOUT_EXPRESSIONS = _row("an expression in a layout qualifier", 440, NEVER, "ARB_enhanced_layouts")

# Inputs and outputs.
IN_AND_OUT = _row(
    "'in' or 'out' on a global variable", 130, 300,
    "ARB_explicit_attrib_location ARB_separate_shader_objects ARB_fragment_coord_conventions"
    " EXT_gpu_shader4",
)  # fmt: skip
ATTRIBUTE_AND_VARYING = _row("'attribute' or 'varying'", 110, 100, core_until=420)
INTERPOLATED_VARYING = _row("interpolation on 'varying'", NEVER, NEVER, "EXT_gpu_shader4")
INTEGER_INTERFACE = Feature("an integer input or output", INTEGERS)
STRUCT_VARYINGS = _row("a struct as an input or output", 150, 300)
ARRAY_ATTRIBUTES = _row("an array as a vertex input", 150)
DOUBLE_ATTRIBUTES = _row("a double as a vertex input", 410, NEVER, "ARB_vertex_attrib_64bit")
NESTED_VARYINGS = _row("an input or output that nests arrays or structs", 110)
INVARIANT_INPUTS = _row("'invariant' on an input", 120, 100, core_until=430, es_until=300)
INVARIANT_COLORS = _row("'invariant' on a fragment output", 130, 100)
UNIFORM_BLOCKS = _row("a uniform block", 140, 300, "ARB_uniform_buffer_object")
BUFFER_BLOCKS = _row("a buffer block", 430, 310, "ARB_shader_storage_buffer_object")
SHARED_BLOCKS = _row("a shared block", NEVER, NEVER, "EXT_shared_memory_block")
REFERENCES = _row("a buffer reference", NEVER, NEVER, "EXT_buffer_reference")
REFERENCE_ARITHMETIC = _row("arithmetic on a reference", NEVER, NEVER, "EXT_buffer_reference2")
REFERENCE_WORDS = _row("a reference as a uvec2", NEVER, NEVER, "EXT_buffer_reference_uvec2")
IO_BLOCKS = _row("an input or output block", 150, 320, "EXT_shader_io_blocks OES_shader_io_blocks")
FETCH = "EXT_shader_framebuffer_fetch EXT_shader_framebuffer_fetch_non_coherent"
INOUT_OUTPUTS = _row("an 'inout' output", NEVER, NEVER, FETCH)
INSTANCE_NAMES = _row("an instance name on a block", 150, 300)

# Functions and statements.
LOCAL_PROTOTYPES = 110  # The one version with local prototypes and a name space for functions.
NESTED_BODIES = 100  # The one version in which a function's body may hide its parameters.
STRUCT_ARRAY_RESULTS = _row("returning a struct that holds an array", 110, 300)
OVERLOADING_BUILTINS = _row("overloading a built-in function", 110, 100, es_until=300)
REDEFINING_BUILTINS = _row("redefining a built-in function", 110)
BUILTINS_STAY_VISIBLE = _row("calling a built-in beside an overload of it", 130, 100)
UNNAMED_PARAMETERS = _row("a parameter with no name in a definition", 120, 100)
REPEATED_PROTOTYPES = _row("repeating a prototype", 110, 300)
RETURN_CONVERSIONS = _row(
    "converting a return value", 420, NEVER, f"{_PACK} EXT_shader_implicit_conversions"
)
SUBROUTINE_INDICES = _row("an index on a subroutine", 430, NEVER, "ARB_explicit_uniform_location")
