"""Checks a user's source: the front end, and the two kinds of file that need help before it."""

from functools import partial

from glslc.compiler import shadertoy, webgl
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError, Diagnostic
from glslc.ir.tree.nodes import Module


def check_source(text: str, file: str, options: SourceOptions) -> tuple[Module, list[Diagnostic]]:
    """The checked module and its warnings. Raises `CompileError`.

    For most files this is one call of `compile_module` in `frontend/driver.py`. A Shadertoy file is
    given a `main` first, and a file with no `#version` that is refused is tried again as WebGL's.
    """
    read_if_toy = partial(shadertoy.read_if_toy, text, file, options)
    if shadertoy.names_entry(text, options) and (toy := read_if_toy()):
        return shadertoy.compile_toy(text, file, options, toy)
    # An include may hide `mainImage`. Looking for it last spares most files a second preprocessing.
    try:
        module, warnings = webgl.compile_with_fallback(text, file, options)
    except CompileError:
        if not (toy := read_if_toy()):
            raise
    else:
        if module.main or not (toy := read_if_toy()):
            return module, warnings
    return shadertoy.compile_toy(text, file, options, toy)
