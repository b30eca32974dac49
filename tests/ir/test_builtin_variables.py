from glslc.frontend.check import builtins
from glslc.ir.builtin_variables import ALIASES, BUILTINS


def test_the_front_end_declares_every_row_and_alias_that_is_not_internal():
    internal = {name for name, row in BUILTINS.items() if row.internal}
    assert {*BUILTINS, *ALIASES} - set(builtins.rows()) == internal
