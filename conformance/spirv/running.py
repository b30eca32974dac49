"""Runs our module and shaderc's on lavapipe, with the same inputs, and compares the results."""

import subprocess
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import glslc
from benchmarks import ggml_cases, lavapipe
from conformance import ggml
from conformance.portable import GROUPS, ROWS, invent_inputs
from conformance.spirv import drawing, stages
from glslc.api.program import link_by_stage
from tests.generator.shaders import generate_portable, sources

ENVIRONMENT = "vulkan1.2"
VERTICES = 12
# Rasterisers may snap a vertex otherwise, and so light other pixels at an edge or along a line.
STRAY_SHARE, TOLERANCE = 0.01, 0.01


@cache
def device() -> lavapipe.Device:
    return lavapipe.Device()


def both(shaderc: Path, text: str, stage: str, opt: int = 2) -> list[bytes]:
    """Our module, and then shaderc's."""
    command = [shaderc, f"--target-env={ENVIRONMENT}", f"-fshader-stage={stage}", "-", "-o", "-"]
    theirs = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True)
    return [
        glslc.compile(text, stage, target_env=ENVIRONMENT, opt=opt).emit("spirv"),
        theirs.stdout,
    ]


class Generated(NamedTuple):
    """A random integer shader to which GLSL gives one meaning. The level follows the seed."""

    name: str
    seed: int

    def problem(self, shaderc: Path) -> str:
        text, results = sources(generate_portable(self.seed))["comp"], []
        [inputs] = invent_inputs(self.seed, launches=1)
        for module in both(shaderc, text, "comp", self.seed % 3):
            arrays = [inputs, np.zeros((ROWS, 4), "i4")]
            run, copies = device().prepare(module, {}, (GROUPS, 1, 1), bytes(4), arrays)
            run()
            results.append(copies[1])
        rows = np.flatnonzero((results[0] != results[1]).any(axis=1))
        return f"{len(rows)} rows differ, from row {rows[0]}" if len(rows) else ""


class Kernel(NamedTuple):
    """One of ggml's kernels. It must agree with NumPy, and with shaderc's if that compiles it."""

    name: str
    make: Callable[[], ggml_cases.Case]
    folder: Path

    def problem(self, shaderc: Path) -> str:
        case = self.make()
        path, macros = self.folder / case.file, case.macros.split()
        shader = glslc.load(path, target_env=ENVIRONMENT, defines=macros)
        _, parameters = case.push_constants(shader)
        arrays, modules = case.arrays(), [shader.emit("spirv")]
        try:
            modules.append(lavapipe.spirv(shaderc, path, macros))
        except subprocess.CalledProcessError:
            print(f"{self.name}: shaderc refuses it, so it is compared with NumPy alone")
        results = []
        for module in modules:
            data = parameters.tobytes()
            run, copies = device().prepare(module, case.constants, case.groups, data, arrays)
            run()
            results.append(copies[case.output].astype("f8"))
        scale = np.abs(case.expected).max()
        errors = [np.abs(results[0] - x).max() / scale for x in (case.expected, *results[1:])]
        is_close = all(error <= case.tolerance for error in errors)
        return "" if is_close else f"the errors from NumPy and from shaderc are {errors}"


class Features(NamedTuple):
    """A shader with many built-ins. glslc's own run is the peer, as an old shaderc lacks some."""

    name: str
    opt: int

    def problem(self, shaderc: Path) -> str:
        path, size = Path(__file__).with_name("features.comp"), ggml_cases.SUBGROUP_SIZE
        shader = glslc.load(path, target_env=ENVIRONMENT, subgroup_size=size, opt=self.opt)
        arrays = [np.random.default_rng(0).random(80, "f4"), np.zeros(2048, "f4")]
        run, copies = device().prepare(shader.emit("spirv"), {}, (1, 1, 1), bytes(4), arrays)
        run()
        shader.dispatch(1, buffers=dict(enumerate(arrays)))
        wrong = np.flatnonzero(~np.isclose(copies[1], arrays[1], rtol=1e-4, atol=1e-4))
        return f"the results differ at words {wrong}" if len(wrong) else ""


class Draw(NamedTuple):
    """A textured mesh, whose colour is the expression `name`."""

    name: str

    def problem(self, shaderc: Path) -> str:
        vertices = both(shaderc, drawing.VERTEX, "vert")
        fragments = both(shaderc, drawing.FRAGMENT.replace("COLOUR", self.name), "frag")
        ours, theirs = [
            drawing.scene(device()).draw({"vert": vertex, "frag": fragment}, "triangle_strip", 4)[0]
            for vertex, fragment in zip(vertices, fragments, strict=True)
        ]
        if theirs.std(axis=(0, 1)).max() < 0.01:
            return "shaderc's picture is blank"
        difference = np.abs(ours - theirs).max()
        return "" if difference == 0 else f"the pictures differ by up to {difference}"


class Staged(NamedTuple):
    """A program with geometry or tessellation, by itself at -O0 and -O2 and then linked.

    Each picture must have the bits of shaderc's, and look like that of glslc's own `draw`.
    """

    name: str
    case: stages.Case

    def problem(self, shaderc: Path) -> str:
        case, texts = self.case, self.case.texts

        def picture(modules: Iterable[bytes]) -> NDArray[np.float32]:
            by_stage = dict(zip(texts, modules, strict=True))
            return drawing.scene(device()).draw(by_stage, case.mode, VERTICES, case.patch_vertices)

        plain, theirs = zip(*[both(shaderc, text, x, 0) for x, text in texts.items()], strict=True)
        shaders = [glslc.compile(text, x, target_env=ENVIRONMENT) for x, text in texts.items()]
        program = link_by_stage({shader.stage: [shader] for shader in shaders})
        expected = picture(theirs)
        if not (lit := np.count_nonzero(expected[..., 3])):
            return "shaderc's picture is blank"
        optimised = [[shader.emit("spirv") for shader in x] for x in (shaders, program.stages)]
        for how, modules in zip(["-O0", "-O2", "--link"], [plain, *optimised], strict=True):
            if difference := np.abs(picture(modules) - expected).max():
                return f"with {how} the pictures differ by up to {difference}"
        own = program.draw(
            glslc.Framebuffer((drawing.SIZE, drawing.SIZE), layers=drawing.TARGET_LAYERS),
            count=VERTICES,
            mode=case.mode,
            patch_vertices=case.patch_vertices,
            viewport=drawing.VIEWPORTS,
            blend=("one", "one"),
        )
        if not case.is_placed:  # Each point adds 1 to alpha.
            counts = own[..., 3].sum(), expected[..., 3].sum()
            return "" if counts[0] == counts[1] else f"the numbers of points differ: {counts}"
        stray = np.count_nonzero(np.abs(own - expected).max(axis=-1) > TOLERANCE)
        return f"glslc draws {stray} of {lit} pixels otherwise" if stray > STRAY_SHARE * lit else ""


def _kernels(flags: Namespace) -> list[Kernel]:
    ggml.fetch(flags.folder)
    return [Kernel(make.__name__, make, flags.folder) for make in ggml_cases.CASES]


JOBS = {
    "generated": lambda flags: [
        Generated(f"seed {n}", n) for n in range(flags.seed, flags.seed + flags.count)
    ],
    "ggml": _kernels,
    "builtins": lambda flags: [Features(f"-O{opt}", opt) for opt in range(3)],
    "draws": lambda flags: [Draw(colour) for colour in drawing.COLOURS],
    "stages": lambda flags: [Staged(case.name, case) for case in stages.CASES],
}
