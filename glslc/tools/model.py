"""Feeds a model to a program, with a camera that frames it.

GLSL does not say which input is the position or which uniform the camera, so this goes by the
names that programs commonly use: `aPos`, `in_normal`, `u_modelViewProjection`, `ubo.proj`.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Base, Numeric, leaves
from glslc.tools.model_file import Model

Matrix = NDArray[np.float64]  # As [row][column].
FIELD_OF_VIEW = np.radians(40)  # Across the narrower side of the image.

# What each name means, once it is in lower case and has lost its prefix and its suffix.
_ATTRIBUTES = {
    "position": r"pos(ition)?|vert(ex)?",
    "normal": r"n|nor|norm(al)?|nrm",
    "uv": r"uv|st|(multi)?(tex|texture)?coord|tex",
    "color": r"col(ou?r)?",
}
_M, _V, _P = "(m|model|world)", "(v|view)", "(p|proj|projection|perspective)"
_CAMERA = {
    "model": _M,
    "view": _V,
    "projection": _P,
    "model_view": _M + _V,
    "view_projection": f"{_V}{_P}|{_P}{_V}",
    "whole": f"{_M}{_V}{_P}|{_P}{_V}{_M}",
    "normal": "n|normal",
    "eye": "(camera|cam|view|eye)(pos|position)|eye|camera",
}


class Camera(NamedTuple):
    """A view of the unit sphere, in degrees around the y axis and above the horizon."""

    azimuth: float
    elevation: float
    size: tuple[int, int]
    vulkan: bool

    def values(self) -> dict[str, Matrix]:
        """The value for each key of `_CAMERA`."""
        around, up = np.radians([self.azimuth, self.elevation])
        back = np.array([np.sin(around) * np.cos(up), np.sin(up), np.cos(around) * np.cos(up)])
        right = np.array([np.cos(around), 0, -np.sin(around)])
        distance = 1.05 / np.sin(FIELD_OF_VIEW / 2)
        view, projection = np.eye(4), self._projection(distance - 2, distance + 4)
        view[:3, :3], view[2, 3] = [right, np.cross(back, right), back], -distance
        turn = np.diag([0.0, 0, 0, 1])
        turn[:3, :3] = view[:3, :3]
        return {
            "model": np.eye(4),
            "view": view,
            "model_view": view,
            "projection": projection,
            "view_projection": projection @ view,
            "whole": projection @ view,
            "normal": turn,
            "eye": np.append(distance * back, 1),
        }

    def _projection(self, near: float, far: float) -> Matrix:
        x, y = min(self.size) / np.array(self.size) / np.tan(FIELD_OF_VIEW / 2)
        if self.vulkan:  # There y points down, and depth starts at 0.
            y, depth = -y, [far / (near - far), near * far / (near - far)]
        else:
            depth = [(far + near) / (near - far), 2 * near * far / (near - far)]
        return np.array([[x, 0, 0, 0], [0, y, 0, 0], [0, 0, *depth], [0, 0, -1, 0]])


def feed(
    model: Model, camera: Camera, variables: Collection[Variable], given: Collection[str]
) -> tuple[dict[str, NDArray[Any]], dict[str, NDArray[Any]]]:
    """Values for the inputs and uniforms among `variables`, except for the names in `given`."""
    values, roles = camera.values(), _camera_roles(variables)
    if not any(role == "model_view" for _, role in roles.values()):
        values["normal"] = np.eye(4)  # Such a shader lights in the world's space, not the eye's.
    uniforms = {
        path: (
            values[role].T[: type.columns, : type.rows]
            if type.is_matrix
            else values[role][: type.rows]
        )
        for path, (type, role) in roles.items()
        if path not in given and path.rpartition(".")[2] not in given
    }
    attributes = dict(model.attributes)
    if not any(type.columns == 4 for type, _ in roles.values()):  # It takes clip coordinates.
        points = np.pad(attributes["position"], [(0, 0), (0, 1)], constant_values=1)
        clip = points @ values["whole"].T
        attributes["position"] = clip[:, :3] / clip[:, 3:]
    free = [v for v in variables if v.storage is Storage.INPUT and v.name not in given]
    inputs = {
        variable.name: attributes[role][:, : variable.type.size]
        for role, variable in _attribute_roles(free).items()
    }
    return inputs, uniforms


def _role(name: str, patterns: dict[str, str]) -> str | None:
    word = name.rpartition(".")[2].lower().replace("_", "")
    prefix, suffix = "(gl|a|attr|i|in|u|v|vs|vertex|mat|matrix)??", "(0|s|in|mat|matrix)?"
    return next(
        (k for k, p in patterns.items() if re.fullmatch(f"{prefix}({p}){suffix}", word)), None
    )


def _floats(variables: Iterable[Variable]) -> list[tuple[str, Numeric]]:
    return [
        (path, type)
        for variable in variables
        for path, type in leaves(variable.type, variable.interface_name)
        if isinstance(type, Numeric) and type.base is Base.FLOAT
    ]


def _camera_roles(variables: Collection[Variable]) -> dict[str, tuple[Numeric, str]]:
    """If no name suggests a projection, a lone matrix of any name is taken for the whole camera."""
    uniforms = [v for v in variables if v.storage is Storage.UNIFORM]
    roles, others = {}, []
    for path, type in _floats(uniforms):
        role = _role(path, _CAMERA)
        is_square = type.rows == type.columns >= 3
        if role and (type.is_vector and type.rows >= 3 if role == "eye" else is_square):
            roles[path] = type, role
        elif type.columns == type.rows == 4:
            others.append((path, type))
    projects = any(role.endswith(("projection", "whole")) for _, role in roles.values())
    if len(others) == 1 and not projects:
        has_view = any(role.endswith("view") for _, role in roles.values())
        roles[others[0][0]] = others[0][1], "projection" if has_view else "whole"
    return roles


def _attribute_roles(inputs: list[Variable]) -> dict[str, Variable]:
    """If no name suggests the position, it goes to the first input, by location."""
    vectors = [v for v in inputs if isinstance(v.type, Numeric) and v.type.is_vector]
    vectors.sort(key=lambda variable: variable.qualifiers.layout.get("location") or 0)
    roles = {role: v for v in reversed(vectors) if (role := _role(v.name, _ATTRIBUTES))}
    if others := [variable for variable in vectors if variable not in roles.values()]:
        roles.setdefault("position", others[0])
    if "position" not in roles:
        raise UsageError("the vertex shader has no input that could take the model's positions")
    return roles
