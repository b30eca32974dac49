"""Set up a process that runs only the command line: its streams, Ctrl-C and internal errors."""

import atexit
import gc
import io
import os
import signal
import sys
from functools import partial
from types import TracebackType
from typing import NoReturn

from glslc.cli.messages import complain

INTERRUPTED = 130


def prepare() -> None:
    # A background job starts with Ctrl-C ignored, and must stay so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, partial(_interrupt, os.getpid()))
    if not sys.flags.dev_mode:
        sys.excepthook = _report_internal_error
    _prepare_streams()
    _start_quickly()


def _prepare_streams() -> None:
    """Stand in for closed streams, which Python sets to None.

    The null device is opened the wrong way round for input and output, so that using them fails
    as it would on a closed descriptor. Messages to a closed standard error are dropped.
    """
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_WRONLY), "r")
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper) and stream.errors == "strict":
            stream.reconfigure(errors="backslashreplace")  # A file's name may hold any bytes.
    atexit.register(_drop_unwritable_output)


def _drop_unwritable_output() -> None:
    """Python would try to flush it once more as it exits, and print the exception."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _interrupt(owner: int, *_: object) -> NoReturn:
    """Unwind, so that drafts are removed and workers are stopped. A second Ctrl-C ends at once."""
    if os.getpid() != owner:  # This is a worker that has only just been forked.
        _exit_interrupted()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The exception may land in a finaliser, or in an import that turns it into another one.
    sys.excepthook = sys.unraisablehook = _exit_interrupted
    raise KeyboardInterrupt


def _exit_interrupted(*_: object) -> NoReturn:
    os._exit(INTERRUPTED)


def _report_internal_error(
    kind: type[BaseException], error: BaseException, _: TracebackType | None
) -> None:
    complain(f"glslc: internal error: {kind.__name__}: {error}")
    complain("note: set PYTHONDEVMODE=1 to see where it happened")


def _start_quickly() -> None:
    """Most of a compile's time goes on imports."""
    # NumPy's BLAS starts a thread for each core as it is imported, and glslc never calls it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Importing makes no garbage to find.
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "OpenImageIO" not in sys.modules:  # It prints a list of its objects that were not collected.
        gc.freeze()
