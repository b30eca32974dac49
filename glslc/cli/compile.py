"""Compile GLSL for the CPU. By default FILE becomes FILE.ll in the working directory."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import glslc
from glslc.cli import SUBCOMMANDS, shaderc
from glslc.cli.flags import (
    check_files,
    compilations_of,
    compile_files,
    new_parser,
    options_of,
    parse_with_files,
    read,
    source_of,
    warn,
)
from glslc.cli.messages import complain
from glslc.cli.output import write, write_all
from glslc.cli.shaderc import ASSEMBLY, SPIRV
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.preprocessor import Preprocessed, preprocess
from glslc.ir.errors import UsageError
from glslc.ir.recursion import deep_recursion
from glslc.ir.stage import Stage
from glslc.tools.make_rule import rule

if TYPE_CHECKING:
    from glslc.api.shader import Shader
    from glslc.compiler.compilation import Compilation

SUFFIXES = {
    "llvm": ".ll",
    "tree": ".tree",
    "ssa": ".ssa",
    "asm": ".s",
    "obj": ".o",
    "glsl": ".glsl",
    "stats": ".json",
    SPIRV: ".spv",
    ASSEMBLY: ".spvasm",
}
JOINED = ("llvm", "tree", "ssa", "stats")  # The kinds in which two linked stages share a file.
FOR_GPU = ("glsl", SPIRV, ASSEMBLY)
AS_SHADERC = "Compile GLSL to SPIR-V with shaderc's defaults. Without -c or -o, it goes to a.spv."


def make_parser(as_shaderc: bool = False) -> ArgumentParser:
    commands = "".join(f"  glslc {name:8}{purpose}\n" for name, purpose in SUBCOMMANDS.items())
    parser = new_parser("", __doc__, f"other commands:\n{commands}")
    parser.set_defaults(as_shaderc=as_shaderc)
    if as_shaderc:
        parser.prog, parser.description, parser.epilog = "glslc-spirv", AS_SHADERC, None
        parser.set_defaults(opt=0)
    shaderc.add_flags(parser)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a shader, a .ssa file, or - for standard input")
    add("-o", dest="output", metavar="FILE", help="where to write; - is standard output")
    add(
        "--emit",
        choices=SUFFIXES,
        help=f"what to write (default: {SPIRV if as_shaderc else 'llvm'})",
    )
    add("-S", dest="assembly", action="store_true", help="write assembly, of SPIR-V or this CPU")
    add("-c", action="store_true", help="compile each file by itself, and name its output")
    add("-E", dest="preprocess", action="store_true", help="only preprocess")
    add("-fsyntax-only", dest="syntax_only", action="store_true", help="check, and write nothing")
    add("--watch", action="store_true", help="compile again whenever an input changes")
    add("--link", action="store_true", help="optimise the stages of a program together")
    add("-MD", dest="dependencies", action="store_true", help="write a make rule to OUTPUT.d")
    add("-M", "-MM", dest="rule_only", action="store_true", help="only write that rule")
    add("-MT", dest="rule_target", metavar="TARGET", help="write this, as it is, for its target")
    add("-MF", dest="rule_file", metavar="FILE", help="write that rule here instead")
    add("--passes", metavar="A,B", help="for a .ssa file, run only these passes, in this order")
    add("--list-passes", action="store_true", help="show the pipeline")
    add("--time-passes", action="store_true", help="show how long each pass took")
    add("--version", action="version", version=f"glslc {glslc.__version__}")
    return parser


def main(arguments: Sequence[str], as_shaderc: bool = False) -> int:
    parser = make_parser(as_shaderc)
    flags = parse_with_files(parser, shaderc.prepared(arguments))
    choose_output(flags)
    if flags.list_passes:
        list_passes(flags)
    elif not flags.files:
        parser.error("no input files")
    elif flags.passes is not None or any(path.lower().endswith(".ssa") for path in flags.files):
        from glslc.cli.ssa import transform

        transform(flags)
    elif flags.rule_only or flags.preprocess:
        preprocess_all(flags)
    elif flags.syntax_only:
        check_all(flags)
    else:
        compile_all(flags)
    return 0


def list_passes(flags: Namespace) -> None:
    for each in options_of(flags).passes:
        print(f"{each.name:22}{each.phase:10}-O{each.level}  {each.summary}")
        for part in each.parts:
            print(f"{part:22}{each.phase:10}-O{each.level}  A part of {each.name}.")


def choose_output(flags: Namespace) -> None:
    """Work out the `kind` of output, and what that implies for the source."""
    by_name = shaderc.SUFFIXES.get(Path(flags.output or "").suffix.lower())
    means_spirv = flags.as_shaderc or flags.mfmt or flags.target_spv or by_name
    kind = flags.emit or (SPIRV if means_spirv else "llvm")
    if flags.assembly or (kind == SPIRV and by_name == ASSEMBLY and not flags.as_shaderc):
        kind = ASSEMBLY if kind in (SPIRV, ASSEMBLY) else "asm"
    if flags.mfmt and kind != SPIRV:
        raise UsageError(f"-mfmt is for binary SPIR-V, but this command writes {kind}")
    flags.kind, is_spirv = kind, kind in (SPIRV, ASSEMBLY)
    if is_spirv:
        flags.target_env = shaderc.environment(flags)
    # Unless something asks about the code for the CPU, it is not made at all.
    is_watched = flags.remarks or flags.time_passes or flags.print_changed
    is_watched = is_watched or flags.print_before or flags.print_after
    flags.only_for_gpu = kind in FOR_GPU and not flags.link and not is_watched
    host = shaderc.host_options(flags)
    flags.for_gpu = {"spirv": is_spirv, "host": host, "open_constants": flags.only_for_gpu}


def preprocess_all(flags: Namespace) -> None:
    results = {path: preprocessed(path, flags) for path in flags.files}
    needs = [(path, [path, *result.included]) for path, result in results.items()]
    if flags.rule_only:
        rules = [rule(own_name(path, flags), files, flags.rule_target) for path, files in needs]
        write(flags.rule_file or flags.output or "-", "".join(rules))
    else:
        output = flags.output or "-"
        rules_for = [(path, output, files) for path, files in needs]
        write_all([(output, "".join(map(str, results.values()))), *rules_of(rules_for, flags)])


def preprocessed(path: str, flags: Namespace) -> Preprocessed:
    diagnostics = Diagnostics()
    with deep_recursion():
        result = preprocess(*read(path), source_of(flags, path), diagnostics)
    diagnostics.raise_errors()
    warn(diagnostics.warnings, flags)
    return result


def check_all(flags: Namespace) -> None:
    if flags.link:
        link_files(compile_files(flags.files, flags, optimise=False), flags)
    else:
        check_files(flags.files, flags)


def compile_all(flags: Namespace) -> None:
    from glslc.runtime.emit import joined  # It loads the optimiser, which a check does without.

    kind, output = flags.kind, flags.output
    if flags.as_shaderc and kind == SPIRV and not (output or flags.c or flags.link):
        if len(flags.files) > 1:
            raise UsageError("several files cannot go into a.spv: compile each by itself with -c")
        output = "a.spv"
    is_joined = flags.link and output and kind in JOINED
    if output not in (None, "-") and len(flags.files) > 1 and not is_joined:
        raise UsageError("-o names one file, but each shader needs its own: leave -o out, or use -")
    if flags.link:
        stages = linked_stages(flags)
    else:
        stages = compilations_of(flags.files, flags, optimise=not flags.only_for_gpu)
    outputs = [output or default_name(stage.module.file, flags) for stage in stages]
    contents = [joined(stages, kind)] if is_joined else [emitted(each, flags) for each in stages]
    for remark in [each for stage in stages if flags.remarks for each in stage.remarks()]:
        complain(remark)
    rules_for = [
        (module.file, name, [*(flags.files if flags.link else [module.file]), *module.includes])
        for module, name in zip([stage.module for stage in stages], outputs, strict=True)
    ]
    write_all([*zip(outputs, contents, strict=False), *rules_of(rules_for, flags)])
    warn_of_llvm(flags)
    if flags.time_passes:
        for shader in stages:
            for name, seconds in shader.pipeline.seconds.items():
                print(f"{shader.module.file}: {name:22}{seconds * 1e3:8.2f} ms", file=sys.stderr)


def linked_stages(flags: Namespace) -> list["Compilation"]:
    from glslc.api.shader import compilation_of  # It loads NumPy.

    program = link_files(compile_files(flags.files, flags, optimise=False), flags)
    return [compilation_of(shader) for shader in program.stages]


def emitted(shader: "Compilation", flags: Namespace) -> str | bytes:
    """The output for one stage. Writing for a GPU may add warnings."""
    from glslc.runtime.emit import emit

    shown = len(shader.warnings)
    with deep_recursion():
        content = emit(shader, flags.kind)
    warn(shader.warnings[shown:], flags)
    return shaderc.formatted(content, flags.mfmt) if isinstance(content, bytes) else content


def warn_of_llvm(flags: Namespace) -> None:
    """A build that was written for shaderc expects SPIR-V, whatever it calls the file."""
    output = Path(flags.output or "-")
    is_for_vulkan = (flags.target_env or "").startswith("vulkan")
    is_unclear = flags.output != "-" and output.is_file() and output.suffix.lower() != ".ll"
    if flags.kind == "llvm" and not flags.emit and is_for_vulkan and is_unclear and not flags.quiet:
        advice = "for SPIR-V, name the output .spv, pass --emit spirv or run glslc-spirv"
        complain(f"glslc: warning: {output} holds LLVM IR, not SPIR-V\nnote: {advice}")


def link_files(shaders: Sequence["Shader"], flags: Namespace) -> "glslc.Program":
    from glslc.api.program import link_by_stage  # It loads NumPy.

    found = {stage: [s for s in shaders if s.stage is stage] for stage in Stage}
    is_graphics = all(s.stage and not s.stage.has_workgroups for s in shaders)
    if not (is_graphics and 0 < len(found[Stage.VERTEX]) < len(shaders)):
        raise UsageError("linking takes a vertex and a fragment shader, and any stages between")
    program = link_by_stage(found)
    shown = [warning for shader in shaders for warning in shader.warnings]
    warn([w for stage in program.stages for w in stage.warnings if w not in shown], flags)
    return program


def own_name(source: str, flags: Namespace) -> str:
    """The name of a source's output, in the working directory."""
    if flags.as_shaderc and flags.kind in (SPIRV, ASSEMBLY):
        return shaderc.output_name(source, SUFFIXES[flags.kind])
    return Path(source).name + SUFFIXES[flags.kind]


def default_name(source: str, flags: Namespace) -> str:
    return "-" if source == "<stdin>" and not flags.as_shaderc else own_name(source, flags)


def rules_of(
    outputs: Sequence[tuple[str, str, list[str]]], flags: Namespace
) -> list[tuple[str, str]]:
    """The files that -MD and -MF ask for, given each source, its output and what that needs."""
    if not (flags.dependencies or flags.rule_file):
        return []
    files: dict[str, list[str]] = {}
    for source, output, needs in outputs:
        if flags.as_shaderc and flags.output in (None, "-"):
            output = own_name(source, flags)
        path = flags.rule_file or f"{Path(source).name if output == '-' else output}.d"
        files.setdefault(path, []).append(rule(output, needs, flags.rule_target))
    return [(path, "".join(dict.fromkeys(rules))) for path, rules in files.items()]
