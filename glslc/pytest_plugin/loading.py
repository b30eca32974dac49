"""Loads shader files that lie beside a test."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

from glslc.api.compiling import load
from glslc.api.program import Program, join, link
from glslc.api.shader import Shader
from glslc.debug.coverage import Coverage
from glslc.ir.errors import UsageError
from glslc.ir.stage import Stage


@dataclass(frozen=True)
class ShaderLoader:
    directory: Path
    coverage: Coverage | None

    @overload
    def __call__(self, path: str | Path, stage: str | None = None, **options: Any) -> Shader: ...
    @overload
    def __call__(
        self, path: Sequence[str | Path], stage: str | None = None, **options: Any
    ) -> Shader | Program: ...
    def __call__(self, path: object, stage: str | None = None, **options: Any) -> Shader | Program:
        """Load a file, or link a list of files: one stage gives a Shader, and two a Program."""
        for name in "include_dirs", "prelude":
            options[name] = self._resolve(options.get(name) or (), name)
        shaders = [
            load(os.path.normpath(each), stage, **options)
            for each in self._resolve(path, "the shader")
        ]
        if self.coverage:
            for shader in shaders:
                self.coverage.include(shader)
        return shaders[0] if len(shaders) == 1 else _linked(shaders)

    def _resolve(self, given: Any, role: str) -> list[Path]:
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        paths = list(given) if is_list else [given]
        if not all(isinstance(each, str | os.PathLike) for each in paths):
            raise UsageError(f"{role} must be a path or a list of paths, not {given!r}")
        return [self.directory / each for each in paths]


def _linked(shaders: list[Shader]) -> Shader | Program:
    stages = {shader.stage for shader in shaders}
    if len(stages) == 1:
        return join(shaders)
    if stages != {Stage.VERTEX, Stage.FRAGMENT}:
        raise UsageError(
            "a list of shaders must hold files of one stage, or vertex and fragment shaders"
        )
    return link(
        [shader for shader in shaders if shader.stage is Stage.VERTEX],
        [shader for shader in shaders if shader.stage is Stage.FRAGMENT],
    )
