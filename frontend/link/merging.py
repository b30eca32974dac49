"""Join the sources of one stage into a single module (GLSL 4.60, sections 4.2 and 6.1).

Globals of one name become one variable, and each call goes to the one definition of its function.
The sources are left as they were: whatever differs in the result is a copy.
"""

from collections.abc import Sequence
from typing import Any

from glslc.frontend.check.context import LayoutValues
from glslc.frontend.check.declarations.primitives import contradictions
from glslc.frontend.check.sizing import ImplicitLength, length_of
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.agreement import (
    check_agreement,
    check_member_names,
    conflict,
    global_key,
    link_report,
)
from glslc.frontend.link.primitives import unlike_redeclarations
from glslc.frontend.link.usage import start_of
from glslc.ir.errors import Diagnostic, UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.records import replace
from glslc.ir.recursion import deep_recursion
from glslc.ir.tree.nodes import (
    Call,
    Constant,
    Declare,
    Field,
    Function,
    Index,
    Module,
    Name,
    Node,
    Variable,
)
from glslc.ir.tree.walk import rebuild, rebuild_all, walk
from glslc.ir.types import Array, Struct, Type

# If one source redeclares these, so must every source that uses them, and in the same way.
_REDECLARED_ALIKE = ("gl_FragCoord", "gl_FragDepth")


def merge(modules: Sequence[Module], warnings: list[Diagnostic] | None = None) -> Module:
    """Link one stage's sources into a module. A single source is returned as it is.

    Raises CompileError, and adds any warnings to `warnings`.
    """
    if not modules:
        raise UsageError("a stage needs at least one source")
    report = link_report(modules)
    with deep_recursion():
        merged = modules[0] if len(modules) == 1 else _join(modules, report)
        _check_calls(merged, report)
    report.raise_errors()
    if warnings is not None:
        warnings += report.warnings
    return merged


def check_dialects(modules: Sequence[Module], report: Diagnostics) -> None:
    """Desktop versions may be mixed; an ES version goes only with itself."""
    first = modules[0]
    for module in modules[1:]:
        if module.es != first.es or (module.es and module.version != first.version):
            message = f"{module.language} cannot be linked with {first.language}"
            report.error(start_of(module), message, f"the other source is {first.file}")


def _join(modules: Sequence[Module], report: Diagnostics) -> Module:
    staged = [module for module in modules if module.stage] or modules[:1]
    for module in staged:
        if module.stage is not staged[0].stage:
            report.fatal(start_of(module), f"a {module.stage} source in a {staged[0].stage} stage")
    check_dialects(staged, report)
    _check_redeclarations(modules, report)
    variables, functions = _unify_globals(modules, report), _unify_functions(modules, report)
    layout, output_layout = _unify_layouts(modules, report)
    laid_out = replace(staged[0], layout=layout, output_layout=output_layout)
    for variable in dict.fromkeys(variables.values()):
        if variable.per_vertex and (count := laid_out.vertex_count(variable.storage)):
            _size_for_vertices(variable, count, report)
    strides = _unify_strides(modules, report)
    initialisers = _initialisers(modules, variables, report)
    report.raise_errors()

    def rename(node: Any) -> Any:
        match node := rebuild(node, rename):
            case Name() | Declare() if node.variable in variables:
                return replace(node, variable=variables[node.variable])
            case Name(variable=ImplicitLength(array=array)):
                return length_of(rename(array), node.location)
            case Call() if node.function in functions:
                return replace(node, function=functions[node.function])
            case Field() if isinstance(block := node.base.type, Struct):  # It may have grown.
                return replace(node, type=block.members[node.member].type)
            case Index() if isinstance(outer := node.base.type, Array):
                return replace(node, type=outer.element)
        return node

    for function in dict.fromkeys(functions.values()):
        function.body = function.body and rebuild_all(function.body, rename)
    newest = max(staged, key=lambda module: module.version)
    extensions = frozenset(name for module in modules for name in module.language.extensions)
    return replace(
        newest,
        file=next((module.file for module in modules if module.main), modules[0].file),
        open_constants=[formula for module in modules for formula in module.open_constants],
        open_local_size=max((module.open_local_size for module in modules), key=len),
        settled=[warning for module in modules for warning in module.settled],
        vulkan=any(module.vulkan for module in modules),
        language=newest.language._replace(extensions=extensions),
        variables=list(dict.fromkeys(variables.values())),
        initialisers=rebuild_all(initialisers, rename),
        functions=list(dict.fromkeys(functions.values())),
        redeclared={name: kept for module in modules for name, kept in module.redeclared.items()},
        layout=layout,
        output_layout=output_layout,
        feedback_strides=strides,
        includes=[path for module in modules for path in module.includes],
        sources=[source for module in modules for source in module.sources],
    )


def _unify_globals(modules: Sequence[Module], report: Diagnostics) -> dict[Variable, Variable]:
    """Maps each source's globals to the merged module's."""
    merged: dict[object, Variable] = {}
    for module in modules:
        for variable in module.variables:
            known = merged.setdefault(global_key(variable), replace(variable))
            _absorb(known, variable, module.es, report)
    check_member_names(list(merged.values()), report)
    return {v: merged[global_key(v)] for module in modules for v in module.variables}


def _absorb(known: Variable, variable: Variable, es: bool, report: Diagnostics) -> None:
    """Add to `known` what one more declaration says."""
    if variable.implicit_size:
        variable = replace(variable, type=_grown(variable.type, known.type))
    if known.implicit_size:
        known.type = _grown(known.type, variable.type)
    check_agreement(variable, known, es, report)
    mine, theirs = known.qualifiers, variable.qualifiers
    known.implicit_size &= variable.implicit_size
    known.value = known.value or variable.value
    known.qualifiers = mine._replace(
        interpolation=mine.interpolation or theirs.interpolation,
        invariant=mine.invariant or theirs.invariant,
        precise=mine.precise or theirs.precise,
        layout={**theirs.layout, **mine.layout},
    )


def _grown(type: Type, other: Type) -> Type:
    """An implicitly sized array, or a block that holds some, made as long as `other`."""
    if isinstance(type, Array) and isinstance(other, Array):
        length = other.length and max(type.length or 0, other.length)
        is_block = isinstance(type.element, Struct) and type.element.is_block
        element = _grown(type.element, other.element) if is_block else type.element
        return replace(type, element=element, length=length)
    if isinstance(type, Struct) and isinstance(other, Struct) and type.is_block:
        types = {member.name: member.type for member in other.members}
        members = [m._replace(type=_grown(m.type, types.get(m.name, m.type))) for m in type.members]
        return replace(type, members=tuple(members))
    return type


def _check_redeclarations(modules: Sequence[Module], report: Diagnostics) -> None:
    """Sections 4.4.1.3, 4.4.2.3 and 7.1.7."""
    for name in _REDECLARED_ALIKE:
        found = [(v, module) for module in modules for v in module.variables if v.name == name]
        first = next((v for v, module in found if name in module.redeclared), None)
        if first:
            for variable, module in found:
                assert first
                if (
                    name not in module.redeclared
                    or variable.qualifiers.layout != first.qualifiers.layout
                ):
                    message = (
                        f"{name} must be redeclared in the same way in every source that uses it"
                    )
                    place = variable.location if name in module.redeclared else start_of(module)
                    conflict(report, place, first.location, message)
    for storage in Storage.INPUT, Storage.OUTPUT:
        for module, note in unlike_redeclarations([(module, storage) for module in modules]):
            message = "gl_PerVertex must be redeclared in the same way in every source that uses it"
            report.error(start_of(module), message, note)


def _unify_functions(modules: Sequence[Module], report: Diagnostics) -> dict[Function, Function]:
    """Maps each prototype and definition to a copy of the definition, if there is one."""
    functions = [function for module in modules for function in module.functions]
    merged: dict[str, Function] = {}
    for function in sorted(functions, key=lambda function: function.body is None):
        known = merged.get(function.signature)
        if known is None:
            merged[function.signature] = replace(function)
        elif function.body is not None:
            conflict(report, function.location, known.location, f"'{known.name}' is defined twice")
        elif _calling_convention(function) != _calling_convention(known):
            message = f"'{known.signature}' has another return type or other qualifiers elsewhere"
            conflict(report, function.location, known.location, message)
    return {function: merged[function.signature] for function in functions}


def _calling_convention(function: Function) -> list[object]:
    parameters = [(p.direction, p.type.bases) for p in function.parameters]
    return [str(function.result.type), function.result.type.bases, *parameters]


def _unify_layouts(modules: Sequence[Module], report: Diagnostics) -> list[LayoutValues]:
    """The stage's layouts for `in` and for `out`."""
    sized = [m for m in modules if any(name.startswith("local_size") for name in m.layout)]
    for module in sized:
        if module.local_size != sized[0].local_size:
            message = f"the local size is {module.local_size} here but {sized[0].local_size} in "
            report.error(start_of(module), message + sized[0].file)
    merged: list[LayoutValues] = [{}, {}]
    for module in modules:
        for known, new in zip(merged, (module.layout, module.output_layout), strict=True):
            for problem in contradictions(known, new):
                report.error(start_of(module), problem)
            known |= new
    return merged


def _unify_strides(modules: Sequence[Module], report: Diagnostics) -> dict[int, int]:
    strides: dict[int, int] = {}
    for module in modules:
        for buffer, stride in module.feedback_strides.items():
            if (first := strides.setdefault(buffer, stride)) != stride:
                message = f"buffer {buffer} has xfb_stride {stride} here but {first} elsewhere"
                report.error(start_of(module), message)
    return strides


def _size_for_vertices(variable: Variable, count: int, report: Diagnostics) -> None:
    """A source may leave the length of its per-vertex arrays to another source's layout."""
    assert isinstance(variable.type, Array) and variable.type.length
    length = variable.type.length
    if length > count or (length < count and not variable.implicit_size):
        message = f"'{variable.name}' has {length} elements here, but the layout gives it {count}"
        report.error(variable.location, message)
    variable.type = Array(variable.type.element, count)


def _initialisers(
    modules: Sequence[Module], variables: dict[Variable, Variable], report: Diagnostics
) -> tuple[Declare, ...]:
    """One Declare for each plain global. Those that depend on nothing come first."""
    chosen: dict[Variable, Declare] = {}
    for declare in (statement for module in modules for statement in module.initialisers):
        assert isinstance(declare, Declare)
        variable = variables[declare.variable]
        known = chosen.get(variable)
        if known is None or known.value is None:
            chosen.pop(variable, None)
            chosen[variable] = declare
        elif declare.value and not (
            isinstance(declare.value, Constant)
            and isinstance(known.value, Constant)
            and declare.value.bits == known.value.bits
        ):
            message = f"'{variable.name}' has several initialisers, which must be equal constants"
            conflict(report, declare.variable.location, known.variable.location, message)
    return tuple(sorted(chosen.values(), key=lambda d: not isinstance(d.value, Constant | None)))


def _check_calls(module: Module, report: Diagnostics) -> None:
    """There is a `main`, all that it calls is defined, and nothing is recursive."""
    if not module.main:
        report.error(start_of(module), "there is no function 'main'")
    finished: dict[Function, bool] = {}

    def visit(body: Sequence[Node], live: bool) -> None:
        for call in [n for n in walk(body) if type(n) is Call and not n.function.builtin]:
            function = call.function
            if function.body is None:
                if live:
                    report.error(call.location, f"'{function.signature}' is never defined")
            elif function not in finished:
                finished[function] = False
                visit(function.body, live)
                finished[function] = True
            elif not finished[function]:
                report.error(
                    call.location, f"recursion is not allowed: '{function.name}' calls itself"
                )

    visit(module.entry, live=True)
    for function in module.functions:
        if function not in finished:
            visit(function.body or (), live=False)
