"""One function for each kind of input. It may raise `glslc.Error`; anything else is a failure."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import seeds

import glslc
from glslc import cli
from glslc.api.shader import runnable_of
from glslc.compiler.options import Options
from glslc.compiler.pipeline import PassError, Pipeline
from glslc.compiler.ssa_text import parse_ssa, run_passes
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.preprocessor import SourceOptions, preprocess
from glslc.ir.ssa.printer import print_code
from glslc.ir.stage import Stage
from glslc.ir.target import TARGETS as MACHINES
from glslc.tools.model import Camera, feed
from glslc.tools.model_file import read_model
from glslc.tools.shader_test import runner

ARITHMETIC = """#version 450
in vec3 f; flat in ivec3 i; out vec4 colour;
void main() { colour = vec4(f.x * f.y + 1.0, abs(-f.z), (i.x * 2 + i.y) << i.z, f.x < f.y); }
"""
MODEL_VERTEX = """#version 450
in vec3 position, normal; in vec2 uv; in vec4 color; uniform mat4 mvp;
void main() { gl_Position = mvp * vec4(position + normal, uv.y) + color; }
"""


def preprocessor(text: str) -> None:
    preprocess(text, "fuzz.frag", SourceOptions(), Diagnostics())


def glsl(text: str) -> None:
    """Through the checker and -O2, with the IR validated after each pass, to every writer."""
    stage, source = split_kind(text, [Stage.FRAGMENT, *Stage])
    target = list(MACHINES)[len(text) % len(MACHINES)]
    compile = partial(glslc.compile, stage=stage, target=target, validate=True)
    try:
        shader = compile(source)
    except glslc.CompileError:
        compile = partial(compile, target_env="vulkan")
        shader = compile(source)
    for kind in "ssa", "tree", "stats", "glsl", "spirv-asm", "llvm":
        try:
            written = shader.emit(kind)
        except glslc.Error as error:  # One writer's refusal must not hide the others.
            if not is_refusal(error):
                raise
        else:
            if kind == "glsl":
                read_again(partial(compile, opt=0), written)


def ssa(text: str) -> None:
    """What parses must go through the passes, print, and parse again."""
    for code in parse_ssa(text):
        read_again(parse_ssa, print_code(code))
        run_passes(code, Pipeline(Options(validate=True)))
        read_again(parse_ssa, print_code(code))


def rules(text: str) -> None:
    glslc.compile(ARITHMETIC, "frag", rewrites=[text], validate=True)


def shader_test(text: str) -> None:
    """Commands are parsed as they are run, so run them."""
    with folder_of({"a.shader_test": text}):
        runner.run_file("a.shader_test", engine="interpreter", timeout=1)


def model(text: str) -> None:
    """The vertex shader must take whatever is read."""
    format, content = split_kind(text, ["obj", "off", "stl", "ply", "gltf"])
    with folder_of({f"a.{format}": content}):
        mesh, vertex = read_model(f"a.{format}"), runnable_of(model_shader())
    variables = [*vertex.inputs.values(), *vertex.bindings.variables.values()]
    inputs, uniforms = feed(mesh, Camera(30, 20, (4, 4), vulkan=False), variables, ())
    read_again(partial(model_shader().run, uniforms=uniforms, engine="interpreter"), inputs)


def shadertoy(text: str) -> None:
    play("a.json", {"a.json": text})


def channels(text: str) -> None:
    tabs = dict.fromkeys(["image.glsl", "buffer_a.glsl"], seeds.TOY_CODE)
    play(".", {"channels.toml": text, **tabs})


def reproducer(text: str) -> None:
    """`verify` reports an internal error as it does any other failure, so look for the words."""
    said = io.StringIO()
    with folder_of({"a.repro.json": text}), redirect_stdout(said), redirect_stderr(said):
        cli.main(["verify", "a.repro.json"])
    assert "internal error" not in said.getvalue(), said.getvalue()


def target_file(text: str) -> None:
    with folder_of({"a.toml": text}):
        glslc.compile(ARITHMETIC, "frag", target="a.toml", validate=True).emit("stats")


def play(project: str, files: dict[str, str]) -> None:
    with folder_of(files):
        glslc.save(np.ones((2, 2, 4)), "a.png")
        glslc.load_shadertoy(project, opt=0).render((2, 2), engine="interpreter", timeout=1)


@cache
def model_shader() -> glslc.Shader:
    return glslc.compile(MODEL_VERTEX, "vert")


def split_kind(text: str, kinds: list[str]) -> tuple[str, str]:
    """The kind that the first line names, or else the first of `kinds`, and the rest."""
    kind = next((k for k in kinds if text.startswith(seeds.KIND_LINE.format(k))), kinds[0])
    return kind, text.removeprefix(seeds.KIND_LINE.format(kind))


def read_again(read: Callable[..., object], written: object) -> None:
    try:
        read(written)
    except glslc.Error as error:
        raise AssertionError("glslc refuses what it made itself") from error


@contextmanager
def folder_of(files: dict[str, str]) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, text in files.items():
            Path(name).write_bytes(text.encode())
        yield


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, glslc.Error) and not isinstance(error, PassError)


class Target(NamedTuple):
    run: Callable[[str], None]
    seeds: Callable[[Path], Iterable[str]] = lambda path: ()
    own_seeds: Callable[[], Iterable[str]] = tuple  # For inputs that no file here is an example of.
    max_length: int = 4096


TARGETS = {
    "preprocessor": Target(preprocessor, seeds.glsl_seeds),
    "glsl": Target(glsl, seeds.glsl_seeds),
    "ssa": Target(ssa, seeds.ssa_seeds),
    "rules": Target(rules, seeds.rule_seeds),
    "shader_test": Target(shader_test, partial(seeds.files_named, "*.shader_test")),
    "model": Target(model, own_seeds=seeds.models),
    "shadertoy": Target(shadertoy, own_seeds=seeds.exports),
    "channels": Target(channels, own_seeds=seeds.wirings),
    "reproducer": Target(reproducer, partial(seeds.files_named, "*.repro.json"), max_length=65536),
    "target_file": Target(target_file, partial(seeds.files_named, "*.target.toml")),
}
