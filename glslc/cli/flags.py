"""The flags that every command shares, and compiling files under them."""

import re
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NoReturn, TypeVar

from glslc.cli import inputs
from glslc.cli.messages import FORMAT_FLAG, complain
from glslc.compiler import sources
from glslc.compiler.arguments import MEDIUMP_WIDTHS, SUBGROUP_SIZES
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError, Diagnostic, Severity, UsageError
from glslc.ir.limits import SOURCE_BYTES

# The optimiser and the runtime are slow to load, so only the functions that use them import them.
if TYPE_CHECKING:
    from glslc.api.shader import Shader
    from glslc.compiler.compilation import Compilation
    from glslc.compiler.options import Options
    from glslc.ir.tree.nodes import Module

T = TypeVar("T")
_LEVELS = {"-O0": 0, "-O1": 1, "-O2": 2, "-O": 2, "-Os": 2, "-O3": 2}
_STAGE_FLAG = "-fshader-stage"
_USAGE_WIDTH = 78


class _TerseParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Leave out the usage, whose dozen lines of flags would bury the cause."""
        complain(f"{self.prog}: error: {message} (see {self.prog} --help)")
        self.exit(2)

    def format_help(self) -> str:
        self.formatter_class = RawDescriptionHelpFormatter  # This one fits the terminal.
        return super().format_help()


def plain_parser(command: str, description: str | None, epilog: str = "") -> ArgumentParser:
    """A parser for a command that compiles no shader."""
    return _TerseParser(
        f"glslc {command}".strip(),
        description=description,
        epilog=epilog,
        # Adding a flag makes a formatter, and one with no width imports `shutil` to find it.
        formatter_class=partial(RawDescriptionHelpFormatter, width=_USAGE_WIDTH),
        allow_abbrev=False,
    )


def new_parser(command: str, description: str | None, epilog: str = "") -> ArgumentParser:
    """A parser that already takes the compile flags."""
    parser = plain_parser(command, description, epilog)
    add = parser.add_argument_group("source").add_argument
    add(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a macro; without a value it is empty",
    )
    add(
        "-I",
        dest="include_dirs",
        action="append",
        default=[],
        metavar="DIR",
        help="look here for includes",
    )
    add(
        "-include",
        dest="prelude",
        action="append",
        default=[],
        metavar="FILE",
        help="read this after #version and before the source",
    )
    add("-std", metavar="VERSION", help="override #version, as in -std=310es")
    add(_STAGE_FLAG, dest="stage", metavar="STAGE", help="vert, tesc, tese, geom, frag or comp")
    parser.set_defaults(stages={}, for_gpu={})  # The latter has further `SourceOptions`.
    add("-x", choices=["glsl"], help="accepted; GLSL is the only language")
    add("--target-env", metavar="ENV", help="accept only opengl or only vulkan GLSL")
    add(
        "--constant",
        action="append",
        default=[],
        metavar="ID=VALUE",
        help="set a specialisation constant, by id or name",
    )
    add(
        "--mediump",
        type=int,
        choices=MEDIUMP_WIDTHS,
        default=32,
        help="the bits of mediump and lowp values: 16 is as on a phone",
    )
    add("-w", dest="quiet", action="store_true", help="show no warnings")
    add("-Werror", dest="strict", action="store_true", help="treat warnings as errors")
    add(FORMAT_FLAG, choices=["text", "json"], help="how to write messages to standard error")
    add("-g", action="store_true", help="record source lines in SPIR-V")

    add = parser.add_argument_group("optimisation").add_argument
    for flag, level in _LEVELS.items():
        meaning = ("lowering only", "cheap clean-ups", "everything (the default)")[level]
        add(
            flag,
            dest="opt",
            action="store_const",
            const=level,
            default=2,
            help=meaning if flag == f"-O{level}" else "the same as -O2",
        )
    add("--target", default="cpu", help="cpu, i965, maxwell, gles2 or a TOML file")
    add("--disable", action="append", default=[], metavar="PASS", help="leave out a pass")
    add("--print-after", action="append", default=[], metavar="PASS", help="dump the IR to stderr")
    add("--print-before", action="append", default=[], metavar="PASS", help="dump what it is given")
    add(
        "--print-changed", action="store_true", help="show a diff for each pass that changes the IR"
    )
    add("--remarks", action="store_true", help="say what the headline passes did, and why")
    add(
        "--rewrite",
        action="append",
        default=[],
        metavar="RULE",
        help="add a rule, such as '(imul a 2) -> (iadd a a)'",
    )
    add(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE_OR_FILE",
        help="add the passes that it declares",
    )
    add("--fast-math", action="store_true", help="allow inexact rules, as GPU compilers do")
    add("--validate", action="store_true", help="check the IR after every pass")
    add("--subgroup-size", type=int, choices=SUBGROUP_SIZES, default=SourceOptions().subgroup_size)
    return parser


def parse_with_files(parser: ArgumentParser, arguments: Sequence[str]) -> Namespace:
    """As in shaderc, a stage flag is for the files after it. One after them all is for them all."""
    flags, stage = parser.parse_intermixed_args(arguments), None
    stages = {}
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before == _STAGE_FLAG or word.startswith(f"{_STAGE_FLAG}="):
            stage = word.rpartition("=")[2]
        elif word in flags.files:
            stages[word] = stage
    flags.stages = stages if any(stages.values()) else {}
    return flags


def without_paths(flags: Namespace) -> Namespace:
    """The flags go to a worker process with every job, so leave out the long list of paths."""
    return Namespace(**vars(flags) | {"paths": []})


def options_of(flags: Namespace) -> "Options":
    from glslc.compiler.options import Options

    def split(names: list[str]) -> list[str]:
        return [name for each in names for name in each.split(",")]

    return Options.of(
        flags.opt,
        flags.target,
        split(flags.disable),
        flags.rewrite,
        flags.subgroup_size,
        split(flags.print_after),
        flags.validate,
        flags.plugin,
        print_before=split(flags.print_before),
        print_changed=flags.print_changed,
        fast_math=flags.fast_math,
    ).for_spirv(flags.target_env, getattr(flags, "target_spv", None), flags.g)


def source_of(flags: Namespace, path: str = "") -> SourceOptions:
    constants: dict[int | str, bool | int | float] = {
        number_or_name(name): number(value)
        for name, value in assignments(flags.constant, "--constant")
    }
    stage = flags.stages.get(path, flags.stage)
    return sources.source_options(
        stage,
        flags.target_env,
        flags.defines,
        flags.include_dirs,
        flags.std,
        constants,
        flags.mediump,
        flags.prelude,
    )._replace(**flags.for_gpu)


def assignments(texts: Iterable[str], flag: str) -> list[tuple[str, str]]:
    for text in texts:
        if "=" not in text:
            raise UsageError(f"{flag} takes NAME=VALUE, not '{text}'")
    return [text.partition("=")[::2] for text in texts]


def number_or_name(text: str) -> int | str:
    """A constant is chosen by its id or its name, and a block by its binding or its name."""
    return int(text) if re.fullmatch(r"\d{1,20}", text) else text


def number(text: str) -> bool | int | float:
    """As Python or GLSL spells it: 2, -0x1f, 3u, 1e-3, 0.5f, 0.5hf, 7ul, inf or true."""
    if (text := text.strip()) in ("true", "false"):
        return text == "true"
    try:
        if whole := re.fullmatch(r"([+-]?(?:(0x)[\da-f]+|\d+))u?[sl]?", text, re.IGNORECASE):
            return -0.0 if text == "-0" else int(whole[1], 16 if whole[2] else 10)
        return float(re.sub(r"(?i)(?<=[\d.])[hl]?f$", "", text))
    except ValueError:
        raise UsageError(f"'{text}' is not a number") from None


def read(path: str) -> tuple[str, str]:
    """The text of a file or of standard input, and its name."""
    if path != "-":
        return sources.read(path), path
    inputs.record([0])
    try:
        return sys.stdin.buffer.read(SOURCE_BYTES + 1).decode(errors="replace"), "<stdin>"
    except OSError as error:
        raise UsageError(f"cannot read standard input: {error.strerror}") from None


def compile_files(paths: Sequence[str], flags: Namespace, optimise: bool = True) -> list["Shader"]:
    """`compilations_of`, as shaders that can run. This loads NumPy."""
    from glslc.api.shader import Shader

    return [Shader(each) for each in compilations_of(paths, flags, optimise)]


def compilations_of(paths: Sequence[str], flags: Namespace, optimise: bool) -> list["Compilation"]:
    """Compile every file, and raise the errors of them all at once."""
    from glslc.compiler.compilation import compile_source

    def compile(path: str) -> "Compilation":
        compilation = compile_source(*read(path), source_of(flags, path), options, optimise)
        warn(compilation.warnings, flags)
        return compilation

    options = options_of(flags)
    compilations = _for_each(compile, paths, flags)
    sources.check_constants(source_of(flags), [each.module for each in compilations])
    return compilations


def check_files(paths: Sequence[str], flags: Namespace) -> None:
    """Like `compile_files`, but run only the front end."""
    from glslc.compiler.front_end import check_source

    def check(path: str) -> "Module":
        source = source_of(flags, path)._replace(subgroup_size=flags.subgroup_size)
        module, warnings = check_source(*read(path), source)
        warn(warnings, flags)
        return module

    sources.check_constants(source_of(flags), _for_each(check, paths, flags))


def _for_each(job: Callable[[str], T], paths: Sequence[str], flags: Namespace) -> list[T]:
    results, errors = [], []
    for path in paths:
        try:
            results.append(job(path))
        except CompileError as error:
            errors += [
                d for d in error.diagnostics if d.severity is Severity.ERROR or not flags.quiet
            ]
    if errors:
        raise CompileError(errors)
    return results


def warn(warnings: Sequence[Diagnostic], flags: Namespace) -> None:
    if flags.strict and warnings and not flags.quiet:
        raise CompileError(warning._replace(severity=Severity.ERROR) for warning in warnings)
    for warning in [] if flags.quiet else warnings:
        complain(warning)


def remark(shaders: Iterable["Shader"], flags: Namespace) -> None:
    if flags.remarks:
        for shader in shaders:
            for each in shader.remarks:
                complain(each)
