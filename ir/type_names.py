"""The built-in type that each name stands for, such as `mat2x3` or `usampler2DArray`."""

import re
from functools import cache

from glslc.ir.types import VOID, Base, Opaque, Resource, Type, numeric

_MATRICES = [
    numeric(base, rows, columns)
    for base in Base
    if base.is_float
    for rows in range(2, 5)
    for columns in range(2, 5)
]
_NAMED: dict[str, Type] = {
    "void": VOID,
    "atomic_uint": Opaque("atomic_uint", Resource.COUNTER, Base.UINT),
    "sampler": Opaque("sampler", Resource.SAMPLER),
    "samplerShadow": Opaque("samplerShadow", Resource.SAMPLER, shadow=True),
    **{
        name: Opaque(name, Resource.TEXTURE, base, f"2D{samples}")
        for base in (Base.FLOAT, Base.INT, Base.UINT)
        for samples in ("", "MS")
        for name in [f"{base.prefix}subpassInput{samples}"]
    },
    **{str(numeric(base, rows)): numeric(base, rows) for base in Base for rows in range(1, 5)},
    **{
        name: matrix
        for matrix in _MATRICES
        for name in (str(matrix), f"{matrix.base.prefix}mat{matrix.columns}x{matrix.rows}")
    },
}
# GL_EXT_shader_explicit_arithmetic_types has a second name, with the width in it, for these.
_ALIASES = {
    "float32_t": "float", "float64_t": "double", "int32_t": "int", "uint32_t": "uint",
    "f32": "", "f64": "d", "i32": "i", "u32": "u",
}  # fmt: skip
_OPAQUE = r"([iu]?)(sampler|texture|image)(1D|2DRect|2DMS|2D|3D|Cube|Buffer)(Array)?(Shadow)?"


@cache
def named(name: str) -> Type | None:
    """The built-in type with this name, in any version of the language."""
    if name[3:6] in ("vec", "mat") and name[:3] in _ALIASES:
        name = _ALIASES[name[:3]] + name[3:]
    elif name.endswith("_t"):
        name = _ALIASES.get(name, name)
    match = None if name in _NAMED else re.fullmatch(_OPAQUE, name)
    if not match:
        return _NAMED.get(name)
    prefix, kind, dimension, arrayed, shadow = match.groups()
    if arrayed and dimension in ("3D", "2DRect", "Buffer"):
        return None
    if shadow and (prefix or kind != "sampler" or dimension in ("3D", "2DMS", "Buffer")):
        return None
    base = next(base for base in Base if base.prefix == prefix)
    resource = Resource.COMBINED if kind == "sampler" else Resource(kind)
    return Opaque(name, resource, base, dimension, bool(arrayed), bool(shadow))
