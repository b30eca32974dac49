"""An optimising GLSL compiler that runs shaders on the CPU."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from glslc.api.compiling import compile, load
    from glslc.api.pictures import save, show
    from glslc.api.program import Program, link
    from glslc.api.shader import Shader
    from glslc.api.toy import Shadertoy, load_shadertoy
    from glslc.debug.findings import CheckError
    from glslc.debug.trace import Trace
    from glslc.draw.framebuffer import Framebuffer
    from glslc.draw.state import Blend, Stencil
    from glslc.ir.errors import CompileError, Diagnostic, Error, Timeout, UsageError
    from glslc.runtime.binding.addresses import address
    from glslc.runtime.texture import Sampler, Texture
    from glslc.tools.prover import prove
    from glslc.tools.verifier import verify

__all__ = [
    "Blend",
    "CheckError",
    "CompileError",
    "Diagnostic",
    "Error",
    "Framebuffer",
    "Program",
    "Sampler",
    "Shader",
    "Shadertoy",
    "Stencil",
    "Texture",
    "Timeout",
    "Trace",
    "UsageError",
    "address",
    "compile",
    "link",
    "load",
    "load_shadertoy",
    "prove",
    "save",
    "show",
    "verify",
]

# Names are imported on first use, so that `import glslc` costs nothing until then.
_HOMES = {
    "glslc.api.compiling": ("compile", "load"),
    "glslc.debug.findings": ("CheckError",),
    "glslc.debug.trace": ("Trace",),
    "glslc.ir.errors": ("CompileError", "Diagnostic", "Error", "Timeout", "UsageError"),
    "glslc.api.pictures": ("save", "show"),
    "glslc.api.program": ("Program", "link"),
    "glslc.draw.framebuffer": ("Framebuffer",),
    "glslc.draw.state": ("Blend", "Stencil"),
    "glslc.runtime.binding.addresses": ("address",),
    "glslc.runtime.texture": ("Sampler", "Texture"),
    "glslc.api.shader": ("Shader",),
    "glslc.api.toy": ("Shadertoy", "load_shadertoy"),
    "glslc.tools.prover": ("prove",),
    "glslc.tools.verifier": ("verify",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(module), name)
            return globals()[name]
    raise AttributeError(f"module 'glslc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
