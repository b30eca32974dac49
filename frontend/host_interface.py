"""The changes that shaderc's flags make to a checked module, mostly to what its host sees.

    uniform sampler2D sky;      =>      layout(binding = 0) uniform sampler2D sky;

Numbers are given as shaderc gives them, so that a host written for its module works with ours.
"""

from collections import defaultdict
from math import prod
from typing import Any

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.host_options import Descriptor, HostOptions
from glslc.ir.ops import OPS
from glslc.ir.qualifiers import Storage
from glslc.ir.stage import Stage
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.tree.walk import rebuild, rebuild_all, walk, with_callees
from glslc.ir.types import FLOAT, Opaque, Resource, innermost, lengths
from glslc.ir.versions import TargetEnv

_DESCRIPTORS = {
    Resource.IMAGE: Descriptor.IMAGE,
    Resource.SAMPLER: Descriptor.SAMPLER,
    Resource.TEXTURE: Descriptor.TEXTURE,
    Resource.COMBINED: Descriptor.TEXTURE,
}
# For a built-in or an op, the ops that take its further operands in turn.
_NAN_STEPS = {
    **dict.fromkeys(["min", "fmin"], ("fmin_number",)),
    **dict.fromkeys(["max", "fmax"], ("fmax_number",)),
    "clamp": ("fmax_number", "fmin_number"),
}


def adapt(module: Module, options: HostOptions, report: Diagnostics) -> None:
    """Apply the options to the module, in place."""
    if options.combine_samplers:
        module.variables = [v for v in module.variables if _kind(v) is not Descriptor.SAMPLER]
    if options.auto_bindings or options.binding_bases:
        _bind(module, options)
    if options.invert_y and module.stage is Stage.VERTEX:
        _invert_y(module)
    if options.nan_clamp:
        module.initialisers = rebuild_all(module.initialisers, _favour_numbers)
        for function in module.functions:
            function.body = function.body and rebuild_all(function.body, _favour_numbers)
    if module.language.spirv and module.language.target_env is TargetEnv.VULKAN:
        for variable in module.variables:
            if _kind(variable) and "binding" not in variable.qualifiers.layout:
                message = f"in Vulkan, '{variable.interface_name}' needs layout(binding = ...)"
                report.error(variable.location, message, "or pass -fauto-bind-uniforms")


def _rebind(variable: Variable, binding: int) -> None:
    said = variable.qualifiers
    variable.qualifiers = said._replace(layout={**said.layout, "binding": binding})


def _bind(module: Module, options: HostOptions) -> None:
    """Add each kind's base to the bindings that are given, and number the others from there.

    Those that `main` uses go first. An array takes one binding, except in OpenGL.
    """
    code = with_callees(module.entry)
    used = {node.variable for node in walk(code) if isinstance(node, tree.Name)}
    is_opengl, wanted = module.language.target_env is TargetEnv.OPENGL, []
    for variable in sorted(module.variables, key=lambda each: each not in used):
        if kind := _kind(variable):
            bases = options.binding_bases
            base = bases.get((kind, module.stage), bases.get((kind, None), 0))
            if (binding := variable.qualifiers.layout.get("binding")) is not None:
                _rebind(variable, base + binding)
            elements = prod([length or 1 for length in lengths(variable.type)])
            wanted.append((variable, base, elements if is_opengl else 1))
    if options.auto_bindings:
        _number(wanted)


def _number(wanted: list[tuple[Variable, int, int]]) -> None:
    """Give each variable without a binding the first free run of them: from a base, of a length."""
    from glslc.frontend.link.locations import claim_numbers  # Few compilations need the linker.

    taken: dict[int, set[int]] = defaultdict(set)  # By descriptor set.
    given_first = sorted(wanted, key=lambda row: "binding" not in row[0].qualifiers.layout)
    for variable, base, length in given_first:
        layout = variable.qualifiers.layout
        in_set = taken[layout.get("set") or 0]
        _rebind(variable, claim_numbers(in_set, length, layout.get("binding"), base))


def _kind(variable: Variable) -> Descriptor | None:
    """The kind of descriptor that a variable is bound through, if it has one."""
    type = innermost(variable.type)
    if variable.builtin or variable.is_referent or "push_constant" in variable.qualifiers.layout:
        return None
    if variable.storage is Storage.BUFFER:
        return Descriptor.STORAGE_BLOCK
    if variable.storage is not Storage.UNIFORM:
        return None
    if isinstance(type, Opaque):
        return _DESCRIPTORS.get(type.resource)
    return Descriptor.UNIFORM_BLOCK if variable.block else None


def _invert_y(module: Module) -> None:
    """Negate `gl_Position.y` once `main` has returned."""
    position = next((v for v in module.variables if v.name == "gl_Position"), None)
    if position and (main := module.main):
        at = main.location
        y = tree.Swizzle(FLOAT, tree.Name(position, at), (1,), at)
        negation = tree.Assign(y, tree.Operation(FLOAT, OPS["fneg"], (y,), at), at)
        main.body = (tree.Block(main.label, main.body or (), at), negation)


def _favour_numbers(node: Any) -> Any:
    """Make `min`, `max` and `clamp` give the other operand where one is a NaN."""
    node = rebuild(node, _favour_numbers)
    if isinstance(node, tree.Call) and node.function.builtin:
        steps = _NAN_STEPS.get(node.function.name)
    else:
        steps = _NAN_STEPS.get(node.op.name) if isinstance(node, tree.Operation) else None
    if not steps or not node.type.base.is_float:
        return node
    value, *others = node.arguments
    for op, other in zip(steps, others, strict=True):
        value = tree.Operation(node.type, OPS[op], (value, other), node.location, node.accuracy)
    return value
