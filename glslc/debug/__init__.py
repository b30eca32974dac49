"""Checks, `debugPrintfEXT`, assertions, traces and coverage.

All of them lower the checked tree again with probes in it (`instrument`), and run that on an
interpreter that answers the probes (`watcher`, `checker`). This file costs nothing to import.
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
