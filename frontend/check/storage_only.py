"""The limits on 8- and 16-bit types in a shader that has only their storage extensions.

GL_EXT_shader_16bit_storage and its 8-bit twin let a block hold these types. A shader may copy such
a value, or convert it with a constructor. Anything more needs an extension for arithmetic.
"""

from glslc.frontend.check.context import Analysis
from glslc.frontend.check.features import Feature
from glslc.ir import versions
from glslc.ir.source import Location
from glslc.ir.types import Base, Numeric, Type, parts

_ARITHMETIC = {
    Base.FLOAT16: versions.FLOAT16,
    Base.INT16: versions.INT16,
    Base.UINT16: versions.INT16,
    Base.INT8: versions.INT8,
    Base.UINT8: versions.INT8,
}
_STORAGE = frozenset(["EXT_shader_16bit_storage", "EXT_shader_8bit_storage"])


def require_arithmetic(cx: Analysis, use: str, type: Type, at: Location) -> None:
    """Report a use that goes beyond storage. `use` leads up to the type, as in "a swizzle of"."""
    if _STORAGE.isdisjoint(cx.language.extensions):
        return
    for part in parts(type):
        needed = _ARITHMETIC.get(part.base) if isinstance(part, Numeric) else None
        if needed and not cx.language.has(needed):
            note = "the storage extensions only load, store and convert: compute in 32 bits"
            cx.require(Feature(f"{use} {type}", needed), at, note)
            return
