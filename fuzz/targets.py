"""One function for each parser. It may raise `glslc.Error`; anything else is a failure."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import glslc
from glslc.compiler.pipeline import PassError
from glslc.compiler.ssa_text import parse_ssa
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.preprocessor import SourceOptions, preprocess
from glslc.ir.ssa.printer import print_code
from glslc.ir.ssa.rules import algebra
from glslc.ir.stage import Stage
from glslc.ir.target import TARGETS as MACHINES
from glslc.tools.shader_test import parser, runner

STAGE_LINE = "//{}\n"  # The first line of a GLSL input names its stage.
ARITHMETIC = """#version 450
in vec3 f; flat in ivec3 i; out vec4 colour;
void main() { colour = vec4(f.x * f.y + 1.0, abs(-f.z), (i.x * 2 + i.y) << i.z, f.x < f.y); }
"""


def preprocessor(text: str) -> None:
    preprocess(text, "fuzz.frag", SourceOptions(), Diagnostics())


def glsl(text: str) -> None:
    """Through the checker and -O2, with the IR validated after each pass, to each kind of text."""
    stage = next((s for s in Stage if text.startswith(STAGE_LINE.format(s.value))), Stage.FRAGMENT)
    source = text.removeprefix(STAGE_LINE.format(stage.value))
    target = list(MACHINES)[len(text) % len(MACHINES)]
    shader = glslc.compile(source, stage.value, target=target, validate=True)
    for kind in "ssa", "tree", "stats", "glsl", "llvm":
        shader.emit(kind)


def ssa(text: str) -> None:
    """What parses must print, and that must parse again."""
    printed = "".join(map(print_code, parse_ssa(text)))
    try:
        parse_ssa(printed)
    except glslc.Error as error:
        raise AssertionError("the printed form does not parse") from error


def rules(text: str) -> None:
    glslc.compile(ARITHMETIC, "frag", rewrites=[text], validate=True)


def shader_test(text: str) -> None:
    """Commands are parsed as they are run, so run them."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        runner.run_file(file.name, engine="interpreter", timeout=1)


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, glslc.Error) and not isinstance(error, PassError)


# Seeds: what each target can make of a file.


def script_seeds(path: Path) -> Iterator[str]:
    if path.suffix == ".shader_test":
        yield path.read_text(errors="replace")


def glsl_seeds(path: Path) -> Iterator[str]:
    if path.suffix == ".shader_test":
        for source in parser.read(path).sources:
            yield STAGE_LINE.format(source.stage.value) + source.text
    elif path.suffix[1:] in [stage.value for stage in Stage]:
        yield STAGE_LINE.format(path.suffix[1:]) + path.read_text(errors="replace")
    elif path.name in ("accepted.txt", "rejected.txt"):
        for section in path.read_text().split("\n[")[1:]:
            dialect, _, lines = section.partition("]\n")
            version, stage, *rest = dialect.split()
            head = f"{STAGE_LINE.format(stage)}#version {version}{' es' * ('es' in rest)}\n"
            yield from [head + line.partition("  => ")[0] for line in lines.splitlines()]


def ssa_seeds(path: Path) -> Iterator[str]:
    if path.suffix == ".ssa":
        yield from path.read_text().split("; ----")
    for text in glsl_seeds(path):
        stage, _, source = text[2:].partition("\n")
        yield glslc.compile(source, stage, opt=len(text) % 3).emit("ssa")


def rule_seeds(path: Path) -> Iterator[str]:
    if path.samefile(algebra.__file__):
        yield from [text for text in path.read_text().split('"') if ") -> " in text]


class Target(NamedTuple):
    run: Callable[[str], None]
    seeds: Callable[[Path], Iterator[str]]


TARGETS = {
    "preprocessor": Target(preprocessor, glsl_seeds),
    "glsl": Target(glsl, glsl_seeds),
    "ssa": Target(ssa, ssa_seeds),
    "rules": Target(rules, rule_seeds),
    "shader_test": Target(shader_test, script_seeds),
}
