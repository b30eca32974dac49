"""Chooses the C name of each block, structure and member: its own, unless C or C++ has taken it."""

import re
from collections.abc import Collection, Iterator, Sequence

from glslc.ir.layout import Layout
from glslc.ir.types import Array, Struct
from glslc.runtime.binding.blocks import BlockLayout, members

# The keywords of C and C++ that GLSL allows as names, and names that are commonly macros.
_WORDS = """
    alignas alignof and and_eq asm auto bitand bitor catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const_cast consteval constexpr constinit decltype
    delete double dynamic_cast enum explicit export extern friend goto inline long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict short signed sizeof static static_assert static_cast
    template this thread_local throw try typedef typeid typename typeof typeof_unqual union
    unsigned using virtual volatile wchar_t xor xor_eq _Alignas _Alignof _Atomic _Bool _Complex
    _BitInt _Generic _Imaginary _Noreturn _Pragma _Static_assert _Thread_local _Accum _Fract _Sat
    NULL assert errno far i386 int32_t linux near offsetof size_t uint32_t unix GLSLC_UNSIZED"""
_INTEGER = r"u?int(\d+|_least\d+|_fast\d+|ptr|max)"
_LIMITS = (
    r"(U?INT(\d+|_LEAST\d+|_FAST\d+|PTR|MAX)|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_(MIN|MAX|WIDTH)"
)
_RESERVED = re.compile(
    "|".join([*_WORDS.split(), _LIMITS, r"_(Float|Decimal)\d+x?", r"GLSLC_\w+_[\dA-F]{8}"])
)
# A member may share these names, but a struct may not.
_TYPES = re.compile(rf"({_INTEGER}|ptrdiff|max_align|nullptr)_t|std|main|final")
# The names that compilers and their headers use privately. Adding an underscore may give another.
_PRIVATE = re.compile(r"__(?!_*pad)\w*|_[A-Z\d]+_[A-Z\d_]*|_LP64")


def c_name(name: str, others: Collection[str] = (), is_type: bool = False) -> str:
    """A name that is taken gains an underscore, or more if `others` has that one."""
    if _PRIVATE.fullmatch(name):
        renamed = f"glsl{name}"
    elif _RESERVED.fullmatch(name) or (is_type and _TYPES.fullmatch(name)):
        renamed = f"{name}_"
    else:
        return name
    while renamed in others:
        renamed += "_"
    return renamed


def member_names(layout: Layout) -> dict[str, str]:
    """The C name of each member of a structure, in the order of their offsets."""
    return _distinct([name for name, _, _ in members(layout)], is_type=False)


def struct_names(blocks: Sequence[BlockLayout]) -> dict[str, str]:
    """The C name of each block, and of each structure within one."""
    names = [str(layout.type) for block in blocks for layout, _ in structures(block.layout)]
    return _distinct(names, is_type=True)


def structures(layout: Layout, repeated: bool = False) -> Iterator[tuple[Layout, bool]]:
    """Each structure within a layout, and whether it is an array's element."""
    if isinstance(layout.type, Array) and layout.element:
        yield from structures(layout.element, repeated=True)
    elif isinstance(layout.type, Struct):
        yield layout, repeated
        for _, member in layout.members:
            yield from structures(member)


def _distinct(names: list[str], is_type: bool) -> dict[str, str]:
    chosen, taken = {}, set(names)
    for name in dict.fromkeys(names):
        chosen[name] = c_name(name, taken, is_type)
        taken.add(chosen[name])
    return chosen
