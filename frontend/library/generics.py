"""The generic type names of chapter 8 of the specification, and what they stand for.

A *family* is a list of bindings, each giving some of those names a meaning at once: where
`genFType` is vec3, `genIType` is ivec3. A declaration has an instance for every binding of every
family that its signature mentions.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from glslc.frontend.library.descriptor import AXES, ShapeFlag
from glslc.ir import type_names
from glslc.ir.types import CORE_BASES, Base, Opaque, numeric

Binding = Mapping[str, str]

WORD = re.compile(r"(\w+(?:<[\w,]+>)?)")
_OPAQUE = re.compile(r"\b(g|[iu]*)(sampler|texture|image)<([\w,]+)>")
_LETTERS = dict(zip("FIUB", CORE_BASES, strict=True))
_SIZES = (2, 3, 4)


def substitute(text: str, binding: Binding) -> str:
    pieces = WORD.split(text)
    return "".join(map(binding.get, pieces, pieces))


def instances(signature: str) -> list[tuple[str, tuple[Binding, ...]]]:
    """Each concrete form of a signature, with the bindings that make it, to be applied in order."""
    found: list[tuple[str, tuple[Binding, ...]]] = [(signature, ())]
    opaque = _OPAQUE.search(signature)
    words = WORD.findall(signature)
    for family in [list(_opaque_family(opaque))] if opaque else _families():
        if not family[0].keys().isdisjoint(words):
            found = [
                (substitute(text, binding), (*earlier, binding))
                for text, earlier in found
                for binding in family
            ]
            words = WORD.findall(found[0][0])
    return found


@cache
def _vector(base: Base, size: int) -> str:
    return str(numeric(base, min(size, 4)))


@cache
def _families() -> list[list[Binding]]:
    def any_of(name: str, letters: str) -> list[Binding]:
        return [{name: f"gen{letter}Type"} for letter in letters]

    return [
        any_of("genType", "FIUB"),
        any_of("genNumberType", "FIU"),
        any_of("genIntegerType", "IU"),
        any_of("genBitsType", "IUB"),
        [_vectors(n) for n in (1, *_SIZES)],
        [
            {f"{base.prefix}vec": _vector(base, n) for base in CORE_BASES}
            | {"u32vec": f"u32vec{n}"}
            for n in _SIZES
        ],
        [{"integer": "int"}, {"integer": "uint"}],
        [_matrices(columns, rows) for columns in _SIZES for rows in _SIZES],
    ]


def _vectors(size: int) -> Binding:
    """`genFType` and its like, and those that name a width, as `genI16Type` does."""
    binding = {f"gen{letter}Type": _vector(base, size) for letter, base in _LETTERS.items()}
    for letter, scalar in ("F", "float"), ("I", "int"), ("U", "uint"):
        for width in 8, 16, 32, 64:
            vector = f"{scalar[0]}{width}vec{size}"
            binding[f"gen{letter}{width}Type"] = vector if size > 1 else f"{scalar}{width}_t"
    return binding


def _matrices(columns: int, rows: int) -> Binding:
    names = ["vecR", "matCxR", *[f"mat{n}x{letter}" for n in _SIZES for letter in "CR"]]
    return {name: name.replace("C", str(columns)).replace("R", str(rows)) for name in names}


def _opaque_family(written: re.Match[str]) -> Iterator[Binding]:
    """The types in `gsampler<2D,3D>`, `iuimage<2D>` or `image<2D>`."""
    letters, kind, shapes = written.groups()
    for shape in shapes.split(","):
        for prefix in ("", "i", "u") if letters == "g" else letters or ("",):
            if isinstance(type := type_names.named(prefix + kind + shape), Opaque):
                binding = {written[0]: type.name, **_companions(type)}
                # A projective coordinate ends in its divisor, and may always be a vec4.
                shortest = _vector(Base.FLOAT, 4 if type.shadow else AXES[type.dimension] + 1)
                for size in dict.fromkeys([shortest, "vec4"]):
                    yield {**binding, "Projective": size}


@cache
def _companions(type: Opaque) -> Binding:
    """The types that go with a sampler or an image, and how its texels convert."""
    axes, cube = AXES[type.dimension], type.dimension == "Cube"
    location = axes + cube + type.arrayed
    flags = {
        ShapeFlag.ARRAYED: type.arrayed,
        ShapeFlag.CUBE: cube,
        ShapeFlag.RECTANGLE: type.dimension == "2DRect",
        ShapeFlag.SHADOW: type.shadow,
    }
    result = "float" if type.shadow else _vector(type.base, 4)
    is_float = type.base is Base.FLOAT
    return {
        "SHAPE": str(axes + sum(flag.value for flag, holds in flags.items() if holds)),
        "Location": _vector(Base.FLOAT, location),
        "Coord": _vector(Base.FLOAT, max(location + 1, 3) if type.shadow else location),
        "Gradient": _vector(Base.FLOAT, axes + cube),
        "Texel": _vector(Base.INT, min(location, 3)),
        "Offset": _vector(Base.INT, axes),
        "Size": _vector(Base.INT, axes + type.arrayed),
        "gscalar": str(type.base),
        "gvec4": _vector(type.base, 4),
        "Result": result,
        "AS_RESULT": result if is_float else f"floatBitsTo{type.base.title()}",
        "AS_BITS": "vec4" if is_float else f"{type.base}BitsToFloat",
    }
