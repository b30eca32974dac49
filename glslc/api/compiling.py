"""From source text to a Shader."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from glslc.api.shader import Shader, compilation_of
from glslc.api.shield import shielded
from glslc.compiler.compilation import compile_source
from glslc.compiler.options import Options
from glslc.compiler.plugins import Plugin
from glslc.compiler.sources import Defines, check_constants, read, source_options
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import UsageError

__all__ = ["Defines", "build", "compile", "load", "read", "source_options"]


@shielded
def compile(
    text: str,
    stage: str | None = None,
    *,
    file: str = "<string>",
    opt: int = 2,
    target: str | Path = "cpu",
    target_env: str | None = None,
    defines: Defines | None = None,
    include_dirs: Iterable[str | Path] = (),
    prelude: Iterable[str | Path] = (),
    std: str | None = None,
    constants: Mapping[int | str, bool | int | float] | None = None,
    disable: Iterable[str] = (),
    rewrites: Iterable[str] = (),
    plugins: Iterable[Plugin] = (),
    subgroup_size: int = 32,
    validate: bool = False,
    mediump: int = 32,
    fast_math: bool = False,
    print_before: Iterable[str] = (),
    print_after: Iterable[str] = (),
    print_changed: bool = False,
    target_spv: str | None = None,
    debug_info: bool = False,
) -> Shader:
    """Check and optimise GLSL. Machine code is made on first use. Raises `CompileError`.

    stage          "vert", "tesc", "tese", "geom", "frag" or "comp". By default, from the file's
                   name or a pragma.
    file           The name in messages, and where includes start from.
    opt, target    The level, from 0 to 2; and a target's name or TOML file.
    target_env     "opengl" or "vulkan", to hold the source to that API's rules.
    defines        Macros, as a dict or as a list of "NAME=VALUE".
    include_dirs   The folders that `#include` searches.
    prelude        Files to read after `#version` and before the source.
    std            A version that overrides `#version`, such as "310es".
    constants      Specialisation constants, by id or name.
    disable        The names of passes to leave out.
    rewrites       Algebraic rules to add, such as "(fadd a a) -> (fmul a 2.0)".
    plugins        Modules or files that add passes.
    subgroup_size  8, 16, 32 or 64.
    validate       Whether to check the IR after every pass.
    mediump        The bits of `mediump` and `lowp` values: 32, or 16 as on a phone.
    fast_math      Whether to apply the inexact rules, as GPU compilers do, except where `precise`.
    print_before   The names of passes whose input is written to standard error.
    print_after    Likewise for their output.
    print_changed  Whether to write a diff there for each pass that changes the IR.
    target_spv     The version of SPIR-V to emit, such as "spv1.4". `target_env="vulkan1.2"` and
                   its like also choose one. By default it is the oldest that will do.
    debug_info     Whether SPIR-V records source lines.
    """
    if not isinstance(text, str):
        raise UsageError(
            f"the source must be a string, not {type(text).__name__}; `load` reads files"
        )
    if not isinstance(file, str | PathLike):
        raise UsageError(f"file must be a name, not {file!r}")
    options = Options.of(
        opt,
        target,
        disable,
        rewrites,
        subgroup_size,
        validate=validate,
        plugins=plugins,
        print_before=print_before,
        print_after=print_after,
        print_changed=print_changed,
        fast_math=fast_math,
    ).for_spirv(target_env, target_spv, debug_info)
    source = source_options(
        stage, target_env, defines, include_dirs, std, constants, mediump, prelude
    )
    shader = build(text, file, source, options)
    check_constants(source, [compilation_of(shader).module])
    return shader


def load(path: str | Path, stage: str | None = None, **options: Any) -> Shader:
    """Read a file and `compile` it, with any of the options of `compile` but `file`.

    Its name gives the stage, unless `stage` or a pragma does. Raises `UsageError` if it cannot be
    read, and `CompileError` if it is refused.
    """
    return compile(read(path), stage, file=str(path), **options)


@shielded
def build(
    text: str, file: str, source: SourceOptions, options: Options, optimise: bool = True
) -> Shader:
    """`compile`, for callers that have already checked their options."""
    return Shader(compile_source(text, file, source, options, optimise))
