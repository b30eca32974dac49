"""Compile GLSL for the CPU. By default FILE becomes FILE.ll in the working directory."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import glslc
from glslc.cli import SUBCOMMANDS
from glslc.cli.flags import compile_files, new_parser, options_of, read, remark, source_of, warn
from glslc.cli.output import write
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.preprocessor import preprocess
from glslc.ir.limits import deep_recursion
from glslc.ir.source import UsageError
from glslc.ir.stage import Stage
from glslc.shader import Shader

SUFFIXES = {
    "llvm": ".ll",
    "tree": ".tree",
    "ssa": ".ssa",
    "asm": ".s",
    "obj": ".o",
    "glsl": ".glsl",
    "stats": ".json",
}
NO_SPIRV = (
    "glslc does not write SPIR-V. Optimise with `--emit glsl -o out.frag`, "
    "then run `glslangValidator -V out.frag -o out.spv`"
)


def make_parser() -> ArgumentParser:
    commands = "".join(f"  glslc {name:8}{purpose}\n" for name, purpose in SUBCOMMANDS.items())
    parser = new_parser("", __doc__, f"other commands:\n{commands}")
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a shader, or - for standard input")
    add("-o", dest="output", metavar="FILE", help="where to write; - is standard output")
    add("--emit", choices=SUFFIXES, help="what to write (default: llvm)")
    add("-S", dest="emit", action="store_const", const="asm", help="the same as --emit asm")
    add("-c", action="store_true", help="compile each file by itself (the default)")
    add("-E", dest="preprocess", action="store_true", help="only preprocess")
    add("--link", action="store_true", help="optimise a vertex and a fragment shader together")
    add("-MD", dest="dependencies", action="store_true", help="write a make rule to OUTPUT.d")
    add("-MF", dest="rule_file", metavar="FILE", help="write that rule here instead")
    add("--list-passes", action="store_true", help="show the pipeline")
    add("--time-passes", action="store_true", help="show how long each pass took")
    add("--version", action="version", version=f"glslc {glslc.__version__}")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = make_parser()
    flags = parser.parse_intermixed_args(arguments)
    if flags.list_passes:
        list_passes(flags)
    elif not flags.files:
        parser.error("no input files")
    elif flags.preprocess:
        write(flags.output or "-", "".join(preprocessed(path, flags) for path in flags.files))
    else:
        compile_all(flags)
    return 0


def list_passes(flags: Namespace) -> None:
    for each in options_of(flags).passes:
        print(f"{each.name:22}{each.phase:10}-O{each.level}  {each.summary}")
        for part in each.parts:
            print(f"{part:22}{each.phase:10}-O{each.level}  A part of {each.name}.")


def preprocessed(path: str, flags: Namespace) -> str:
    diagnostics = Diagnostics()
    with deep_recursion():
        result = preprocess(*read(path), source_of(flags).source, diagnostics)
    diagnostics.raise_errors()
    warn(diagnostics.warnings, flags)
    return str(result)


def compile_all(flags: Namespace) -> None:
    kind, output = flags.emit or "llvm", flags.output
    if output and output.lower().endswith((".spv", ".spvasm")):
        raise UsageError(NO_SPIRV)
    is_one_file = output not in (None, "-")
    if is_one_file and len(flags.files) > 1 and not (flags.link and kind == "stats"):
        raise UsageError("-o names one file, but each shader needs its own: leave -o out, or use -")
    shaders = compile_files(flags.files, flags, optimise=not flags.link)
    if flags.link:
        program = link_files(shaders)
        shaders = [program.vertex, program.fragment]
    results = [(output or default_name(shader, kind), shader.emit(kind)) for shader in shaders]
    if flags.link and kind == "stats" and output:
        both = {"vertex": shaders[0].stats, "fragment": shaders[1].stats}
        results = [(output, json.dumps(both, indent=2) + "\n")]
    paths = [path for path, _ in results if path != "-"]
    sources = {Path(name).resolve() for name in flags.files}
    for path in paths:
        if paths.count(path) > 1 or Path(path).resolve() in sources:
            raise UsageError(f"{path} would be overwritten: it is an input, or another's output")
    remark(shaders, flags)
    for path, content in results:
        write(path, content)
    write_rules(shaders, [path for path, _ in results], flags)
    for shader in shaders if flags.time_passes else ():
        for name, seconds in shader.pipeline.seconds.items():
            print(f"{shader.module.file}: {name:22}{seconds * 1e3:8.2f} ms", file=sys.stderr)


def link_files(shaders: Sequence[Shader]) -> "glslc.Program":
    vertex, fragment = (
        [s for s in shaders if s.stage is stage] for stage in (Stage.VERTEX, Stage.FRAGMENT)
    )
    if not vertex or not fragment or len(vertex) + len(fragment) < len(shaders):
        raise UsageError("linking takes a vertex and a fragment shader, each in one or more files")
    return glslc.link(vertex, fragment)


def default_name(shader: Shader, kind: str) -> str:
    name = Path(shader.module.file).name
    return "-" if name == "<stdin>" else name + SUFFIXES[kind]


def write_rules(shaders: Sequence[Shader], outputs: Sequence[str], flags: Namespace) -> None:
    def escaped(path: str) -> str:
        return path.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#")

    rules: dict[str, str] = {}
    for shader, output in zip(shaders, outputs, strict=False):
        needs = flags.files if flags.link else [shader.module.file]
        needs = dict.fromkeys([*needs, *shader.module.includes])
        path = flags.rule_file or f"{Path(shader.module.file).name if output == '-' else output}.d"
        rules[path] = rules.get(path, "") + f"{escaped(output)}: {' '.join(map(escaped, needs))}\n"
    for path, text in rules.items() if flags.dependencies or flags.rule_file else ():
        write(path, text)
