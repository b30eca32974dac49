"""What an SSA pass is given besides the code."""

from glslc.ir.context import BaseContext
from glslc.ir.ops import LOAD
from glslc.ir.records import dataclass
from glslc.ir.ssa.launch import Launch
from glslc.ir.ssa.library import Library
from glslc.ir.ssa.nodes import Value
from glslc.ir.ssa.rules.matcher import Rules


@dataclass(slots=True)
class Context(BaseContext):
    """The target, the passes that are enabled, a log of remarks, and what it takes to build SSA."""

    library: Library | None = None
    rules: Rules | None = None  # The algebraic rules, if not the built-in ones alone.
    launch: Launch | None = None  # Known only to the passes that make a kernel.

    def may_speculate(self, value: Value) -> bool:
        """Whether an instruction may run where the source would not have reached it."""
        return value.is_movable and (value.op is not LOAD or self.may_load_early(value))

    def may_load_early(self, load: Value) -> bool:
        """Our engines check every index. A GPU need not, so there an index keeps its guard."""
        return not (self.can_write and load.operands)
