"""Compile GLSL for the CPU. By default FILE becomes FILE.ll in the working directory."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import glslc
from glslc.api.shader import Shader, compilation_of
from glslc.cli import SUBCOMMANDS
from glslc.cli.flags import (
    compile_files,
    new_parser,
    options_of,
    parse_with_files,
    read,
    remark,
    source_of,
    warn,
)
from glslc.cli.output import write, write_all
from glslc.compiler.compilation import Compilation
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.preprocessor import Preprocessed, preprocess
from glslc.ir.errors import UsageError
from glslc.ir.recursion import deep_recursion
from glslc.ir.stage import Stage
from glslc.runtime.emit import joined
from glslc.tools.make_rule import rule

SUFFIXES = {
    "llvm": ".ll",
    "tree": ".tree",
    "ssa": ".ssa",
    "asm": ".s",
    "obj": ".o",
    "glsl": ".glsl",
    "stats": ".json",
}
JOINED = ("llvm", "tree", "ssa", "stats")  # The kinds in which two linked stages share a file.
SPIRV_FLAG = re.compile(r"--target-spv.*|-mfmt.*|(--emit=)?(spv|spir-?v)", re.IGNORECASE)
NO_SPIRV = (
    "glslc does not write SPIR-V. Optimise with `--emit glsl -o out.frag`, "
    "then run `glslangValidator -V out.frag -o out.spv`"
)


def make_parser() -> ArgumentParser:
    commands = "".join(f"  glslc {name:8}{purpose}\n" for name, purpose in SUBCOMMANDS.items())
    parser = new_parser("", __doc__, f"other commands:\n{commands}")
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a shader, a .ssa file, or - for standard input")
    add("-o", dest="output", metavar="FILE", help="where to write; - is standard output")
    add("--emit", choices=SUFFIXES, help="what to write (default: llvm)")
    add("-S", dest="emit", action="store_const", const="asm", help="the same as --emit asm")
    add("-c", action="store_true", help="compile each file by itself (the default)")
    add("-E", dest="preprocess", action="store_true", help="only preprocess")
    add("--link", action="store_true", help="optimise a vertex and a fragment shader together")
    add("-MD", dest="dependencies", action="store_true", help="write a make rule to OUTPUT.d")
    add("-M", "-MM", dest="rule_only", action="store_true", help="only write that rule")
    add("-MT", dest="rule_target", metavar="TARGET", help="name this as the rule's target")
    add("-MF", dest="rule_file", metavar="FILE", help="write that rule here instead")
    add("--passes", metavar="A,B", help="for a .ssa file, run only these passes, in this order")
    add("--list-passes", action="store_true", help="show the pipeline")
    add("--time-passes", action="store_true", help="show how long each pass took")
    add("--version", action="version", version=f"glslc {glslc.__version__}")
    return parser


def main(arguments: Sequence[str]) -> int:
    if any(map(SPIRV_FLAG.fullmatch, arguments)):
        raise UsageError(NO_SPIRV)
    parser = make_parser()
    flags = parse_with_files(parser, arguments)
    if flags.list_passes:
        list_passes(flags)
    elif not flags.files:
        parser.error("no input files")
    elif flags.passes is not None or any(path.lower().endswith(".ssa") for path in flags.files):
        from glslc.cli.ssa import transform

        transform(flags)
    elif flags.rule_only or flags.preprocess:
        preprocess_all(flags)
    else:
        compile_all(flags)
    return 0


def list_passes(flags: Namespace) -> None:
    for each in options_of(flags).passes:
        print(f"{each.name:22}{each.phase:10}-O{each.level}  {each.summary}")
        for part in each.parts:
            print(f"{part:22}{each.phase:10}-O{each.level}  A part of {each.name}.")


def preprocess_all(flags: Namespace) -> None:
    results = {path: preprocessed(path, flags) for path in flags.files}
    if flags.rule_only:
        suffix = SUFFIXES[flags.emit or "llvm"]
        rules = [
            rule(flags.rule_target or Path(path).name + suffix, [path, *result.included])
            for path, result in results.items()
        ]
        write(flags.rule_file or flags.output or "-", "".join(rules))
    else:
        write(flags.output or "-", "".join(map(str, results.values())))


def preprocessed(path: str, flags: Namespace) -> Preprocessed:
    diagnostics = Diagnostics()
    with deep_recursion():
        result = preprocess(*read(path), source_of(flags, path), diagnostics)
    diagnostics.raise_errors()
    warn(diagnostics.warnings, flags)
    return result


def compile_all(flags: Namespace) -> None:
    kind, output = flags.emit or "llvm", flags.output
    if output and output.lower().endswith((".spv", ".spvasm")):
        raise UsageError(NO_SPIRV)
    is_joined = flags.link and output and kind in JOINED
    if output not in (None, "-") and len(flags.files) > 1 and not is_joined:
        raise UsageError("-o names one file, but each shader needs its own: leave -o out, or use -")
    shaders = compile_files(flags.files, flags, optimise=not flags.link)
    if flags.link:
        program = link_files(shaders, flags)
        shaders = [program.vertex, program.fragment]
    stages = [compilation_of(shader) for shader in shaders]
    outputs = [output or default_name(stage, kind) for stage in stages]
    contents = [joined(stages, kind)] if is_joined else [each.emit(kind) for each in shaders]
    remark(shaders, flags)
    write_all([*zip(outputs, contents, strict=False), *rules_of(stages, outputs, flags)])
    if flags.time_passes:
        for shader in stages:
            for name, seconds in shader.pipeline.seconds.items():
                print(f"{shader.module.file}: {name:22}{seconds * 1e3:8.2f} ms", file=sys.stderr)


def link_files(shaders: Sequence[Shader], flags: Namespace) -> "glslc.Program":
    vertex, fragment = (
        [s for s in shaders if s.stage is stage] for stage in (Stage.VERTEX, Stage.FRAGMENT)
    )
    if not vertex or not fragment or len(vertex) + len(fragment) < len(shaders):
        raise UsageError("linking takes a vertex and a fragment shader, each in one or more files")
    program = glslc.link(vertex, fragment)
    shown = [warning for shader in shaders for warning in shader.warnings]
    warn([w for w in program.vertex.warnings + program.fragment.warnings if w not in shown], flags)
    return program


def default_name(shader: Compilation, kind: str) -> str:
    name = Path(shader.module.file).name
    return "-" if name == "<stdin>" else name + SUFFIXES[kind]


def rules_of(
    shaders: Sequence[Compilation], outputs: Sequence[str], flags: Namespace
) -> list[tuple[str, str]]:
    """The files that -MD and -MF ask for, and their text."""
    if not (flags.dependencies or flags.rule_file):
        return []
    files: dict[str, list[str]] = {}
    for shader, output in zip(shaders, outputs, strict=True):
        needs = [*(flags.files if flags.link else [shader.module.file]), *shader.module.includes]
        path = flags.rule_file or f"{Path(shader.module.file).name if output == '-' else output}.d"
        files.setdefault(path, []).append(rule(flags.rule_target or output, needs))
    return [(path, "".join(dict.fromkeys(rules))) for path, rules in files.items()]
