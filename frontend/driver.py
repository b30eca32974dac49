"""The front end in one call: from source text to a checked module.

The steps that only an option or Vulkan asks for are imported when they are needed.
"""

from collections.abc import Callable

from glslc.frontend.check import check
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.host_interface import adapt
from glslc.frontend.preprocessor import SourceOptions
from glslc.frontend.preprocessor.dialect import EXTENSION_NOT_SUPPORTED
from glslc.frontend.syntax.nodes import TranslationUnit
from glslc.frontend.syntax.parser import parse
from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.ir.recursion import deep_recursion
from glslc.ir.tree.nodes import Module, SourceFile


def compile_module(
    text: str,
    file: str,
    options: SourceOptions,
    complete: Callable[[TranslationUnit], TranslationUnit] = lambda unit: unit,
) -> tuple[Module, list[Diagnostic]]:
    """The checked module and its warnings. Raises `CompileError` with every error found.

    `complete` may add declarations to the syntax tree before it is checked. With
    `options.open_constants`, specialisation constants are left open for a GPU's host to set, and a
    warning in `module.settled` names each one that had to be fixed.
    """
    diagnostics = Diagnostics(strict=options.target_env is not None)
    constants, host = options.constants, options.host
    open = None
    if options.open_constants:
        from glslc.frontend.check.open_constants import OpenConstants

        open = OpenConstants()
    try:
        with deep_recursion():
            unit = complete(parse(text, file, options, diagnostics))
            module = check(unit, file, diagnostics, constants, options.subgroup_size, open, host)
            adapt(module, host, diagnostics)
            if module.vulkan and module.stage:  # OpenGL leaves this to the linker.
                from glslc.frontend.link.locations import check_locations

                check_locations(module, diagnostics)
            diagnostics.raise_errors()
            if options.mediump == 16:
                from glslc.frontend.mediump import add_roundings

                add_roundings(module)
    except CompileError as error:
        raise _blame_extensions(error) from None
    if open and open.settled:  # Start again, with the constants fixed that cannot stay open.
        fixed = dict(constants)
        fixed.update((identity, each.value) for identity, each in open.settled.items())
        module, warnings = compile_module(text, file, options._replace(constants=fixed), complete)
        settled = [each.warning for each in open.settled.values()]
        module.settled += settled
        return module, [*warnings, *settled]
    module.sources = [SourceFile(text, file, options._replace(stored_includes=unit.includes))]
    return module, diagnostics.warnings


def _blame_extensions(error: CompileError) -> CompileError:
    """A shader that enables an extension which we lack may be valid, whatever it looks like."""
    errors = [each for each in error.diagnostics if each.severity is Severity.ERROR]
    lacking = dict.fromkeys(
        each.message
        for each in error.diagnostics
        if each.severity is Severity.WARNING and each.message.startswith(EXTENSION_NOT_SUPPORTED)
    )
    if not lacking or "not supported: " in errors[0].message:
        return error
    note = f"without {'it' if len(lacking) == 1 else 'them'}: {errors[0].message}"
    return CompileError.at(errors[0].location, "; ".join(lacking), note)
