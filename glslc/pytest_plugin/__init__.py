"""The pytest plugin: `.shader_test` and `.ssa` files, shader and image fixtures, and coverage.

pytest loads this in every run on a machine that has glslc, so it imports the compiler and NumPy
only when a test or an option needs them.
"""

import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from glslc.pytest_plugin.images import ImageCheck
    from glslc.pytest_plugin.loading import ShaderLoader

_IMAGES = pytest.StashKey["ImageCheck"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("glslc", "GLSL shaders").addoption
    add("--glsl-update-images", action="store_true", help="store images that are new or differ")
    add(
        "--glsl-failures",
        default="glsl-failures",
        metavar="DIR",
        help="where pictures of failed comparisons go (default: glsl-failures)",
    )
    add("--glsl-update-passes", action="store_true", help="rewrite what .ssa tests expect")
    add("--glsl-cov", action="store_true", help="measure GLSL line and branch coverage")
    add("--glsl-cov-lcov", metavar="FILE", help="measure it, and write it as LCOV")
    add("--glsl-cov-fail-under", type=float, metavar="PERCENT", help="measure it, and require this")
    for verb, meaning in ("include", "count only"), ("omit", "leave out"):
        help = f"{meaning} the files or folders that match, from the root directory"
        add(f"--glsl-cov-{verb}", action="append", default=[], metavar="GLOB", help=help)


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    measures = option.glsl_cov or option.glsl_cov_lcov or option.glsl_cov_fail_under is not None
    if measures or option.glsl_cov_include or option.glsl_cov_omit:
        from glslc.pytest_plugin.coverage import CoverageReport

        config.pluginmanager.register(CoverageReport(config), "glslc-coverage")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_PictureWriter(config), "glslc-pictures")


# Fixtures.


@pytest.fixture(scope="module")
def load_shader(request: pytest.FixtureRequest) -> "ShaderLoader":
    """`glslc.load`, with paths taken from the test file's directory. A list of files is linked."""
    from glslc.pytest_plugin.loading import ShaderLoader

    report = request.config.pluginmanager.get_plugin("glslc-coverage")
    return ShaderLoader(request.path.parent, report.coverage if report else None)


@pytest.fixture
def assert_image(request: pytest.FixtureRequest) -> "ImageCheck":
    """`assert_image(image, "stored.png", tolerance=1 / 255, outliers=0)`."""
    from glslc.pytest_plugin.images import ImageCheck

    check = request.node.stash[_IMAGES] = ImageCheck(request.node)
    return check


# Reports.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    errors, raised = sys.modules.get("glslc.ir.errors"), call.excinfo
    if (
        errors
        and raised
        and raised.errisinstance(errors.Error)
        and not item.config.option.fulltrace
    ):
        _cut_at_glslc(raised.tb)
        raised.traceback = type(raised.traceback)(raised.tb)
    report = yield
    if check := item.stash.get(_IMAGES, None):
        vars(report)["glsl_pictures"], check.pictures = check.pictures, []
    return report


def _cut_at_glslc(entry: TracebackType) -> None:
    """Drop glslc's frames from a traceback, as they would bury the place in the shader."""
    while inner := entry.tb_next:
        if inner.tb_frame.f_globals.get("__name__", "").startswith("glslc."):
            entry.tb_next = None
            return
        entry = inner


class _PictureWriter:
    """Pictures travel in a test's report, since pytest-xdist may run it on another machine."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.notes: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for path, is_stored, content in vars(report).pop("glsl_pictures", ()):
            failures = self.config.invocation_params.dir / self.config.option.glsl_failures
            target = Path(self.config.rootpath if is_stored else failures, path)
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(bytes.fromhex(content))
                self.notes += [f"stored {path}"] * is_stored
            except OSError as error:
                self.notes.append(f"cannot write {target}: {error.strerror}")
                report.outcome, report.longrepr = "failed", report.longrepr or self.notes[-1]

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        for note in self.notes:
            terminalreporter.line(f"glslc: {note}")


# Collecting .shader_test files, and tests of passes.


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix.lower() == ".shader_test":
        return ShaderTestFile.from_parent(parent, path=file_path)
    if file_path.suffix == ".ssa" and _has_expectation(file_path):
        return PassTestFile.from_parent(parent, path=file_path)
    return None


def _has_expectation(path: Path) -> bool:
    """A .ssa file without the line of dashes is only the compiler's output, and no test."""
    return b"; ----" in map(bytes.rstrip, path.read_bytes().splitlines())


class ShaderTestFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield ShaderTest.from_parent(self, name=self.path.stem)


class ShaderTest(pytest.Item):
    def runtest(self) -> None:
        from glslc.tools.shader_test import Verdict, run_file

        result = run_file(self.path)
        if result.verdict is Verdict.SKIP:
            raise pytest.skip.Exception(result.reason, _use_item_location=True)
        if result.verdict is Verdict.FAIL:
            pytest.fail(result.reason, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


class PassTestFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield PassTest.from_parent(self, name=self.path.stem)


class PassTest(ShaderTest):
    def runtest(self) -> None:
        from glslc.ir.errors import Error
        from glslc.tools.pass_test import check_file

        try:
            problem = check_file(self.path, self.config.option.glsl_update_passes)
        except Error as error:
            problem = str(error)
        if problem:
            pytest.fail(problem, pytrace=False)
