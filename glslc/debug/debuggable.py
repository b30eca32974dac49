"""Decides, for each call, whether a shader runs optimised or under the debugger's watch."""

from collections.abc import Callable
from functools import cached_property

from glslc.compiler import shadertoy
from glslc.compiler.compilation import Compilation
from glslc.debug.observers import OBSERVERS
from glslc.ir.tree.nodes import Variable
from glslc.ir.tree.reports import has_reports
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import ENGINES, Executable, Settings
from glslc.runtime.runnable import Runnable


class Debuggable(Runnable):
    """A Runnable that switches to instrumented code when a call checks, prints or is observed.

    `consumed` says whether anything reads a given word of an output, so that leaving it unwritten
    is a fault. By default every word of a shader's outputs is read.
    """

    def __init__(
        self, compilation: Compilation, consumed: Callable[[Variable, int], bool] | None = None
    ) -> None:
        super().__init__(compilation)
        # Shadertoy shows every pixel as opaque, whatever alpha the shader wrote.
        ignored = 3 if shadertoy.is_completed(self.module) else None
        self.consumed = consumed or (lambda output, word: word != ignored)

    def is_watched(self, settings: Settings) -> bool:
        """Whether a call needs instrumented code. Only `check` replaces a tool's own engine."""
        wanted = OBSERVERS or self._has_reports
        return settings.check or (bool(wanted) and settings.engine in ENGINES.values())

    def executable_for(self, bound: Bound, settings: Settings) -> Executable:
        if self.is_watched(settings):
            return self._watched
        return super().executable_for(bound, settings)

    @cached_property
    def _has_reports(self) -> bool:
        return has_reports(self.module)

    @cached_property
    def _watched(self) -> Executable:
        from glslc.debug.watched import Watched  # The debugger is slow to import.

        return Watched(self.module, self.executable, self.consumed)
