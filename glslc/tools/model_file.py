"""Reads a model file as one mesh, with trimesh."""

import io
import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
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
    """Triangles. `read_model` centres them, and scales them to fill a sphere of radius 1."""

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
            return _model(trimesh.load_scene(io.BytesIO(content), format, beside, process=False))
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
    if format == "ply" and re.search(rb"^\S*ply\s+format ascii", content):
        header, _, body = content.partition(b"end_header")
        count = sum(map(int, re.findall(rb"(?m)^element \S+ +(\d+)", header)))
        if len(body.strip().splitlines()) < count:  # trimesh would give the faces that there are.
            raise UsageError(f"it ends before the last of its {count:,} elements")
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


def _model(scene: Any) -> Model:
    """trimesh can join a scene's meshes, but it drops their normals and moves their `uv`."""
    meshes = _instances(scene)
    parts = [_placed(mesh, matrix) for mesh, matrix in meshes if len(getattr(mesh, "faces", ()))]
    if not parts:
        raise UsageError("it has no triangles")
    starts = np.cumsum([0] + [len(part.attributes["position"]) for part in parts[:-1]])
    faces = np.vstack([part.indices + start for part, start in zip(parts, starts, strict=True)])
    joined = {key: np.vstack([p.attributes[key] for p in parts]) for key in parts[0].attributes}
    used = joined["position"][np.unique(faces)]
    centre = (used.min(axis=0) + used.max(axis=0)) / 2
    if not np.isfinite(radius := np.linalg.norm(used - centre, axis=1).max()):
        raise UsageError("it has a position that is not finite, or is too large")
    if not radius:  # trimesh reads compressed data as zeros.
        raise UsageError("all its vertices are at one point; if it is compressed, save it plainly")
    return Model(joined | {"position": (joined["position"] - centre) / radius}, faces)


def _instances(scene: Any) -> Iterator[tuple[Any, NDArray[Any]]]:
    """Each mesh with its matrix. Asking trimesh for one takes time cubic in the node's depth."""
    children = defaultdict(list)
    for parent, child, edge in scene.graph.to_edgelist():
        children[parent].append((child, edge))
    nodes = [(scene.graph.base_frame, np.eye(4))]
    for node, outer in nodes:
        for child, edge in children.pop(node, ()):  # Popped, so that a circle ends.
            nodes.append((child, matrix := outer @ edge.get("matrix", np.eye(4))))
            if "geometry" in edge:
                yield scene.geometry[edge["geometry"]], matrix


def _placed(mesh: Any, matrix: NDArray[Any]) -> Model:
    """One mesh, where the scene puts it."""
    points, faces, linear = np.asarray(mesh.vertices), np.asarray(mesh.faces), matrix[:3, :3]
    if points.shape[1:] != (3,) or faces.shape[1:] != (3,):
        raise UsageError("each vertex needs three coordinates, and each face three vertices")
    if faces.min() < 0 or faces.max() >= len(points):
        raise UsageError(f"a face names a vertex that is not among its {len(points):,}")
    normals = _normals(mesh) @ np.linalg.pinv(linear)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    attributes = {
        "position": points @ linear.T + matrix[:3, 3],
        "normal": normals / np.where(lengths, lengths, 1),
        "uv": _uv(mesh),
        "color": _colors(mesh),
    }
    for name, values in attributes.items():
        if values.ndim != 2 or len(values) != len(points):
            raise UsageError(f"it does not have one {name} for each vertex")
    return Model(attributes, faces[:, ::-1] if np.linalg.det(linear) < 0 else faces)


def _normals(mesh: Any) -> NDArray[Any]:
    """The file's normals, or else those of the faces around each vertex, weighted by angle."""
    if "vertex_normals" in mesh._cache:
        return np.asarray(mesh.vertex_normals)
    return _summed(mesh, mesh.face_angles[..., None] * mesh.face_normals[:, None])


def _uv(mesh: Any) -> NDArray[Any]:
    """An OBJ file may give one, two or three texture coordinates."""
    if (uv := getattr(mesh.visual, "uv", None)) is None:
        return np.zeros((len(mesh.vertices), 2))
    return np.pad(np.asarray(uv), [(0, 0), (0, 2)])[:, :2]


def _colors(mesh: Any) -> NDArray[Any]:
    if mesh.visual.kind == "vertex":
        return np.asarray(mesh.visual.vertex_colors / 255)
    if mesh.visual.kind == "face":
        counts = np.maximum(_summed(mesh, np.ones(1)), 1)
        return np.asarray(_summed(mesh, mesh.visual.face_colors[:, None] / 255) / counts)
    return np.ones((len(mesh.vertices), 4))


def _summed(mesh: Any, corners: NDArray[Any]) -> NDArray[Any]:
    """For each vertex, the sum of the `[face][corner]` vectors that meet at it.

    Without SciPy, trimesh takes quadratic time over this for normals, and fails for colours.
    """
    sums = np.zeros((len(mesh.vertices), corners.shape[-1]))
    np.add.at(sums, np.asarray(mesh.faces), corners)
    return sums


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
        case FileNotFoundError():
            return f"it needs the file {error.filename or error}, which is missing"
        case OSError() if error.strerror:
            return error.strerror
    return f"it is damaged, or is not a .{format} file ({error})"
