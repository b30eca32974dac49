"""The command line. Each subcommand is a module with a `main(arguments) -> status`."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from glslc.cli import inputs, messages, process
from glslc.cli.messages import complain
from glslc.cli.process import INTERRUPTED

SUBCOMMANDS = {
    "run": "run a shader on the CPU",
    "report": "compare two configurations over many shaders",
    "reflect": "list a shader's uniforms, inputs, outputs and blocks as JSON",
    "layout": "show the offsets in blocks, or match them to C structs",
    "test": "run piglit-format .shader_test files",
    "verify": "check that optimisation keeps every result",
    "reduce": "shrink a reproducer of verify",
    "prove": "prove algebraic rules for all inputs",
}
FAILURE, BAD_USAGE = 1, 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without arguments, this is the whole program."""
    return _main(arguments, _run)


def spirv_main(arguments: Sequence[str] | None = None) -> int:
    """`glslc-spirv`, which compiles with shaderc's defaults. Like shaderc, it fails only with 1."""
    try:
        status = _main(arguments, partial(_run_command, "compile", as_shaderc=True))
    except SystemExit as exit:
        status = FAILURE if exit.code else 0
    return FAILURE if status == BAD_USAGE else status


def _main(arguments: Sequence[str] | None, run: Callable[[list[str]], int]) -> int:
    try:
        if arguments is None:
            process.prepare()
        words = list(sys.argv[1:] if arguments is None else arguments)
        if "--watch" in words:
            return _report_errors(words, partial(_watch, run))
        return _run_once(words, run)
    except KeyboardInterrupt:
        return INTERRUPTED


def _run_once(words: list[str], run: Callable[[list[str]], int]) -> int:
    with messages.formatted(words):
        return _report_errors(list(words), run)


def _watch(run: Callable[[list[str]], int], words: list[str]) -> int:
    from glslc.cli.watching import repeat

    repeat(partial(_run_once, words, run), announce=not messages.wants_json(words))


def _report_errors(words: list[str], run: Callable[[list[str]], int]) -> int:
    from glslc.debug.findings import CheckError
    from glslc.ir.errors import CompileError, Error, UsageError

    try:
        return run(words)
    except (CompileError, CheckError) as error:
        complain(error)
        return FAILURE
    except Error as error:
        complain(f"glslc: error: {error}")
        return BAD_USAGE if isinstance(error, UsageError) else FAILURE
    except BrokenPipeError:  # As with `| head`.
        return FAILURE
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        complain(f"glslc: error: {place}{error.strerror or error}")
        return BAD_USAGE
    except MemoryError:
        complain("glslc: error: there is not enough memory")
        return BAD_USAGE


def _run(words: list[str]) -> int:
    name = words.pop(0) if words and words[0] in SUBCOMMANDS else "compile"
    return _run_command(name, words)


def _run_command(name: str, words: list[str], **options: bool) -> int:
    command = import_module(f"glslc.cli.{name}")
    try:
        with inputs.recording():
            status: int = command.main(words, **options)
    except SystemExit:  # The text of --help may not fit on the disk either.
        sys.stdout.flush()
        raise
    sys.stdout.flush()
    return status
