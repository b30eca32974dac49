"""The built-in uniforms, as a new OpenGL context has them (OpenGL 4.6 compatibility, chapter 23).

OpenGL derives most matrices from three. So does glslc, for those that are not given themselves.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.types import Array, Base, numeric
from glslc.runtime.binding.values import pack

_MATRIX = re.compile(r"gl_(\w+?)Matrix(Inverse)?(Transpose)?")
_MAT4, _UNITS = numeric(Base.FLOAT, 4, 4), 8
_BLACK, _WHITE, _DARK, _LIGHT = [(grey, grey, grey, 1) for grey in (0, 1, 0.2, 0.8)]
_UNLIT = dict.fromkeys(["ambient", "diffuse", "specular"], _BLACK)
_OTHER_LIGHT = _UNLIT | {
    "position": (0, 0, 1, 0),
    "halfVector": (0, 0, 1, 1),
    "spotDirection": (0, 0, -1),
    "spotCutoff": 180,
    "spotCosCutoff": -1,
    "constantAttenuation": 1,
}
_EACH_FACE = {
    "Material": {"emission": _BLACK, "ambient": _DARK, "diffuse": _LIGHT, "specular": _BLACK},
    "LightModelProduct": {"sceneColor": (0.04, 0.04, 0.04, 1)},
    "LightProduct": [_UNLIT | {"diffuse": _LIGHT}] + [_UNLIT] * 7,
}
_POINT = ("size", "sizeMax", "fadeThresholdSize", "distanceConstantAttenuation")

# Whatever is left out starts as zero.
INITIAL: dict[str, object] = {
    "gl_DepthRange": {"far": 1, "diff": 1},
    "gl_NumSamples": 1,
    "gl_NormalScale": 1,
    "gl_Point": dict.fromkeys(_POINT, 1),
    "gl_Fog": dict.fromkeys(["density", "end", "scale"], 1),
    "gl_LightModel": {"ambient": _DARK},
    "gl_LightSource": [_OTHER_LIGHT | {"diffuse": _WHITE, "specular": _WHITE}] + [_OTHER_LIGHT] * 7,
    **{f"gl_{face}{name}": v for face in ("Front", "Back") for name, v in _EACH_FACE.items()},
    **{f"gl_{space}PlaneS": [(1, 0, 0, 0)] * _UNITS for space in ("Eye", "Object")},
    **{f"gl_{space}PlaneT": [(0, 1, 0, 0)] * _UNITS for space in ("Eye", "Object")},
}


def matrices(names: Iterable[str], uniforms: Mapping[str, object]) -> dict[str, NDArray[Any]]:
    """Those of these names that are matrices and are not given, worked out from what is."""
    found = {}
    for name in names:
        if name not in uniforms and (match := _MATRIX.fullmatch(name)):
            kind, inverse, transpose = match.groups()
            with np.errstate(all="ignore"):
                matrix = _matrix(kind, uniforms)
                matrix = _inverse(matrix) if inverse else matrix
            found[name] = matrix.swapaxes(-1, -2) if transpose else matrix
    return found


def _matrix(kind: str, uniforms: Mapping[str, object]) -> NDArray[Any]:
    """As [column][row], so a product is written backwards."""
    name, shape = f"gl_{kind}Matrix", (_UNITS, 4, 4) if kind == "Texture" else (4, 4)
    if name in uniforms:
        words = pack(Array(_MAT4, _UNITS) if kind == "Texture" else _MAT4, uniforms[name], name)
        return np.resize(words.view(np.float32), shape).astype(np.float64)
    if kind == "Normal":
        return _inverse(_matrix("ModelView", uniforms)[:3, :3]).T
    if kind == "ModelViewProjection":
        return np.asarray(_matrix("ModelView", uniforms) @ _matrix("Projection", uniforms))
    return np.broadcast_to(np.eye(4), shape)


def _inverse(matrix: NDArray[Any]) -> NDArray[Any]:
    """OpenGL leaves that of a singular matrix undefined. Here it is zero."""
    try:
        return np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return np.zeros_like(matrix)
