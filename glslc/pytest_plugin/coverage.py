"""Measures GLSL coverage over a session, and gathers that of pytest-xdist's workers."""

import glob
import os
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from glslc.debug.coverage import Coverage, FileCoverage, is_unnamed, on_one_line
from glslc.pytest_plugin.paths import portable_path

_KEY = "glsl_coverage"


class CoverageReport:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.coverage = Coverage()
        self.notes: list[str] = []

    def pytest_sessionstart(self) -> None:
        self.coverage.start()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if exported := getattr(node, "workeroutput", {}).get(_KEY):
            root = self.config.rootpath
            self.coverage.merge(_renamed(exported, lambda name: str((root / name).resolve())))
        else:
            self.notes.append(f"The coverage of {node.gateway.id} was lost when it crashed.")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        coverage, option = self.coverage, self.config.option
        coverage.stop()
        coverage.files = {name: f for name, f in coverage.files.items() if self._counts(name)}
        if hasattr(self.config, "workeroutput"):  # Its copy of the project may lie elsewhere.
            root = self.config.rootpath.resolve()
            exported = _renamed(coverage.export(), lambda name: portable_path(name, root))
            self.config.workeroutput[_KEY] = exported
        elif not option.collectonly and (problems := [*self._write_lcov(), *self._shortfall()]):
            self.notes += [f"FAIL: {problem}" for problem in problems]
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def _counts(self, name: str) -> bool:
        """Whether a file is reported. Text from `glslc.compile` has no file to report on."""
        root, option = self.config.rootpath.resolve(), self.config.option
        places = [Path(name), *Path(name).parents]

        def matches(patterns: list[str]) -> bool:
            whole = [os.path.normpath(Path(glob.escape(str(root)), each)) for each in patterns]
            return any(fnmatch(str(place), pattern) for place in places for pattern in whole)

        is_included = not option.glsl_cov_include or matches(option.glsl_cov_include)
        return is_included and not is_unnamed(name) and not matches(option.glsl_cov_omit)

    def _write_lcov(self) -> list[str]:
        if name := self.config.option.glsl_cov_lcov:
            path = self.config.invocation_params.dir / name
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(self._showable().lcov(), "utf-8", "surrogateescape")
            except OSError as error:
                return [f"cannot write {name}: {error.strerror}"]
        return []

    def _showable(self) -> Coverage:
        """Leave out each file that `genhtml` cannot show, or it would refuse the whole report."""
        showable = Coverage()
        for name, file in self.coverage.files.items():
            if problem := _why_not_showable(name, file):
                self.notes.append(f"The LCOV file leaves out {on_one_line(name)}: {problem}.")
            else:
                showable.files[name] = file
        return showable

    def _shortfall(self) -> list[str]:
        least = self.config.option.glsl_cov_fail_under or 0
        percent = self.coverage.percent if self.coverage.files else 0
        return [f"GLSL coverage is {percent:.2f}%, under {least:g}%"] * (percent < least)

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.section("GLSL coverage")
        table = self.coverage.table() if self.coverage.files else "No shader file was run."
        for line in [*table.splitlines(), *self.notes]:
            terminalreporter.line(line, red=line in self.notes)


def _why_not_showable(name: str, file: FileCoverage) -> str | None:
    if on_one_line(name) != name:
        return "its name has a line break"
    try:
        length = len(Path(name).read_bytes().splitlines())
    except OSError as error:
        return error.strerror
    if not all(1 <= line <= length for line in file.lines):
        return "it does not have all the lines that were counted, as happens after #line"
    return None


def _renamed(exported: dict[str, Any], rename: Callable[[str], str]) -> dict[str, Any]:
    return exported | {"files": {rename(name): data for name, data in exported["files"].items()}}
