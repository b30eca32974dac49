"""Completes a Shadertoy-style file, which has `mainImage` but no `main`, into a fragment shader.

Shadertoy's uniforms and a `main` are added to the syntax tree, so the text and its line numbers
stay as they are. A uniform that the file declares for itself is not added.
"""

from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

from glslc.frontend import driver
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import Scanner, Token
from glslc.frontend.preprocessor import Preprocessed, SourceOptions, preprocess
from glslc.frontend.preprocessor.macros import Macro, Macros
from glslc.frontend.syntax.nodes import Declaration, Function, TranslationUnit, Variables
from glslc.frontend.syntax.parser import parse_snippet, parse_tokens
from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.ir.records import replace
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module

FILE = "<shadertoy>"
AS_LIBRARY = "so the file is read as a library of functions, not as a Shadertoy file"
_ENTRY = "mainImage"
CHANNELS = [f"iChannel{number}" for number in range(4)]
_INTERFACE = """
precision highp float;
uniform highp vec3 iResolution;
uniform highp float iTime;
uniform highp float iTimeDelta;
uniform highp float iFrameRate;
uniform highp int iFrame;
uniform highp float iChannelTime[4];
uniform highp vec3 iChannelResolution[4];
uniform highp vec4 iMouse;
uniform highp vec4 iDate;
uniform highp float iSampleRate;
""" + "".join(f"uniform highp sampler2D {name};\n" for name in CHANNELS)
_FIRST_WITH_OUT = 130
# Shadertoy's language is GLSL ES 3.00, in which these keywords of later versions are free names.
_FREE_NAMES = ("buffer", "shared", "precise")


def compile_toy(
    text: str, file: str, options: SourceOptions, source: Preprocessed
) -> tuple[Module, list[Diagnostic]]:
    """Complete a file and check it. `source` is what `read_if_toy` gave for it."""
    defines = {"HW_PERFORMANCE": 1, **_renamed(text, file, source), **options.defines}
    as_toy = options._replace(stage=Stage.FRAGMENT, defines=defines)
    is_function = _ENTRY in _called(source)
    # A function is called by its name, even if a macro took that name over after its declaration.
    macros = {} if is_function else preprocess(text, file, as_toy, Diagnostics()).macros
    try:
        return driver.compile_module(text, file, as_toy, lambda unit: _complete(unit, macros))
    except CompileError as error:
        if is_function and _ENTRY in text:
            raise
        # The file may be a library that only includes a Shadertoy file or defines a macro for one.
        with suppress(CompileError):
            module, warnings = driver.compile_module(text, file, options)
            reasons = [
                d._replace(severity=Severity.WARNING, note=AS_LIBRARY) for d in error.diagnostics
            ]
            return module, [*reasons, *warnings]
        raise


def names_entry(text: str, options: SourceOptions) -> bool:
    """Whether `mainImage` is in the text itself, or in a macro from the caller."""
    return _ENTRY in f"{text}{options.defines}"


def read_if_toy(text: str, file: str, options: SourceOptions) -> Preprocessed | None:
    """The preprocessed file, if it has `mainImage` as a function or a macro, and has no `main`."""
    if options.target_env or options.stage not in (None, Stage.FRAGMENT):
        return None
    may_hide = options.prelude or "include" in text or "##" in text
    if not names_entry(text, options) and not may_hide:
        return None  # This spares most files a run of the preprocessor.
    source = preprocess(text, file, options._replace(stage=Stage.FRAGMENT), Diagnostics())
    called = _called(source)
    return source if "main" not in called and _ENTRY in {*called, *source.macros} else None


def _called(source: Preprocessed) -> set[str]:
    return {a.text for a, b in pairwise(source.tokens) if b.text == "("}


def _renamed(text: str, file: str, source: Preprocessed) -> dict[str, str]:
    """Macros for the names that mean something else in Shadertoy than in the newest GLSL."""
    first_line = next(iter(Scanner(text, file, Diagnostics())), [])
    has_version = [token.text for token in first_line[:2]] == ["#", "version"]
    renamed = {} if has_version else {name: f"{name}_" for name in _FREE_NAMES}
    floats = {b.text for a, b in pairwise(source.tokens) if a.text == "float"}
    if {"iTime", "iGlobalTime"}.isdisjoint([*floats, *source.macros]):
        renamed["iGlobalTime"] = "iTime"  # Older files have this name for the time.
    return renamed


def _complete(unit: TranslationUnit, macros: Mapping[str, Macro]) -> TranslationUnit:
    own = {name: declaration for declaration in unit.declarations for name in _names(declaration)}
    interface, output = _INTERFACE, "fragColor"
    qualifiers = [each.name for each in getattr(own.get(output), "qualifiers", ())]
    if unit.language.version < _FIRST_WITH_OUT:
        interface, output = interface.replace("precision highp float;", ""), "gl_FragColor"
    elif "out" not in qualifiers:
        while output in own:
            output += "_"
        interface += f"out highp vec4 {output};"
    before = [
        each for each in parse_snippet(interface, FILE) if own.keys().isdisjoint(_names(each))
    ]
    return replace(unit, declarations=[*before, *unit.declarations, *_main(unit, output, macros)])


def _main(unit: TranslationUnit, output: str, macros: Mapping[str, Macro]) -> list[Declaration]:
    """A `main` that calls `mainImage`. The code of a macro is located at its definition."""
    diagnostics = Diagnostics()
    [line] = Scanner(f"void main() {{ {_ENTRY}({output}, gl_FragCoord.xy); }}", FILE, diagnostics)
    if _ENTRY in macros and (body := macros[_ENTRY].body):
        start = [token.text for token in line].index(_ENTRY)
        line[start:] = [token._replace(location=body[0].location) for token in line[start:]]
    expander, tokens = Macros(diagnostics), list[Token]()
    expander.defined |= macros
    expander.expand(line, tokens)
    declarations = parse_tokens(tokens, unit.language, diagnostics)
    diagnostics.raise_errors()
    return declarations


def _names(declaration: Declaration) -> set[str]:
    if isinstance(declaration, Variables):
        return {declarator.name for declarator in declaration.declarators}
    return {declaration.name} if isinstance(declaration, Function) else set()


def is_completed(module: Module) -> bool:
    """Whether this is a Shadertoy file, to which `main` was added."""
    return module.main is not None and module.main.location.file == FILE
