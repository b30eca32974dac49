"""Cuts the IR on each side of a step down to the lines that the step changed."""

import re
from difflib import SequenceMatcher

LINES = 40  # The most to show of each side.
CONTEXT = 3  # Unchanged lines around each change.


def excerpts(before: str, after: str) -> tuple[str, str]:
    """Both texts, indented, with `-` or `+` before each changed line.

    Adding one instruction renumbers all the later ones, so lines are compared without their
    numbers, unless nothing else has changed.
    """
    old, new = before.splitlines(), after.splitlines()
    one, other = [[re.sub(r"%\d+|  ;.*", "", line) for line in lines] for lines in (old, new)]
    matcher = SequenceMatcher(None, one, other) if one != other else SequenceMatcher(None, old, new)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    return (
        _excerpt(old, [range(*change[1:3]) for change in changes], "-"),
        _excerpt(new, [range(*change[3:5]) for change in changes], "+"),
    )


def _excerpt(lines: list[str], changes: list[range], mark: str) -> str:
    changed = {number for change in changes for number in change}
    near = {n for each in changes for n in range(each.start - CONTEXT, each.stop + CONTEXT)}
    is_whole = len(lines) <= LINES or not changes
    shown, following = [], 0
    for number in [n for n in range(len(lines)) if is_whole or n in near][:LINES]:
        shown += ["    …"] * (number > following)
        shown.append(f"  {mark if number in changed else ' '} {lines[number]}")
        following = number + 1
    return "\n".join(shown + ["    …"] * (following < len(lines)))
