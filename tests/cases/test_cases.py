"""Every file in this folder is a test: a .shader_test must pass, a reject-* must not compile."""

from pathlib import Path

import pytest

import glslc
from glslc.compiler.options import Options
from glslc.tools.shader_test import run_file

HERE = Path(__file__).parent


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("path", sorted(HERE.glob("*.shader_test")), ids=lambda path: path.stem)
def test_case_passes(path, opt, engine):
    assert str(run_file(path, Options(opt, validate=True), engine)) == f"PASS {path}"


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("path", sorted(HERE.glob("reject-*")), ids=lambda path: path.stem)
def test_case_is_refused(path, opt):
    with pytest.raises(glslc.CompileError) as caught:
        glslc.load(path, opt=opt)
    assert "not supported" not in str(caught.value)
    assert caught.value.diagnostics[0].line > 0
