"""Completes a Shadertoy-style file, which has `mainImage` but no `main`, into a fragment shader.

The site's uniforms and a `main` are added to the syntax tree, so the text and its line numbers
stay as they are. A uniform that the file declares for itself is not added.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from glslc.frontend import driver
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.parser import parse_snippet
from glslc.frontend.preprocessor import SourceOptions, preprocess
from glslc.frontend.syntax import Declaration, Function, TranslationUnit, Variables
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Diagnostic
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module
from glslc.runtime.pictures import read_picture

FILE = "<shadertoy>"
_CHANNELS = [f"iChannel{number}" for number in range(4)]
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
""" + "".join(f"uniform highp sampler2D {name};\n" for name in _CHANNELS)
_FIRST_WITH_OUT = 130
_BLACK_SHAPES = {"sampler2D": (1, 1, 3), "sampler3D": (1, 1, 1, 3), "samplerCube": (6, 1, 1, 3)}
_RATES = {"iTimeDelta": 1 / 60, "iFrameRate": 60, "iSampleRate": 44100}
# The site's language is GLSL ES 3.00, in which these keywords of later versions are free names.
_FREE_NAMES = ("buffer", "shared", "precise")


def compile_module(text: str, file: str, options: SourceOptions) -> tuple[Module, list[Diagnostic]]:
    """As the front end's own, which gets every file that is not in this style."""
    if options.target_env or options.stage not in (None, Stage.FRAGMENT):
        return driver.compile_module(text, file, options)
    source = preprocess(text, file, options._replace(stage=Stage.FRAGMENT), Diagnostics())
    called = {a.text for a, b in pairwise(source.tokens) if b.text == "("}
    if "main" in called or "mainImage" not in called:
        return driver.compile_module(text, file, options)
    renamed = {} if "#version" in text else {name: f"{name}_" for name in _FREE_NAMES}
    if not re.search(r"(define|float)\s+i(Global)?Time\b", text):
        renamed["iGlobalTime"] = "iTime"  # Its name in older files.
    defines = {"HW_PERFORMANCE": 1, **renamed, **options.defines}
    options = options._replace(stage=Stage.FRAGMENT, defines=defines)
    return driver.compile_module(text, file, options, _complete)


def _complete(unit: TranslationUnit) -> TranslationUnit:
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
    after = parse_snippet(f"void main() {{ mainImage({output}, gl_FragCoord.xy); }}", FILE)
    return replace(unit, declarations=[*before, *unit.declarations, *after])


def _names(declaration: Declaration) -> set[str]:
    if isinstance(declaration, Variables):
        return {declarator.name for declarator in declaration.declarators}
    return {declaration.name} if isinstance(declaration, Function) else set()


def is_completed(module: Module) -> bool:
    return module.main is not None and module.main.location.file == FILE


def with_defaults(
    module: Module, size: tuple[int, int], uniforms: Mapping[str, object] | None
) -> Mapping[str, object] | None:
    """Add what the site would set: sizes, rates, and black for a channel that is not given."""
    uniforms = {} if uniforms is None else uniforms
    if not (is_completed(module) and isinstance(uniforms, Mapping)):
        return uniforms
    files = {name: at for name in _CHANNELS if isinstance(at := uniforms.get(name), str | Path)}
    uniforms = {**uniforms, **{name: read_picture(str(path)) for name, path in files.items()}}
    sizes = np.zeros((len(_CHANNELS), 3))
    for number, name in enumerate(_CHANNELS):
        texture = uniforms.get(name)
        if len(shape := np.shape(getattr(texture, "levels", [texture])[0])) >= 2:
            sizes[number] = shape[1], shape[0], 1
    defaults: dict[str, object] = {}
    for variable in module.variables:
        name, type = variable.name, variable.type
        if variable.storage is not Storage.UNIFORM or variable.value:
            continue
        if name == "iResolution":
            defaults[name] = (*size, 1)[: type.size]
        elif name in _CHANNELS and str(type) in _BLACK_SHAPES:
            defaults[name] = np.zeros(_BLACK_SHAPES[str(type)], np.uint8)
        elif name == "iChannelResolution" and type.size == sizes.size:
            defaults[name] = sizes
        elif name in _RATES and type.size == 1:
            defaults[name] = _RATES[name]
    return {**defaults, **uniforms}
