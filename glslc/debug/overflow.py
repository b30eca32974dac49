"""Finds values that are too large for the 16 bits that `mediump=16` gives them."""

from collections.abc import Callable

import numpy as np

from glslc.debug import probes
from glslc.debug.findings import Fault
from glslc.debug.formatting import scalar
from glslc.debug.watcher import Watcher, bits_of
from glslc.ir.ops import Lanes, Op, to_words
from glslc.ir.ops.mediump import ROUNDINGS, overflows
from glslc.ir.ssa.nodes import Value
from glslc.ir.types import Base

# What a message calls the result of an op.
RESULTS = {
    "fadd": "sum", "iadd": "sum", "fsub": "difference", "isub": "difference",
    "fmul": "product", "imul": "product", "fdiv": "quotient", "ishl": "shifted value",
}  # fmt: skip
_BASES = {op: base for base, op in ROUNDINGS.items()}
_LIMITS = {
    Base.FLOAT: "a 16-bit float becomes infinite beyond 65504",
    Base.INT: "a 16-bit int wraps outside -32768 to 32767",
    Base.UINT: "a 16-bit uint wraps beyond 65535",
}
_ADVICE = "use highp here, or scale the value down"


class Overflows:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._inside: Lanes | None = None  # By lane, the current built-in's first overflow, or 0.
        self._has_limit = True

    def check(self, probe: Value, note: probes.Rounded, value: Lanes, live: Lanes) -> None:
        lanes = live & overflows(note.rounding, value)
        target = f"; computing '{note.target}'" * bool(note.target)
        self._report(probe, note.rounding, note.what, value, lanes, target)

    def call(self, call: Value, run: Callable[[], list[Lanes]], live: Lanes) -> list[Lanes]:
        """Run a built-in, and report an overflow inside it if that changes its result.

        It may not: `smoothstep` clamps its quotient. A second run, with no limit, tells.
        """
        results = run()
        if (inside := self._inside) is not None:
            self._has_limit, differs = False, np.zeros_like(live)
            for result, unlimited in zip(results, run(), strict=True):
                differs |= to_words(result) != to_words(unlimited)
            self._has_limit, self._inside = True, None
            name = call.callee.function.name
            what = "a sum inside this matrix product" if name == "*" else f"a step inside '{name}'"
            self._report(call, ROUNDINGS[Base.FLOAT], what, inside, live & differs & (inside != 0))
        return results

    def round_inside(self, rounding: Value, value: Lanes, mask: Lanes) -> Lanes:
        """Apply a rounding that is a step of a built-in."""
        result, lanes = rounding.op.apply(rounding.type, value), overflows(rounding.op, value)
        if not self._has_limit:
            return np.where(lanes, value, result)
        if (lanes := lanes & mask).any():
            earlier = np.zeros(len(mask), value.dtype) if self._inside is None else self._inside
            self._inside = np.where(lanes & (earlier == 0), value, earlier)
        return result

    def _report(
        self, at: Value, rounding: Op, what: str, value: Lanes, lanes: Lanes, facts: str = ""
    ) -> None:
        base = _BASES[rounding]

        def explain(lane: int) -> tuple[str, str]:
            shown = scalar(base, bits_of([value], lane)[0])
            return f"mediump overflow: {what} is {shown}, and {_LIMITS[base]}{facts}", _ADVICE

        self._watcher.report(Fault.OVERFLOW, at.location, lanes, explain)
