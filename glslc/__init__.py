"""An optimising GLSL compiler that runs shaders on the CPU."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from glslc.api import compile, load
    from glslc.ir.source import CompileError, Diagnostic, Error, Timeout, UsageError
    from glslc.program import Program, link
    from glslc.runtime.texture import Sampler, Texture
    from glslc.shader import Shader

__all__ = [
    "CompileError",
    "Diagnostic",
    "Error",
    "Program",
    "Sampler",
    "Shader",
    "Texture",
    "Timeout",
    "UsageError",
    "compile",
    "link",
    "load",
]

# Names are imported on first use, so that `import glslc` costs nothing until then.
_HOMES = {
    "glslc.api": ("compile", "load"),
    "glslc.ir.source": ("CompileError", "Diagnostic", "Error", "Timeout", "UsageError"),
    "glslc.program": ("Program", "link"),
    "glslc.runtime.texture": ("Sampler", "Texture"),
    "glslc.shader": ("Shader",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(module), name)
            return globals()[name]
    raise AttributeError(f"module 'glslc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
