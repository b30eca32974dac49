"""Run a shader on the CPU, and print its outputs as a table or save them.

glslc run plasma.frag --size 640x480 -u time=1.5 -o out.png
glslc run scale.vert --input position=0,0,1 --input position=1,2,3
glslc run sum.comp --groups 4 --buffer Values=in.npy -o out.npz
glslc run mesh.vert mesh.frag --mesh teapot.obj --samples 4 -o out.png
glslc run shadertoy-export.json --frames 100 --fps 25 -o out.gif
"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.api.program import join
from glslc.api.shader import Shader, compilation_of, runnable_of
from glslc.cli import animation, drawing, toy
from glslc.cli.compile import link_files
from glslc.cli.faults import marking, mention_not_finite, plain_warnings
from glslc.cli.flags import (
    assignments,
    compile_files,
    new_parser,
    number,
    number_or_name,
    parse_with_files,
    remark,
)
from glslc.cli.output import write
from glslc.cli.results import encode
from glslc.compiler import shadertoy
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.stage import Stage
from glslc.runtime.arrays import read_array
from glslc.runtime.binding.names import root_of
from glslc.runtime.pictures import read_picture
from glslc.tools.running import Arrays, ShaderRun, as_rows, blank_images, resolutions

DEFAULT_SIZE = (256, 256)
MODELS = (".obj", ".ply", ".stl", ".gltf", ".glb")
FLAGS = {
    "`inputs`": "--input",
    "`uniforms`": "--texture",
    "`buffers`": "--buffer",
    "`count`": "--count",
}


def make_parser() -> ArgumentParser:
    parser = new_parser("run", __doc__)
    add = parser.add_argument

    def repeated(*names: str, metavar: str, help: str) -> None:
        add(*names, action="append", default=[], metavar=metavar, help=help)

    add("files", nargs="+", metavar="FILE", help="one shader, a program's, or a Shadertoy project")
    add("--size", metavar="WxH", help="render an image of this size")
    add("--region", metavar="X,Y,W,H", help="render only this part of the image")
    repeated(
        "-u", "--uniform", metavar="NAME=V,V…", help="set a uniform, from numbers or a .npy file"
    )
    repeated("--input", metavar="NAME=V,V…", help="rows of an input, as numbers or a .npy file")
    repeated(
        "--texture",
        metavar="NAME=PNG",
        help="bind a picture or a .npy file to a sampler or an image",
    )
    repeated(
        "--buffer", metavar="NAME=NPY", help="bind a .npy file, which is not changed, to a block"
    )
    add("--groups", default="1", metavar="X,Y,Z", help="the work groups of a compute shader")
    add("--count", type=int, help="the number of invocations, if no input sets it")
    add("--link", action="store_true", help="accepted; several stages are always linked")
    add("--ignore-unknown", action="store_true", help="skip uniforms and buffers that it lacks")
    add("--watch", action="store_true", help="run again whenever an input changes")
    add("--engine", choices=["jit", "interpreter"], default="jit")
    add("--threads", type=int)
    add("--timeout", type=float, metavar="SECONDS")
    add("--check", action="store_true", help="report undefined behaviour, NaNs and races")
    add("--until-finding", action="store_true", help="end the trace at its first fault")
    add("--checks", metavar="A,B", help="report only these faults, such as index,race; or visible")
    add("--mark", metavar="PNG", help="check, and write a picture that marks the pixels at fault")
    add("--trace", metavar="X,Y", help="list the lines that one pixel, row or invocation runs")
    add("-o", dest="output", metavar="FILE", help="a .png, .gif, .webp, .npy or .npz file")
    animation.add_flags(parser)
    drawing.add_flags(parser)
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = parse_with_files(make_parser(), drawing.with_comparison(arguments))
    suffix = animation.suffix_of(flags)
    if suffix not in (None, ".npy", ".npz", *animation.PICTURES):
        raise UsageError(f"-o takes a .png, .gif, .webp, .npy or .npz file, not '{flags.output}'")
    if model := next((each for each in flags.files if each.lower().endswith(MODELS)), None):
        raise UsageError(f"'{model}' is a model, not a shader: give it with --mesh")
    if toy.is_project(flags.files):
        drawing.refuse_flags(flags)
        values = {name: parse_values(text) for name, text in assignments(flags.uniform, "-u")}
        toy.run(flags, size_of(flags), values, settings_of(flags))
        return 0
    if flags.mark and not flags.mark.lower().endswith(".png"):
        raise UsageError(f"--mark takes a .png file, not '{flags.mark}'")
    shaders = compile_files(flags.files, flags, optimise=len(flags.files) == 1)
    if (flags.region or flags.mark) and any(
        each.stage not in (None, Stage.FRAGMENT) for each in shaders
    ):
        raise UsageError("--region and --mark are for a fragment shader that renders by itself")
    top_first = compilation_of(shaders[-1]).module.follows_vulkan
    is_pixel = shaders[-1].stage is Stage.FRAGMENT and "," in (flags.trace or "")
    try:
        with (
            tracing(flags, shaders) if flags.trace else nullcontext(),
            marking(flags.mark, top_first),
            plain_warnings(),
        ):
            run = prepare(shaders, flags)
            if animation.is_wanted(flags):
                animation.animate(run, flags, partial(execute, run, flags))
                return 0
            wants_all = suffix in (None, ".npz") and not flags.trace
            results = execute(
                run, flags, suffix == ".png" or is_pixel or bool(flags.mark), wants_all
            )
    except UsageError as error:  # Name the flag, not the argument in Python.
        message = re.sub(r"in (`\w+`)", lambda at: f"with {FLAGS.get(at[1], at[1])}", str(error))
        raise UsageError(message) from None
    if suffix == ".png" and shadertoy.is_completed(compilation_of(run.last).module):
        for image in results.values():
            image[..., 3] = 1  # Shadertoy shows every pixel as opaque.
    if suffix == ".npz":
        results = run.named_buffers | results
    corner = (run.region or (0, 0))[:2]
    if flags.output or not flags.trace:
        write(flags.output or "-", encode(results, suffix, run.is_image, top_first, corner))
    if suffix == ".png":
        for image in results.values():
            mention_not_finite(image, corner, arguments, flags.output, run.is_image)
    return 0


@contextmanager
def tracing(flags: Namespace, shaders: list[Shader]) -> Iterator[None]:
    """The trace is printed even if the run fails, since it shows why."""
    from glslc.debug.trace import LoneTrace, Trace

    invocation, is_draw = flags.trace, len({shader.stage for shader in shaders} - {None}) > 1
    wants_findings = (flags.check or flags.checks) and not flags.until_finding
    kind = Trace if flags.output or flags.mark or wants_findings or is_draw else LoneTrace
    if not re.fullmatch(r"\d{1,9}(,\d{1,9}){0,2}", invocation):
        raise UsageError(f"--trace takes a row, X,Y or X,Y,Z, not '{invocation}'")
    with kind(*map(int, invocation.split(",")), until_finding=flags.until_finding) as trace:
        try:
            yield
        finally:
            write("-", str(trace))
    if not trace.steps:
        raise UsageError(f"--trace: no pixel, row or invocation {invocation} ran")


def prepare(shaders: list[Shader], flags: Namespace) -> ShaderRun:
    """Link the shaders, and read the uniforms and buffers that the flags give."""
    program = None
    if len({shader.stage for shader in shaders} - {None}) > 1:
        program = link_files(shaders, flags)
        first, last = program.vertex, program.stages[-1]
    else:
        first = last = join(shaders) if len(shaders) > 1 else shaders[0]
    remark(dict.fromkeys([first, last]), flags)
    size = size_of(flags)
    uniforms = uniforms_of(first, flags, size)
    named = {name: read_array(path) for name, path in assignments(flags.buffer, "--buffer")}
    buffers = {number_or_name(name): array for name, array in named.items()}
    region = parse_region(flags.region) if flags.region else None
    settings = settings_of(flags)
    return ShaderRun(first, last, program, size, uniforms, buffers, named, settings, region)


def size_of(flags: Namespace) -> tuple[int, int]:
    return parse_size(flags.size) if flags.size else DEFAULT_SIZE


def settings_of(flags: Namespace) -> dict[str, Any]:
    settings = {name: getattr(flags, name) for name in ("engine", "threads", "timeout")}
    settings["ignore_unknown"] = flags.ignore_unknown
    settings["check"] = flags.check or bool(flags.mark)
    if flags.checks is not None:
        settings["check"] = flags.checks.split(",")
    return settings


def execute(run: ShaderRun, flags: Namespace, wants_image: bool, wants_all: bool) -> Arrays:
    """Choose from the stage and the flags how to run, and return the results by name."""
    inputs = inputs_of(run.first, flags)
    if run.program and run.last.stage is not Stage.FRAGMENT:
        return drawing.capture(run, inputs, flags, wants_image)
    if run.program:
        return drawing.draw(run, inputs, flags, wants_all)
    drawing.refuse_flags(flags)
    if run.first.stage is Stage.COMPUTE:
        return run.dispatch(parse_groups(flags.groups))
    is_shadertoy = shadertoy.is_completed(compilation_of(run.first).module)
    if flags.size or flags.region or wants_image or is_shadertoy:
        return run.render(inputs, wants_all)
    return run.rows(inputs, flags.count)


def parse_groups(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,10}([,xX]\d{1,10}){0,2}", text.replace(" ", "")):
        raise UsageError(f"--groups takes X, X,Y or X,Y,Z, as in 8,8,1, not '{text}'")
    return list(map(int, re.findall(r"\d+", text)))


def parse_region(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,9},\d{1,9},[1-9]\d{0,8}[,xX][1-9]\d{0,8}", text):
        raise UsageError(f"--region takes X,Y,WIDTH,HEIGHT, as in 100,50,16,16, not '{text}'")
    return tuple(map(int, re.findall(r"\d+", text)))


def parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,8})[xX×,]([1-9]\d{0,8})", text)):
        raise UsageError(f"--size takes WIDTHxHEIGHT, as in 640x480, not '{text}'")
    return int(match[1]), int(match[2])


def uniforms_of(shader: Shader, flags: Namespace, size: tuple[int, int]) -> dict[str, Any]:
    uniforms = resolutions(shader, size)
    picture = partial(read_picture, top_first=compilation_of(shader).module.follows_vulkan)
    for name, text in assignments(flags.uniform, "-u"):
        declared = runnable_of(shader).bindings.names.roots.get(root_of(name))
        words = text.split(",")
        if declared and declared.subroutines and all(map(str.isidentifier, words)):
            uniforms[name] = words if len(words) > 1 else text
            continue
        uniforms[name] = picture(text) if text.lower().endswith(".png") else parse_values(text)
    for name, path in assignments(flags.texture, "--texture"):
        uniforms[name] = read_array(path) if path.lower().endswith(".npy") else picture(path)
    return (blank_images(shader, size) if flags.size else {}) | uniforms


def inputs_of(shader: Shader, flags: Namespace) -> Arrays:
    """Numbers fill rows in order, and a name that is repeated adds rows."""
    declared, parts = (
        compilation_of(shader).declared(Storage.INPUT),
        dict[str, list[NDArray[Any]]](),
    )
    for name, text in assignments(flags.input, "--input"):
        parts.setdefault(name, []).append(parse_values(text))
    inputs = {}
    for name, arrays in parts.items():
        if len(arrays) > 1 and any(each.dtype.kind not in "biufO" for each in arrays):
            raise UsageError(f"--input {name} is repeated, so each part must hold plain numbers")
        values = np.concatenate(arrays, axis=None) if len(arrays) > 1 else arrays[0]
        inputs[name] = as_rows(declared[name], values) if name in declared else values
    return inputs


def parse_values(text: str) -> NDArray[Any]:
    if text.lower().endswith(".npy"):
        return read_array(text)
    numbers = [number(each) for each in re.split(r"\s*[,;\s]\s*", text.strip())]
    is_long = any(isinstance(each, int) and abs(each) > 2**53 for each in numbers)
    return np.array(numbers, object if is_long else None)  # A float64 would round these.
