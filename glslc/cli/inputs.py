"""Record every file that a command reads, so that `output.write` can refuse to overwrite it.

Python reports each file that it opens to an audit hook. That covers sources, includes, targets,
pictures and whatever a plugin reads, and no reader has to remember to say so. Only the files that
another process or a C library opens need a call of `record`.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from typing import Any

_recordings: list[set[str | int]] = []  # The paths and descriptors that each running command read.


@contextmanager
def recording() -> Iterator[set[str | int]]:
    """Gives the set that gathers what is read, and the includes that were sought in vain."""
    _install_hook()
    _recordings.append(set())
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def record(files: Iterable[str | int]) -> None:
    """Count these paths or descriptors as inputs of the running command."""
    files = list(files)
    for each in _recordings:
        each.update(files)


def name_of(status: os.stat_result) -> str | None:
    """The name under which this file was read, or None if it is not an input."""
    # An import may open only the module's bytecode.
    modules = [getattr(module, "__file__", None) or "" for module in list(sys.modules.values())]
    for file in [*chain(*_recordings), *modules]:
        with suppress(OSError, ValueError):
            if os.path.samestat(os.stat(file), status):  # noqa: PTH116 (paths are slow to make)
                return file if isinstance(file, str) else "<stdin>"
    return None


@cache
def _install_hook() -> None:
    """Install it only once, because an audit hook cannot be removed."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _recordings:
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_CREAT):
            record([os.fsdecode(path)])
    elif event == "glslc.missing_include":
        record(arguments)
