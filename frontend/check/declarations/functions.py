"""The signatures of functions, and the rule against recursion (section 6.1)."""

from glslc.frontend import library
from glslc.frontend.check import features, places
from glslc.frontend.check.context import Analysis, Rejected
from glslc.frontend.check.declarations import qualifiers, sites, specifiers
from glslc.frontend.check.declarations.qualifiers import Category
from glslc.frontend.check.expressions.overloads import parameter_types
from glslc.frontend.check.scopes import Marker
from glslc.frontend.check.storage_only import require_arithmetic
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.qualifiers import Direction
from glslc.ir.tree.nodes import Function, Label, Variable
from glslc.ir.types import VOID, Array


def declare_function(cx: Analysis, node: syntax.Function) -> Function:
    """Declare a prototype or the head of a definition. Both give the same object."""
    name, at = node.name, node.location
    cx.declare(name, Marker.FUNCTION, at)
    overloads = cx.functions.setdefault(name, [])
    try:
        new = signature(cx, node)
    except Rejected:
        cx.symbols.bind(name, Marker.BROKEN)
        raise
    if not cx.symbols.is_global and not cx.functions_stand_apart:
        cx.error(at, "a function cannot be declared inside another")
    _check_name(cx, new)
    old = cx.signatures.setdefault((name, *parameter_types(new)), new)
    if old is new:
        overloads.append(new)
        cx.module.functions.append(new)
        return new
    if node.body and old.body is not None:
        cx.error(at, f"'{new.signature}' is defined twice", f"the first is at {old.location}")
        return new
    _check_agreement(cx, old, new)
    if node.body:
        old.parameters, old.result, old.location = new.parameters, new.result, at
    elif old.body is None:
        cx.require(features.REPEATED_PROTOTYPES, at)
    return old


def signature(cx: Analysis, node: syntax.Function) -> Function:
    type, at = specifiers.specified(cx, node.result), node.result.location
    said = qualifiers.resolve(cx, qualifiers.read(cx, node.qualifiers), sites.RESULT, type, at)
    if places.is_unsized(type):
        cx.reject(at, "an array that is returned needs a size")
    if (found := places.opaque_in(type)) and not cx.private:
        cx.reject(at, f"a function cannot return the opaque type {found}")
    if node.result.members is not None and cx.language.version >= 300 and cx.language.es:
        cx.error(at, "a struct cannot be defined in a return type", "define it first")
    if isinstance(type, Array):
        cx.require(features.ARRAY_VALUES, at)
    elif places.holds_array(type):
        cx.tolerate(features.STRUCT_ARRAY_RESULTS, at)
    parameters = tuple([_parameter(cx, parameter) for parameter in node.parameters])
    result = Variable("", type, location=node.location, qualifiers=said)
    return Function(node.name, parameters, result, Label(node.name), location=node.location)


def _parameter(cx: Analysis, node: syntax.Parameter) -> Variable:
    written, at = qualifiers.read(cx, node.qualifiers), node.location
    if node.type.members is not None:
        cx.error(at, "a struct cannot be defined in a parameter list", "define it first")
    type = specifiers.declared(cx, specifiers.specified(cx, node.type), node)
    word = written.word(Category.STORAGE) or Direction.IN
    if word not in tuple(Direction):
        cx.reject(at, f"'{word}' cannot be used on {sites.PARAMETER}")
    if places.is_unsized(type):
        cx.reject(at, "an array parameter needs a size")
    require_arithmetic(cx, f"{sites.PARAMETER} of type", type, at)
    said = qualifiers.resolve(cx, written, sites.PARAMETER, type, node.type.location)
    parameter = Variable(node.name, type, location=at, qualifiers=said, direction=Direction(word))
    if Category.CONST in written.words:
        cx.read_only.add(parameter)
    if parameter.direction is not Direction.IN:
        if Category.CONST in written.words:
            cx.reject(at, f"an '{word}' parameter cannot be const")
        if found := places.opaque_in(type):
            cx.reject(at, f"the opaque type {found} cannot be passed as '{word}'")
        if isinstance(type, Array):
            cx.require(features.ARRAY_OUT_ARGUMENTS, at)
    return parameter


def _check_name(cx: Analysis, function: Function) -> None:
    at = function.location
    if function.name == "main" and (function.parameters or function.result.type is not VOID):
        cx.error(at, "main must be declared as 'void main()'")
    if cx.has(features.REDEFINING_BUILTINS):
        return
    built_in = library.overloads(function.name, cx.language)
    if any(parameter_types(overload) == parameter_types(function) for overload in built_in):
        cx.require(features.REDEFINING_BUILTINS, at)
    elif built_in:
        cx.require(features.OVERLOADING_BUILTINS, at)


def _check_agreement(cx: Analysis, old: Function, new: Function) -> None:
    def convention(parameter: Variable) -> object:
        said = parameter.qualifiers
        precision = said.precision if cx.language.es else None
        return parameter.direction, parameter in cx.read_only, said.memory, precision

    note = f"the first declaration is at {old.location}"
    if old.result.type != new.result.type:
        cx.error(new.location, f"'{new.signature}' was declared to return {old.result.type}", note)
    elif convention(old.result) != convention(new.result):
        cx.error(new.location, f"'{new.signature}' was declared with another precision", note)
    for before, now in zip(old.parameters, new.parameters, strict=True):
        if convention(before) != convention(now):
            cx.error(now.location, "this parameter was declared with other qualifiers", note)


def check_recursion(cx: Analysis) -> None:
    """No function may call itself, even by a path that is never taken."""
    calls = {frame.function: frame.calls for frame in cx.frames}
    path: dict[Function, None] = {}

    def visit(function: Function) -> None:
        path[function] = None
        for callee, at in calls.pop(function, {}).items():
            if callee in path:
                cycle = [*list(path)[list(path).index(callee) :], callee]
                note = " calls ".join(member.name for member in cycle)
                cx.error(at, f"'{callee.name}' is recursive, which GLSL does not allow", note)
            else:
                visit(callee)
        del path[function]

    for frame in cx.frames:
        visit(frame.function)
