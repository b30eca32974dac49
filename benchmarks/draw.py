"""Time whole draws on glslc and on Mesa llvmpipe in one run, and check that the pictures agree.

Needs what `compare.py` needs.

Both sides use every core and draw into float32 colour with a depth buffer. llvmpipe's time covers
the clear and the draw, without upload or read-back; glslc's covers the whole Python call.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import moderngl
import numpy as np
from workloads import best_ms

import glslc

SIZE = (1024, 768)
AGREEMENT = 0.995  # A pixel on an edge may go to either triangle.
VERTEX = """#version 450
uniform mat4 camera;
in vec3 position; in vec3 normal; in vec2 coord;
out vec3 n; out vec2 uv;
void main() { n = normal; uv = coord; gl_Position = camera * vec4(position, 1.0); }"""
FRAGMENT = """#version 450
uniform sampler2D albedo;
in vec3 n; in vec2 uv;
out vec4 color;
void main() {
    vec3 unit = normalize(n);
    float diffuse = max(dot(unit, vec3(0.48, 0.6, 0.64)), 0.0);
    float shine = pow(max(dot(unit, vec3(0.0, 0.6, 0.8)), 0.0), 24.0);
    color = vec4(texture(albedo, uv).rgb * (0.2 + diffuse) + shine, 0.25);
}"""
PATCH_SHADERS = {
    "vertex": """#version 450
in vec3 position; out vec3 corner;
void main() { corner = position; }""",
    "tess_control": """#version 450
layout(vertices = 4) out;
in vec3 corner[]; out vec3 point[];
float level(int a, int b) { return 90.0 / distance((corner[a] + corner[b]) / 2.0, vec3(0, 0, 3)); }
void main() {
    point[gl_InvocationID] = corner[gl_InvocationID];
    if (gl_InvocationID == 0) {
        vec4 levels = min(vec4(level(0, 2), level(0, 1), level(1, 3), level(2, 3)), 32.0);
        gl_TessLevelOuter = float[](levels.x, levels.y, levels.z, levels.w);
        gl_TessLevelInner = float[](max(levels.y, levels.w), max(levels.x, levels.z));
    }
}""",
    "tess_evaluation": """#version 450
layout(quads, fractional_even_spacing) in;
uniform mat4 camera;
in vec3 point[]; out vec3 n; out vec2 uv;
void main() {
    vec2 at = gl_TessCoord.xy;
    vec3 p = mix(mix(point[0], point[1], at.x), mix(point[2], point[3], at.x), at.y);
    vec2 s = sin(1.7 * p.xz), c = cos(1.7 * p.xz);
    p.y += 0.3 * s.x * c.y;
    n = vec3(-0.51 * c.x * c.y, 1.0, 0.51 * s.x * s.y);
    uv = p.xz / 16.0;
    gl_Position = camera * vec4(p, 1.0);
}""",
}
SPRITE_SHADERS = {
    "vertex": """#version 450
uniform mat4 camera;
in vec3 position; in vec3 normal; out vec3 facing;
void main() { facing = normal; gl_Position = camera * vec4(position, 1.0); }""",
    "geometry": """#version 450
layout(points) in;
layout(triangle_strip, max_vertices = 4) out;
in vec3 facing[]; out vec3 n; out vec2 uv;
void main() {
    for (int i = 0; i < 4; i++) {
        vec2 corner = vec2(i & 1, i >> 1);
        n = facing[0];
        uv = corner / 64.0;
        gl_Position = gl_in[0].gl_Position + vec4(corner * vec2(0.03, 0.04), 0.0, 0.0);
        EmitVertex();
    }
}""",
}
STAGES = {
    "vertex": "vert", "tess_control": "tesc", "tess_evaluation": "tese", "geometry": "geom",
    "fragment": "frag",
}  # fmt: skip
MODES = {"triangles": moderngl.TRIANGLES, "points": moderngl.POINTS, "patches": moderngl.PATCHES}
# Column by column: a right angle of view down -z, from 3 units back, seeing from 0.5 to 20.
CAMERA = np.float32([[0.75, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1.0513, -1], [0, 0, 2.1282, 3]])
_y, _x = np.mgrid[:512, :512] * (2 * np.pi / 512)
ALBEDO = np.uint8(128 + 100 * np.sin([3 * _x, 2 * _y, _x + _y, 0 * _x])).transpose(1, 2, 0).copy()


@dataclass
class Scene:
    position: np.ndarray
    normal: np.ndarray
    coord: np.ndarray
    indices: np.ndarray
    state: dict[str, object] = field(default_factory=lambda: {"depth_test": True})
    shaders: dict[str, str] = field(default_factory=lambda: {"vertex": VERTEX})


@dataclass
class Drawing:
    repeat: Callable[[], object]
    picture: np.ndarray


def surface(cells: int, shape: Callable[[np.ndarray, np.ndarray], list[np.ndarray]]) -> Scene:
    u, v = np.mgrid[: cells + 1, : cells + 1] / cells
    position = np.stack(shape(u, v), -1)
    normal = np.cross(*np.gradient(position * cells, axis=(0, 1)))
    corner = np.arange(u.size).reshape(u.shape)[:-1, :-1, None]
    indices = corner + np.array([0, cells + 1, 1, 1, cells + 1, cells + 2])
    return Scene(
        position.reshape(-1, 3), normal.reshape(-1, 3), np.stack([u, v], -1).reshape(-1, 2), indices
    )


def squares(rng: np.random.Generator, count: int, side: float) -> Scene:
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
    position = rng.uniform([-4, -3, -1], [3, 2, 0], (count, 1, 3)) + side * corners
    normal = np.repeat(rng.uniform(0.1, 1, (count, 3)), 4, 0)
    indices = 4 * np.arange(count)[:, None] + np.array([0, 1, 2, 2, 1, 3])
    return Scene(position.reshape(-1, 3), normal, np.tile(corners[:, :2], (count, 1)) / 4, indices)


def torus(rng: np.random.Generator) -> Scene:
    """A model of 72,200 triangles."""
    lobes = rng.integers(3, 8)

    def shape(u: np.ndarray, v: np.ndarray) -> list[np.ndarray]:
        a, b = 2 * np.pi * u, 2 * np.pi * v
        tube = 0.6 + 0.15 * np.sin(lobes * a)
        ring = 1.7 + tube * np.cos(b)
        return [ring * np.cos(a), ring * np.sin(a), tube * np.sin(b)]

    return surface(190, shape)


def terrain(rng: np.random.Generator) -> Scene:
    """A million triangles, most smaller than a pixel, some cut by the near plane."""
    k = rng.uniform(20, 40)
    return surface(
        708, lambda u, v: [16 * u - 8, 0.3 * np.sin(k * u) * np.cos(k * v) - 1, 4 - 16 * v]
    )


def layers(rng: np.random.Generator) -> Scene:
    """Large squares that hide each other."""
    return squares(rng, 200, 2.0)


def smoke(rng: np.random.Generator) -> Scene:
    """Small squares, blended in order."""
    scene = squares(rng, 20_000, 0.15)
    scene.state = {"blend": ("src_alpha", "one_minus_src_alpha")}
    return scene


def glass(rng: np.random.Generator) -> Scene:
    """Large squares, blended in order. Nearly all the work is the fragment shader's."""
    scene = squares(rng, 100, 2.0)
    scene.state = {"blend": ("src_alpha", "one_minus_src_alpha")}
    return scene


def patches(rng: np.random.Generator) -> Scene:
    """A terrain of 1,024 patches, each tessellated according to its distance."""
    scene = surface(32, lambda u, v: [16 * u - 8, 0 * u - rng.uniform(0.9, 1.1), 4 - 16 * v])
    scene.indices, scene.shaders = scene.indices[..., [0, 1, 2, 5]], PATCH_SHADERS
    scene.state |= {"mode": "patches", "patch_vertices": 4}
    return scene


def sprites(rng: np.random.Generator) -> Scene:
    """100,000 points, which a geometry shader turns into blended squares."""
    count = 100_000
    position = rng.uniform([-4, -3, -1], [4, 3, 0], (count, 3))
    state = {"mode": "points", "blend": ("src_alpha", "one_minus_src_alpha")}
    normal = rng.uniform(0.1, 1, (count, 3))
    return Scene(position, normal, position[:, :2], np.arange(count), state, SPRITE_SHADERS)


SCENES = {make.__name__: make for make in (torus, terrain, layers, smoke, glass, patches, sprites)}


def arrays(scene: Scene) -> tuple[dict[str, np.ndarray], np.ndarray]:
    names = re.findall(r"\bin vec\d (\w+)", scene.shaders["vertex"])
    inputs = {name: np.float32(getattr(scene, name)) for name in names}
    return inputs, np.int32(scene.indices).ravel()


def sources(scene: Scene) -> dict[str, str]:
    return scene.shaders | {"fragment": FRAGMENT}


def on_llvmpipe(gl: moderngl.Context, scene: Scene) -> Drawing:
    program = gl.program(**{f"{stage}_shader": text for stage, text in sources(scene).items()})
    program["camera"].write(CAMERA.tobytes())
    albedo = gl.texture(ALBEDO.shape[:2], 4, ALBEDO.tobytes())
    albedo.build_mipmaps()
    albedo.use()
    inputs, indices = arrays(scene)
    layout = [(gl.buffer(data), f"{data.shape[1]}f", name) for name, data in inputs.items()]
    mesh = gl.vertex_array(program, layout, gl.buffer(indices))
    color = gl.texture(SIZE, 4, dtype="f4")
    frame = gl.framebuffer(color, gl.depth_texture(SIZE))
    frame.use()
    # llvmpipe 22.3 draws garbage if one batch of patches makes more than 65,536 vertices.
    mode = scene.state.get("mode", "triangles")
    step = 32 * 4 if mode == "patches" else len(indices)
    gl.patch_vertices = scene.state.get("patch_vertices", 3)
    gl.enable_only(moderngl.BLEND if "blend" in scene.state else moderngl.DEPTH_TEST)

    def draw() -> None:
        frame.clear()
        for first in range(0, len(indices), step):
            mesh.render(MODES[mode], step, first=first)
        gl.finish()

    draw()
    return Drawing(draw, np.frombuffer(color.read(), "f4"))


def on_glslc(scene: Scene) -> Drawing:
    program = glslc.link(
        **{name: glslc.compile(text, STAGES[name]) for name, text in sources(scene).items()}
    )
    uniforms = {"camera": CAMERA, "albedo": glslc.Texture(ALBEDO, mipmaps=True)}
    inputs, indices = arrays(scene)

    def draw() -> np.ndarray:
        return program.draw(SIZE, inputs, uniforms=uniforms, indices=indices, **scene.state)

    return Drawing(draw, draw().ravel())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", nargs="*", default=SCENES, help=", ".join(SCENES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    arguments = parser.parse_args()
    timer = time.process_time if arguments.cpu_time else time.perf_counter
    gl = moderngl.create_standalone_context(backend="egl", require=450)
    print(gl.info["GL_RENDERER"], gl.info["GL_VERSION"])
    speedups, wrong = [], 0
    for name in arguments.scenes:
        scene = SCENES[name](np.random.default_rng(arguments.seed))
        rivals = on_llvmpipe(gl, scene), on_glslc(scene)
        peer, ours = best_ms(*[each.repeat for each in rivals], repeat=3, timer=timer)
        agree = np.isclose(*[each.picture for each in rivals], atol=2e-2).mean()
        wrong += agree < AGREEMENT
        speedups.append(peer / ours)
        times = f"llvmpipe {peer:7.1f} ms  glslc {ours:7.1f} ms"
        print(f"{name:8} {times}  {peer / ours:5.2f}x  agree {agree:.2%}", flush=True)
    mean = statistics.geometric_mean(speedups)
    print(f"geomean {mean:.2f}x llvmpipe, slowest {min(speedups):.2f}x, {wrong} disagree")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
