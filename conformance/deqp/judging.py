"""Compiles, links and runs one case through the public API, and gives a verdict."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import glslc
from conformance.deqp.cases import Case
from conformance.deqp.templates import TOLERANCE, partner_text, shader_text

_TRIANGLE = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]]  # It covers the whole picture.
_WHITE = 0.99


class Verdict(NamedTuple):
    """`name` is "pass", "skip", or a word for the way in which the case failed."""

    name: str
    detail: str = ""


def judge(case: Case, engine: str) -> Verdict:
    if case.skip_reason:
        return Verdict("skip", case.skip_reason)
    must_fail = case.expect.endswith("_fail")
    try:
        shaders = {
            stage: _compile(case, stage, shader_text(case, stage)) for stage in case.templates
        }
    except glslc.CompileError as error:
        is_expected = must_fail and case.expect != "link_fail"
        return Verdict("pass" if is_expected else "refused", error.diagnostics[0].message)
    try:
        built = _link(case, shaders)
    except glslc.CompileError as error:  # dEQP lets a compile error wait for the link.
        return Verdict("pass" if must_fail else "refused", error.diagnostics[0].message)
    if must_fail:
        return Verdict("accepted", f"expected {case.expect}")
    if case.expect != "pass":
        return Verdict("pass")
    check = _wrong_attachment if case.output_color else _wrong_output
    options = {"engine": engine, "threads": 1, "timeout": 5}
    for row in range(max((len(value.rows) for value in case.values), default=1)):
        if wrong := check(case, built, row, options):
            return Verdict("wrong", f"row {row}: {wrong}")
    return Verdict("pass")


def _compile(case: Case, stage: str, text: str) -> glslc.Shader:
    """With no `#version`, an ES context reads GLSL ES 1.00, where glslc would read GLSL 1.10."""
    has_version = re.search(r"#\s*(/\*.*?\*/\s*)*version", text, re.S)
    std = "100" if case.version.endswith("es") and not has_version else None
    return glslc.compile(text, stage[:4], target_env="vulkan" if case.vulkan else "opengl", std=std)


def _link(case: Case, shaders: dict[str, glslc.Shader]) -> glslc.Shader | glslc.Program:
    """A lone shader is run by itself. It is linked only if building it is the whole test."""
    if len(shaders) == 1 and case.expect == "pass":
        return next(iter(shaders.values()))
    vertex, fragment = (
        shaders[stage] if stage in shaders else _compile(case, stage, partner_text(case, stage))
        for stage in ("vertex", "fragment")
    )
    return glslc.link(vertex, fragment)


def _wrong_output(
    case: Case, built: glslc.Shader | glslc.Program, row: int, options: dict[str, Any]
) -> str | None:
    """Run one row of values, and describe the result if it is wrong."""
    outputs = case.having("output")
    inputs = {v.carrier_name: v.row(row).astype(np.float32) for v in case.having("input")}
    uniforms = {value.name: value.row(row) for value in case.having("uniform")}
    references = {f"ref_{value.name}": value.row(row) for value in outputs}
    if isinstance(built, glslc.Program):
        draw = partial(built.draw, (2, 2), **options)
        got = _call(draw, inputs | {"dEQP_Position": _TRIANGLE}, uniforms | references)
        is_right = (got[..., :3] > _WHITE).all()
    elif built.stage == "frag":
        got = _call(partial(built.run, count=4, **options), inputs, uniforms | references)
        colors = [array for name, array in got.items() if name != "gl_Discarded"]
        is_right = bool(colors) and (colors[0].reshape(4, -1)[:, :3] > _WHITE).all()
    else:
        inputs["dEQP_Position"] = _TRIANGLE[0]
        got = _call(partial(built.run, count=1, **options), inputs, uniforms)
        is_right = True
        for value in outputs:
            slack, expected = TOLERANCE * value.is_float, value.row(row).astype(np.float32)
            is_right &= np.allclose(got[value.carrier_name][0], expected, slack, slack)
    return None if is_right else str(got)


def _call(run: Callable[..., Any], inputs: dict[str, Any], uniforms: dict[str, Any]) -> Any:
    """Run, dropping each name that the shader does not declare, as OpenGL would ignore it."""
    while True:
        try:
            return run(inputs, uniforms=uniforms)
        except glslc.UsageError as error:
            unknown = re.search(r"no (?:input|uniform)[^`']*[`']([^`']+)", str(error))
            if not unknown or unknown[1] not in inputs | uniforms:
                raise
            inputs.pop(unknown[1], None)
            uniforms.pop(unknown[1], None)


def _wrong_attachment(
    case: Case, program: glslc.Program, row: int, options: dict[str, Any]
) -> str | None:
    """For an `output_color` case: the input goes to location 1, and outputs are attachments."""
    [given] = [value.row(row) for value in case.having("input")]
    padded = np.append(given, (0, 0, 0, 1)[len(given) :]).astype(given.dtype)
    inputs = {"dEQP_Position": _TRIANGLE}
    declaration = r"location = 1(?:, component = (\d))?\) in \D+?(\d?) (\w+);"
    for component, size, name in re.findall(declaration, shader_text(case, "vertex")):
        part = padded[int(component or 0) :]
        inputs[name] = part[: int(size)] if size else part[0]
    frame = glslc.Framebuffer((2, 2))
    program.draw(frame, inputs, **options)
    # Floats are given as the integers of an RGB565 or an RGBA8 attachment.
    float_scale = (31, 63, 31) if case.output_color == "vec3" else 255
    scale = 1 if case.output_color.startswith("i") else float_scale
    for location, value in enumerate(case.having("output")):
        got = frame.colors[location][0, 0, : len(value.row(row))] * scale
        if not np.allclose(got, value.row(row), atol=0.5):
            return f"{value.name} is {got}, not {value.row(row)}"
    return None


def verdict_or_error(case: Case, engine: str) -> Verdict:
    try:
        return judge(case, engine)
    except Exception as error:
        return Verdict("raised", repr(error))
