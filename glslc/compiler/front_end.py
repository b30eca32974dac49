"""Checks a user's source: the front end, and the two kinds of file that need help before it."""

from glslc.compiler import shadertoy, webgl
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import Diagnostic
from glslc.ir.tree.nodes import Module


def check_source(text: str, file: str, options: SourceOptions) -> tuple[Module, list[Diagnostic]]:
    """The checked module and its warnings. Raises `CompileError`.

    For most files this is one call of `compile_module` in `frontend/driver.py`. A Shadertoy file is
    given a `main` first, and a file with no `#version` that is refused is tried again as WebGL's.
    """
    if toy := shadertoy.read_if_toy(text, file, options):
        return shadertoy.compile_toy(text, file, options, toy)
    return webgl.compile_with_fallback(text, file, options)
