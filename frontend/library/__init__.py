"""The built-in functions, written in GLSL on the primitives of the op table.

The `.glsl` files follow chapter 8 of the specification. Nothing in them is parsed or checked
until a shader calls it, and then only once in a process.
"""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, reduce

from glslc.frontend.library import catalogue
from glslc.frontend.library.catalogue import Group
from glslc.frontend.library.generics import substitute
from glslc.frontend.library.overload import Demand, Overload, Parameter
from glslc.frontend.syntax import nodes as syntax
from glslc.frontend.syntax.parser import parse_snippet
from glslc.frontend.versions import Language
from glslc.ir.ops import OPS, Op
from glslc.ir.qualifiers import Qualifiers, Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Call, Expression, Function, Operation, Variable
from glslc.ir.tree.traits import Trait
from glslc.ir.types import UINT, Array, Member, Numeric, Struct, numeric

__all__ = ["Demand", "Overload", "Parameter"]

_ONE_CALL = re.compile(r"\{\s*(?:return )?__(\w+)\(([\w, ]*)\);\s*\}")


def _view(name: str, *memory: str) -> tuple[str, Variable]:
    block = Struct("__Unit", (Member("words", Array(UINT, None)),), is_block=True)
    qualifiers = Qualifiers(memory=frozenset(memory), layout={"std430": None})
    return name, Variable(
        name, Array(block, None), Storage.BUFFER, qualifiers=qualifiers, builtin=True
    )


# Every bound resource as raw words: a descriptor at its unit, and its texels at the next.
_VARIABLES = dict([_view("__units", "readonly"), _view("__writable_units")])

_functions: dict[str, Function] = {}
_lock = threading.RLock()  # Checking one function loads those that it calls.


@lru_cache(maxsize=1024)
def overloads(name: str, language: Language) -> Sequence[Overload]:
    """The overloads that a version, stage and set of extensions offers under this name."""
    return _distinct(catalogue.groups(name), lambda group: group.is_offered(language))


@lru_cache(maxsize=1024)
def private_overloads(name: str) -> Sequence[Overload]:
    """What the library's own code can call: every built-in of any dialect, and the `__` helpers."""
    return _distinct(catalogue.groups(name), lambda group: True)


def private_variable(name: str) -> Variable | None:
    """A global that only the library's own code sees."""
    return _VARIABLES.get(name)


def private_structs() -> Iterable[Struct]:
    """The types that only the library's own code sees."""
    return catalogue.index().structs.values()


def names(language: Language) -> list[str]:
    """The functions that a dialect offers."""
    return [
        name
        for name in catalogue.index().entries
        if any(offer.holds(language) for offer in catalogue.offers(name))
    ]


def requirement(name: str, language: Language) -> str | None:
    """Why there are none, worded to follow the name ("requires GLSL 1.30"); None if unknown."""
    offers = catalogue.offers(name)
    if not offers:
        return None
    if stages := [offer.stage for offer in offers if language.has(offer.availability)]:
        return f"is only for {stages[0].name.lower()} shaders" if stages[0] else None
    reasons = [language.lacks(offer.availability) for offer in offers]
    return min(reasons, key=lambda reason: (reason.startswith("is not"), reason))


def call(overload: Overload, arguments: Sequence[Expression], location: Location) -> Expression:
    """Arguments have the parameters' types. Those for `out` are Names of temporaries."""
    if op := _single_op(overload):
        return Operation(overload.result, op, tuple(arguments), location)
    return Call(overload.result, _implementation(overload), tuple(arguments), location)


def product(left: Expression, right: Expression, location: Location) -> Expression:
    """The linear-algebraic `*`. One side is a matrix, neither is a scalar, and the sizes agree."""
    overload = _definitions("*")[f"*({left.type}, {right.type})"]
    return call(overload, (left, right), location)


def function(signature: str) -> Function:
    """The inverse of `Function.signature`. Raises KeyError if there is no such built-in."""
    with _lock:
        if signature not in _functions:
            _functions[signature] = _check(_definitions(signature.partition("(")[0])[signature])
        return _functions[signature]


def spellings(op: Op, language: Language) -> list[Overload]:
    """The built-ins of a dialect that are just this op, such as `floor` for `ffloor`."""
    return [
        overload
        for name, entries in catalogue.index().entries.items()
        if any(f"__{op.name}(" in entry.body for entry in entries)
        for overload in overloads(name, language)
        if _single_op(overload) is op
    ]


def _distinct(groups: Iterable[Group], wanted: Callable[[Group], bool]) -> tuple[Overload, ...]:
    """One overload for each signature, the first declared."""
    found: dict[object, Overload] = {}
    for group in filter(wanted, groups):
        for overload in group.overloads:
            found.setdefault(overload.types, overload)
    return tuple(found.values())


@cache
def _definitions(name: str) -> dict[str, Overload]:
    declared = [overload for group in catalogue.groups(name) for overload in group.overloads]
    return {overload.signature: overload for overload in reversed(declared) if overload.body}


@cache
def _single_op(overload: Overload) -> Op | None:
    """The op, if the body does nothing but pass the parameters to it in order."""
    match = _ONE_CALL.fullmatch(overload.body)
    in_order = ", ".join(parameter.name for parameter in overload.parameters)
    return OPS.get(match[1]) if match and match[2] == in_order else None


@cache
def _implementation(overload: Overload) -> Function:
    types = overload.types
    if Trait.COMPONENTWISE in overload.traits:
        types = tuple([numeric(t.base) if isinstance(t, Numeric) else t for t in types])
    return function(f"{overload.name}({', '.join(map(str, types))})")


def _check(overload: Overload) -> Function:
    from glslc.frontend.check import check_builtin  # The checker imports this module.

    parameters = ", ".join(f"{p.direction} {p.type} {p.name}" for p in overload.parameters)
    body = reduce(substitute, overload.bindings, catalogue.expand(overload.body))
    [definition] = parse_snippet(f"{overload.result} builtin({parameters}) {body}")
    assert isinstance(definition, syntax.Function)
    checked = check_builtin(definition)
    checked.name, checked.builtin = overload.name, True
    checked.traits = overload.traits
    return checked
