import numpy as np
import pytest

import glslc

XS = [-1, 0, 1, 2, 3, 4, 7, 100]
TABLE = [3, 1, 4, 1, 5, 9, 2, 6]
HEAD = """#version 450
#extension GL_EXT_control_flow_attributes : enable
in int x;
uniform int u[8];
out int r;
"""


class Case:
    """A vertex shader that computes `r` from the input `x` and the uniform array `u`."""

    def __init__(self, body, declarations="", **options):
        self.text = f"{HEAD}{declarations}\nvoid main() {{ r = 0; {body} }}\n"
        self.shader = glslc.compile(self.text, "vert", validate=True, **options)
        self.stats = self.shader.stats
        self.remarks = "\n".join(remark.message for remark in self.shader.remarks)

    @property
    def tree(self):
        return self.shader.emit("tree")

    def gives(self, expected, **inputs):
        """Check both engines against a number, or a function of `x` and `u`."""
        wanted = [expected(x, TABLE) if callable(expected) else expected for x in XS]
        for engine in "interpreter", "jit":
            rows = {"x": np.array(XS, np.int32), **inputs}
            assert self.shader.run(rows, {"u": TABLE}, engine=engine)["r"].tolist() == wanted
        return self


@pytest.fixture
def case():
    return Case
