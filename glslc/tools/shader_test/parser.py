"""Read piglit's `.shader_test` format.

[require]
GLSL >= 1.30

[vertex shader passthrough]

[fragment shader]
void main() { gl_FragColor = vec4(0.0, 1.0, 0.0, 1.0); }

[test]
draw rect -1 -1 2 2
probe all rgba 0 1 0 1
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from glslc.ir.encoding import NOT_UTF8, is_utf16
from glslc.ir.errors import CompileError
from glslc.ir.source import Location
from glslc.ir.stage import Stage

_STAGES = {f"{stage.noun} shader": stage for stage in Stage}
_FOREIGN = re.compile(  # Sections that piglit knows and that lie outside the subset.
    r"(geometry layout|mesh|task|shader include).*|\w+ program|[\w ]+ shader (spirv|spec\w+)"
)
_HEADER = re.compile(r"\[([a-z][^\]]*)\]\s*(#.*)?")
_GLSL = re.compile(r"GLSL\s*(ES)?\s*(?:>=|==)\s*(\d)\.(\d\d?)")
_PASSTHROUGH = "{} vec4 piglit_vertex; void main() {{ gl_Position = piglit_vertex; }}"


class ScriptLine(NamedTuple):
    """A line with its comment and outer spaces removed."""

    text: str
    location: Location


class ShaderSection(NamedTuple):
    """`text` is ready to compile: it has a `#version`, and its lines are numbered as the file's."""

    stage: Stage
    text: str
    line: int  # Of its section's header.


class _Section(NamedTuple):
    name: str
    header: ScriptLine
    body: list[str]


@dataclass
class Script:
    file: str
    requirements: list[ScriptLine] = field(default_factory=list)
    sources: list[ShaderSection] = field(default_factory=list)
    vertex_data: list[ScriptLine] = field(default_factory=list)
    commands: list[ScriptLine] = field(default_factory=list)
    unsupported: list[ScriptLine] = field(default_factory=list)  # Headers, such as [mesh shader].


def read(path: str | Path) -> Script:
    return parse(Path(path).read_text(encoding="utf-8-sig", errors="replace"), str(path))


def parse(text: str, file: str = "<shader_test>") -> Script:
    """Raises CompileError if the sections are wrong. Commands are understood only when run."""
    if is_utf16(text):
        raise CompileError.at(Location(file, 1, 1), NOT_UTF8)
    script, shaders = Script(file), []
    lists = {
        "require": script.requirements,
        "vertex data": script.vertex_data,
        "test": script.commands,
    }
    for name, header, body in _sections(text, file):
        if name in lists:
            lines = [_line(file, n, text) for n, text in enumerate(body, header.location.line + 1)]
            lists[name] += [line for line in lines if line.text]
        elif name in _STAGES or name == "vertex shader passthrough":
            shaders.append((name, header.location.line, body))
        elif _FOREIGN.fullmatch(name):
            script.unsupported.append(header)
        else:
            raise CompileError.at(header.location, f"unknown section [{name}]")
    if not shaders and not script.unsupported:
        raise CompileError.at(Location(file, 1, 1), "there is no shader section")
    version, es = _required_version(script.requirements)
    script.sources = [_source(name, line, body, version, es) for name, line, body in shaders]
    return script


def parse_supported(text: str, file: str) -> Script:
    """Like `parse`, but a section such as [mesh shader] is an error."""
    script = parse(text, file)
    for header in script.unsupported:
        raise CompileError.at(header.location, f"not supported: {header.text}")
    return script


def _sections(text: str, file: str) -> list[_Section]:
    """Text before the first section is a comment."""
    sections: list[_Section] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if header := _HEADER.fullmatch(line):
            sections.append(_Section(header[1], _line(file, number, line), []))
        elif sections:
            sections[-1].body.append(line)
    return sections


def _line(file: str, number: int, line: str) -> ScriptLine:
    text = line.partition("#")[0].strip()
    return ScriptLine(text, Location(file, number, line.find(text) + 1, len(text), line))


def _required_version(requirements: list[ScriptLine]) -> tuple[int, bool]:
    found = [match for line in requirements if (match := _GLSL.match(line.text))]
    if not found:
        return 110, False
    es, major, minor = found[-1].groups()
    return int(major + minor.ljust(2, "0")), bool(es)


def _source(name: str, line: int, body: list[str], version: int, es: bool) -> ShaderSection:
    """The `#version` goes on the first line, where GLSL ES insists on having it."""
    directive = f"#version {version}{' es' * (es and version > 100)}"
    if name not in _STAGES:
        code = _PASSTHROUGH.format("in" if version >= 130 else "attribute")
        return ShaderSection(Stage.VERTEX, directive + "\n" * max(line - 1, 1) + code + "\n", line)
    own = next((i for i, text in enumerate(body) if re.match(r"\s*#\s*version\b", text)), None)
    if own is not None and any(text.strip() for text in body[:own]):
        directive = ""  # Whatever comes before it is for the compiler to judge.
    elif own is not None:
        directive, body = body[own], [*body[:own], "", *body[own + 1 :]]
    return ShaderSection(_STAGES[name], directive + "\n" * line + "\n".join(body) + "\n", line)
