"""The traces and coverage counters that are active. Every run looks here, so it imports nothing."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from glslc.debug.recording import Recording


class Observer:
    """Follows every run of any shader, from `start` to `stop` or inside a `with`."""

    _traces: tuple[int, ...] = ()  # The invocation whose values it wants, if any.
    _is_alone = False  # Whether the launch's results are unwanted, so that the rest need not run.
    _counts = False  # Whether it wants to know how often each site is reached.

    def start(self) -> None:
        """Begin to follow runs, in every thread."""
        OBSERVERS.append(self)

    def stop(self) -> None:
        """Stop following runs. What has been recorded stays."""
        OBSERVERS.remove(self)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _collect(self, recording: "Recording") -> None:
        """Take what it wants from a launch that has ended."""


OBSERVERS: list[Observer] = []
