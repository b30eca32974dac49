"""Checks a header against a shader, in a process of its own.

libclang has no limit on the depth of an expression or the growth of a macro. It overflows the stack
or runs for ever, and neither can be caught in the same process.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from glslc.api.shader import Shader, compilation_of, runnable_of
from glslc.compiler.recipes import Recipe, rebuild, recipes_of
from glslc.ir.errors import CompileError, Diagnostic
from glslc.ir.limits import HEADER_SECONDS
from glslc.ir.recursion import deep_recursion
from glslc.ir.source import Location
from glslc.tools.host_layout.c_header import Header
from glslc.tools.host_layout.compare import compare
from glslc.tools.jobs import in_worker


@dataclass(slots=True)
class Examination:
    """`faults` has the first fault, or None, of each block or structure that the header has."""

    files: list[str]
    warnings: list[Diagnostic]
    structs: list[str]
    faults: dict[str, Diagnostic | None] = field(default_factory=dict)
    refusal: CompileError | None = None  # Why the layout of some struct cannot be told.


def examine(
    shader: Shader, text: str, file: str, defines: Sequence[str], include_dirs: Sequence[str]
) -> Examination:
    """Compare the shader's blocks with the structs in `text`. Raises `CompileError`."""
    job = partial(_examine, recipes_of(compilation_of(shader)), text, file, defines, include_dirs)
    if found := in_worker(job, HEADER_SECONDS):
        return found
    message = f"libclang crashed on this header, or passed the limit of {HEADER_SECONDS} s"
    note = "look for a very long or deeply nested expression, or a macro that expands to one"
    raise CompileError.at(Location(file, 1, 1), message, note)


def _examine(
    recipes: list[Recipe], text: str, file: str, defines: Sequence[str], include_dirs: Sequence[str]
) -> Examination:
    with deep_recursion():
        shader = Shader(rebuild(recipes).compilations[0])
        blocks = list(runnable_of(shader).bindings.blocks.values())
        header = Header(text, file, defines, include_dirs)
        found = Examination(header.files, header.warnings, header.structs)
        try:
            found.faults = dict(compare(blocks, header))
        except CompileError as error:
            found.refusal = error
        return found
