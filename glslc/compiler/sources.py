"""Reads a source, and checks the options that the front end takes. It does not load NumPy."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, SupportsFloat, TypeVar

from glslc.compiler.arguments import MEDIUMP_WIDTHS, is_among, is_list, listed
from glslc.frontend.lexer import read_source
from glslc.frontend.preprocessor import SourceOptions
from glslc.frontend.preprocessor.dialect import stage_named
from glslc.ir.errors import CompileError, UsageError
from glslc.ir.source import NOWHERE
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module
from glslc.ir.versions import TargetEnv

E = TypeVar("E")
Defines = Mapping[str, object] | Iterable[str]  # The latter as after -D: "NAME" or "NAME=VALUE".
STAGES = {name: stage for stage in Stage for name in (stage.value, stage.name.lower())}


def read(path: str | Path) -> str:
    try:
        return read_source(path)
    except (OSError, TypeError, ValueError) as error:
        raise UsageError.unreadable(path, error) from error


def source_options(
    stage: str | None = None,
    target_env: str | None = None,
    defines: Defines | None = None,
    include_dirs: Iterable[str | Path] = (),
    std: str | None = None,
    constants: Mapping[int | str, bool | int | float] | None = None,
    mediump: int = 32,
    prelude: Iterable[str | Path] = (),
) -> SourceOptions:
    """Check those options of `compile` that the front end takes. Raises `UsageError`."""
    if not isinstance(defines, Mapping):
        defines = dict(str(each).partition("=")[::2] for each in listed(defines))
    if isinstance(target_env, str):  # As shaderc spells them: vulkan1.2, opengl4.5, opengl_compat.
        target_env = target_env.removesuffix("_compat").rstrip("0123456789.")
    if not isinstance(std, str) and _is_given(std):
        raise UsageError(f"std must be a string such as '450core', not {std!r}")
    if not isinstance(constants, Mapping) and _is_given(constants):
        raise UsageError(f"constants must map names or ids to numbers, not {constants!r}")
    for key, value in (constants or {}).items():
        if not isinstance(value, SupportsFloat) or getattr(value, "size", 1) != 1:
            raise UsageError(f"the constant {key!r} must be a number, not {value!r}")
    if not is_among(mediump, MEDIUMP_WIDTHS):
        raise UsageError(f"mediump must be 16 or 32, not {mediump!r}")
    return SourceOptions(
        _stage(stage),
        _choose("target_env", target_env, {env.value: env for env in TargetEnv}),
        dict(defines),  # Copies, since the source may be compiled again after the caller's change.
        _paths(include_dirs, "include_dirs"),
        std,
        dict(constants or {}),
        mediump=int(mediump),
        prelude=_paths(prelude, "prelude"),
    )


def check_constants(source: SourceOptions, modules: Iterable[Module]) -> None:
    """Each specialisation constant that was given must belong to one of these modules."""
    known: list[object] = []
    if source.constants:
        for module in modules:
            known += module.constant_ids
            known += [v.name for v in module.variables if "constant_id" in v.qualifiers.layout]
    for key in source.constants:
        if key not in known:
            raise UsageError.unknown("specialisation constant", key, map(str, known))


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


def _is_given(value: object) -> bool:
    """Whether a value is not empty. A NumPy array refuses to say, so it counts as given."""
    return hasattr(value, "ndim") or bool(value)


def _paths(given: Any, option: str) -> list[str | Path]:
    paths: list[Any] = list(given) if is_list(given) else [given] if given else []
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise UsageError(f"{option} must be a list of paths, not {given!r}")
    return paths
