from glslc.frontend.check import builtins
from glslc.ir.builtin_variables import ALIASES, BUILTINS


def test_every_row_and_alias_names_a_variable_that_the_front_end_declares():
    internal = {"gl_SampleOffsets", "gl_Owner", "gl_Row"}  # No shader can name these.
    assert {*BUILTINS, *ALIASES} - internal <= set(builtins.rows())
