"""The flags of `glslc run` that say what linked stages draw, and with which state."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from glslc.api.shader import compilation_of, runnable_of
from glslc.cli.flags import number
from glslc.draw.framebuffer import Framebuffer
from glslc.frontend.library.descriptor import Compare
from glslc.ir.errors import UsageError
from glslc.runtime.arrays import read_array
from glslc.tools.running import Arrays, ShaderRun


def _words(text: str) -> list[str]:
    return text.split(",")


def _explained(read: Callable[[str], object]) -> Callable[[str], object]:
    """argparse hides the message of any error but its own."""

    def convert(text: str) -> object:
        try:
            return read(text)
        except UsageError as error:
            raise ArgumentTypeError(error) from None

    return convert


_numbers = _explained(lambda text: [number(word) for word in _words(text)])


# Each of these flags is the keyword of `Program.draw` with the same name.
_VERTICES: dict[str, dict[str, Any]] = {
    "mode": {"help": "points, lines, triangles, strip and so on"},
    "indices": {"type": _explained(read_array), "metavar": "NPY"},
    "instances": {"type": int, "metavar": "N"},
    "patch_vertices": {"type": int, "metavar": "N"},
    "patch_default_outer_level": {"type": _numbers, "metavar": "A,B,C,D"},
    "patch_default_inner_level": {"type": _numbers, "metavar": "A,B"},
}
_STATE: dict[str, dict[str, Any]] = {
    "depth_test": {"action": "store_true", "default": None, "help": "draw only what is nearest"},
    "depth_write": {"action": BooleanOptionalAction},
    "depth_bias": {"type": _numbers, "metavar": "FACTOR,UNITS"},
    "cull": {"metavar": "back|front"},
    "front_face": {"metavar": "ccw|cw"},
    "blend": {"type": _words, "metavar": "SOURCE,DESTINATION"},
    "viewport": {"type": _numbers, "metavar": "X,Y,W,H"},
    "scissor": {"type": _numbers, "metavar": "X,Y,W,H"},
    "color_mask": {"type": _numbers, "metavar": "R,G,B,A"},
    "point_size": {"type": float, "metavar": "PIXELS"},
    "line_width": {"type": float, "metavar": "PIXELS"},
}
_MODEL = ("mesh", "camera")
_FRAMEBUFFER = ("samples", "format", "clear")


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("drawing with linked stages").add_argument
    add("--mesh", metavar="FILE", help="draw a model, such as an OBJ, PLY, STL or glTF file")
    add("--camera", type=_numbers, metavar="AZIMUTH,ELEVATION", help="in degrees; 30,20 by default")
    add("--samples", type=int, metavar="N", help="samples for each pixel")
    add("--format", help="of the framebuffer, such as rgba8 or srgb8_alpha8")
    add("--clear", type=_numbers, metavar="R,G,B,A", help="the background")
    for keyword, options in (_VERTICES | _STATE).items():
        add(_flag(keyword), **options)
    add("--depth-func", dest="depth_test", metavar="COMPARISON", help="such as less_equal")


def _flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def with_comparison(arguments: Sequence[str]) -> list[str]:
    """Read `--depth-test less_equal` as `--depth-func less_equal`, as Python's keyword suggests."""
    names = [each.name.lower() for each in Compare]
    return [
        word.replace("test", "func", 1)
        if word.startswith("--depth-test=") or (word == "--depth-test" and following in names)
        else word
        for word, following in zip(arguments, [*arguments[1:], ""], strict=False)
    ]


def refuse_flags(flags: Namespace) -> None:
    """With one stage there is nothing to draw. `--depth-test` is allowed, for old scripts."""
    for keyword in _given(flags, *_MODEL, *_FRAMEBUFFER, *_VERTICES, *_STATE):
        if keyword != "depth_test":
            raise UsageError(f"{_flag(keyword)} needs a vertex and a fragment shader")


def _given(flags: Namespace, *keywords: str) -> dict[str, Any]:
    return {name: value for name in keywords if (value := getattr(flags, name)) is not None}


def capture(run: ShaderRun, inputs: Arrays, flags: Namespace, wants_image: bool) -> Arrays:
    """Without a fragment shader, the results are the outputs of the last stage."""
    for keyword in _given(flags, *_FRAMEBUFFER, *_STATE):
        raise UsageError(f"{_flag(keyword)} needs a fragment shader")
    if wants_image:
        raise UsageError("a picture needs a fragment shader")
    return run.capture(*_vertices(run, inputs, flags))


def draw(run: ShaderRun, inputs: Arrays, flags: Namespace, wants_all: bool) -> Arrays:
    inputs, vertices = _vertices(run, inputs, flags)
    state = {"depth_test": bool(flags.mesh)} | _given(flags, *_STATE)
    target = Framebuffer(run.size, **_given(flags, "samples", "format"))
    if flags.clear:
        target.clear(flags.clear)
    return run.draw(target, inputs, vertices | state, wants_all)


def _vertices(run: ShaderRun, inputs: Arrays, flags: Namespace) -> tuple[Arrays, dict[str, Any]]:
    """The inputs, and the keywords that make primitives of them. A model also sets uniforms."""
    keywords = _given(flags, "count", *_VERTICES)
    if run.program and run.program.tess_evaluation:
        keywords.setdefault("mode", "patches")
    if flags.mesh:
        from glslc.tools.model import Camera, feed
        from glslc.tools.model_file import read_model

        angles = flags.camera or [30, 20]
        if len(angles) != 2 or not np.isfinite(np.array(angles, float)).all():
            raise UsageError("--camera takes two angles in degrees, as in 30,20")
        model, vertex = read_model(flags.mesh), runnable_of(run.first)
        camera = Camera(
            angles[0], angles[1], run.size, compilation_of(run.first).module.follows_vulkan
        )
        variables = [*vertex.inputs.values(), *vertex.bindings.variables.values()]
        attributes, uniforms = feed(model, camera, variables, {*inputs, *run.uniforms})
        inputs, run.uniforms = attributes | inputs, uniforms | run.uniforms
        keywords.setdefault("indices", model.indices)
    return inputs, keywords
