"""The entry point of a module: its stage, the variables that it uses, and its execution modes."""

from collections.abc import Sequence

from glslc.ir.stage import Stage
from glslc.ir.types import UINT, numeric
from glslc.lowering.to_spirv.builder import Section
from glslc.lowering.to_spirv.encoding import enumerant, integer, string
from glslc.lowering.to_spirv.interface import PORT_CLASSES, Interface
from glslc.lowering.to_spirv.primitives import primitive_modes

_MODES = {
    "early_fragment_tests": "EarlyFragmentTests", "pixel_center_integer": "PixelCenterInteger",
    "depth_greater": "DepthGreater", "depth_less": "DepthLess", "depth_unchanged": "DepthUnchanged",
}  # fmt: skip
# The execution model of each stage, and the capability that it needs.
_MODELS = {
    Stage.VERTEX: ("Vertex", ""),
    Stage.TESS_CONTROL: ("TessellationControl", "Tessellation"),
    Stage.TESS_EVALUATION: ("TessellationEvaluation", "Tessellation"),
    Stage.GEOMETRY: ("Geometry", "Geometry"),
    Stage.FRAGMENT: ("Fragment", ""),
    Stage.COMPUTE: ("GLCompute", ""),
}
_LISTS_ALL_GLOBALS = (1, 4)  # From this version on, an entry point names more than its ports.


def add_entry_point(interface: Interface, function: int) -> None:
    """Make `function` the entry point, once all the variables that it uses are declared."""
    builder, module = interface.builder, interface.module
    assert module.stage
    interface.require_for_references()
    addressing = "PhysicalStorageBuffer64" if interface.types.references else "Logical"
    models = enumerant("AddressingModel", addressing), enumerant("MemoryModel", "GLSL450")
    builder.add(Section.ENTRY, "MemoryModel", *models)
    listed = [
        id
        for id, storage in interface.declared.values()
        if storage in PORT_CLASSES
        or (storage != "Function" and builder.version >= _LISTS_ALL_GLOBALS)
    ]
    name, capability = _MODELS[module.stage]
    builder.require(capability)
    model = enumerant("ExecutionModel", name)
    builder.add(Section.ENTRY, "EntryPoint", model, function, string("main"), *listed)
    builder.name(function, "main")
    for mode, values in _modes(interface).items():
        operands = enumerant("ExecutionMode", mode), *map(integer, values)
        builder.add(Section.MODES, "ExecutionMode", function, *operands)
    if module.open_local_size:
        axes = map(interface.types.formula, module.open_local_size)
        type = interface.types.numeric(numeric(UINT.base, 3))
        size = builder.define(Section.GLOBALS, "SpecConstantComposite", type, *axes)
        builder.decorate(size, "BuiltIn", enumerant("BuiltIn", "WorkgroupSize"))
    language = enumerant("SourceLanguage", "ESSL" if module.es else "GLSL")
    file = [builder.file(module.file)] if builder.environment.lines else []
    builder.add(Section.SOURCES, "Source", language, integer(module.version), *file)


def _modes(interface: Interface) -> dict[str, Sequence[int]]:
    """Each execution mode, with its operands."""
    module = interface.module
    builtins = [each for each in interface.declared if each.builtin]
    words = [*module.layout, *[word for each in builtins for word in each.qualifiers.layout]]
    modes: dict[str, Sequence[int]] = {_MODES[word]: () for word in words if word in _MODES}
    modes |= primitive_modes(module)
    if module.stage is Stage.COMPUTE:
        modes["LocalSize"] = module.local_size
    if module.stage is Stage.FRAGMENT:
        is_upper = interface.vulkan or "origin_upper_left" in words
        modes["OriginUpperLeft" if is_upper else "OriginLowerLeft"] = ()
    if "PixelCenterInteger" in modes:
        interface.builder.require_api("pixel_center_integer", vulkan=False)
    if any(each.name == "gl_FragDepth" for each in builtins):
        modes["DepthReplacing"] = ()
    if "TransformFeedback" in interface.builder.features:
        modes["Xfb"] = ()
    return modes
