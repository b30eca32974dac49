"""Checks, `debugPrintfEXT`, assertions, traces and coverage.

For all of these, `instrument` lowers the shader again with *probes*: extra instructions that report
what the source is doing. The *watcher* is the interpreter that acts on them, and the *checker* is a
watcher that also finds undefined behaviour.
"""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from glslc.debug.watcher import Watcher


class Observer:
    """Follows every run of any shader, from `start` to `stop` or inside a `with`."""

    follows: tuple[int, ...] = ()  # The invocation whose values it wants, if any.

    def start(self) -> None:
        OBSERVERS.append(self)

    def stop(self) -> None:
        OBSERVERS.remove(self)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def collect(self, watcher: "Watcher") -> None:
        """Take what it wants from a launch that has ended."""


OBSERVERS: list[Observer] = []
