"""The command line. Each subcommand is a module with a `main(arguments) -> status`."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

SUBCOMMANDS = {
    "run": "run a shader on the CPU",
    "report": "compare two configurations over many shaders",
    "layout": "show the offsets in blocks, or match them to C structs",
    "test": "run piglit-format .shader_test files",
    "verify": "check that optimisation keeps every result",
}
FAILURE, BAD_USAGE, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        _start_quickly()
    from glslc.debug.findings import CheckError
    from glslc.ir.source import CompileError, Error, UsageError

    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and words[0] in SUBCOMMANDS else "compile"
    try:
        status: int = import_module(f"glslc.cli.{name}").main(words)
        sys.stdout.flush()
    except (CompileError, CheckError) as error:
        print(error, file=sys.stderr)
        return FAILURE
    except Error as error:
        print(f"glslc: error: {error}", file=sys.stderr)
        return BAD_USAGE if isinstance(error, UsageError) else FAILURE
    except BrokenPipeError:  # As with `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _start_quickly() -> None:
    """Settings for a process that is ours alone. Most of a compile's time goes on imports."""
    # NumPy's BLAS starts a thread for each core as it is imported, and glslc never calls it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Importing makes no garbage to find,
    atexit.register(gc.freeze)  # and at the end none needs finding.
