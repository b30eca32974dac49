"""Run a shader on the CPU, and print its outputs as a table or save them.

glslc run plasma.frag --size 640x480 -u time=1.5 -o out.png
glslc run scale.vert --input position=0,0,1 --input position=1,2,3
glslc run sum.comp --groups 4 --buffer Values=in.npy -o out.npz
glslc run mesh.vert mesh.frag --input position=triangles.npy --size 256x256 -o out.png
"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.api import shadertoy
from glslc.api.program import Program, join
from glslc.api.shader import Shader, allocate
from glslc.cli.compile import link_files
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
from glslc.cli.results import Arrays, encode, flatten
from glslc.draw.framebuffer import Framebuffer
from glslc.ir.builtin_variables import is_reserved
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Variable
from glslc.ir.tree.reports import has_reports
from glslc.ir.types import Numeric, Opaque, Resource, innermost
from glslc.runtime.binding.bindings import Part
from glslc.runtime.binding.values import shape_of
from glslc.runtime.pictures import read_picture

DEFAULT_SIZE = (256, 256)
RESOLUTIONS = ("resolution", "iResolution", "u_resolution")  # These follow --size unless given.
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

    add("files", nargs="+", metavar="FILE", help="one shader, or a vertex and a fragment shader")
    add("--size", metavar="WxH", help="render an image of this size")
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
    add("--link", action="store_true", help="accepted; two stages are always linked")
    add("--depth-test", action="store_true", help="draw only what is nearest")
    add("--engine", choices=["jit", "interpreter"], default="jit")
    add("--threads", type=int)
    add("--timeout", type=float, metavar="SECONDS")
    add("--check", action="store_true", help="report undefined behaviour, NaNs and races")
    add("--trace", metavar="X,Y", help="list the lines that one pixel, row or invocation runs")
    add("-o", dest="output", metavar="FILE", help="a .png, .npy or .npz file")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = parse_with_files(make_parser(), arguments)
    suffix = Path(flags.output).suffix.lower() if flags.output not in (None, "-") else None
    if suffix not in (None, ".png", ".npy", ".npz"):
        raise UsageError(f"-o takes a .png, .npy or .npz file, not '{flags.output}'")
    shaders = compile_files(flags.files, flags, optimise=len(flags.files) == 1)
    is_pixel = shaders[-1].stage is Stage.FRAGMENT and "," in (flags.trace or "")
    try:
        with tracing(flags.trace) if flags.trace else nullcontext():
            run = Run(shaders, flags, wants_all=suffix in (None, ".npz") and not flags.trace)
            results = run.execute(wants_image=suffix == ".png" or is_pixel)
    except UsageError as error:  # Name the flag, not the argument in Python.
        message = re.sub(r"in (`\w+`)", lambda at: f"with {FLAGS.get(at[1], at[1])}", str(error))
        raise UsageError(message) from None
    if suffix == ".png" and shadertoy.is_completed(run.last.module):
        for image in results.values():
            image[..., 3] = 1  # The site shows no transparency.
    if suffix == ".npz":
        results = run.named_buffers | results
    if flags.output or not flags.trace:
        write(flags.output or "-", encode(results, suffix, run.is_image))
    return 0


@contextmanager
def tracing(invocation: str) -> Iterator[None]:
    """The trace is printed even if the run fails, since it shows why."""
    from glslc.debug.trace import Trace

    if not re.fullmatch(r"\d{1,9}(,\d{1,9}){0,2}", invocation):
        raise UsageError(f"--trace takes a row, X,Y or X,Y,Z, not '{invocation}'")
    with Trace(*map(int, invocation.split(","))) as trace:
        try:
            yield
        finally:
            write("-", str(trace))
    if not trace.steps:
        raise UsageError(f"--trace: no pixel, row or invocation {invocation} ran")


class Run:
    """The shaders, and what the flags bind to them."""

    def __init__(self, shaders: list[Shader], flags: Namespace, wants_all: bool) -> None:
        self.flags, self.wants_all, self.is_image = flags, wants_all, False
        self.program = None
        if len({shader.stage for shader in shaders} - {None}) > 1:
            self.program = link_files(shaders, flags)
            self.first, self.last = self.program.vertex, self.program.fragment
        else:
            self.first = self.last = join(shaders) if len(shaders) > 1 else shaders[0]
        remark(dict.fromkeys([self.first, self.last]), flags)
        self.size = parse_size(flags.size) if flags.size else DEFAULT_SIZE
        self.uniforms = uniforms_of(self.first, flags, self.size)
        self.named_buffers = {n: read_array(at) for n, at in assignments(flags.buffer, "--buffer")}
        self.buffers = {number_or_name(n): a for n, a in self.named_buffers.items()}
        self.common: dict[str, Any] = {"uniforms": self.uniforms, "buffers": self.buffers}
        self.common |= {n: getattr(flags, n) for n in ("engine", "threads", "timeout", "check")}

    def execute(self, wants_image: bool) -> Arrays:
        shader, flags, inputs = self.first, self.flags, inputs_of(self.first, self.flags)
        if shader.stage is Stage.COMPUTE:
            shader.dispatch(parse_groups(flags.groups), **self.common)
            return self._written() or self.named_buffers
        if self.program or flags.size or wants_image or shadertoy.is_completed(shader.module):
            self.is_image = True
            return self._drawn(self.program, inputs) if self.program else self._rendered(inputs)
        outputs = shader.run(inputs, count=flags.count, **self.common)
        return dict(flatten(outputs)) | self._written()

    def _drawn(self, program: Program, inputs: Arrays) -> Arrays:
        target, flags = Framebuffer(self.size), self.flags
        program.draw(target, inputs, count=flags.count, depth_test=flags.depth_test, **self.common)
        images = {name: target.color(at) for name, at in program.locations.items()}
        return images if self.wants_all else {self.last.colour()[0]: target.color()}

    def _rendered(self, inputs: Arrays) -> Arrays:
        """Each output takes a run of its own, so if runs have effects only one is made."""
        shader, first = self.first, self.first.colour()[0]
        is_pure = not (self._written() or has_reports(shader.module))
        names = shader.colours if self.wants_all and is_pure and first else [first]
        render = partial(shader.render, self.size, inputs=inputs, **self.common)
        return {name: render(output=name or None) for name in names}

    def _written(self) -> Arrays:
        """The images and buffers that the shader may change."""
        bindings, results = self.first.bindings, {}
        for name, value in self.uniforms.items():
            if not is_reserved(name) and is_written_image(bindings.find(name)):
                results[name] = value
        for key, value in self.buffers.items():
            if bindings.bind(None, {key: value}).given & self.first.executable.written:
                results[str(key)] = value
        return results


def is_written_image(part: Part) -> bool:
    is_image = isinstance(type := part.layout.type, Opaque) and type.resource is Resource.IMAGE
    return is_image and "readonly" not in part.variable.qualifiers.memory


def parse_groups(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,10}([,xX]\d{1,10}){0,2}", text.replace(" ", "")):
        raise UsageError(f"--groups takes X, X,Y or X,Y,Z, as in 8,8,1, not '{text}'")
    return list(map(int, re.findall(r"\d+", text)))


def parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,8})[xX×,]([1-9]\d{0,8})", text)):
        raise UsageError(f"--size takes WIDTHxHEIGHT, as in 640x480, not '{text}'")
    return int(match[1]), int(match[2])


def uniforms_of(shader: Shader, flags: Namespace, size: tuple[int, int]) -> dict[str, Any]:
    uniforms: dict[str, Any] = {}
    for name in RESOLUTIONS:
        variable = shader.bindings.variables.get((Storage.UNIFORM, name))
        if variable and shape_of(variable.type) in ((2,), (3,)) and not variable.value:
            uniforms[name] = (*size, 1)[: variable.type.size]
    for name, text in assignments(flags.uniform, "-u"):
        uniforms[name] = read_picture(text) if text.lower().endswith(".png") else parse_values(text)
    for name, path in assignments(flags.texture, "--texture"):
        uniforms[name] = read_array(path) if path.lower().endswith(".npy") else read_picture(path)
    return (blank_images(shader, size) if flags.size else {}) | uniforms


def blank_images(shader: Shader, size: tuple[int, int]) -> Arrays:
    """Zeros for each 2D image that may be written."""
    images = {}
    for variable in shader.declared(Storage.UNIFORM).values():
        type, name = variable.type, variable.name
        is_flat = isinstance(type, Opaque) and type.dimension == "2D" and not type.arrayed
        if isinstance(type, Opaque) and is_flat and is_written_image(shader.bindings.find(name)):
            from glslc.runtime.texture import formats

            stored = formats.image_format(type, variable.qualifiers)
            _, channels, dtype = stored or ("", 4, formats.widest(type.base))
            images[name] = allocate((*size[::-1], channels), dtype, np.zeros)
    return images


def inputs_of(shader: Shader, flags: Namespace) -> Arrays:
    """Numbers fill rows in order, and a name that is repeated adds rows."""
    declared, parts = shader.declared(Storage.INPUT), dict[str, list[NDArray[Any]]]()
    for name, text in assignments(flags.input, "--input"):
        parts.setdefault(name, []).append(parse_values(text))
    inputs = {}
    for name, arrays in parts.items():
        if len(arrays) > 1 and any(each.dtype.kind not in "biuf" for each in arrays):
            raise UsageError(f"--input {name} is repeated, so each part must hold plain numbers")
        values = np.concatenate(arrays, axis=None) if len(arrays) > 1 else arrays[0]
        inputs[name] = as_rows(declared[name], values) if name in declared else values
    return inputs


def as_rows(variable: Variable, values: NDArray[Any]) -> NDArray[Any]:
    type = variable.type
    if values.ndim != 1 or not isinstance(innermost(type), Numeric):
        return values
    if values.size % type.size:
        raise UsageError(
            f"'{variable.name}' is {type}, so it takes numbers {type.size} at a time, "
            f"not {values.size}"
        )
    return values.reshape(shape_of(type) if values.size == type.size else (-1, *shape_of(type)))


def parse_values(text: str) -> NDArray[Any]:
    if text.lower().endswith(".npy"):
        return read_array(text)
    return np.array([number(each) for each in re.split(r"\s*[,;\s]\s*", text.strip())])


def read_array(path: str) -> NDArray[Any]:
    try:
        with Path(path).open("rb") as file:
            return np.asarray(np.lib.format.read_array(file))
    except (OSError, ValueError, MemoryError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    except (OverflowError, SyntaxError, TokenError, TypeError):  # NumPy lets these through.
        raise UsageError(f"cannot read {path}: its header is damaged") from None
