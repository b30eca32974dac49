import configparser
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from glslc.pytest_plugin.images import ImageCheck

PLUGIN = "-p", "glslc.pytest_plugin"
LIBRARY = """\
float grade(float x) {
    if (x < 0.0)
        return 0.0;
    if (x > 1.0)
        return 1.0;
    return x;
}
"""
GRADES = """
import pytest

@pytest.mark.parametrize(("x", "expected"), [(-1.0, 0.0), (0.5, 0.5)])
def test_grade(load_shader, x, expected):
    assert load_shader("grade.glsl").call("grade", x) == expected
"""
PICTURE = """
import numpy as np

def test_picture(assert_image):
    image = np.zeros((2, 4, 3))
    image[0, 3, 0] = {value}
    assert_image(image, "images/dot.png", {options})
"""
SCRIPT = """\
[require]
GLSL >= 1.10
{requirement}
[vertex shader passthrough]
[fragment shader]
void main() {{ gl_FragColor = vec4(0.0, 1.0, 0.0, 1.0); }}
[test]
draw rect -1 -1 2 2
probe all rgba {colour}
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # For speed.
    pytester.mkdir("suite").joinpath("grade.glsl").write_text(LIBRARY)
    return lambda *flags: pytester.runpytest_subprocess(*PLUGIN, *flags)


def write_test(pytester, text):
    (pytester.path / "suite/test_it.py").write_text(text)


def test_collects_shader_test_files(pytester, run):
    pytester.makefile(
        ".shader_test",
        green=SCRIPT.format(requirement="", colour="0 1 0 1"),
        red=SCRIPT.format(requirement="", colour="1 0 0 1"),
        foreign=SCRIPT.format(requirement="GL_EXT_mesh_shader", colour="0 1 0 1"),
    )
    result = run()
    result.assert_outcomes(passed=1, failed=1, skipped=1)
    result.stdout.fnmatch_lines(["*_ red.shader_test _*", "line 9: *"])


def test_an_error_shows_the_shader_and_not_the_compiler(pytester, run):
    (pytester.path / "suite/grade.glsl").write_text("float grade(float x) { return y; }")
    write_test(pytester, GRADES)
    result = run()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["E *grade.glsl:1:31: error:*"])
    result.stdout.no_fnmatch_line("*glslc/api/compiling.py*")


def test_an_image_is_stored_on_request_and_then_compared(pytester, run):
    write_test(pytester, PICTURE.format(value=1.0, options=""))
    stored = pytester.path / "suite/images/dot.png"
    run().stdout.fnmatch_lines(["*no such picture yet", "*--glsl-update-images*", "*1 failed*"])
    assert not stored.exists()
    run("--glsl-update-images").stdout.fnmatch_lines(["*stored suite/images/dot.png", "*1 passed*"])
    assert np.array(Image.open(stored))[1, 3].tolist() == [255, 0, 0, 255]

    write_test(pytester, PICTURE.format(value=0.8, options=""))
    run("--glsl-failures=out").stdout.fnmatch_lines(["*1 of 8 pixels differ*", "*worst is (3, 0)*"])
    actual, difference = (np.array(Image.open(p)) for p in sorted(Path("out").iterdir()))
    assert actual[1, 3].tolist() == [204, 0, 0, 255]
    assert np.argwhere(difference.any(axis=2)).tolist() == [[1, 3]]


@pytest.mark.parametrize(
    ("value", "options", "problem"),
    [
        (1 / 255, {}, None),
        (2 / 255, {}, "1 of 8 pixels differ"),
        (1 / 255, {"tolerance": 0}, "1 of 8 pixels differ"),
        (0.09, {"tolerance": 0.1}, None),
        (1.0, {"outliers": 1}, None),
        (np.nan, {"outliers": 1}, r"pixel \(3, 0\) is NaN"),
        (0.0, {"tolerance": 2}, "range from 0 to 1"),
    ],
)
def test_tolerance(request, tmp_path, value, options, problem):
    Image.new("RGB", (4, 2)).save(tmp_path / "black.png")
    image = np.zeros((2, 4))
    image[0, 3] = value
    with pytest.raises((AssertionError, ValueError), match=problem) if problem else nullcontext():
        ImageCheck(request.node)(image, tmp_path / "black.png", **options)


@pytest.mark.parametrize("spread", [(), ("-p", "xdist", "-n", "2")])
def test_measures_coverage(pytester, run, spread):
    if spread:
        pytest.importorskip("xdist")
    write_test(pytester, GRADES + PICTURE.format(value=1.0, options=""))
    result = run(
        "--glsl-cov-lcov=out/a.info", "--glsl-cov-fail-under=90", "--glsl-update-images", *spread
    )
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["suite/grade.glsl * 5/6 * 3/4 * 80% *4 never true, 5", "FAIL: *"])
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert {"DA:2,2", "DA:3,1", "DA:5,0", "DA:6,1"} <= set(Path("out/a.info").read_text().split())
    assert Path("suite/images/dot.png").exists()


def test_a_worker_with_its_own_copy_sends_everything_home(pytester, run, tmp_path):
    pytest.importorskip("xdist")
    picture = PICTURE.format(value=5.0, options="")
    write_test(pytester, GRADES + picture + '    assert_image(image, "images/dot.npy")')
    pytester.makeini("[pytest]")
    copy = shutil.copytree(pytester.path, tmp_path / "elsewhere")
    spread = "-p", "xdist", "-d", f"--tx=popen//chdir={copy}"
    run(*spread, "--glsl-cov-lcov=a.info", "--glsl-update-images").assert_outcomes(passed=3)
    assert f"SF:{Path('suite/grade.glsl').resolve()}" in Path("a.info").read_text().splitlines()
    assert np.load("suite/images/dot.npy").max() == 5
    assert Path("suite/images/dot.png").exists()
    assert not (copy / "suite/images").exists()


def test_coverage_counts_only_the_chosen_files(pytester):
    names = ["mine.glsl", "vendor/a.glsl", "vendor/deep/b.glsl"]
    (pytester.path / "vendor/deep").mkdir(parents=True)
    for name in names:
        (pytester.path / name).write_text("float f() { return 1.0; }")
    pytester.makepyfile(f"def test_it(load_shader): [load_shader(each) for each in {names}]")
    options = ["--glsl-cov-include=vendor", "--glsl-cov-omit=*/a.glsl"]
    lines = pytester.runpytest("-p", "glslc.pytest_plugin", *options).outlines
    assert [line.split()[0] for line in lines if ".glsl" in line] == [str(Path(names[2]))]


def test_lcov_leaves_out_what_genhtml_could_not_show(pytester, run):
    (pytester.path / "suite/moved.glsl").write_text("#line 90\nvoid f() {}")
    more = """
def test_more(load_shader):
    import glslc

    load_shader("moved.glsl")
    glslc.compile("float f() { return 1.0; }", file="absent.glsl").call("f")
"""
    write_test(pytester, GRADES + more)
    result = run("--glsl-cov-lcov=a.info")
    result.stdout.fnmatch_lines_random(["*leaves out *moved.glsl: *#line*", "*leaves out *absent*"])
    assert result.ret == pytest.ExitCode.OK
    sources = [line for line in Path("a.info").read_text().splitlines() if line.startswith("SF:")]
    assert sources == [f"SF:{pytester.path / 'suite/grade.glsl'}"]


def test_loads_itself_when_installed_and_imports_nothing_heavy(pytester):
    setup = configparser.ConfigParser()
    setup.read(Path(__file__).parents[2] / "setup.cfg")
    installed = pytester.mkdir("glslc-0.dist-info")
    (installed / "METADATA").write_text("Name: glslc\nVersion: 0\n")
    entry = setup["options.entry_points"]["pytest11"]
    (installed / "entry_points.txt").write_text(f"[pytest11]{entry}\n")
    pytester.makepyfile("""
        import sys

        def test_unrelated():
            ours = {name for name in sys.modules if name.startswith("glslc")}
            assert ours == {"glslc", "glslc.pytest_plugin"}
            assert not {"numpy", "llvmlite", "PIL", "ply", "clang"} & set(sys.modules)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    pytester.runpytest_subprocess(*PLUGIN).assert_outcomes(passed=1)
