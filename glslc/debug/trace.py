"""The lines that one invocation runs, with their values."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glslc.compiler import shadertoy
from glslc.debug.formatting import literal
from glslc.debug.observers import Observer
from glslc.debug.recording import Event, Recording
from glslc.ir.errors import EXCERPT_WIDTH, UsageError
from glslc.ir.layout import as_words
from glslc.runtime.binding.values import unpack

SOURCE_WIDTH = 60  # Values line up after the lines that are no longer than this.


class TraceStep(NamedTuple):
    """One visit to a line. `values` has what it assigned, its `condition` and its `return`."""

    file: str
    line: int
    source: str
    events: dict[str, Event]

    @property
    def values(self) -> dict[str, object]:
        """The values by name, as NumPy arrays."""
        return {
            name: unpack(each.type, np.array(as_words(each.type, each.bits), np.uint32))
            for name, each in self.events.items()
        }


class Trace(Observer):
    """Follows a pixel (x, y), a row or vertex, or a gl_GlobalInvocationID while it is active.

    Use it in a `with`, or call `start` and `stop`. Printing it lists the lines that ran, and
    `steps` has an item for each, with its `file`, `line`, `source` and `values`.

    With `until_finding`, it ends at the invocation's first fault or failed assertion. `finding`
    then has the place and message, and printing leads with it.
    """

    def __init__(self, *invocation: int, until_finding: bool = False) -> None:
        if not invocation or not all(isinstance(n, int | np.integer) for n in invocation):
            raise UsageError(f"Trace takes the integers that name an invocation, not {invocation}")
        self._traces = tuple(map(int, invocation))
        self.steps: list[TraceStep] = []
        self.finding = ""
        self._until_finding = until_finding

    def _collect(self, recording: Recording) -> None:
        for events in recording.events.get(self._traces, {}).values():
            step = None
            for event in events:
                if event.finding and self._until_finding and not self.finding:
                    self.finding = f"{event.location}: {event.finding}"
                if event.finding or self.finding:
                    continue
                if (at := event.location).file == shadertoy.FILE:  # Not a line of the user's.
                    continue
                if step is None or step[:2] != at[:2] or event.name in step.events:
                    self.steps.append(step := TraceStep(at.file, at.line, at.text, {}))
                if event.name:
                    step.events[event.name] = event

    def __str__(self) -> str:
        here = f"{Path.cwd()}{os.sep}"
        places = [f"{step.file.removeprefix(here)}:{step.line}:" for step in self.steps]
        sources = [step.source.expandtabs(4).rstrip()[:EXCERPT_WIDTH] for step in self.steps]
        left = max(map(len, places), default=0)
        width = max([len(text) for text in sources if len(text) <= SOURCE_WIDTH], default=0)
        lines = [f"{self.finding.removeprefix(here)}\n"] if self.finding else []
        for step, place, source in zip(self.steps, places, sources, strict=True):
            values = [f"{name} = {literal(e.type, e.bits)}" for name, e in step.events.items()]
            comment = f"  // {', '.join(values)}" if values else ""
            lines.append(f"{place:{left}} {source:{width}}{comment}".rstrip() + "\n")
        return "".join(lines)


class LoneTrace(Trace):
    """A trace of a run whose results nobody reads. Only the invocation's tile or workgroup runs."""

    _is_alone = True
