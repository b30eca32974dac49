"""Scripts that tessellate."""

import pytest

from glslc.tools.shader_test import run_file

HEAD = "[require]\nGLSL >= 4.50\n{}\n[vertex shader passthrough]\n"
TESSELLATED = """[tessellation evaluation shader]
layout(quads) in;
void main() { gl_Position = mix(gl_in[0].gl_Position, gl_in[3].gl_Position, gl_TessCoord.xyzz); }
[fragment shader]
out vec4 o;
void main() { o = vec4(1.0); }
[test]
patch parameter default level outer 2 3 4 5
draw rect patch -1 -1 1 2
relative probe rect rgba (0, 0, 0.5, 1) (1, 1, 1, 1)
relative probe rect rgba (0.5, 0, 0.5, 1) (0, 0, 0, 0)
"""
REFUSED = TESSELLATED.partition("[test]")[0] + "[test]\nlink error"


@pytest.mark.parametrize(
    "requirement, text",
    [("", TESSELLATED), ("SEPARABLE PROGRAM ENABLED", REFUSED)],
    ids=["patches", "separable"],
)
def test_a_script_passes(tmp_path, requirement, text):
    (path := tmp_path / "a.shader_test").write_text(HEAD.format(requirement) + text)
    assert str(run_file(path)) == f"PASS {path}"
