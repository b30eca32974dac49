"""Reads dEQP's `.test` files, which hold nested groups of cases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

_TOKEN = re.compile(
    r"""
    \#[^\n]*                                        # A comment.
    | ""(?s:.*?)"" | "(?:\\.|[^"\\])*" | '[^']*'    # A shader's source, or a string.
    | [\w.+-]+(?:\[\d+\][\w.]*)*                    # A number or a name, such as s[0].x.
    | \S""",
    re.VERBOSE,
)
_OTHER_STAGES = ("geometry", "tessellation_control", "tessellation_evaluation")
_ESCAPES = {"n": "\n", "t": "\t"}
_BOOLEANS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Value:
    """An input, output or uniform, with its value in each run of the case."""

    role: str
    type: str
    name: str
    rows: np.ndarray

    @property
    def carrier_type(self) -> str:
        """The float type that carries this value into or out of a stage."""
        if self.type in ("int", "uint", "bool"):
            return "float"
        return re.sub("^[iub]vec", "vec", self.type)

    @property
    def carrier_name(self) -> str:
        return self.name if self.is_float else f"dEQP_{self.name}"

    @property
    def is_float(self) -> bool:
        return self.carrier_type == self.type

    @property
    def is_matrix(self) -> bool:
        return self.rows.ndim == 3

    def row(self, index: int) -> np.ndarray:
        return self.rows[index % len(self.rows)]


@dataclass
class Case:
    """One test. `templates` holds the source of each stage, with dEQP's `${...}` still in it."""

    name: str
    vulkan: bool
    version: str = "100 es"
    expect: str = "pass"
    output_color: str | None = None
    skip_reason: str | None = None
    values: list[Value] = field(default_factory=list)
    extensions: list[str] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)

    def having(self, role: str) -> list[Value]:
        return [value for value in self.values if value.role == role]


def read_cases(path: Path) -> Iterator[Case]:
    """The cases of one file. One that is written for `both` stages gives a case for each."""
    text = path.read_text(encoding="latin-1")
    tokens = (token for token in _TOKEN.findall(text) if token[0] != "#")
    groups = [path.parent.name, path.stem]
    for word in tokens:
        if word == "group":
            groups.append(next(tokens))
        elif word == "end":
            groups.pop()
        elif word == "case":
            case = Case(".".join([*groups, next(tokens)]), path.parent.name.startswith("vk-"))
            _read_body(case, tokens)
            if both := case.templates.get("both"):
                for stage in ("vertex", "fragment"):
                    yield replace(case, name=f"{case.name}_{stage}", templates={stage: both})
            else:
                yield case


def _until(tokens: Iterator[str], last: str) -> list[str]:
    return list(iter(tokens.__next__, last))


def _read_body(case: Case, tokens: Iterator[str]) -> None:
    """Fill in the case from the tokens up to its `end`."""
    while (word := next(tokens)) != "end":
        match word:
            case "both" | "vertex" | "fragment":
                case.templates[word] = _read_source(next(tokens))
            case "expect":
                case.expect = next(tokens)
            case "output_color":
                case.output_color = next(tokens)
            case "version":
                case.version = next(tokens)
            case "es":
                case.version += " es"
            case "values":
                next(tokens)
                case.values += [_read_value(role, tokens) for role in iter(tokens.__next__, "}")]
            case "extension":
                case.extensions.append(_until(tokens, "}")[1].strip('"'))
            case "in":  # The stages that need an extension. All of them get it.
                _until(tokens, "}")
            case "pipeline_program":
                case.skip_reason = "separate programs"
                _until(tokens, "end")
            case "only_glsl_es_100_support" | "exactly_one_draw_buffer":
                case.skip_reason = f"needs {word}"
            case _ if word in _OTHER_STAGES:
                case.skip_reason = "geometry or tessellation"


def _read_value(role: str, tokens: Iterator[str]) -> Value:
    """Read a line such as `vec2 in0 = [ vec2(0.0, 1.0) | vec2(2.0, 3.0) ];`."""
    type, name, _, *rest = _until(tokens, ";")
    numbers = [
        _BOOLEANS[word] if word in _BOOLEANS else float(word.rstrip("u"))
        for word in rest
        if word in _BOOLEANS or re.match(r"[-+.]?\.?\d", word)
    ]
    shape = [int(digit) for digit in re.findall(r"\d", type)]
    if type.startswith("mat") and len(shape) == 1:
        shape *= 2
    dtype = {"i": np.int64, "u": np.int64, "b": bool}.get(type[0], np.float32)
    return Value(role, type, name, np.array(numbers).astype(dtype).reshape(-1, *shape))


def _read_source(token: str) -> str:
    """Undo the escapes, and take the first line's indentation off every line."""
    body = re.sub(r"\A *\r?\n", "", token[2:-2]) if token.startswith('""') else token[1:-1]
    text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), body, flags=re.S)
    indent = len(text) - len(text.lstrip(" \t"))
    return re.sub(rf"(?m)^[ \t]{{0,{indent}}}", "", text)
