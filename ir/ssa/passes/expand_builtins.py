"""Inline calls to built-in functions, with the library's code.

    %3 = call step(float, float) %1, %2      =>      %4 = flt %2, %1; %3 = bcsel %4, 0.0, 1.0

Transcendentals and texture ops are long, and the latter depend on what is bound, so they wait for
the second of these passes. Until then each is one instruction to number, hoist or remove.
"""

from collections.abc import Callable

from glslc.ir.ops import CALL, RESULT
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.ssa.rewrite import Sweep, paste
from glslc.ir.tree.nodes import Function


def expand_builtins(code: Code, context: Context) -> bool:
    return _Expand(code, context, lambda function: not function.late).run()


def expand_late_builtins(code: Code, context: Context) -> bool:
    return _Expand(code, context, lambda function: True).run()


def expand_chosen_builtins(
    code: Code, context: Context, chosen: Callable[[Function], bool]
) -> bool:
    """Inline only the functions that the language of the output lacks."""
    return _Expand(code, context, chosen).run()


class _Expand(Sweep):
    def __init__(self, code: Code, context: Context, wanted: Callable[[Function], bool]) -> None:
        super().__init__(code, context)
        self.wanted = wanted
        self.results: dict[Value, list[Value]] = {}

    def instruction(self, value: Value) -> None:
        if value.op is CALL and self.wanted(value.callee.function):
            assert self.context.library
            body = self.context.library.body(value.callee, [x.bits for x in value.operands])
            if value.callee.function.late:  # Addresses and range reductions need every bit.
                self.builder.accuracy = value.accuracy._replace(precision=None)
            results = self.results[value] = paste(
                self.builder, body, value.operands, value.location
            )
            if len(results) == 1:
                value.replace_with(results[0])
            value.set_operands(())
            self.progress = True
        elif value.op is RESULT and value.operands[0] in self.results:
            self.replace(value, self.results[value.operands[0]][value.position])
        else:
            super().instruction(value)
