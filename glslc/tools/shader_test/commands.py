"""The table of `[test]` commands."""

import re
from collections.abc import Callable
from typing import TypeAlias

from glslc.tools.shader_test.arguments import Arguments, Unsupported
from glslc.tools.shader_test.state import GLState

_LONGEST_NAME = 5


Handler: TypeAlias = Callable[[GLState, Arguments], None]
COMMANDS: dict[str, Handler] = {}


def command(*names: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        COMMANDS.update(dict.fromkeys(names, handler))
        return handler

    return register


def split(text: str) -> list[str]:
    return re.findall(r"[^\s(),;]+", text)


def look_up(text: str) -> tuple[Handler, Arguments]:
    """The command with the longest name that starts this line."""
    words = split(text)
    for length in range(min(_LONGEST_NAME, len(words)), 0, -1):
        if handler := COMMANDS.get(" ".join(words[:length])):
            return handler, Arguments(words[length:])
    raise Unsupported(f"unknown command '{text}'")
