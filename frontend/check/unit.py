"""Checking a whole file, and the rules that only a whole file can break."""

from typing import TYPE_CHECKING

from glslc.frontend import library
from glslc.frontend.check import bounds, color_outputs, features, per_vertex, statements
from glslc.frontend.check.accuracy import annotate
from glslc.frontend.check.context import Analysis, Specialisation, recovering
from glslc.frontend.check.declarations import functions, qualifiers, subroutines
from glslc.frontend.check.expressions import cooperative
from glslc.frontend.check.sizing import size_arrays
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.host_options import HostOptions
from glslc.frontend.includes import paths_of
from glslc.frontend.library.bodies import Bodies
from glslc.frontend.syntax import nodes as syntax
from glslc.frontend.syntax.parser import BUILT_IN
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Assign, Body, Declare, Function, Module, Name, Statement, Variable
from glslc.ir.versions import LIBRARY, Language, TargetEnv

if TYPE_CHECKING:
    from glslc.frontend.check.open_constants import OpenConstants


def check(
    unit: syntax.TranslationUnit,
    file: str,
    diagnostics: Diagnostics,
    constants: Specialisation,
    subgroup_size: int = 32,
    open: "OpenConstants | None" = None,
    host: HostOptions | None = None,
) -> Module:
    """Check a parsed file and build its module. Raises `CompileError` if it has any error."""
    language = unit.language
    is_vulkan = language.target_env is TargetEnv.VULKAN
    module = Module(file, language, is_vulkan, includes=paths_of(unit.includes))
    cx = Analysis(language, diagnostics, module, BUILTIN_FUNCTIONS, constants)
    cx.declarations, cx.extension_scopes = unit.declarations, unit.extension_scopes
    cx.subgroup_size, cx.open, cx.host = subgroup_size, open, host or cx.host
    if language.stage in features.STAGES and not cx.has(feature := features.STAGES[language.stage]):
        diagnostics.fatal(Location(file, 1, 1), cx.lacks(feature))
    qualifiers.predeclare_precisions(cx)
    module.initialisers = _declarations_only(statements.statements(cx, unit.declarations))
    subroutines.finish(cx)
    functions.check_recursion(cx)
    if language.stage is Stage.FRAGMENT:
        for first, other in color_outputs.clashes(cx.written)[:1]:
            message = f"a shader cannot write both '{first.name}' and '{other.name}'"
            cx.error(cx.written[other], message)
    _check_shared(cx)
    color_outputs.check_coherence(cx)
    per_vertex.check_barriers(cx)
    cooperative.check_module(cx)
    diagnostics.raise_errors()
    size_arrays(cx)
    color_outputs.start_from_framebuffer(module, cx.fetched)
    if open:
        open.unfold(module)
    if module.es or cx.has_precision or cx.has_precise:
        annotate(module, cx.has_precise)
    bounds.check_interface(cx)
    if language.invariant_all:
        for variable in module.variables:
            if variable.storage is Storage.OUTPUT:
                variable.qualifiers = variable.qualifiers._replace(invariant=True)
    return module


def _check_shared(cx: Analysis) -> None:
    """Shared blocks all lie at the start of shared memory, which leaves no place for the rest."""
    shared = [variable for variable in cx.module.variables if variable.storage is Storage.SHARED]
    if block := next((variable.block for variable in shared if variable.block), None):
        for variable in shared:
            if not variable.block:
                message = f"'{variable.name}' must be in a block, since '{block}' is a shared block"
                cx.error(variable.location, message)


def _declarations_only(body: Body) -> Body:
    """Keep one Declare for each global, placed where a redeclared array gets its value."""
    declarations: dict[Variable, Statement] = {}
    for node in body:
        if isinstance(node, Assign) and isinstance(node.target, Name):
            node = Declare(node.target.variable, node.value, node.location)
        assert isinstance(node, Declare)
        declarations.pop(node.variable, None)
        declarations[node.variable] = node
    return tuple(declarations.values())


def _check_builtin(node: syntax.Function, declared: Function | None) -> Function:
    """One function of the built-in library, where `__fadd(a, b)` is a row of the op table.

    Other functions and globals are asked of the library's `private_overloads` and
    `private_variable`.
    """
    assert node.body
    module = Module(BUILT_IN, Language())
    cx = Analysis(LIBRARY, Diagnostics(), module, BUILTIN_FUNCTIONS, private=True)
    for struct in library.private_structs():
        cx.symbols.bind(struct.name, struct)
    with recovering():
        function = declared or functions.signature(cx, node)
        function.builtin = True
        statements.define(cx, function, node.body)
    cx.diagnostics.raise_errors()
    return function


BUILTIN_FUNCTIONS = Bodies(_check_builtin)
