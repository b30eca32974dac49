"""Reads a model file as one mesh, with trimesh."""

import io
import json
import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.documents import read_bytes
from glslc.ir.encoding import NOT_UTF8, is_utf16
from glslc.ir.errors import UsageError
from glslc.ir.limits import MODEL_BYTES

_STL_HEADER, _STL_TRIANGLE = 84, 50  # In bytes. The header ends with the number of triangles.


class Model(NamedTuple):
    """Triangles, centred on the origin and scaled to fill a sphere of radius 1."""

    attributes: dict[str, NDArray[Any]]  # "position", "normal", "uv" and "color".
    indices: NDArray[Any]


def read_model(path: str) -> Model:
    """Read any format that trimesh knows, such as OBJ, PLY, STL or glTF. Raises `UsageError`."""
    try:
        import trimesh
    except ImportError:
        raise UsageError("reading a model needs trimesh: pip install 'glslc[mesh]'") from None
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    format = trimesh.util.split_extension(Path(path).name).lower()
    content = read_bytes(Path(path), MODEL_BYTES)
    try:
        content = _tidied(content, format)
        beside = trimesh.resolvers.FilePathResolver(path)  # Finds the buffers of a .gltf file.
        with np.errstate(all="ignore"):
            return _model(trimesh.load_mesh(io.BytesIO(content), format, beside, process=False))
    except Exception as error:  # On a damaged file, the readers raise errors of any type.
        raise UsageError(f"cannot read {path}: {_reason(error, format)}") from None


def _tidied(content: bytes, format: str) -> bytes:
    """The file as trimesh expects it. It would skip a line with an indent or a byte order mark."""
    if not content:
        raise UsageError("it is empty")
    if format == "stl" and b"\0" in content[:_STL_HEADER]:
        count = int.from_bytes(content[_STL_HEADER - 4 : _STL_HEADER], "little")
        if len(content) < (size := _STL_HEADER + count * _STL_TRIANGLE):
            raise UsageError(f"it ends before the last of its {count:,} triangles")
        return content[:size]
    if format not in ("obj", "off", "stl", "gltf"):
        return content
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
    if is_utf16(text):
        raise UsageError(NOT_UTF8)
    if format == "gltf":
        json.loads(text)  # trimesh would hide the error, and look for another file.
    else:
        text = re.sub(r"(?m)^ +|#.*", "", text.replace("\t", " "))
    if format == "obj" and (face := re.search(r"(?m)^f.* 0\b", text)):
        line = text.count("\n", 0, face.start()) + 1
        raise UsageError(f"line {line} names vertex 0, but an OBJ file counts from 1")
    return text.encode()


def _model(mesh: Any) -> Model:
    points, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
    if not faces.size:
        raise UsageError("it has no triangles")
    if faces.min() < 0 or faces.max() >= len(points):
        raise UsageError(f"a face names a vertex that is not among its {len(points):,}")
    used = points[np.unique(faces)]
    centre = (used.min(axis=0) + used.max(axis=0)) / 2
    if not np.isfinite(radius := np.linalg.norm(used - centre, axis=1).max()):
        raise UsageError("it has a position that is not finite, or is too large")
    if not radius:  # trimesh reads compressed data as zeros.
        raise UsageError("all its vertices are at one point; if it is compressed, save it plainly")
    uv, has_colors = getattr(mesh.visual, "uv", None), mesh.visual.kind in ("vertex", "face")
    attributes = {
        "position": (points - centre) / radius,
        "normal": np.asarray(mesh.vertex_normals),
        "uv": np.zeros((len(points), 2)) if uv is None else np.asarray(uv),
        "color": mesh.visual.vertex_colors / 255 if has_colors else np.ones((len(points), 4)),
    }
    return Model(attributes, faces)


def _reason(error: Exception, format: str) -> str:
    match error:
        case UsageError():
            return str(error)
        case MemoryError():
            return "there is not enough memory"
        case NotImplementedError():
            return "its name must end in a format such as .obj, .ply, .stl or .glb"
        case ImportError():
            return f"trimesh needs another package for .{format} files: {error}"
        case OSError():
            return error.strerror or f"it needs the file {error}, which is missing"
    return f"it is damaged, or is not a .{format} file ({error})"
