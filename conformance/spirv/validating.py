"""The shaders to write as SPIR-V, and what spirv-val says of each."""

from argparse import Namespace
from collections.abc import Sequence
from typing import NamedTuple

import glslc
from conformance import ggml
from conformance.corpus import is_vulkan, shaders_in
from tests.generator.shaders import generate, sources
from tests.lowering.to_glsl.recompiling import linked
from tests.lowering.to_spirv import every_builtin
from tests.lowering.to_spirv.modules import complaint


class Source(NamedTuple):
    """One stage, or several to link. `environment` is the one that the validator holds it to."""

    name: str
    texts: dict[str, str]
    environment: str
    file: str = "<generated>"
    macros: Sequence[str] = ()
    opt: int = 2

    def modules(self) -> list[bytes]:
        options = {"file": self.file, "defines": self.macros, "opt": self.opt}
        stages = [
            glslc.compile(text, stage, target_env=self.environment, **options)
            for stage, text in self.texts.items()
        ]
        return [stage.emit("spirv") for stage in linked(stages)]


def problem(source: Source) -> str:
    try:
        return "".join(complaint(module, source.environment) for module in source.modules())
    except glslc.Error as error:
        return str(error).splitlines()[0]


def of_corpus(flags: Namespace) -> list[Source]:
    found = []
    for path in shaders_in(flags.folder):
        environment = "vulkan1.2" if is_vulkan(path) else "opengl4.5"
        texts = {path.suffix[1:]: path.read_text(errors="replace")}
        found.append(Source(str(path), texts, environment, str(path)))
    return found


def of_ggml(flags: Namespace) -> list[Source]:
    ggml.fetch(flags.folder)
    return [
        Source(name, {"comp": (path := flags.folder / file).read_text()}, api, str(path), macros)
        for name, file, api, macros in ggml.variants()
    ]


def of_generator(flags: Namespace) -> list[Source]:
    """They have uniforms outside blocks, and so are for OpenGL. The level follows the seed."""
    seeds = range(flags.seed, flags.seed + flags.count)
    return [Source(f"seed {n}", sources(generate(n)), "opengl4.5", opt=n % 3) for n in seeds]


def of_library(flags: Namespace) -> list[Source]:
    """For each built-in function, a shader that calls all its overloads."""
    found = []
    for name, stage in every_builtin.stages().items():
        text, environment = every_builtin.shader_calling(name, stage)
        found.append(Source(name, {stage: text}, environment, opt=0))
    return found


SOURCES = {"corpus": of_corpus, "ggml": of_ggml, "generated": of_generator, "builtins": of_library}
