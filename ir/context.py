"""What a pass is given besides the code: the target, the enabled passes, and a log of remarks."""

from collections import Counter
from collections.abc import Callable

from glslc.ir.errors import Diagnostic, Severity
from glslc.ir.ops import OPS, Op
from glslc.ir.records import dataclass, field
from glslc.ir.source import Location
from glslc.ir.target import TARGETS, Target


@dataclass(slots=True)
class BaseContext:
    """The part that every pass is given. The tree passes need no more."""

    target: Target = TARGETS["cpu"]
    disabled: frozenset[str] = frozenset()  # Names of passes, and of parts of passes.
    aliased: frozenset[str] = frozenset()  # Storage blocks that another name may write.
    remarks: dict[Diagnostic, None] = field(default_factory=dict)  # An ordered set.
    counts: Counter[str] = field(default_factory=Counter)  # Figures for `stats`.
    # How often each rule was applied, by its text, and each pass changed something, by its name.
    fired: Counter[str] = field(default_factory=Counter)
    can_write: Callable[[Op], bool] | None = None  # Set if the output is GLSL or SPIR-V.

    @property
    def separates_precisions(self) -> bool:
        """Whether equal operations of different precisions stay apart, as they must for a GPU."""
        return self.can_write is not None

    def enabled(self, name: str) -> bool:
        """Whether a pass, or a part of one, is on at this level and has not been disabled."""
        return name not in self.disabled

    def may_introduce(self, *names: str) -> bool:
        """Whether the output can express these ops. Machine code can express them all."""
        return self.can_write is None or all(self.can_write(OPS[name]) for name in names)

    def remark(self, location: Location, message: str) -> None:
        """Tell the shader's author what a pass did here, or why it declined."""
        self.remarks[Diagnostic(location, message, Severity.REMARK)] = None
