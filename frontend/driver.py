"""The front end in one call: from source text to a checked module."""

from collections.abc import Callable

from glslc.frontend.check import check
from glslc.frontend.check.open_constants import OpenConstants
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.locations import check_locations
from glslc.frontend.mediump import add_roundings
from glslc.frontend.preprocessor import SourceOptions
from glslc.frontend.syntax.nodes import TranslationUnit
from glslc.frontend.syntax.parser import parse
from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.ir.recursion import deep_recursion
from glslc.ir.tree.nodes import Module, SourceFile

_NOT_SUPPORTED = "not supported: "


def compile_module(
    text: str,
    file: str,
    options: SourceOptions,
    complete: Callable[[TranslationUnit], TranslationUnit] = lambda unit: unit,
) -> tuple[Module, list[Diagnostic]]:
    """The checked module and its warnings. Raises `CompileError` with every error found."""
    diagnostics = Diagnostics(strict=options.target_env is not None)
    try:
        with deep_recursion():
            unit = complete(parse(text, file, options, diagnostics))
            module = _check(unit, file, diagnostics, options)
            if module.vulkan and module.stage:  # OpenGL leaves this to the linker.
                check_locations(module, diagnostics)
                diagnostics.raise_errors()
            if options.mediump == 16:
                add_roundings(module)
    except CompileError as error:
        raise _blame_extensions(error) from None
    module.sources = [SourceFile(text, file, options._replace(stored_includes=unit.includes))]
    return module, diagnostics.warnings


def _check(
    unit: TranslationUnit, file: str, diagnostics: Diagnostics, options: SourceOptions
) -> Module:
    """Check the file, and do so again if a constant that was left open has to be fixed."""
    open = OpenConstants() if options.open_constants else None
    module = check(unit, file, diagnostics, options.constants, options.subgroup_size, open)
    if not open or not open.settled:
        return module
    constants = dict(options.constants)
    constants.update((key, each.value) for key, each in open.settled.items())
    module = _check(unit, file, diagnostics, options._replace(constants=constants))
    module.settled += [each.warning for each in open.settled.values()]
    return module


def _blame_extensions(error: CompileError) -> CompileError:
    """A shader that enables an extension which we lack may be valid, whatever it looks like."""
    errors = [each for each in error.diagnostics if each.severity is Severity.ERROR]
    lacking = dict.fromkeys(
        each.message.removeprefix(_NOT_SUPPORTED)
        for each in error.diagnostics
        if each.severity is Severity.WARNING and each.message.startswith(_NOT_SUPPORTED)
    )
    if not lacking or errors[0].message.startswith(_NOT_SUPPORTED):
        return error
    note = f"without {'it' if len(lacking) == 1 else 'them'}: {errors[0].message}"
    return CompileError.at(errors[0].location, _NOT_SUPPORTED + ", ".join(lacking), note)
