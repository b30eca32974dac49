"""What each target can make of a file, to start its corpus from."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

import glslc
from glslc.ir.ssa.rules import algebra
from glslc.ir.stage import Stage
from glslc.tools.shader_test import parser

KIND_LINE = "//{}\n"  # The first line of an input names its stage, or its model format.
SIGNS = {
    "geom": "EmitVertex|max_vertices",
    "tesc": "gl_out|vertices =",
    "tese": "gl_TessCoord",
    "comp": "local_size",
    "vert": "gl_Position",
    "frag": "",
}
TOY_CODE = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p) + iTime; }"


def glsl_seeds(path: Path) -> Iterator[str]:
    if path.suffix == ".shader_test":
        for source in parser.read(path).sources:
            yield KIND_LINE.format(source.stage.value) + source.text
    elif path.suffix[1:] in [stage.value for stage in Stage]:
        yield KIND_LINE.format(path.suffix[1:]) + path.read_text(errors="replace")
    elif path.suffix == ".py":  # Most shaders for the newer stages and types are in tests.
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and re.search(
                r"(?s)void main.*}\s*$", text := str(node.value)
            ):
                stage = next(stage for stage, sign in SIGNS.items() if re.search(sign, text))
                yield KIND_LINE.format(stage) + "#version 450\n" * ("#version" not in text) + text
    elif path.name in ("accepted.txt", "rejected.txt"):
        for section in path.read_text().split("\n[")[1:]:
            dialect, _, lines = section.partition("]\n")
            version, stage, *rest = dialect.split()
            head = f"{KIND_LINE.format(stage)}#version {version}{' es' * ('es' in rest)}\n"
            yield from [head + line.partition("  => ")[0] for line in lines.splitlines()]


def ssa_seeds(path: Path) -> Iterator[str]:
    if path.suffix == ".ssa":
        yield from path.read_text().split("; ----")
    for text in glsl_seeds(path) if path.suffix != ".py" else ():
        stage, _, source = text[2:].partition("\n")
        yield glslc.compile(source, stage, opt=len(text) % 3).emit("ssa")


def rule_seeds(path: Path) -> Iterator[str]:
    if path.samefile(algebra.__file__):
        yield from [text for text in path.read_text().split('"') if ") -> " in text]


def files_named(pattern: str, path: Path) -> Iterator[str]:
    if path.match(pattern):
        yield path.read_text(errors="replace")


def models() -> Iterator[str]:
    import trimesh

    box = trimesh.creation.box()
    box.visual.vertex_colors, box.vertex_normals = (255, 0, 0, 255), box.vertices
    texts = {
        "obj": box.export(file_type="obj", include_normals=True),
        "off": box.export(file_type="off"),
        "stl": box.export(file_type="stl_ascii"),
        "ply": box.export(file_type="ply", encoding="ascii").decode(),
        "gltf": box.export(file_type="gltf", embed_buffers=True)["model.gltf"].decode(),
    }
    yield from [KIND_LINE.format(format) + text for format, text in texts.items()]
    yield "//obj\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 1\nvn 0 0 1\ng a\nf 1/1/1 2/2/1 -1/1/1\n"


def exports() -> Iterator[str]:
    sampler = {"filter": "mipmap", "wrap": "repeat", "vflip": "true", "srgb": "false"}
    for feed in "buffer", "keyboard", "music", "texture", "cubemap", "volume":
        inputs = [{"channel": 0, "type": feed, "id": 257, "filepath": "/a.png", "sampler": sampler}]
        tabs = [
            {"name": name, "type": name.split()[0].lower(), "code": TOY_CODE, "inputs": inputs}
            for name in ("Image", "Buffer A")
        ]
        tabs += [{"type": "common", "code": "const int N = 1;", "outputs": [{"id": None}]}]
        yield json.dumps({"Shader": {"renderpass": tabs}}, indent=1)


def wirings() -> Iterator[str]:
    yield '[image]\niChannel0 = "buffer_a"\n[buffer_a]\niChannel0 = "keyboard"\n'
    for type in "texture", "cubemap", "volume":
        state = f'type = "{type}"\nfilter = "nearest"\nwrap = "clamp"\nvflip = true\nsrgb = false'
        yield f'[image.iChannel0]\nsource = "a.png"\n{state}\n'
