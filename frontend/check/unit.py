"""Checking a whole file, and the rules that only a whole file can break."""

from glslc.frontend import library
from glslc.frontend.check import bounds, statements
from glslc.frontend.check.context import Context, Specialisation, recovering
from glslc.frontend.check.declarations import functions, qualifiers
from glslc.frontend.check.sizing import size_arrays
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.includes import paths_of
from glslc.frontend.syntax import nodes as syntax
from glslc.frontend.versions import Language, Profile, TargetEnv
from glslc.ir.builtin_variables import is_color_output
from glslc.ir.qualifiers import Storage
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Assign, Body, Declare, Function, Module, Name, Statement, Variable

_FIRST_PROFILE = 150  # Earlier versions write none.


def check(
    unit: syntax.TranslationUnit, file: str, diagnostics: Diagnostics, constants: Specialisation
) -> Module:
    """Raises `CompileError` if `diagnostics` holds any error afterwards."""
    language = unit.language
    is_said = language.says_core or language.profile is not Profile.CORE
    module = Module(
        file,
        language.stage,
        language.version,
        profile=language.profile if language.version >= _FIRST_PROFILE and is_said else "",
        es=language.es,
        vulkan=language.target_env is TargetEnv.VULKAN,
        extensions={f"GL_{name}": "enable" for name in sorted(language.extensions)},
        invariant_all=language.invariant_all,
        includes=paths_of(unit.includes),
    )
    cx = Context(language, diagnostics, module, constants, unit.declarations, unit.extension_scopes)
    qualifiers.predeclare_precisions(cx)
    module.initialisers = _declarations_only(statements.statements(cx, unit.declarations))
    functions.check_recursion(cx)
    if language.stage is Stage.FRAGMENT:
        _check_color_outputs(cx)
    diagnostics.raise_errors()
    size_arrays(cx)
    bounds.check_interface(cx)
    if language.invariant_all:
        for variable in module.variables:
            if variable.storage is Storage.OUTPUT:
                variable.qualifiers = variable.qualifiers._replace(invariant=True)
    return module


def _declarations_only(body: Body) -> Body:
    """An array that gets its value when it is redeclared starts its life there."""
    declarations: dict[Variable, Statement] = {}
    for node in body:
        if isinstance(node, Assign) and isinstance(node.target, Name):
            node = Declare(node.target.variable, node.value, node.location)
        assert isinstance(node, Declare)
        declarations.pop(node.variable, None)
        declarations[node.variable] = node
    return tuple(declarations.values())


def _check_color_outputs(cx: Context) -> None:
    """Section 7.1.5: there are three ways to write colors, and a shader may use only one."""
    ways: dict[str, Variable] = {}
    for variable, at in cx.written.items():
        if is_color_output(variable):
            ways.setdefault(variable.name if variable.builtin else "", variable)
            if len(ways) > 1:
                first = next(iter(ways.values())).name
                cx.error(at, f"a shader cannot write both '{first}' and '{variable.name}'")
                return


def check_builtin(node: syntax.Function) -> Function:
    """One function of the built-in library, where `__fadd(a, b)` is a row of the op table.

    Other functions and globals are asked of the library's `private_overloads` and
    `private_variable`.
    """
    assert node.body
    module = Module("<built-in>", None, Language().version)
    cx = Context(Language(), Diagnostics(), module, private=True)
    for struct in library.private_structs():
        cx.symbols.bind(struct.name, struct)
    with recovering():
        function = functions.signature(cx, node)
        function.builtin = True
        statements.define(cx, function, node.body)
    cx.diagnostics.raise_errors()
    return function
