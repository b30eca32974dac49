"""Run a script as piglit's shader_runner would, and say how it went."""

import time
from enum import StrEnum
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glslc.api.program import Program
from glslc.api.shader import Shader
from glslc.compiler.options import Options
from glslc.draw.framebuffer import MAX_SIDE, Framebuffer
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError, Error, Severity
from glslc.runtime.executable import Engine
from glslc.tools.shader_test import draws, feedback, probes, requirements, resources, textures  # noqa: F401
from glslc.tools.shader_test.arguments import Arguments, Failure, Unsupported
from glslc.tools.shader_test.building import compile_script, link_script
from glslc.tools.shader_test.commands import command, look_up, split
from glslc.tools.shader_test.parser import Script, ScriptLine, read
from glslc.tools.shader_test.state import GLState

DEFAULT_SIZE = 250, 250
DEFAULT_TIMEOUT = 120.0


class Verdict(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    SKIP = "SKIP"


class ScriptResult(NamedTuple):
    verdict: Verdict
    file: str
    reason: str = ""

    def __str__(self) -> str:
        """One line, whatever the reason holds."""
        reason = "".join(c if c.isprintable() else " " for c in self.reason)
        return f"{self.verdict} {self.file}" + (f": {reason}" if reason else "")


def run_file(
    path: str | Path,
    options: Options | None = None,
    engine: str | Engine = "jit",
    *,
    source: SourceOptions | None = None,
    threads: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> ScriptResult:
    """Run one test. Its errors go in the result, and `timeout` covers the whole file."""
    deadline = time.monotonic() + (timeout or inf)
    runner = _Runner(str(path))
    try:
        with np.errstate(all="ignore"):
            runner.run(read(path), options or Options(), source, engine, threads, deadline)
    except CompileError as error:
        errors = [each for each in error.diagnostics if each.severity is Severity.ERROR]
        foreign = [each for each in errors if "not supported:" in each.message]
        first = (foreign or errors)[0]
        reason = f"{first.location}: {first.message}".removeprefix(f"{runner.file}:")
        reason = f"line {reason}" if first.file == runner.file else reason
        return ScriptResult(Verdict.SKIP if foreign else Verdict.FAIL, runner.file, reason)
    except Error as error:
        is_foreign = isinstance(error, Unsupported) or "not supported:" in str(error)
        where = f"line {runner.line.location.line}: " if runner.line else ""
        return ScriptResult(
            Verdict.SKIP if is_foreign else Verdict.FAIL, runner.file, f"{where}{error}"
        )
    except OSError as error:
        return ScriptResult(Verdict.FAIL, runner.file, f"cannot read it: {error.strerror}")
    return ScriptResult(Verdict.PASS, runner.file)


class _Runner:
    """Remembers the line being run, so that an error can name it."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.line: ScriptLine | None = None

    def run(
        self,
        script: Script,
        options: Options,
        source: SourceOptions | None,
        engine: str | Engine,
        threads: int | None,
        deadline: float,
    ) -> None:
        for self.line in script.unsupported:
            raise Unsupported(f"not supported: {self.line.text}")
        width, height = DEFAULT_SIZE
        for self.line in script.requirements:
            requirements.check(self.line.text)
            if (words := Arguments(split(self.line.text))).accept("SIZE"):
                width, height = words.count(MAX_SIDE), words.count(MAX_SIDE)
        self.line = None
        window = Framebuffer((width, height))
        window.color(0, np.uint8)
        sources = compile_script(script, options, source)
        separable = any(line.text == "SEPARABLE PROGRAM ENABLED" for line in script.requirements)
        try:
            outcome: Program | Shader | CompileError = link_script(sources, separable)
        except CompileError as error:
            outcome = error
        state = GLState(script, sources, outcome, window, engine, threads, deadline)
        for self.line in script.commands:
            handler, arguments = look_up(self.line.text)
            handler(state, arguments)
        if isinstance(outcome, CompileError) and not state.expects_link_error:
            raise outcome


@command("link success")
def _link_success(state: GLState, arguments: Arguments) -> None:
    if isinstance(state.outcome, CompileError):
        raise state.outcome


@command("link error")
def _link_error(state: GLState, arguments: Arguments) -> None:
    if not isinstance(state.outcome, CompileError):
        raise Failure("expected a link error, but the shaders linked")
    if "not supported:" in "".join(each.message for each in state.outcome.diagnostics):
        raise state.outcome
    state.expects_link_error = True
