"""Subroutines (section 6.1.2), which become ordinary code.

    subroutine float Ease(float t);               uniform uint ease;
    subroutine(Ease) float slow(float t) {...}    float Ease(uint which, float t) {
    subroutine(Ease) float fast(float t) {...}        return which == 1u ? fast(t) : slow(t);
    subroutine uniform Ease ease;                 }
    ... ease(x) ...                               ... Ease(ease, x) ...

The function that chooses gets its body at the end of the file, when all its choices are known.
"""

from itertools import count

from glslc.frontend.check import features, places
from glslc.frontend.check.context import Analysis, Frame, Rejected, SubroutineType, recovering
from glslc.frontend.check.declarations import functions, qualifiers, sites, specifiers
from glslc.frontend.check.declarations.qualifiers import Category
from glslc.frontend.check.expressions import array_of, constant_integer
from glslc.frontend.check.scopes import Marker
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree.nodes import (
    Assign,
    Body,
    Call,
    Constant,
    Equal,
    Evaluate,
    Function,
    If,
    Label,
    Name,
    Variable,
)
from glslc.ir.types import BOOL, UINT, VOID

MAX_SUBROUTINES = 256


def is_declared_by(node: syntax.Function | syntax.Variables) -> bool:
    return any(qualifier.name == "subroutine" for qualifier in node.qualifiers)


def _split(cx: Analysis, written: syntax.Qualifiers) -> tuple[syntax.Qualifier, syntax.Qualifiers]:
    """The word `subroutine`, and the other qualifiers."""
    word = next(each for each in written if each.name == "subroutine")
    if cx.module.follows_vulkan:
        cx.reject(word.location, "Vulkan has no subroutines", "use a specialisation constant")
    if not cx.symbols.is_global:
        cx.reject(word.location, "'subroutine' cannot be used inside a function")
    return word, tuple([each for each in written if each is not word])


def _type_named(cx: Analysis, name: str, at: Location) -> SubroutineType:
    if cx.symbols.find(name) is Marker.BROKEN:
        raise Rejected
    return cx.subroutine_types.get(name) or cx.reject(at, f"'{name}' is not a subroutine type")


def declare_function(cx: Analysis, node: syntax.Function) -> Function | None:
    """Declare a function that has subroutine types. Without any, it declares a type instead."""
    word, others = _split(cx, node.qualifiers)
    if not word.options:
        _declare_type(cx, replace(node, qualifiers=others))
        return None
    plain = tuple([each for each in others if each.name != "layout"])
    function = functions.declare_function(cx, replace(node, qualifiers=plain))
    if not node.body:
        cx.reject(word.location, "a function with subroutine types needs a body")
    cx.subroutines[function] = _index(cx, [o for each in others for o in each.options])
    for option in word.options:
        with recovering():
            type = _type_named(cx, option.name, option.location)
            if _convention(type.signature) != _convention(function):
                note = (
                    f"it is declared as '{type.signature.result.type} {type.signature.signature}'"
                )
                cx.reject(node.location, f"'{node.name}' does not match '{option.name}'", note)
            type.functions.append(function)
    return function


def _convention(function: Function) -> object:
    return function.result.type, [(each.type, each.direction) for each in function.parameters]


def _index(cx: Analysis, layout: list[syntax.Option]) -> int | None:
    index = None
    for option in layout:
        if option.name != "index" or not option.value:
            cx.reject(option.location, "a subroutine's only layout is 'index = ...'")
        cx.require(features.SUBROUTINE_INDICES, option.location)
        index = constant_integer(cx, option.value, "an index")
        if not 0 <= index < MAX_SUBROUTINES:
            cx.error(option.location, f"an index is from 0 to {MAX_SUBROUTINES - 1}, not {index}")
        elif index in cx.subroutines.values():
            cx.error(option.location, f"another subroutine has the index {index}")
    return index


def _declare_type(cx: Analysis, node: syntax.Function) -> None:
    signature, at = functions.signature(cx, node), node.location
    if node.body:
        note = f"give a function its types, as in 'subroutine(Type) ... {node.name}(...)'"
        cx.error(at, "a subroutine type cannot have a body", note)
    if node.name in cx.subroutine_types:
        cx.reject(at, f"the subroutine type '{node.name}' is already declared")
    cx.declare(node.name, Marker.SUBROUTINE, at)
    named = [
        replace(each, name=each.name or f"_{n}") for n, each in enumerate(signature.parameters)
    ]
    which = Variable("which", UINT, location=at, direction=Direction.IN)
    chooser = Function(node.name, (which, *named), signature.result, Label(node.name), location=at)
    cx.subroutine_types[node.name] = SubroutineType(signature, chooser)


def declare_uniforms(cx: Analysis, node: syntax.Variables) -> None:
    word, others = _split(cx, node.qualifiers)
    written = qualifiers.read(cx, others)
    if word.options or written.word(Category.STORAGE) != "uniform":
        cx.reject(word.location, "a subroutine variable is declared as 'subroutine uniform'")
    type = _type_named(cx, node.type.name, node.type.location)
    said = qualifiers.resolve(cx, written, sites.UNIFORM, UINT, node.type.location)
    for name in said.layout.keys() - {"location"}:
        cx.error(node.location, f"'{name}' cannot be used on a subroutine uniform")
    for declarator in node.declarators:
        base, at = array_of(cx, UINT, node.type.sizes, node.type), declarator.location
        # Its location is not among those of ordinary uniforms, and the host uses its name.
        variable = Variable(
            declarator.name, specifiers.declared(cx, base, declarator), Storage.UNIFORM, at
        )
        if declarator.initializer or places.is_unsized(variable.type):
            cx.error(at, "a subroutine uniform cannot have an initializer, or leave out a size")
        variable.subroutines = {}
        cx.declare(variable.name, variable, at)
        cx.module.variables.append(variable)
        cx.subroutine_uniforms[variable] = type


def finish(cx: Analysis) -> None:
    """Number the subroutines, and write the functions that choose among them."""
    free = (index for index in count() if index not in cx.subroutines.values())
    indices = {f: next(free) if index is None else index for f, index in cx.subroutines.items()}
    for function in indices:
        if len(cx.functions[function.name]) > 1:
            cx.error(function.location, f"the subroutine '{function.name}' cannot be overloaded")
    for variable, type in cx.subroutine_uniforms.items():
        variable.subroutines = {function.name: indices[function] for function in type.functions}
    for type in cx.subroutine_types.values():
        if any(type.chooser in frame.calls for frame in cx.frames):
            type.chooser.body = _choice(type.chooser, {f: indices[f] for f in type.functions})
            cx.module.functions.append(type.chooser)
            cx.frames.append(Frame(type.chooser, calls={f: f.location for f in type.functions}))


def _choice(chooser: Function, indices: dict[Function, int]) -> Body:
    """The first function also stands for any index that is none of these."""
    (which, *arguments), result = map(Name, chooser.parameters), Name(chooser.result)
    body: Body = ()
    for function, index in indices.items():
        call = Call(result.type, function, tuple(arguments), function.location)
        then = (Evaluate(call) if result.type is VOID else Assign(result, call),)
        is_chosen = Equal(BOOL, which, Constant(UINT, (index,)))
        body = (If(is_chosen, then, body),) if body else then
    return body
