"""From source text to a Shader."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, SupportsFloat, TypeVar

import numpy as np

from glslc.api.shader import Shader, compilation_of
from glslc.api.shield import shielded
from glslc.compiler import shadertoy
from glslc.compiler.compilation import Compilation
from glslc.compiler.options import MEDIUMP_WIDTHS, Options, is_among, is_list, listed
from glslc.compiler.plugins import Plugin
from glslc.frontend.lexer import read_source
from glslc.frontend.preprocessor import SourceOptions
from glslc.frontend.preprocessor.dialect import stage_named
from glslc.ir.errors import CompileError, UsageError
from glslc.ir.source import NOWHERE
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module
from glslc.ir.tree.walk import reachable
from glslc.ir.versions import TargetEnv

E = TypeVar("E")
Defines = Mapping[str, object] | Iterable[str]  # The latter as after -D: "NAME" or "NAME=VALUE".
STAGES = {name: stage for stage in Stage for name in (stage.value, stage.name.lower())}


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
    source = source_options(stage, target_env, defines, include_dirs, std, constants, mediump)
    shader = build(text, file, source, options)
    check_constants(source, [shader])
    return shader


def load(path: str | Path, stage: str | None = None, **options: Any) -> Shader:
    """`compile` a file. Its name gives the stage, unless `stage` or a pragma does."""
    return compile(read(path), stage, file=str(path), **options)


def read(path: str | Path) -> str:
    try:
        return read_source(path)
    except (OSError, TypeError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error


def source_options(
    stage: str | None = None,
    target_env: str | None = None,
    defines: Defines | None = None,
    include_dirs: Iterable[str | Path] = (),
    std: str | None = None,
    constants: Mapping[int | str, bool | int | float] | None = None,
    mediump: int = 32,
) -> SourceOptions:
    """Check those options of `compile` that the front end takes. Raises `UsageError`."""
    if not isinstance(defines, Mapping):
        defines = dict(str(each).partition("=")[::2] for each in listed(defines))
    if isinstance(target_env, str):  # As shaderc spells them: vulkan1.2, opengl4.5, opengl_compat.
        target_env = target_env.removesuffix("_compat").rstrip("0123456789.")
    if not isinstance(std, str) and (isinstance(std, np.ndarray) or std):
        raise UsageError(f"std must be a string such as '450core', not {std!r}")
    if not isinstance(constants, Mapping) and (isinstance(constants, np.ndarray) or constants):
        raise UsageError(f"constants must map names or ids to numbers, not {constants!r}")
    for key, value in (constants or {}).items():
        if not isinstance(value, SupportsFloat) or np.size(value) != 1:
            raise UsageError(f"the constant {key!r} must be a number, not {value!r}")
    if not is_among(mediump, MEDIUMP_WIDTHS):
        raise UsageError(f"mediump must be 16 or 32, not {mediump!r}")
    folders: list[Any] = list(include_dirs) if is_list(include_dirs) else [include_dirs]
    folders = folders if is_list(include_dirs) or include_dirs else []
    if not all(isinstance(folder, str | PathLike) for folder in folders):
        raise UsageError(f"include_dirs must be a list of paths, not {include_dirs!r}")
    return SourceOptions(
        _stage(stage),
        _choose("target_env", target_env, {env.value: env for env in TargetEnv}),
        dict(defines),  # Copies, since the source may be compiled again after the caller's change.
        folders,
        std,
        dict(constants or {}),
        mediump=int(mediump),
    )


@shielded
def build(
    text: str, file: str, source: SourceOptions, options: Options, optimise: bool = True
) -> Shader:
    """Check the text, and optimise it now unless it is to be linked first."""
    source = source._replace(subgroup_size=options.subgroup_size)
    module, warnings = shadertoy.compile_module(text, file, source)
    compilation = Compilation(module, options, warnings)
    if optimise and _is_whole(module):
        _ = compilation.code
    return Shader(compilation)


def check_constants(source: SourceOptions, shaders: Iterable[Shader]) -> None:
    """Each specialisation constant that was given must belong to one of these shaders."""
    known: list[object] = []
    if source.constants:
        for module in [compilation_of(shader).module for shader in shaders]:
            known += module.constant_ids
            known += [v.name for v in module.variables if "constant_id" in v.qualifiers.layout]
    for key in source.constants:
        if key not in known:
            raise UsageError.unknown("specialisation constant", key, map(str, known))


def _is_whole(module: Module) -> bool:
    """Whether a module defines every function that it calls, or leaves some to be linked."""
    if all(function.body is not None for function in module.functions):
        return True
    called = reachable([*module.initialisers, *((module.main and module.main.body) or ())])
    return all(function.body is not None for function in called)


def _stage(name: str | None) -> Stage | None:
    """The stage with this name, which may be any that a file's suffix or the pragma uses."""
    try:
        named = stage_named(name, NOWHERE) if isinstance(name, str) else None
    except CompileError as error:
        raise UsageError(error.diagnostics[0].message) from None
    return named or _choose("stage", name, STAGES)


def _choose(option: str, name: str | None, choices: Mapping[str, E]) -> E | None:
    if name is not None and not (isinstance(name, str) and name in choices):
        raise UsageError(f"{option} must be one of {', '.join(choices)}, not {name!r}")
    return None if name is None else choices[name]
