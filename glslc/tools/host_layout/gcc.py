"""Asks GCC, where it is installed, to confirm the layout that libclang worked out.

The two differ in a few corners, such as aligned bit-fields. Every figure becomes a static
assertion, so GCC only checks syntax, and nothing is run.
"""

import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from glslc.tools.host_layout.c_types import CArray, CType, Record

_ONLY_ON_TARGET = """
#if defined __clang__ || !defined __x86_64__ || !defined __linux__
#error This is not GCC for x86-64 Linux.
#endif
"""
_REAL_TYPE_CLASS = 8  # What `__builtin_classify_type` gives for a floating-point value.


def disagreements(
    text: str, file: str, flags: Sequence[str], spelled: str, type: CType
) -> list[str] | None:
    """The sizes and offsets that GCC disputes, or None if GCC cannot compile the header."""
    if not (gcc := shutil.which("gcc")):
        return None
    on_disk = Path(file).is_file()
    command = [gcc, *(each.removesuffix("-header") if each[:2] == "-x" else each for each in flags)]
    command += ["-fsyntax-only", "-w", "-fno-access-control", *["-include", file] * on_disk, "-"]

    def errors(checks: str) -> str:
        source = f"{'' if on_disk else text}\n{_ONLY_ON_TARGET}{checks}"
        run = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
        return run.stderr.decode(errors="replace") if run.returncode else ""

    facts = list(_facts(type, f"(*({spelled} *)0)", spelled, set()))
    # A macro that is defined after a struct must not replace the name of one of its members.
    words = {word for _, about in facts for word in re.findall(r"(?<=\.)\w+", about)}
    checks = "".join(f"#undef {word}\n" for word in words - {"defined"})
    checks += "".join(
        f"typedef char glslc_fact_{number}[{fact} ? 1 : -1];\n"
        for number, (fact, _) in enumerate(facts)
    )
    if not (denied := errors(checks)):
        return []
    if errors(""):
        return None
    numbers = re.findall(r"glslc_fact_(\d+)", denied)
    return [facts[int(number)][1] for number in numbers] or ["its members"]


def _facts(type: CType, value: str, path: str, seen: set[int]) -> Iterator[tuple[str, str]]:
    """Conditions on an expression of this type, each with what it is about."""
    if not (isinstance(type, CArray) and type.length is None):
        yield f"sizeof({value}) == {type.size}", f"the size of '{path}'"
    if isinstance(type, CArray):
        yield from _facts(type.element, f"{value}[0]", f"{path}[0]", seen)
    elif not isinstance(type, Record):
        if type.size in (4, 8):
            is_real = f"__builtin_classify_type({value}) == {_REAL_TYPE_CLASS}"
            yield f"({is_real}) == {int(type.is_float)}", f"the type of '{path}'"
    elif id(type) not in seen:
        seen.add(id(type))
        for field in type.fields:
            if field.addressable:
                inner = f"{path}.{field.name}"
                offset = f"__builtin_offsetof(__typeof__({value}), {field.name})"
                yield f"{offset} == {field.offset}", f"the offset of '{inner}'"
                yield from _facts(field.type, f"{value}.{field.name}", inner, seen)
