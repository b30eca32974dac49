"""Run a shader on the CPU, and print its outputs as a table or save them.

glslc run plasma.frag --size 640x480 -u time=1.5 -o out.png
glslc run scale.vert --input position=0,0,1 --input position=1,2,3
glslc run sum.comp --groups 4 --buffer Values=in.npy -o out.npz
glslc run mesh.vert mesh.frag --input position=triangles.npy --size 256x256 -o out.png
"""

import io
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.cli.compile import link_files
from glslc.cli.flags import assignments, compile_files, new_parser, number, remark
from glslc.cli.output import write
from glslc.ir.qualifiers import Storage
from glslc.ir.source import UsageError
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Numeric, Opaque, Resource, innermost
from glslc.runtime.pictures import png, read_picture
from glslc.runtime.values import shape_of
from glslc.shader import Shader

Arrays = dict[str, NDArray[Any]]
DEFAULT_SIZE = (256, 256)
RESOLUTIONS = ("resolution", "iResolution", "u_resolution")  # These follow --size unless given.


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
    add("--depth-test", action="store_true", help="draw only what is nearest")
    add("--engine", choices=["jit", "interpreter"], default="jit")
    add("--threads", type=int)
    add("--timeout", type=float, metavar="SECONDS")
    add("--check", action="store_true", help="report undefined behaviour, NaNs and races")
    add("--trace", metavar="X,Y", help="list the lines that one pixel, row or invocation runs")
    add("-o", dest="output", metavar="FILE", help="a .png, .npy or .npz file")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_intermixed_args(arguments)
    suffix = Path(flags.output).suffix.lower() if flags.output not in (None, "-") else None
    if suffix not in (None, ".png", ".npy", ".npz"):
        raise UsageError(f"-o takes a .png, .npy or .npz file, not '{flags.output}'")
    shaders = compile_files(flags.files, flags, optimise=len(flags.files) == 1)
    is_pixel = shaders[-1].stage is Stage.FRAGMENT and "," in (flags.trace or "")
    with tracing(flags.trace) if flags.trace else nullcontext():
        results = execute(shaders, flags, wants_image=suffix == ".png" or is_pixel)
    if flags.output or not flags.trace:
        write(flags.output or "-", encode(results, suffix))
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


def execute(shaders: list[Shader], flags: Namespace, wants_image: bool) -> Arrays:
    program = link_files(shaders) if len(shaders) > 1 else None
    first, last = (program.vertex, program.fragment) if program else (shaders[0], shaders[0])
    remark(dict.fromkeys([first, last]), flags)
    size = parse_size(flags.size) if flags.size else DEFAULT_SIZE
    uniforms = uniforms_of(first, flags, size)
    buffers: dict[Any, NDArray[Any]] = {
        int(name) if name.isdecimal() else name: read_array(path)
        for name, path in assignments(flags.buffer, "--buffer")
    }
    inputs = inputs_of(first, flags)
    common: dict[str, Any] = {"uniforms": uniforms, "buffers": buffers, "engine": flags.engine}
    common |= {"threads": flags.threads, "timeout": flags.timeout, "check": flags.check}
    if program:
        common |= {"count": flags.count, "depth_test": flags.depth_test}
        return {last.colour()[0]: program.draw(size, inputs, **common)}
    if first.stage is Stage.COMPUTE:
        first.dispatch([int(number(each)) for each in flags.groups.split(",")], **common)
        return written(first, uniforms, buffers)
    if flags.size or wants_image:
        return {first.colour()[0]: first.render(size, inputs=inputs, **common)}
    return dict(flatten(first.run(inputs, count=flags.count, **common))) | written(
        first, uniforms, buffers
    )


def parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,8})[xX×]([1-9]\d{0,8})", text)):
        raise UsageError(f"--size takes WIDTHxHEIGHT, as in 640x480, not '{text}'")
    return int(match[1]), int(match[2])


def uniforms_of(shader: Shader, flags: Namespace, size: tuple[int, int]) -> dict[str, Any]:
    uniforms: dict[str, Any] = {}
    for name in RESOLUTIONS:
        variable = shader.bindings.variables.get((Storage.UNIFORM, name))
        if variable and shape_of(variable.type) in ((2,), (3,)) and not variable.value:
            uniforms[name] = (*size, 1)[: variable.type.size]
    for name, text in assignments(flags.uniform, "-u"):
        values = parse_values(text)
        is_scalar = shape_of(shader.bindings.find(name).layout.type) == ()
        uniforms[name] = values.item() if is_scalar and values.size == 1 else values
    for name, path in assignments(flags.texture, "--texture"):
        uniforms[name] = read_array(path) if path.lower().endswith(".npy") else read_picture(path)
    return uniforms


def inputs_of(shader: Shader, flags: Namespace) -> Arrays:
    """Numbers fill rows in order, and a name that is repeated adds rows."""
    declared, parts = shader.declared(Storage.INPUT), dict[str, list[NDArray[Any]]]()
    for name, text in assignments(flags.input, "--input"):
        parts.setdefault(name, []).append(parse_values(text))
    inputs = {}
    for name, arrays in parts.items():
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
    return np.array([number(each) for each in re.split(r"[,;]", text)])


def read_array(path: str) -> NDArray[Any]:
    try:
        with Path(path).open("rb") as file:
            return np.asarray(np.lib.format.read_array(file))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def written(shader: Shader, uniforms: Mapping[str, Any], buffers: Mapping[Any, Any]) -> Arrays:
    """The images and buffers that a shader may have changed, or else all its buffers."""
    results = {}
    for name, value in uniforms.items():
        part = shader.bindings.find(name)
        is_image = isinstance(type := part.layout.type, Opaque) and type.resource is Resource.IMAGE
        if is_image and "readonly" not in part.variable.qualifiers.memory:
            results[name] = value
    unchanged = shader.bindings.bind(None, buffers).given - shader.executable.written
    for name, value in buffers.items():
        if not shader.bindings.bind(None, {name: value}).given <= unchanged:
            results[str(name)] = value
    return results or {str(name): value for name, value in buffers.items()}


def flatten(outputs: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in outputs.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def encode(results: Arrays, suffix: str | None) -> str | bytes:
    if suffix is None:
        return table(results)
    file = io.BytesIO()
    if suffix == ".npz":
        import zipfile

        with zipfile.ZipFile(file, "w") as archive:  # `np.savez` reserves some names for itself.
            for name, array in results.items():
                archive.writestr(f"{name}.npy", encode({name: array}, ".npy"))
        return file.getvalue()
    own = [array for name, array in results.items() if not name.startswith("gl_")]
    candidates = own or list(results.values())
    if len(candidates) != 1:
        raise UsageError(
            f"a {suffix} file holds one result, but there are {len(results)}: "
            f"{', '.join(results)}. Use .npz"
        )
    if suffix == ".npy":
        np.save(file, candidates[0])
        return file.getvalue()
    return png(candidates[0])


def table(results: Arrays) -> str:
    """A line for each row, pixel or element, and a column for each result."""
    columns: list[list[str]] = []
    for name, array in results.items():
        is_image = (
            len(results) == 1
            and array.ndim == 3
            and array.shape[2] == 4
            and array.dtype == np.float32
        )
        rows = array.reshape(-1, 4) if is_image else np.atleast_1d(array)
        if is_image:
            columns.append(["x y", *[f"{x} {y}" for y, x in np.ndindex(array.shape[:2])]])
        columns.append([name, *[" ".join(map(str, np.ravel(row))) for row in rows]])
    length = max(map(len, columns), default=0)
    if len(columns) == len(results):
        columns.insert(0, ["row", *map(str, range(length - 1))])
    widths = [max(map(len, column)) for column in columns]
    lines = zip_longest(*columns, fillvalue="")
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
