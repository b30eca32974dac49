"""The fixed-function state of a draw, and the checking of what a user gives for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np

from glslc.frontend.library.descriptor import Compare
from glslc.ir.errors import UsageError
from glslc.ir.stage import ADVANCED_BLENDS, MAX_PATCH_VERTICES

E = TypeVar("E", bound=Enum)
Rectangle = tuple[float, ...]  # x, y, width and height.
MAX_VIEWPORTS = 16
MAX_COORDINATE = 1 << 15  # Of a viewport. Set-up is exact only within this.
MAX_BREADTH = 2048.0  # Of a point or a line, in pixels.
ONE_MINUS = 1  # The bit that tells a blend factor from its complement.

_COLORS = [
    f"{of}_{part}" for of in ("SRC", "DST", "CONSTANT", "SRC1") for part in ("COLOR", "ALPHA")
]
_FACTORS = [each for color in _COLORS for each in (color, f"ONE_MINUS_{color}")]
Factor = IntEnum("Factor", ["ZERO", "ONE", *_FACTORS, "SRC_ALPHA_SATURATE"], start=0)  # type: ignore[misc]
_BASIC_EQUATIONS = ["FUNC_ADD", "FUNC_SUBTRACT", "FUNC_REVERSE_SUBTRACT", "MIN", "MAX"]
Equation = IntEnum("Equation", [*_BASIC_EQUATIONS, *map(str.upper, ADVANCED_BLENDS)])  # type: ignore[misc]
Operation = IntEnum("Operation", "ZERO KEEP REPLACE INCR INCR_WRAP DECR DECR_WRAP INVERT", start=0)
Cull = IntEnum("Cull", "FRONT BACK FRONT_AND_BACK")  # A bit for each side.
Winding = IntEnum("Winding", {"CCW": 1, "CW": -1})  # The sign of the area, if y points up.
ShadeModel = IntEnum("ShadeModel", "SMOOTH FLAT")
Provoking = IntEnum("Provoking", "FIRST LAST")

_NUMBER = int, float, np.integer, np.floating
_SYNONYMS = {"triangle_strip": "strip", "triangle_fan": "fan"} | {
    name: f"func_{name}" for name in ("add", "subtract", "reverse_subtract")
}


@dataclass(frozen=True, slots=True)
class Blend:
    """How a fragment's colour, the source, is combined with the framebuffer's, the destination.

    The factors and equations are OpenGL's, in lower case and without `GL_`: "one_minus_src_alpha",
    "constant_color", "func_reverse_subtract", "max" and so on. Alpha is blended as the colour is,
    unless it is given its own. An advanced equation, such as "multiply", ignores the factors.
    Raises `UsageError`.
    """

    source: str = "one"
    destination: str = "zero"
    equation: str = "func_add"
    source_alpha: str | None = None
    destination_alpha: str | None = None
    alpha_equation: str | None = None
    constant: Sequence[float] = (0.0, 0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "constant", _numbers("constant", self.constant, "r, g, b, a"))
        blend_functions(self)
        is_advanced = self.equation in ADVANCED_BLENDS or self.alpha_equation in ADVANCED_BLENDS
        if is_advanced and self.alpha_equation not in (None, self.equation):
            raise UsageError("an advanced equation blends alpha too, so leave out alpha_equation")


@dataclass(frozen=True, slots=True)
class Stencil:
    """The stencil test, which passes where `reference <compare> stored`, both under `read_mask`.

    `fail`, `depth_fail` and `depth_pass` say what then happens to the bits of `write_mask`: "keep",
    "zero", "replace", "incr", "incr_wrap", "decr", "decr_wrap" or "invert". The buffer has 8 bits.
    Raises `UsageError`.
    """

    compare: str = "always"
    reference: int = 0
    fail: str = "keep"
    depth_fail: str = "keep"
    depth_pass: str = "keep"
    read_mask: int = 0xFF
    write_mask: int = 0xFF

    def __post_init__(self) -> None:
        StencilFace.of(self)


class BlendFunction(NamedTuple):
    source: Factor
    destination: Factor
    equation: Equation


def blend_functions(blend: Blend) -> tuple[BlendFunction, BlendFunction]:
    """The function for the colour, and the one for alpha."""

    def own(name: str, kind: type[E], default: E) -> E:
        return default if (value := getattr(blend, name)) is None else _named(name, value, kind)

    color = BlendFunction(
        _named("source", blend.source, Factor),
        _named("destination", blend.destination, Factor),
        _named("equation", blend.equation, Equation),
    )
    return color, BlendFunction(
        own("source_alpha", Factor, color.source),
        own("destination_alpha", Factor, color.destination),
        own("alpha_equation", Equation, color.equation),
    )


class StencilFace(NamedTuple):
    """A `Stencil` as numbers, in the order that `depth_stencil.glsl` has them."""

    comparison: Compare
    reference: int
    read_mask: int
    write_mask: int
    fail: Operation
    depth_fail: Operation
    depth_pass: Operation

    @classmethod
    def of(cls, stencil: Stencil) -> "StencilFace":
        for name in ("reference", "read_mask", "write_mask"):
            if not isinstance(value := getattr(stencil, name), Integral):
                raise UsageError(f"{name} must be an integer, not {value!r}")
        return cls(
            _named("compare", stencil.compare, Compare),
            min(max(int(stencil.reference), 0), 0xFF),  # Section 17.3.3.
            int(stencil.read_mask) & 0xFF,
            int(stencil.write_mask) & 0xFF,
            _named("fail", stencil.fail, Operation),
            _named("depth_fail", stencil.depth_fail, Operation),
            _named("depth_pass", stencil.depth_pass, Operation),
        )


class Mode(StrEnum):
    """How vertices are grouped into primitives."""

    POINTS = "points"
    LINES = "lines"
    LINE_STRIP = "line_strip"
    LINE_LOOP = "line_loop"
    TRIANGLES = "triangles"
    STRIP = "strip"
    FAN = "fan"
    QUADS = "quads"
    QUAD_STRIP = "quad_strip"
    LINES_ADJACENCY = "lines_adjacency"
    LINE_STRIP_ADJACENCY = "line_strip_adjacency"
    TRIANGLES_ADJACENCY = "triangles_adjacency"
    TRIANGLE_STRIP_ADJACENCY = "triangle_strip_adjacency"
    PATCHES = "patches"

    @property
    def triangles_per_primitive(self) -> int:
        return 2 if self in (Mode.QUADS, Mode.QUAD_STRIP) else 1


class Assembly(NamedTuple):
    """How vertices become primitives."""

    mode: Mode = Mode.TRIANGLES
    first_provokes: bool = False  # Whether flat varyings come from a primitive's first vertex.
    patch_vertices: int = 3
    levels: tuple[tuple[float, ...], ...] = ()  # Outer and inner, if there is no control shader.

    @classmethod
    def of(
        cls,
        mode: object,
        provoking_vertex: object,
        patch_vertices: object,
        outer_level: object,
        inner_level: object,
        vulkan: bool,
    ) -> "Assembly":
        """Check these keywords of `Program.draw`. Raises `UsageError`."""
        if provoking_vertex is None:
            provoking_vertex = "first" if vulkan else "last"
        count, most = patch_vertices, MAX_PATCH_VERTICES
        if not (isinstance(count, int | np.integer) and 1 <= count <= most):
            raise UsageError(f"patch_vertices must be an integer from 1 to {most}, not {count!r}")
        return cls(
            _named("mode", mode, Mode),
            _named("provoking_vertex", provoking_vertex, Provoking) is Provoking.FIRST,
            int(count),
            (
                _numbers("patch_default_outer_level", outer_level, "left, bottom, right, top"),
                _numbers("patch_default_inner_level", inner_level, "across, up"),
            ),
        )


@dataclass(frozen=True, slots=True)
class State:
    """All that decides which pixels a primitive changes, and how, apart from the shaders."""

    assembly: Assembly
    cull: Cull | None = None
    front_face: Winding = Winding.CCW
    depth_test: Compare | None = None
    depth_write: bool = False  # It is never set without a depth test.
    depth_bias: tuple[float, ...] = (0.0, 0.0)
    blend: Blend | None = None
    stencil: tuple[StencilFace, ...] = ()  # For front faces and back faces, if there is a test.
    viewports: tuple[Rectangle, ...] = ()  # By gl_ViewportIndex. Without any, it is the image.
    scissors: tuple[Rectangle, ...] = ()  # One for each viewport, or one for all, or none.
    color_mask: tuple[bool, ...] = (True,) * 4
    point_size: float = 1.0
    line_width: float = 1.0
    shade_model: ShadeModel = ShadeModel.SMOOTH
    two_sided: bool = False
    vulkan: bool = False  # Whether Vulkan's conventions hold, rather than OpenGL's.

    @classmethod
    def of(
        cls,
        assembly: Assembly,
        cull: object,
        front_face: object,
        depth_test: object,
        depth_write: object,
        depth_bias: object,
        blend: object,
        stencil: object,
        viewport: object,
        scissor: object,
        color_mask: object,
        point_size: object,
        line_width: object,
        shade_model: object,
        two_sided: object,
        vulkan: bool,
    ) -> "State":
        """Check the keywords of `Program.draw`. Raises `UsageError`."""
        if isinstance(depth_test, str):
            comparison: Compare | None = _named("depth_test", depth_test, Compare)
        else:
            is_tested = depth_test is not None and _flag("depth_test", depth_test)
            comparison = Compare.LESS if is_tested else None
        viewports = _rectangles("viewport", viewport, may_flip=vulkan)
        scissors = _rectangles("scissor", scissor, may_flip=False)
        if min(len(viewports), len(scissors)) > 1 and len(viewports) != len(scissors):
            raise UsageError(f"there are {len(viewports)} viewports but {len(scissors)} scissors")
        mask = _items("color_mask", color_mask, 4, "four bools")
        return cls(
            assembly,
            None if cull is None else _named("cull", cull, Cull),
            _named("front_face", front_face, Winding),
            comparison,
            _flag("depth_write", depth_write) and comparison is not None,
            (0.0, 0.0)
            if depth_bias is None
            else _numbers("depth_bias", depth_bias, "factor, units"),
            _blend(blend),
            _stencil(stencil),
            viewports,
            scissors,
            tuple([_flag("each of color_mask", each) for each in mask]),
            _breadth("point_size", point_size),
            _breadth("line_width", line_width),
            _named("shade_model", shade_model, ShadeModel),
            _flag("two_sided", two_sided),
            vulkan,
        )

    @property
    def writes_depth_or_stencil(self) -> bool:
        return self.depth_write or any(
            face.write_mask and {face.fail, face.depth_fail, face.depth_pass} != {Operation.KEEP}
            for face in self.stencil
        )


def _named(name: str, value: object, kind: type[E]) -> E:
    choices = {each.name.lower(): each for each in kind}
    if isinstance(value, str) and (found := choices.get(_SYNONYMS.get(value, value))) is not None:
        return found
    raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | np.bool_):
        raise UsageError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _items(name: str, value: object, count: int, wanted: str) -> list[Any]:
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(items, list | tuple) or len(items) != count:
        raise UsageError(f"{name} must be {wanted}, not {value!r}")
    return list(items)


def _numbers(name: str, value: object, parts: str) -> tuple[float, ...]:
    items = _items(name, value, parts.count(",") + 1, f"({parts})")
    if not all(isinstance(item, _NUMBER) and -1e38 < item < 1e38 for item in items):
        raise UsageError(f"{name} must be ({parts}) as finite numbers, not {value!r}")
    return tuple(map(float, items))


def _breadth(name: str, value: object) -> float:
    if not (isinstance(value, _NUMBER) and value > 0):
        raise UsageError(f"{name} must be a positive number of pixels, not {value!r}")
    return MAX_BREADTH if value > MAX_BREADTH else float(value)


def _rectangles(name: str, value: object, may_flip: bool) -> tuple[Rectangle, ...]:
    """No rectangle, one, or a list of them."""
    if value is None:
        return ()
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if not (
        isinstance(items, list | tuple)
        and items
        and isinstance(items[0], list | tuple | np.ndarray)
    ):
        items = [value]
    if len(items) > MAX_VIEWPORTS:
        raise UsageError(f"{name} may list up to {MAX_VIEWPORTS} rectangles, not {len(items)}")
    return tuple([_rectangle(name, item, may_flip) for item in items])


def _rectangle(name: str, value: object, may_flip: bool) -> Rectangle:
    """Vulkan lets a viewport have a negative height, which turns the picture over."""
    _, _, width, height = numbers = _numbers(name, value, "x, y, width, height")
    if width < 0 or (height < 0 and not may_flip):
        raise UsageError(f"{name} must not have a negative width or height, as {value!r} has")
    if name == "viewport" and max(map(abs, numbers)) > MAX_COORDINATE:
        raise UsageError(f"the numbers of a viewport must lie within ±{MAX_COORDINATE}: {value!r}")
    return numbers


def _blend(value: object) -> Blend | None:
    if value is None or isinstance(value, Blend):
        return value
    return Blend(*_items("blend", value, 2, "(source, destination) or a glslc.Blend"))


def _stencil(value: object) -> tuple[StencilFace, ...]:
    if value is None:
        return ()
    wanted = "a glslc.Stencil, or two for front and back faces"
    faces = [value] * 2 if isinstance(value, Stencil) else _items("stencil", value, 2, wanted)
    if not all(isinstance(face, Stencil) for face in faces):
        raise UsageError(f"stencil must be {wanted}, not {value!r}")
    return tuple(map(StencilFace.of, faces))
