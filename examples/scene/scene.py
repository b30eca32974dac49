"""A scene in three passes: a shadow map, a lit and textured mesh, and blended particles.

python examples/scene/scene.py out.png
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import glslc

EYE, SUN = np.array([3.0, 2.4, 4.0]), np.array([-3.0, 6.0, 2.0])


def program(*names):
    return glslc.link(*[glslc.load(Path(__file__).with_name(name)) for name in names])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def camera(eye, aspect, near=2.0, far=12.0):
    """The matrix of a perspective view of the origin, as [column][row]."""
    back = unit(eye)
    right = unit(np.cross([0, 1, 0], back))
    view = np.eye(4)
    view[:3, :3], view[2, 3] = [right, np.cross(back, right), back], -np.linalg.norm(eye)
    depth = [(far + near) / (near - far), 2 * far * near / (near - far)]
    projection = [[2.4 / aspect, 0, 0, 0], [0, 2.4, 0, 0], [0, 0, *depth], [0, 0, -1, 0]]
    return (projection @ view).T


def surface(shape, cells, repeats):
    """The arguments of `draw` for a grid of triangles. `shape` gives its points and normals."""
    u, v = np.mgrid[: cells + 1, : cells + 1].reshape(2, -1, 1) / cells
    position, normal = shape(u, v)
    corners = np.arange(len(u)).reshape(cells + 1, -1)[:-1, :-1, None]
    indices = corners + np.array([0, 1, cells + 1, 1, cells + 2, cells + 1])
    inputs = {"position": position, "normal": normal, "uv": np.hstack([u, v]) * repeats}
    return {"inputs": inputs, "indices": indices}


def torus(u, v):
    outward = np.hstack([np.cos(2 * np.pi * u), 0 * u, np.sin(2 * np.pi * u)])
    normal = outward * np.cos(2 * np.pi * v) + np.sin(2 * np.pi * v) * (0, 1, 0)
    return outward + 0.35 * normal + (0, 0.2, 0), normal


def ground(u, v):
    return np.hstack([5 * u - 2.5, 0 * u - 0.8, 5 * v - 2.5]), (0, 1, 0)


def checks(one, other):
    tiles = np.array([[one, other], [other, one]], np.uint8)
    return glslc.Texture(tiles.repeat(32, 0).repeat(32, 1), srgb=True, mipmaps=True)


OBJECTS = [
    (surface(torus, 48, (8, 3)), checks((40, 110, 200), (235, 235, 235))),
    (surface(ground, 1, (5, 5)), checks((200, 190, 170), (150, 140, 125))),
]


def shadow_map(side, **how):
    """The depths as the sun sees them. The bias keeps a surface from shadowing itself."""
    target, caster = glslc.Framebuffer((side, side)), program("mesh.vert", "shadow.frag")
    for mesh, _ in OBJECTS:
        uniforms = {"camera": camera(SUN, 1)}
        caster.draw(target, **mesh, uniforms=uniforms, depth_test=True, depth_bias=(4, 64), **how)
    return target.depth


def render(size, depths, **how):
    """The picture, in sRGB. `how` may name an engine, or turn on checks."""
    target = glslc.Framebuffer(size, samples=4, format="srgb8_alpha8")
    target.clear(color=(0.01, 0.015, 0.04, 1))
    view = {"camera": camera(EYE, size[0] / size[1])}

    lit = program("mesh.vert", "lit.frag")
    shadows = glslc.Texture(depths, compare="less_equal", wrap="border", border=(1, 1, 1, 1))
    light = {"sunCamera": camera(SUN, 1), "toSun": unit(SUN), "eye": EYE, "shadowMap": shadows}
    for mesh, albedo in OBJECTS:
        uniforms = view | light | {"albedo": albedo}
        lit.draw(target, **mesh, uniforms=uniforms, depth_test=True, cull="back", **how)

    # The sparks are hidden by the mesh, but not by each other, and their light adds up.
    age = np.linspace(0, 1, 300)[:, None]
    turn = 2.4 * np.arange(len(age))[:, None]
    spiral = np.hstack([0.7 * age * np.cos(turn), 2.3 * age - 0.7, 0.7 * age * np.sin(turn)])
    return program("spark.vert", "spark.frag").draw(
        target,
        {"position": spiral, "age": age[:, 0]},
        view | {"imageHeight": size[1]},
        mode="points",
        depth_test=True,
        depth_write=False,
        blend=glslc.Blend("src_alpha", "one", source_alpha="zero"),
        **how,
    )


if __name__ == "__main__":
    image = render((1280, 720), shadow_map(2048))
    Image.fromarray(np.rint(255 * image[::-1]).astype(np.uint8)).save(sys.argv[1])
