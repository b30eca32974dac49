"""The commands that draw, dispatch and clear, and those that set the state for them."""

from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.api.shader import Shader, runnable_of
from glslc.draw.framebuffer import as_stored
from glslc.draw.state import MAX_VIEWPORTS, Mode
from glslc.runtime.binding.values import DTYPES, shape_of
from glslc.tools.shader_test.arguments import Arguments, Failure
from glslc.tools.shader_test.commands import COMMANDS, command
from glslc.tools.shader_test.resources import bind
from glslc.tools.shader_test.state import GLState

Attributes: TypeAlias = dict[int, NDArray[Any]]  # By location.

_MODES = {
    "GL_POINTS": Mode.POINTS,
    "GL_LINES": Mode.LINES,
    "GL_LINE_STRIP": Mode.LINE_STRIP,
    "GL_LINE_LOOP": Mode.LINE_LOOP,
    "GL_TRIANGLES": Mode.TRIANGLES,
    "GL_TRIANGLE_STRIP": Mode.STRIP,
    "GL_TRIANGLE_FAN": Mode.FAN,
    "GL_QUADS": Mode.QUADS,
    "GL_QUAD_STRIP": Mode.QUAD_STRIP,
    "GL_PATCHES": Mode.PATCHES,
    **{f"GL_{mode.name}": mode for mode in Mode if mode.endswith("adjacency")},
}
_SWITCHES = {"GL_DEPTH_TEST": "depth_test", "GL_VERTEX_PROGRAM_TWO_SIDE": "two_sided"}
_PLANES = {f"GL_CLIP_{kind}{i}": i for kind in ("PLANE", "DISTANCE") for i in range(8)}
_MAX_VERTICES = 1 << 24


@command("clear color")
def _clear_color(state: GLState, arguments: Arguments) -> None:
    state.clear_color = [arguments.real() if arguments else 0.0 for _ in range(4)]


@command("clear depth")
def _clear_depth(state: GLState, arguments: Arguments) -> None:
    state.clear_depth = arguments.real()


@command("clear")
def _clear(state: GLState, arguments: Arguments) -> None:
    if arguments:
        raise Failure("expected 'color', 'depth' or nothing after 'clear'")
    for image in state.target.colors.values():
        image[0] = as_stored(np.array(state.clear_color[: image.shape[-1]]), image.dtype)
        image[1:] = image[0]  # Whole rows copy much faster than single pixels.
    state.target.depth.fill(state.clear_depth)


@command("fb winsys")
def _draw_to_window(state: GLState, arguments: Arguments) -> None:
    state.texture_target = None


@command("memory barrier", "fbfetch barrier", "hint")
def _nothing_to_do(state: GLState, arguments: Arguments) -> None:
    """Every command ends before the next begins, and a hint may be ignored."""


def _switch(on: bool, state: GLState, arguments: Arguments) -> None:
    if arguments.accept("GL_PROGRAM_POINT_SIZE"):
        return  # gl_PointSize always counts.
    if name := next(filter(arguments.accept, _SWITCHES), None):
        state.drawing[_SWITCHES[name]] = on
    elif on:
        state.enabled_planes.add(arguments.choice(_PLANES))
    else:
        state.enabled_planes.discard(arguments.choice(_PLANES))


COMMANDS.update(enable=partial(_switch, True), disable=partial(_switch, False))


def _choose(keyword: str, state: GLState, arguments: Arguments) -> None:
    state.drawing[keyword] = arguments.word()


COMMANDS["shade model"] = partial(_choose, "shade_model")
COMMANDS["provoking vertex"] = partial(_choose, "provoking_vertex")


@command("clip plane")
def _clip_plane(state: GLState, arguments: Arguments) -> None:
    number = arguments.count(len(state.clip_planes) - 1)
    state.clip_planes[number] = arguments.reals(4)


@command("color")
def _color(state: GLState, arguments: Arguments) -> None:
    state.color = arguments.reals(4)


@command("ortho")
def _ortho(state: GLState, arguments: Arguments) -> None:
    width, height = state.target.size
    left, right, bottom, top = arguments.reals(4) if arguments else (0, width, 0, height)
    state.projection = _to_unit_cube([left, bottom, 1], [right, top, -1])


@command("frustum")
def _frustum(state: GLState, arguments: Arguments) -> None:
    left, right, bottom, top, near, far = arguments.reals(6)
    to_box = [[near, 0, 0, 0], [0, near, 0, 0], [0, 0, near + far, near * far], [0, 0, -1, 0]]
    state.projection = _to_unit_cube([left, bottom, -near], [right, top, -far]) @ np.array(to_box)


def _to_unit_cube(first: list[float], last: list[float]) -> NDArray[np.float64]:
    """The matrix that takes one corner of a box to (-1, -1, -1) and the other to (1, 1, 1)."""
    sides = np.subtract(last, first)
    if not (sides.all() and np.isfinite(sides).all()):
        raise Failure("the view volume is empty or infinite")
    matrix = np.diag([*2 / sides, 1])
    matrix[:3, 3] = -np.add(first, last) / sides
    return matrix


@command("compute")
def _compute(state: GLState, arguments: Arguments) -> None:
    if not isinstance(state.linked, Shader):
        raise Failure("there is no compute shader")
    groups = [arguments.count() for _ in "xyz"]
    state.linked.dispatch(groups, *bind(state), **state.settings())


@command("patch parameter vertices")
def _patch_vertices(state: GLState, arguments: Arguments) -> None:
    state.drawing["patch_vertices"] = arguments.count()


@command("patch parameter default level")
def _default_level(state: GLState, arguments: Arguments) -> None:
    name, count = arguments.choice({"outer": ("outer", 4), "inner": ("inner", 2)})
    state.drawing[f"patch_default_{name}_level"] = arguments.reals(count)


@command("viewport indexed")
def _viewport(state: GLState, arguments: Arguments) -> None:
    index = arguments.count(MAX_VIEWPORTS - 1)
    state.viewports[index] = arguments.reals(4)


def _draw_rectangle(state: GLState, arguments: Arguments, instances: int = 1) -> None:
    in_pixels, is_patch, textured = map(arguments.accept, ["ortho", "patch", "tex"])
    corners, locations = _corners(arguments), state.attribute_locations
    if in_pixels:
        corners[:, :2] = corners[:, :2] * 2 / state.target.size - 1
    arrays = dict.fromkeys(_position_inputs(state), corners)
    if textured:
        arrays |= dict.fromkeys(["piglit_texcoord", "gl_MultiTexCoord0"], _corners(arguments))
    attributes = {locations[name]: rows for name, rows in arrays.items() if name in locations}
    how = {"mode": Mode.PATCHES, "patch_vertices": 4} if is_patch else {"mode": Mode.STRIP}
    _draw(state, attributes, **how, count=4, instances=instances)


COMMANDS["draw rect"] = _draw_rectangle


@command("draw instanced rect")
def _draw_rectangles(state: GLState, arguments: Arguments) -> None:
    words = list(filter(arguments.accept, ["ortho", "patch"]))
    instances = arguments.count()
    _draw_rectangle(state, Arguments([*words, *[arguments.word() for _ in range(4)]]), instances)


def _corners(arguments: Arguments) -> NDArray[np.float64]:
    x, y, width, height = arguments.reals(4)
    return np.array([(x + i * width, y + j * height, 0, 1) for j in (0, 1) for i in (0, 1)])


def _position_inputs(state: GLState) -> list[str]:
    """The inputs that get a rectangle's corners: by name, location 0, or else the first read."""
    if named := [n for n in state.attribute_locations if n in ("piglit_vertex", "gl_Vertex")]:
        return named
    reads = runnable_of(state.program.vertex).executable.inputs
    asked = {v.name: v.qualifiers.layout.get("location") for v in state.slots if not v.builtin}
    first = [name for name, at in asked.items() if at == 0]
    return (first or [name for name, at in asked.items() if at is None and name in reads])[:1]


@command("draw arrays")
def _draw_arrays(state: GLState, arguments: Arguments) -> None:
    attributes, how = array_attributes(state, arguments)
    _draw(state, attributes, **how)


def array_attributes(state: GLState, arguments: Arguments) -> tuple[Attributes, dict[str, Any]]:
    """The vertex data by location, and the keywords that draw the range which the command names."""
    is_instanced = arguments.accept("instanced")
    mode, first, count = arguments.choice(_MODES), arguments.count(), arguments.count(_MAX_VERTICES)
    instances, attributes = arguments.count() if is_instanced else 1, {}
    for column, rows in state.vertex_data.items():
        if column.name not in state.attribute_locations:
            raise Failure(f"the vertex shader has no input '{column.name}'")
        if first + count > len(rows):
            raise Failure(f"there are only {len(rows)} rows of vertex data")
        attributes[state.attribute_locations[column.name] + column.offset] = rows
    indices = np.arange(first, first + count)
    return attributes, {"mode": mode, "indices": indices, "instances": instances}


def vertex_inputs(state: GLState, attributes: Attributes) -> dict[str, object]:
    """The inputs by name. A component with no array comes from (0, 0, 0, 1)."""
    inputs: dict[str, object] = {}
    for variable, slots in state.slots.items():
        if not variable.builtin or slots[0][0] in attributes:
            base = variable.type.bases[0]
            scalars = [_component(attributes, at, word // base.words) for at, word in slots]
            values = np.stack(
                np.broadcast_arrays(*scalars), axis=-1, dtype=DTYPES[base], casting="unsafe"
            )
            inputs[variable.name] = values.reshape(values.shape[:-1] + shape_of(variable.type))
        elif variable.name == "gl_Color":
            inputs[variable.name] = state.color
    return inputs


def _draw(state: GLState, attributes: Attributes, **how: Any) -> None:
    inputs = vertex_inputs(state, attributes)
    planes = {number: state.clip_planes[number] for number in sorted(state.enabled_planes)}
    how = {**state.drawing, **how, "clip_planes": planes, **state.settings()}
    if state.viewports:
        whole = 0, 0, *state.target.size
        how["viewport"] = [state.viewports.get(n, whole) for n in range(MAX_VIEWPORTS)]
    state.program.draw(state.target, inputs, *bind(state), **how)


def _component(attributes: Attributes, location: int, component: int) -> ArrayLike:
    rows = attributes.get(location)
    return rows[:, component] if rows is not None and component < rows.shape[1] else component // 3
