"""Reads a file with no `#version` as GLSL ES 1.00 when it was written for WebGL 1.

Such a file is GLSL 1.10 to OpenGL and GLSL ES 1.00 to WebGL. GLSL 1.10 is tried first, so a file
that is valid in both is GLSL 1.10 until it is linked with a stage that is GLSL ES 1.00.
"""

from collections.abc import Sequence
from contextlib import suppress

from glslc.frontend import driver
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.preprocessor import SourceOptions, preprocess
from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.ir.tree.nodes import Module

_VERSION = 100
_ADVICE = f"add '#version {_VERSION}', or pass -std={_VERSION}"


def compile_with_fallback(
    text: str, file: str, options: SourceOptions
) -> tuple[Module, list[Diagnostic]]:
    """Compile as the front end does, but try GLSL ES 1.00 too if the file names no version."""
    try:
        return driver.compile_module(text, file, options)
    except CompileError as error:
        if not _is_assumed_desktop(text, file, options):
            raise
        desktop = error
    first = _first_error(desktop)
    try:
        module, warnings = _compile_as_es(text, file, options)
    except CompileError as es:
        # The language that reads further into the file is the one that its author meant.
        other = _first_error(es)
        is_es = (other.line, other.column) > (first.line, first.column)
        raise (es if is_es and not options.target_env else desktop) from None
    if options.target_env:
        note = f"the file is valid GLSL ES 1.00: {_ADVICE}"
        raise CompileError.at(first.location, first.message, note)
    message = "this file has no #version and is not GLSL 1.10, so it is read as GLSL ES 1.00"
    return module, [Diagnostic(first.location, message, Severity.WARNING, _ADVICE), *warnings]


def in_one_language(stages: Sequence[Module]) -> list[Module]:
    """The stages of a program. If one is GLSL ES 1.00, so are those that name no version."""
    if not any(stage.version == _VERSION for stage in stages):
        return list(stages)
    return [_as_es(stage) for stage in stages]


def _as_es(stage: Module) -> Module:
    """The stage compiled again if it can be GLSL ES 1.00. The linker refuses one that cannot."""
    from glslc.frontend.link.merging import merge  # Compiling one file does without the linker.

    if all(
        not options.target_env and _is_assumed_desktop(text, file, options)
        for text, file, options in stage.sources
    ):
        with suppress(CompileError):
            return merge([_compile_as_es(*source)[0] for source in stage.sources])
    return stage


def _compile_as_es(text: str, file: str, options: SourceOptions) -> tuple[Module, list[Diagnostic]]:
    return driver.compile_module(text, file, options._replace(std=str(_VERSION)))


def _is_assumed_desktop(text: str, file: str, options: SourceOptions) -> bool:
    with suppress(CompileError):
        return preprocess(text, file, options, Diagnostics()).language.assumed
    return False


def _first_error(error: CompileError) -> Diagnostic:
    return next(each for each in error.diagnostics if each.severity is Severity.ERROR)
