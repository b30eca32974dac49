"""Write the dependencies of an output as a rule for GNU make."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from glslc.ir.errors import UsageError

# Make has no spelling for a line break, or for a name that ends in a backslash or in white space.
# It takes a closing parenthesis for the end of `archive(member)`.
_UNSPELLABLE = r"[\n\r\v\f]|[\\ \t)]$"
# In a target a tab becomes a space, and matching a wildcard undoes the escape of a `%`.
_UNSPELLABLE_TARGET = r"\t|%.*[*?[]|[*?[].*%"
_DIRECTIVES = {"define", "endef", "undefine", "export", "unexport", "override", "private"}


def rule(target: str, prerequisites: Iterable[str], verbatim: str | None = None) -> str:
    """One line that says that `target` depends on these files. Standard input is left out.

    `verbatim` replaces the target. It is in make's syntax already, so it may name several.
    """
    files = [path for path in dict.fromkeys(prerequisites) if path not in ("-", "<stdin>")]
    spelled = [_spell(path, special=" \t#:|") for path in files]
    return " ".join([f"{verbatim}:" if verbatim else _head(target), *spelled]) + "\n"


def _head(target: str) -> str:
    if re.search(_UNSPELLABLE_TARGET, target):
        _refuse(target)
    colon = " :" if target.endswith("&") else ":"  # `&:` would declare a group of targets.
    return _spell(target, special=" #:%") + colon


def _spell(path: str, special: str) -> str:
    """Escape a path for each of make's stages, from the last to the first."""
    drive, text = os.path.splitdrive(path.replace(os.sep, "/"))
    is_home = os.path.expanduser(name := str(Path(path))) != name  # noqa: PTH111
    if is_home or re.search(_UNSPELLABLE, text):
        _refuse(path)
    if re.search(r"[*?[]", text):  # Only a name with a wildcard is matched as a pattern.
        text = re.sub(r"[*?[\\]", r"\\\g<0>", text)
    text = _backslashed(text, special).replace("$", "$$")
    # Make looks for a semicolon both before and after it expands the line.
    text = _backslashed(_backslashed(text, ";"), ";")
    # An equals sign makes the line an assignment, unless it comes from a function.
    text = text.replace("=", "$(strip =)")
    return drive + (f"./{text}" if text in _DIRECTIVES else text)


def _refuse(path: str) -> NoReturn:
    raise UsageError(f"cannot write a make rule, as make has no way to spell {path!r}")


def _backslashed(text: str, characters: str) -> str:
    """Put a backslash before each of these characters, and double any that are there already."""
    return re.sub(rf"(\\*)([{characters}])", r"\1\1\\\2", text)
