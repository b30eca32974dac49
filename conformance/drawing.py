"""Draw random geometry under random state with glslc and with Mesa's llvmpipe, and compare.

Usage: python conformance/drawing.py [--count N] [--seed N]

OpenGL lets rasterisers differ where they clip, where a line ends, and where two depths almost tie.
So a case fails only if more than one pixel in a hundred differs in colour, depth or stencil.
"""

import argparse
import ctypes
import sys
from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

import glslc

SIZE = 96, 64
TOLERANCE, OUTLIERS = 3 / 255, 0.01
DEPTH_TOLERANCE = 1 / 512  # Snapping a corner moves it this many pixels, and depth can be as steep.
VERTEX = """#version 450
in vec4 position, tint;
smooth out vec2 a; noperspective out float b; flat out float c;
void main() { a = tint.rg; b = tint.b; c = tint.a; gl_Position = position; }"""
FRAGMENT = """#version 450
smooth in vec2 a; noperspective in float b; flat in float c;
out vec4 color;
void main() { color = vec4(gl_FrontFacing ? a : a.yx, b, c); }"""


def numbered(names: str, first: int) -> dict[str, int]:
    return {name: first + n for n, name in enumerate(names.split())}


# OpenGL's number for each of our names.
MODES = numbered("points lines line_loop line_strip triangles strip fan", 0)
COMPARISONS = numbered("never less equal less_equal greater not_equal greater_equal always", 0x200)
FACTORS = (
    numbered("zero one", 0)
    | numbered("src_color one_minus_src_color src_alpha one_minus_src_alpha", 0x300)
    | numbered("dst_alpha one_minus_dst_alpha dst_color one_minus_dst_color", 0x304)
    | numbered("constant_color one_minus_constant_color constant_alpha", 0x8001)
)
EQUATIONS = numbered("add min max", 0x8006) | numbered("subtract reverse_subtract", 0x800A)
OPERATIONS = numbered("keep replace incr decr", 0x1E00) | numbered("incr_wrap decr_wrap", 0x8507)
OPERATIONS |= {"zero": 0, "invert": 0x150A}
FACES, WINDINGS = numbered("front back", 0x404), numbered("cw ccw", 0x900)
PROVOKING = numbered("first last", 0x8E4D)
SWITCHES = {
    "cull": 0xB44, "depth_test": 0xB71, "stencil": 0xB90, "blend": 0xBE2, "scissor": 0xC11,
    "depth_bias": 0x8037,
}  # fmt: skip
RENDERBUFFER, FRAMEBUFFER, DEPTH32F_STENCIL8, DEPTH_STENCIL = 0x8D41, 0x8D40, 0x8CAD, 0x821A
DEPTH_COMPONENT, STENCIL_INDEX, FLOAT, EVERY_BUFFER = 0x1902, 0x1901, 0x1406, 0x4500
FORMATS = {"rgba8": "f1", "rgba16f": "f2", "rgba32f": "f4"}
BACKGROUND, DEPTH, STENCIL = (0.2, 0.4, 0.6, 0.8), 0.75, 2

Images = list[NDArray[Any]]  # The colours, and without multisampling the depths and stencil values.


@dataclass
class Case:
    format: str
    samples: int
    inputs: dict[str, NDArray[np.float32]]
    state: dict[str, Any]  # Keywords of `Program.draw`.


def invent(seed: int) -> Case:
    rng = np.random.default_rng(seed)

    def pick(choices: Any) -> Any:
        return list(choices)[rng.integers(len(choices))]

    def sometimes(value: object) -> Any:
        return value if rng.random() < 0.4 else None

    def rectangle() -> list[int]:
        return [*rng.integers(0, 20, 2).tolist(), *rng.integers(30, 44, 2).tolist()]

    def face() -> glslc.Stencil:
        operations = [pick(OPERATIONS) for _ in range(3)]
        masks = pick([0xFF, 0x03]), pick([0xFF, 0x0E])
        return glslc.Stencil(pick([*COMPARISONS][1:]), pick(range(5)), *operations, *masks)

    mode, count = pick([*MODES, *["triangles"] * 5]), 30
    is_filled = MODES[mode] >= MODES["triangles"]
    points = rng.uniform(-1, 1, (count, 3))
    position = np.c_[points, np.ones(count)] * rng.uniform(0.5, 2, (count, 1))
    functions = [pick(each) for each in (FACTORS, FACTORS, EQUATIONS) * 2]
    state = {
        "mode": mode,
        "cull": sometimes(pick(FACES)),
        "front_face": pick(WINDINGS),
        "provoking_vertex": pick(PROVOKING),
        "depth_test": pick([False, "less", "less_equal", "greater", "not_equal", "always"]),
        "depth_write": rng.random() < 0.8,
        "depth_bias": sometimes((rng.uniform(-1, 1), 0)),
        "blend": sometimes(glslc.Blend(*functions, constant=rng.random(4))),
        "stencil": sometimes((face(), face())),
        "viewport": sometimes(rectangle()) or (0, 0, *SIZE),
        "scissor": sometimes(rectangle()),
        "color_mask": sometimes((rng.random(4) < 0.7).tolist()) or [True] * 4,
        "point_size": pick([1, 2, 3]),
    }
    tint, format = rng.random((count, 4), np.float32), pick(FORMATS)
    # Triangles cross the planes of the view volume, if `differing` could see a NaN in the format.
    position[:, :3] *= 1.3 if is_filled and format != "rgba8" else 0.9
    inputs = {"position": position.astype("f4"), "tint": tint}
    return Case(format, pick([1, 1, 4]) if is_filled else 1, inputs, state)


def on_glslc(program: glslc.Program, case: Case) -> Images:
    target = glslc.Framebuffer(SIZE, samples=case.samples, format=case.format)
    target.clear(BACKGROUND, DEPTH, STENCIL)
    color = program.draw(target, case.inputs, **case.state)
    return [color, target.depth, target.stencil] if case.samples == 1 else [color]


class Llvmpipe:
    """moderngl has no stencil buffer, so the state is set with OpenGL's own functions."""

    def __init__(self) -> None:
        self.context = moderngl.create_standalone_context(backend="egl", require=450)
        self.context.gc_mode = "auto"
        self.program = self.context.program(VERTEX, FRAGMENT)
        self.library = ctypes.CDLL("libGL.so.1")
        self.depth_stencil = ctypes.c_uint()
        self.call("GenRenderbuffers", 1, ctypes.byref(self.depth_stencil))

    def call(self, name: str, *arguments: Any) -> None:
        passed = [ctypes.c_float(each) if isinstance(each, float) else each for each in arguments]
        getattr(self.library, f"gl{name}")(*passed)

    def draw(self, case: Case) -> Images:
        context, samples, dtype = self.context, case.samples // 2 * 2, FORMATS[case.format]
        target = context.framebuffer(context.renderbuffer(SIZE, 4, samples=samples, dtype=dtype))
        resolved = context.framebuffer(context.renderbuffer(SIZE, 4, dtype=dtype))
        target.use()
        self.clear(samples)
        self.set_state(case.state)
        content = [(context.buffer(rows), "4f", name) for name, rows in case.inputs.items()]
        context.vertex_array(self.program, content).render(MODES[case.state["mode"]])
        tests = [] if samples else [self.read(DEPTH_COMPONENT), self.read(STENCIL_INDEX)]
        self.call("Disable", SWITCHES["scissor"])
        context.copy_framebuffer(resolved, target)
        color = np.frombuffer(resolved.read(components=4, dtype="f4"), np.float32)
        return [color.reshape(*SIZE[::-1], 4), *tests]

    def clear(self, samples: int) -> None:
        call = self.call
        call("BindRenderbuffer", RENDERBUFFER, self.depth_stencil)
        call("RenderbufferStorageMultisample", RENDERBUFFER, samples, DEPTH32F_STENCIL8, *SIZE)
        call(
            "FramebufferRenderbuffer", FRAMEBUFFER, DEPTH_STENCIL, RENDERBUFFER, self.depth_stencil
        )
        call("ColorMask", 1, 1, 1, 1)
        call("DepthMask", 1)
        call("StencilMask", 0xFF)
        call("ClearColor", *BACKGROUND)
        call("ClearDepthf", DEPTH)
        call("ClearStencil", STENCIL)
        call("Clear", EVERY_BUFFER)

    def set_state(self, state: dict[str, Any]) -> None:
        call = self.call
        for name, switch in SWITCHES.items():
            call("Enable" if state[name] else "Disable", switch)
        call("CullFace", FACES[state["cull"] or "back"])
        call("FrontFace", WINDINGS[state["front_face"]])
        call("ProvokingVertex", PROVOKING[state["provoking_vertex"]])
        call("DepthFunc", COMPARISONS[state["depth_test"] or "less"])
        call("DepthMask", state["depth_write"])
        call("PolygonOffset", *map(float, state["depth_bias"] or (0, 0)))
        call("Viewport", *state["viewport"])
        call("Scissor", *state["scissor"] or (0, 0, *SIZE))
        call("ColorMask", *state["color_mask"])
        call("PointSize", float(state["point_size"]))
        if blend := state["blend"]:
            factors = blend.source, blend.destination, blend.source_alpha, blend.destination_alpha
            call("BlendFuncSeparate", *[FACTORS[each] for each in factors])
            call(
                "BlendEquationSeparate", EQUATIONS[blend.equation], EQUATIONS[blend.alpha_equation]
            )
            call("BlendColor", *blend.constant)
        for face, test in zip(FACES.values(), state["stencil"] or (), strict=False):
            operations = [
                OPERATIONS[each] for each in (test.fail, test.depth_fail, test.depth_pass)
            ]
            call(
                "StencilFuncSeparate",
                face,
                COMPARISONS[test.compare],
                test.reference,
                test.read_mask,
            )
            call("StencilOpSeparate", face, *operations)
            call("StencilMaskSeparate", face, test.write_mask)

    def read(self, buffer: int) -> NDArray[np.float32]:
        image = np.empty(SIZE[::-1], np.float32)
        self.call("ReadPixels", 0, 0, *SIZE, buffer, FLOAT, ctypes.c_void_p(image.ctypes.data))
        return image


def differing(ours: Images, theirs: Images) -> int:
    """The number of pixels that differ in any of the images."""
    is_close = np.isclose(ours[0], theirs[0], rtol=TOLERANCE, atol=TOLERANCE)
    # llvmpipe 22.3 gives NaN for a noperspective varying of some clipped triangles.
    wrong = ~(is_close | np.isnan(theirs[0])).all(axis=2)
    for one, other in zip(ours[1:], theirs[1:], strict=True):
        wrong |= np.abs(one - other) > DEPTH_TOLERANCE
    return int(wrong.sum())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="that of the first case")
    arguments = parser.parse_args()
    program = glslc.link(glslc.compile(VERTEX, "vert"), glslc.compile(FRAGMENT, "frag"))
    llvmpipe, counts, limit = Llvmpipe(), [], OUTLIERS * SIZE[0] * SIZE[1]
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        case = invent(seed)
        counts.append(differing(on_glslc(program, case), llvmpipe.draw(case)))
        if counts[-1] > limit:
            described = f"{case.format}, {case.samples} samples, {case.state}"
            print(f"seed {seed}: {counts[-1]} pixels differ with {described}", flush=True)
    agreed = sum(count <= limit for count in counts)
    print(f"{agreed}/{len(counts)} agree, {counts.count(0)} of them in every pixel")
    print(f"{sum(counts)} of {len(counts) * SIZE[0] * SIZE[1]} pixels differ")
    return int(agreed < len(counts))


if __name__ == "__main__":
    sys.exit(main())
