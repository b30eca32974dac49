"""Turns a case's templates into shaders, by filling in `${DECLARATIONS}`, `${OUTPUT}` and so on.

A vertex shader that is tested alone writes its outputs for the runner to compare. A fragment
shader compares them itself with `ref_` uniforms, and writes white if they match.
"""

import re

from conformance.deqp.cases import Case, Value

TOLERANCE = 0.05  # dEQP allows a float this much relative error, plus this much absolute error.


def shader_text(case: Case, stage: str) -> str:
    fills = _vertex_fills(case) if stage == "vertex" else _fragment_fills(case)
    if case.vulkan or not _is_alone(case):
        own = [f"{v.type} {v.name}" for v in case.having("uniform") if "." not in v.name]
        fills["DECLARATIONS"] = _uniforms(case, own, binding=1) + fills["DECLARATIONS"]
    fills["SETUP"] = "".join(
        f"{value.type} {value.name} = {value.type}({value.carrier_name});\n"
        for value in case.having("input")
        if not value.is_float
    )

    def fill(match: re.Match[str]) -> str:
        filling = fills[match[1].rpartition("_")[2]]
        return filling.replace("\n", " ") if match[2] else filling

    text = re.sub(r"\$\{(\w+)(:single-line)?\}", fill, case.templates[stage])
    required = "".join(f"#extension {name} : require\n" for name in case.extensions)
    return re.sub(r"\A(\s*#[^\n]*\n)*", lambda directives: directives[0] + required, text)


def partner_text(case: Case, stage: str) -> str:
    """A shader for `stage` that does nothing, so that the case's only shader can be linked."""
    version = f"#version {case.version.replace('100 es', '100')}\n"
    if stage == "fragment":
        return version + "void main() {}\n"
    outputs = _interface(case, "varying" if _is_es100(case) else "out", case.having("input"), 0)
    return version + outputs + "void main() { gl_Position = vec4(0); }\n"


def _is_alone(case: Case) -> bool:
    return len(case.templates) == 1


def _is_es100(case: Case) -> bool:
    return case.version == "100 es"


def _vertex_fills(case: Case) -> dict[str, str]:
    way_in, way_out = ("attribute", "varying") if _is_es100(case) else ("in", "out")
    declarations = f"{_location(case, 0)}{way_in} highp vec4 dEQP_Position;\n"
    declarations += _interface(case, way_in, case.having("input"), 1)
    output = "gl_Position = dEQP_Position;\n"
    if _is_alone(case):
        declarations += _interface(case, way_out, case.having("output"), 0)
        for value in case.having("output"):
            if not value.is_float:
                declarations += f"{value.type} {value.name};\n"
                output += f"{value.carrier_name} = {value.carrier_type}({value.name});\n"
    return {"DECLARATIONS": declarations, "OUTPUT": output, "COLOR": "gl_Position"}


def _fragment_fills(case: Case) -> dict[str, str]:
    outputs = case.having("output")
    color, way_in, declarations = "gl_FragColor", "varying", ""
    if not _is_es100(case):
        layout = "" if case.version == "130" else "layout(location = 0) "
        color, way_in = "dEQP_FragColor", "in"
        declarations = f"{layout}out mediump vec4 {color};\n"
    if _is_alone(case):
        declarations += _interface(case, way_in, case.having("input"), 0)
    declarations += _uniforms(case, [f"{v.type} ref_{v.name}" for v in outputs], binding=0)
    declarations += "".join(f"{value.type} {value.name};\n" for value in outputs)
    all_match = " && ".join(["true", *map(_matches_reference, outputs)])
    output = f"{color} = vec4({all_match});\n"
    return {"DECLARATIONS": declarations, "OUTPUT": output, "COLOR": color}


def _matches_reference(value: Value) -> str:
    """GLSL that is true if an output equals its reference."""
    if not value.is_float:
        return f"({value.name} == ref_{value.name})"
    parts = [value.name]
    if value.is_matrix:
        parts = [f"{value.name}[{column}]" for column in range(value.rows.shape[1])]
    comparison = "({} <= {})" if value.type == "float" else "all(lessThanEqual({}, {}))"
    return " && ".join(
        comparison.format(f"abs({x} - ref_{x})", f"{TOLERANCE} * abs(ref_{x}) + {TOLERANCE}")
        for x in parts
    )


def _location(case: Case, location: int) -> str:
    return f"layout(location = {location}) " if case.vulkan else ""


def _interface(case: Case, storage: str, values: list[Value], location: int) -> str:
    """Declare the values as inputs or outputs of a stage, from this location on."""
    text = ""
    for value in values:
        text += f"{_location(case, location)}{storage} {value.carrier_type} {value.carrier_name};\n"
        location += value.rows.shape[1] if value.is_matrix else 1
    return text


def _uniforms(case: Case, members: list[str], binding: int) -> str:
    if case.vulkan and members:
        body = " ".join(f"{member};" for member in members)
        return f"layout(binding = {binding}, std140) uniform dEQP_Block{binding} {{ {body} }};\n"
    return "".join(f"uniform {member};\n" for member in members)
