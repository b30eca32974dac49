"""Model files are read however they were saved, or are refused with the cause."""

import json
import struct

import numpy as np
import pytest
import trimesh

from glslc import UsageError
from glslc.tools import model_file

# The last vertex is unused, so a reader that skipped a line would still find triangles.
OBJ = "v 7 0 0\nv 9 0 0\nv 8 1 0\nv 8 -1 0\nv 5 5 5\nf 1 2 3\nf 1 4 2\n"
CORNERS = [[[-1, 0, 0], [1, 0, 0], [0, 1, 0]], [[-1, 0, 0], [0, -1, 0], [1, 0, 0]]]
MESH = trimesh.Trimesh([*CORNERS[0], *CORNERS[1]], [[0, 1, 2], [3, 4, 5]], process=False)
STL, PLY = MESH.export(file_type="stl"), MESH.export(file_type="ply")
GLTF = MESH.export(file_type="gltf", embed_buffers=True)["model.gltf"]


def without_data():
    """As a file with Draco compression looks to a reader that lacks it."""
    model = json.loads(GLTF)
    for accessor in model["accessors"]:
        del accessor["bufferView"]
    return json.dumps(model).encode()


def nested(depth):
    """The mesh, mirrored by each of a chain of nodes."""
    model = json.loads(GLTF)
    model["nodes"] = [{"scale": [1, -1, 1], "children": [n + 1]} for n in range(depth)]
    model["nodes"].append({"mesh": 0})
    model["scenes"] = [{"nodes": [0]}]
    return json.dumps(model).encode()


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content)
        model = model_file.read_model(str(tmp_path / name))
        return model.attributes["position"][model.indices].tolist()

    return read


SAVED = {
    "mark.obj": OBJ.encode("utf-8-sig"),
    "latin.obj": f"# caf\xe9\n{OBJ}".encode("latin-1"),
    "mac.OBJ": OBJ.replace("\n", "\r").encode(),
    "tabs.obj": OBJ.replace(" ", "\t").encode(),
    "indented.obj": f"  {OBJ}".encode(),
    "comments.obj": OBJ.replace("\n", " # 0 1 2\n").encode(),
    "padded.stl": STL + b"\0\0",
    "nested.gltf": nested(2000),
    "mark.gltf": b"\xef\xbb\xbf" + GLTF,
}
REFUSED = {
    "empty.glb": (b"", "it is empty"),
    "wide.obj": (OBJ.encode("utf-16"), "UTF-16"),
    "zero.obj": (f"{OBJ}f 0 1 2".encode(), "line 8 names vertex 0"),
    "far.obj": (OBJ.replace("9", "1e308").encode(), "too large"),
    "flat.obj": (b"v 0 0\nv 1 0\nv 0 1\nf 1 2 3", "three coordinates"),
    "points.obj": (b"v 0 0 0", "no triangles"),
    "short.stl": (STL[:-1], "ends before the last of its 2 triangles"),
    "short.ply": (PLY[:-1], "damaged"),
    "text.ply": (MESH.export(file_type="ply", encoding="ascii")[:-8], "last of its 8 elements"),
    "index.ply": (PLY[:-4] + struct.pack("<i", -1), "not among its 6"),
    "deep.gltf": (b"[" * 200_000, "damaged"),
    "draco.gltf": (without_data(), "compressed|draco"),
    "alone.gltf": (MESH.export(file_type="gltf")["model.gltf"], r"needs the file .*\.bin"),
    "a.fbx": (b"?", "must end in a format"),
}


@pytest.mark.parametrize("name", SAVED)
def test_how_a_file_was_saved_does_not_matter(read, name):
    assert read(name, SAVED[name]) == CORNERS


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(read, name):
    content, message = REFUSED[name]
    with pytest.raises(UsageError, match=f"{name}: .*({message})"):
        read(name, content)


def test_the_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(model_file, "MODEL_BYTES", len(STL) - 1)
    with pytest.raises(UsageError, match="past the limit"):
        read("a.stl", STL)


def test_normals_are_the_files_or_else_are_weighted_by_angle(tmp_path):
    # At the origin, a right angle faces +z, and half of one faces +y.
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 0 1\nvn -1 0 0\nf 1N 2N 3N\nf 1N 4N 2N\n"
    for name, expected in ("", np.array([0, 1, 2]) / 5**0.5), ("//1", [-1, 0, 0]):
        (tmp_path / "a.obj").write_text(text.replace("N", name))
        normals = model_file.read_model(str(tmp_path / "a.obj")).attributes["normal"]
        np.testing.assert_allclose(normals[0], expected, atol=1e-12)


def test_a_vertex_takes_the_mean_colour_of_its_faces(tmp_path):
    corners, faces = [*CORNERS[0], [0, -1, 0]], [[0, 1, 2], [0, 3, 1]]
    colors = [[255, 0, 0, 255], [0, 0, 255, 255]]
    trimesh.Trimesh(corners, faces, face_colors=colors, process=False).export(tmp_path / "a.ply")
    found = model_file.read_model(str(tmp_path / "a.ply")).attributes["color"]
    assert found.tolist() == [[0.5, 0, 0.5, 1], [0.5, 0, 0.5, 1], [1, 0, 0, 1], [0, 0, 1, 1]]


def test_a_scene_places_each_copy_of_a_mesh_and_a_mirror_keeps_it_facing_out(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(MESH, transform=trimesh.transformations.translation_matrix([0, 0, 2]))
    scene.add_geometry(MESH, transform=np.diag([1, 1, -1, 1]))
    scene.export(tmp_path / "a.glb")
    attributes, faces = model_file.read_model(str(tmp_path / "a.glb"))
    a, b, c = attributes["position"][faces].swapaxes(0, 1)
    outward = np.sign(a * [0, 0, 1])
    assert sorted(outward[:, 2]) == [-1, -1, 1, 1]
    assert (np.sign(np.cross(b - a, c - a)) == outward).all()
    assert (attributes["normal"][faces[:, 0]] == outward).all()


@pytest.mark.parametrize(("given", "uv"), [("1", [1, 0]), ("1 2", [1, 2]), ("1 2 3", [1, 2])])
def test_there_are_always_two_texture_coordinates(tmp_path, given, uv):
    (tmp_path / "a.obj").write_text(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt {given}\nf 1/1 2/1 3/1\n")
    assert model_file.read_model(str(tmp_path / "a.obj")).attributes["uv"].tolist() == [uv] * 3
