"""Declaring something again: to size an array, or to qualify a built-in or an output."""

from glslc.frontend.check import builtins, names
from glslc.frontend.check.builtin_table import VERTEX_ARRAYS
from glslc.frontend.check.context import Analysis, LayoutValues
from glslc.frontend.check.declarations import layouts, ports, sites
from glslc.frontend.check.declarations.qualifiers import Category, QualifierSet
from glslc.frontend.check.features import SEPARATE_SHADERS, Feature
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.qualifiers import BLOCK_WIDE, FEEDBACK_LAYOUTS, Qualifiers, Storage
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.fragment_variables import LAST_COLORS
from glslc.ir.tree.nodes import Assign, Body, Expression, Name, Variable
from glslc.ir.types import Array, Member, Struct, Type, lengths
from glslc.ir.versions import ALWAYS, NEVER, Availability

_COLORS = "Color SecondaryColor FrontColor BackColor FrontSecondaryColor BackSecondaryColor"
_DEPTH = "ARB_conservative_depth AMD_conservative_depth EXT_conservative_depth"
_REDECLARABLE = {
    **dict.fromkeys(("gl_TexCoord", "gl_ClipDistance", "gl_CullDistance"), ALWAYS),
    **dict.fromkeys(("gl_SampleMask", "gl_SampleMaskIn", LAST_COLORS), ALWAYS),
    **{f"gl_{name}": Availability(130) for name in _COLORS.split()},
    **dict.fromkeys(("gl_Position", "gl_PointSize"), SEPARATE_SHADERS),
    "gl_FragCoord": Availability(150, NEVER, "ARB_fragment_coord_conventions"),
    "gl_FragDepth": Availability(420, NEVER, _DEPTH),
}
_OWN_LAYOUTS = {
    "gl_FragCoord": layouts.ORIGINS,
    "gl_FragDepth": layouts.DEPTHS,
    LAST_COLORS: ("noncoherent",),
}

# The built-in blocks, whose members stay separate variables.
_BLOCKS = (("gl_PerVertex", Storage.OUTPUT), ("gl_PerFragment", Storage.INPUT))
_PER_FRAGMENT = ("gl_FogFragCoord", "gl_TexCoord", "gl_Color", "gl_SecondaryColor")


def array(cx: Analysis, variable: Variable) -> Variable | None:
    """The array with no size that this declaration repeats or gives a size to, if any."""
    earlier, type = cx.symbols.find_innermost(variable.name), variable.type
    if not isinstance(earlier, Variable) or not isinstance(type, Array):
        return None
    if earlier.type != Array(type.element, None):
        return None
    if earlier.storage is not variable.storage:
        cx.error(variable.location, f"'{variable.name}' was first declared with other qualifiers")
    _resize(cx, earlier, type, variable.location)
    earlier.value = variable.value
    return earlier


def initialize(earlier: Variable, variable: Variable, value: Expression | None) -> Body:
    at = variable.location
    if value is None or earlier.storage is not Storage.TEMPORARY:
        return ()
    return (Assign(Name(earlier, at), value, at),)


def _resize(cx: Analysis, variable: Variable, type: Type, at: Location) -> None:
    """`type` is that of the variable, or gives it the size that it lacks."""
    old = variable.type
    if isinstance(old, Array) and isinstance(type, Array) and old.element == type.element:
        if type.length is None and (old.length is None or variable.builtin):
            return
        if type.length and old.length is None:
            needed = cx.extents.pop((variable, None), 0)
            if type.length < needed:
                cx.error(at, f"'{variable.name}' is too short: element {needed - 1} has been used")
            if type.length > (largest := builtins.largest_length(Name(variable)) or type.length):
                cx.error(at, f"'{variable.name}' has at most {largest} elements")
            variable.type = type
    if variable.type != type:
        cx.error(at, f"'{variable.name}' is of type {old}, not {type}")


def builtin(cx: Analysis, new: Variable) -> bool:
    """Apply a declaration to the built-in of that name. False if there is none."""
    name, at = new.name, new.location
    variable = builtins.find(cx, name, at)
    if variable is None:
        return False
    if name not in _REDECLARABLE or not cx.symbols.is_global:
        cx.reject(at, f"the built-in '{name}' cannot be redeclared here")
    cx.require(Feature(f"redeclaring {name}", _REDECLARABLE[name]), at)
    if any(name in cx.module.redeclared.get(block, ()) for block, _ in _BLOCKS):
        cx.reject(at, f"'{name}' has been redeclared inside its block already")
    storage = Storage.TEMPORARY if name == LAST_COLORS else variable.storage
    if new.storage is not storage:
        cx.reject(at, f"'{name}' can be redeclared only as '{storage}'")
    if name not in cx.module.redeclared:
        if variable in cx.used and not isinstance(variable.type, Array):
            cx.error(at, f"'{name}' must be redeclared before it is used")
    elif _layout(cx, new.qualifiers) != variable.qualifiers.layout:
        cx.error(at, f"'{name}' was redeclared before, with another layout")
    cx.module.redeclared[name] = ()
    _requalify(cx, variable, Member(name, new.type, new.qualifiers, at))
    return True


def _layout(cx: Analysis, qualifiers: Qualifiers) -> LayoutValues:
    """Under Vulkan's conventions row 0 is the top already, so `origin_upper_left` does nothing."""
    layout = dict(qualifiers.layout)
    if cx.module.follows_vulkan:
        layout.pop("origin_upper_left", None)
    return layout


def _requalify(cx: Analysis, variable: Variable, new: Member) -> None:
    allowed = {*FEEDBACK_LAYOUTS, "stream", *_OWN_LAYOUTS.get(new.name, ())}
    for name in new.qualifiers.layout.keys() - allowed:
        cx.error(new.location, f"'{name}' cannot be used on {new.name}")
    _resize(cx, variable, new.type, new.location)
    invariant = new.qualifiers.invariant or variable.qualifiers.invariant
    layout = _layout(cx, new.qualifiers)
    variable.qualifiers = new.qualifiers._replace(invariant=invariant, layout=layout)
    variable.location = new.location


def block(cx: Analysis, new: Variable, struct: Struct) -> None:
    """`out gl_PerVertex { ... };` keeps only the members that it lists (section 7.1.7)."""
    name, at, storage = struct.name, new.location, new.storage
    stage = cx.language.stage or (Stage.VERTEX if storage is Storage.OUTPUT else Stage.FRAGMENT)
    if name == "gl_PerVertex" and stage.has_vertex_arrays(storage):
        _vertex_array(cx, new, struct, stage)
        return
    if (name, storage) != _BLOCKS[stage.is_rasterised]:
        cx.reject(at, f"this stage has no built-in '{storage}' block named {name}")
    if new.name:
        cx.error(at, f"{name} has no instance name in this stage")
    if name in cx.module.redeclared:
        cx.reject(at, f"{name} can be redeclared only once")
    own = _PER_FRAGMENT if stage.is_rasterised else tuple(builtins.vertex_members(stage))
    for variable in cx.builtins.values():
        if variable.name in own and variable in cx.used:
            cx.error(at, f"{name} must be redeclared before {variable.name} is used")
        elif variable.name in own and variable.name in cx.module.redeclared:
            cx.error(at, f"{name} cannot be redeclared after {variable.name} has been by itself")
    for member in struct.members:
        found = builtins.find(cx, member.name, member.location) if member.name in own else None
        if found is None:
            cx.reject(member.location, f"'{member.name}' is not a member of {name}")
        layout = {**member.qualifiers.layout}
        layout |= {key: value for key, value in new.qualifiers.layout.items() if key in BLOCK_WIDE}
        _requalify(cx, found, member._replace(qualifiers=member.qualifiers._replace(layout=layout)))
    cx.module.redeclared[name] = tuple(member.name for member in struct.members)
    cx.withdrawn |= set(own) - set(cx.module.redeclared[name])


def _vertex_array(cx: Analysis, new: Variable, struct: Struct, stage: Stage) -> None:
    """`in gl_PerVertex { ... } gl_in[];`, or the same for `gl_out`."""
    name, at = VERTEX_ARRAYS[new.storage], new.location
    if new.name != name or len(lengths(new.type)) != 1:
        cx.reject(at, f"this gl_PerVertex must be redeclared with the instance name {name}[]")
    if name in cx.builtins:
        problem = "only once" if name in cx.module.redeclared else "only before it is used"
        cx.reject(at, f"{name} can be redeclared {problem}")
    known = builtins.vertex_members(stage)
    for member in struct.members:
        if member.name not in known:
            cx.reject(member.location, f"'{member.name}' is not a member of gl_PerVertex")
        own, availability = known[member.name]
        cx.require(Feature(f"'{member.name}'", availability), member.location)
        _requalify(cx, Variable(own.name, own.type, builtin=True), member)
    builtins.vertex_array(cx, new, struct.members)
    cx.module.redeclared[name] = tuple(member.name for member in struct.members)


def qualify(cx: Analysis, written: QualifierSet, node: syntax.Name) -> None:
    """`invariant gl_Position;` or `precise x;` (sections 4.8 and 4.9)."""
    name, at = node.name, node.location
    if written.words.keys() - {Category.INVARIANT, Category.PRECISE}:
        cx.reject(at, f"only 'invariant' and 'precise' can be added to '{name}'")
    symbol = names.variable(cx, name, at)
    variable = symbol if isinstance(symbol, Variable) else symbol.block
    if variable in cx.used:
        cx.error(at, f"'{name}' must be qualified before it is used")
    if Category.INVARIANT in written.words:
        _check_invariant(cx, variable, node)
        variable.qualifiers = variable.qualifiers._replace(invariant=True)
    if Category.PRECISE in written.words:
        if not cx.symbols.is_global and cx.symbols.find_innermost(name) is None:
            cx.error(at, f"'{name}' can be made precise only in the scope that declares it")
        variable.qualifiers = variable.qualifiers._replace(precise=True)
        cx.has_precise = True


def _check_invariant(cx: Analysis, variable: Variable, node: syntax.Name) -> None:
    site = sites.of_global(variable.storage, cx.language.stage)
    is_varying = cx.language.stage and site in sites.VARYINGS and node.name != "gl_FrontFacing"
    if not cx.symbols.is_global:
        cx.error(node.location, "'invariant' can be used only outside functions")
    elif site and (variable.storage is Storage.OUTPUT or is_varying):
        ports.check_invariant(cx, site, node.location)
    else:
        cx.error(node.location, f"'{node.name}' is not an output, so it cannot be invariant")
