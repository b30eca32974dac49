"""The dialects of GLSL, their extensions, and the one way to say which of them has a feature."""

from enum import StrEnum

from glslc.ir.stage import Stage
from glslc.ir.tuples import NamedTuple

DESKTOP_VERSIONS = (110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460)
ES_VERSIONS = (100, 300, 310, 320)
NEVER = 1000  # Later than every version.
FIRST_WITH_PROFILE = 150  # In earlier versions, `#version` takes no profile.
_SUPERSEDED = "EXT_gpu_shader4"  # No message suggests it, since GLSL 1.30 is the better way.


class Profile(StrEnum):
    """Desktop versions before 1.40 count as the compatibility profile, and 1.40 as core."""

    CORE = "core"
    COMPATIBILITY = "compatibility"
    ES = "es"


class TargetEnv(StrEnum):
    OPENGL = "opengl"
    VULKAN = "vulkan"


class Availability(NamedTuple):
    """Where a keyword, feature, built-in or extension exists.

        Availability(130, 300)                          from GLSL 1.30 and from ES 3.00
        Availability(400, NEVER, "ARB_a OES_b")         from 4.00, or with either extension
        Availability(110, 100, core_until=140, es_until=300)    until removed by those versions
        Availability(140, 310, only=TargetEnv.VULKAN)   unless compiling strictly for OpenGL

    An enabled extension brings the thing in whatever the version, even after its removal.
    """

    desktop: int = NEVER
    es: int = NEVER
    extensions: str = ""
    core_until: int = NEVER
    es_until: int = NEVER
    only: TargetEnv | None = None
    in_any_spirv: bool = False  # Whether OpenGL has it too, in a shader that becomes SPIR-V.


ALWAYS = Availability(110, 100)
VULKAN = Availability(140, 310, only=TargetEnv.VULKAN)
SPIRV = VULKAN._replace(in_any_spirv=True)


class Language(NamedTuple):
    """The dialect of one translation unit.

    A library has no stage. With no `target_env`, both OpenGL and Vulkan GLSL are accepted.
    `extensions` are those enabled for any part of the code, named without their `GL_`.
    """

    version: int = DESKTOP_VERSIONS[-1]
    profile: Profile = Profile.COMPATIBILITY
    stage: Stage | None = None
    target_env: TargetEnv | None = None
    extensions: frozenset[str] = frozenset()
    invariant_all: bool = False  # Whether `#pragma STDGL invariant(all)` is given.
    says_core: bool = False  # Whether `#version` names the profile that it could have left out.
    assumed: bool = False  # Whether it is 1.10 only for want of a `#version`.
    spirv: bool = False  # Whether it is known to be compiled to SPIR-V.

    def __str__(self) -> str:
        return version_name(self.version, self.es)

    @property
    def es(self) -> bool:
        return self.profile is Profile.ES

    @property
    def written_profile(self) -> str:
        """What follows the number in `#version`: es, core, compatibility or nothing."""
        is_said = self.says_core or self.profile is not Profile.CORE
        return self.profile if self.version >= FIRST_WITH_PROFILE and is_said else ""

    @property
    def compatibility(self) -> bool:
        return self.profile is Profile.COMPATIBILITY or "ARB_compatibility" in self.extensions

    def has(self, feature: Availability) -> bool:
        if not self._suits(feature):
            return False
        first, removed = self._lifetime(feature)
        return first <= self.version < removed or not self.extensions.isdisjoint(
            feature.extensions.split()
        )

    def lacks(self, feature: Availability) -> str:
        """Why `has` is false, worded to follow the feature's name: "requires GLSL 1.30"."""
        if not self._suits(feature):
            return f"is only for {'Vulkan' if feature.only is TargetEnv.VULKAN else 'OpenGL'}"
        first, removed = self._lifetime(feature)
        if self.version >= removed:
            return f"was removed in {version_name(removed, self.es)}" + " core" * (not self.es)
        ways = [version_name(first, self.es)] if first < NEVER else []
        names = [name for name in feature.extensions.split() if name != _SUPERSEDED]
        ways += [f"GL_{name}" for name in names if self.offers(name)]
        reason = f"requires {' or '.join(ways[:3])}" if ways else f"is not available in {self}"
        return reason + f" (a file with no #version is {self})" * self.assumed

    def offers(self, extension: str) -> bool:
        """Whether `#extension` may name it in this dialect."""
        return extension in EXTENSIONS and self.has(EXTENSIONS[extension])

    def _suits(self, feature: Availability) -> bool:
        is_for_spirv = feature.in_any_spirv and self.spirv
        return feature.only is None or self.target_env in (None, feature.only) or is_for_spirv

    def _lifetime(self, feature: Availability) -> tuple[int, int]:
        if self.es:
            return feature.es, feature.es_until
        return feature.desktop, NEVER if self.compatibility else feature.core_until


def version_name(version: int, es: bool) -> str:
    return f"GLSL {'ES ' * es}{version // 100}.{version % 100:02}"


_SUBGROUP_PARTS = "vote ballot shuffle shuffle_relative arithmetic clustered quad rotate"
_SUBGROUP_EXTENSIONS = [f"KHR_shader_subgroup_{part}" for part in _SUBGROUP_PARTS.split()]

_EXPLICIT = "EXT_shader_explicit_arithmetic_types"
_EXPLICIT_PARTS = "int8 int16 int32 int64 float16 float32 float64"
EXPLICIT_TYPES = " ".join([_EXPLICIT, *[f"{_EXPLICIT}_{part}" for part in _EXPLICIT_PARTS.split()]])
_SUBGROUP_TYPES = " ".join(
    f"EXT_shader_subgroup_extended_types_{part}" for part in ("int8", "int16", "int64", "float16")
)


def explicit_types(part: str) -> str:
    """The two extensions that bring one family of explicitly sized types, such as "int16"."""
    return f"{_EXPLICIT}_{part} {_EXPLICIT}"


# Where there is arithmetic on each sized type. The storage extensions bring only the types.
INT8 = Availability(extensions=explicit_types("int8"))
INT16 = Availability(extensions=f"{explicit_types('int16')} AMD_gpu_shader_int16")
INT64 = Availability(
    extensions=f"ARB_gpu_shader_int64 {explicit_types('int64')} AMD_gpu_shader_int64"
)
FLOAT16 = Availability(extensions=f"{explicit_types('float16')} AMD_gpu_shader_half_float")
DOUBLE = Availability(400, NEVER, f"ARB_gpu_shader_fp64 {explicit_types('float64')}")

GEOMETRY = Availability(150, 320, "EXT_geometry_shader OES_geometry_shader")
TESSELLATION = Availability(
    400, 320, "ARB_tessellation_shader EXT_tessellation_shader OES_tessellation_shader"
)
INTEGERS = Availability(130, 300, "EXT_gpu_shader4")  # With unsigned types and operators on bits.
MEMORY_SCOPES = Availability(extensions="KHR_memory_scope_semantics")
COOPERATIVE_MATRIX = Availability(extensions="KHR_cooperative_matrix")

LIBRARY = Language(extensions=frozenset([_EXPLICIT]))  # What the built-in functions are written in.

_OFFERED = {
    ALWAYS: """
        ARB_shading_language_include GOOGLE_include_directive GOOGLE_cpp_style_line_directive
        EXT_control_flow_attributes EXT_debug_printf EXT_terminate_invocation
        EXT_demote_to_helper_invocation EXT_shader_realtime_clock GLSLC_assert
        EXT_shader_framebuffer_fetch EXT_shader_framebuffer_fetch_non_coherent""",
    Availability(110): """
        AMD_conservative_depth AMD_shader_trinary_minmax ARB_ES2_compatibility
        ARB_ES3_compatibility ARB_ES3_1_compatibility ARB_ES3_2_compatibility ARB_arrays_of_arrays
        ARB_compatibility ARB_compute_shader ARB_conservative_depth ARB_cull_distance
        ARB_derivative_control ARB_draw_buffers ARB_draw_instanced ARB_enhanced_layouts
        ARB_explicit_attrib_location ARB_explicit_uniform_location ARB_fragment_coord_conventions
        ARB_fragment_layer_viewport ARB_gpu_shader5 ARB_sample_shading ARB_separate_shader_objects
        ARB_shader_atomic_counter_ops ARB_shader_atomic_counters ARB_shader_ballot
        ARB_shader_bit_encoding ARB_shader_clock ARB_shader_draw_parameters ARB_shader_group_vote
        ARB_shader_image_load_store ARB_shader_image_size ARB_shader_precision
        ARB_shader_storage_buffer_object ARB_shader_texture_image_samples ARB_shader_texture_lod
        ARB_shading_language_420pack ARB_shading_language_packing ARB_texture_cube_map_array
        ARB_texture_gather ARB_texture_multisample ARB_texture_query_levels ARB_texture_query_lod
        ARB_texture_rectangle ARB_uniform_buffer_object EXT_texture_array
        ARB_tessellation_shader ARB_viewport_array EXT_gpu_shader4
        EXT_shader_image_load_formatted""",
    Availability(130, 300): """
        EXT_shader_integer_mix EXT_texture_shadow_lod KHR_blend_equation_advanced
        MESA_shader_integer_functions""",
    Availability(140, 310): f"""
        EXT_nonuniform_qualifier EXT_samplerless_texture_functions EXT_scalar_block_layout
        EXT_multiview EXT_null_initializer EXT_shared_memory_block
        EXT_shader_16bit_storage EXT_shader_8bit_storage {EXPLICIT_TYPES} {_SUBGROUP_TYPES}
        KHR_shader_subgroup_basic {" ".join(_SUBGROUP_EXTENSIONS)}""",
    Availability(420, 310): """
        EXT_expect_assume EXT_shader_atomic_float EXT_shader_atomic_float2 EXT_shader_atomic_int64
        KHR_memory_scope_semantics""",
    Availability(450, 300): "EXT_integer_dot_product",
    Availability(450, 320): "EXT_buffer_reference EXT_buffer_reference2 EXT_buffer_reference_uvec2",
    Availability(450): "KHR_cooperative_matrix",
    # These ask for a driver with a later GLSL, but Mesa offers them to older shaders too.
    Availability(140): """
        ARB_gpu_shader_fp64 ARB_gpu_shader_int64 ARB_shader_subroutine ARB_vertex_attrib_64bit""",
    Availability(410): "ARB_shader_viewport_layer_array",
    Availability(400): "AMD_gpu_shader_half_float AMD_gpu_shader_int16 AMD_gpu_shader_int64",
    Availability(es=100): """
        EXT_draw_buffers EXT_draw_instanced EXT_separate_shader_objects OES_EGL_image_external
        OES_standard_derivatives""",
    Availability(es=100, es_until=300): """
        EXT_frag_depth EXT_shader_texture_lod EXT_shadow_samplers
        OES_texture_3D""",
    Availability(es=300): """
        EXT_clip_cull_distance EXT_conservative_depth EXT_shader_group_vote EXT_texture_query_lod
        NV_shader_noperspective_interpolation OES_EGL_image_external_essl3 OES_sample_variables
        OES_shader_multisample_interpolation""",
    Availability(es=310): """
        EXT_gpu_shader5 EXT_shader_implicit_conversions EXT_shader_io_blocks EXT_texture_buffer
        EXT_texture_cube_map_array NV_image_formats OES_gpu_shader5 OES_shader_image_atomic
        OES_shader_io_blocks OES_texture_buffer OES_texture_cube_map_array
        OES_texture_storage_multisample_2d_array OES_viewport_array
        EXT_geometry_shader EXT_geometry_point_size OES_geometry_shader OES_geometry_point_size
        EXT_tessellation_shader EXT_tessellation_point_size EXT_primitive_bounding_box
        OES_tessellation_shader OES_tessellation_point_size OES_primitive_bounding_box""",
}
EXTENSIONS = {name: where for where, names in _OFFERED.items() for name in names.split()}

# Enabling the key enables the value too.
IMPLIED_EXTENSIONS = dict.fromkeys(_SUBGROUP_EXTENSIONS, "KHR_shader_subgroup_basic") | {
    "EXT_buffer_reference2": "EXT_buffer_reference",
    "EXT_buffer_reference_uvec2": "EXT_buffer_reference",
    "KHR_cooperative_matrix": "KHR_shader_subgroup_basic",
    "GOOGLE_include_directive": "GOOGLE_cpp_style_line_directive",
    **{
        f"{vendor}_{stage}_shader": f"{vendor}_shader_io_blocks"
        for vendor in ("EXT", "OES")
        for stage in ("geometry", "tessellation")
    },
}

# Real extensions outside the subset, by the start of their names. Requiring one is "not supported",
# whereas requiring an unknown one is the shader's mistake.
UNSUPPORTED_EXTENSIONS = (
    "3DL_", "AMD_", "ANDROID_", "ANGLE_", "APPLE_", "ARM_", "HUAWEI_", "IMG_", "INTEL_", "NV_",
    "NVX_", "OVR_", "QCOM_", "ARB_bindless_texture", "ARB_compute_variable_group_size",
    "ARB_fragment_shader_interlock", "ARB_geometry_shader4", "ARB_gl_spirv",
    "ARB_post_depth_coverage", "ARB_shader_stencil_export",
    "ARB_sparse_texture",
    "ARB_transform_feedback3", "EXT_YUV_target", "EXT_blend_func_extended",
    "EXT_device_group", "EXT_fragment_",
    "EXT_mesh_shader", "EXT_ray_",
    "EXT_shader_image_int64", "EXT_shader_image_load_store",
    "EXT_shader_non_constant_global_initializers", "EXT_shader_pixel_local_storage",
    "EXT_shader_samples_identical", "EXT_spirv_intrinsics", "EXT_subgroup_uniform_control_flow",
    "EXT_bfloat16",
    "EXT_control_flow_attributes2", "EXT_float_e", "EXT_maximal_reconvergence",
    "EXT_opacity_micromap", "EXT_post_depth_coverage", "EXT_shader_quad_control",
    "EXT_shader_tile_image", "EXT_spec_constant_composites", "EXT_subgroupuniform_qualifier",
    "EXT_texture_offset_non_const", "KHR_compute_shader_derivatives",
)  # fmt: skip
