"""SPIR-V's name for each built-in variable, and the capability that it needs."""

from typing import NamedTuple

from glslc.ir.builtin_variables import builtin
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.lowering.to_spirv.grammar import numbers

# Any other name only loses its `gl_`, and has `Id` for `ID` and `group` for `Group`.
_RENAMED = {
    "SampleMaskIn": "SampleMask",
    "PatchVerticesIn": "PatchVertices",
    "PrimitiveIdIn": "PrimitiveId",
    "DrawId": "DrawIndex",
    "SubgroupInvocation": "SubgroupLocalInvocationId",
    "SubgroupInvocationId": "SubgroupLocalInvocationId",
}
_CAPABILITIES = {
    "ClipDistance": "ClipDistance", "CullDistance": "CullDistance",
    "SampleId": "SampleRateShading", "SamplePosition": "SampleRateShading",
    "BaseVertex": "DrawParameters", "BaseInstance": "DrawParameters", "DrawIndex": "DrawParameters",
    "ViewportIndex": "MultiViewport", "ViewIndex": "MultiView",
}  # fmt: skip
_IN_VULKAN = {"VertexIndex": True, "InstanceIndex": True, "VertexId": False, "InstanceId": False}
_BEFORE_GEOMETRY = (Stage.VERTEX, Stage.TESS_EVALUATION)


class BuiltIn(NamedTuple):
    name: str
    capability: str
    vulkan: bool | None  # True if only Vulkan has it, and False if only OpenGL does.


def has_subgroups(module: Module) -> bool:
    """Whether it uses the KHR extensions. The older ARB ones have instructions of their own."""
    return "GL_KHR_shader_subgroup_basic" in module.extensions


def builtin_named(variable: Variable, module: Module) -> BuiltIn | None:
    """None for what SPIR-V lacks: `gl_FragColor` and the compatibility profile's variables."""
    name = variable.name[3:].removesuffix("ARB").replace("ID", "Id").replace("Group", "group")
    name = _RENAMED.get(name, name)
    if name not in numbers("BuiltIn"):
        return None
    capability, row = _CAPABILITIES.get(name, ""), builtin(variable.name)
    if row.describes_subgroup:
        is_old = variable.name.endswith("ARB") or not has_subgroups(module)
        capability = "GroupNonUniformBallot" if row.mask else "GroupNonUniform"
        capability = "SubgroupBallotKHR" if is_old else capability
    elif name in ("PrimitiveId", "Layer") and module.stage is Stage.FRAGMENT:
        capability = "Geometry"
    elif name in ("Layer", "ViewportIndex") and module.stage in _BEFORE_GEOMETRY:
        capability = "ShaderViewportIndexLayerEXT"
    elif name == "PointSize" and module.stage and module.stage.reads_primitives:
        capability = ("Geometry" if module.stage is Stage.GEOMETRY else "Tessellation") + name
    return BuiltIn(name, capability, _IN_VULKAN.get(name))
