from glslc.frontend.check import builtins
from glslc.ir.builtin_variables import ALIASES, BUILTINS


def test_every_row_and_alias_names_a_variable_that_the_front_end_declares():
    assert {*BUILTINS, *ALIASES} <= {
        *builtins.rows(),
        "gl_SampleOffsets",
    }  # The library declares that.
