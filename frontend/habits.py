"""What authors bring from C, HLSL and other languages, and what GLSL has instead."""

import re

from glslc.ir.tuples import NamedTuple

_RENAMED = {
    "lerp": "mix", "frac": "fract", "atan2": "atan", "atan2f": "atan", "rsqrt": "inversesqrt",
    "ddx": "dFdx", "ddy": "dFdy", "mad": "fma", "fmin": "min", "fmax": "max", "fabs": "abs",
    "fminf": "min", "fmaxf": "max", "fabsf": "abs", "countbits": "bitCount",
    "asfloat": "uintBitsToFloat", "asint": "floatBitsToInt", "asuint": "floatBitsToUint",
    "tex2D": "texture", "texCUBE": "texture", "tex2Dlod": "textureLod", "Sample": "texture",
    "SampleLevel": "textureLod", "Load": "texelFetch", "Texture2D": "sampler2D",
    "half": "float", "fixed": "float", "long": "int", "short": "int", "char": "int",
    "unsigned": "uint", "size_t": "uint", "groupshared": "shared",
    "True": "true", "False": "false",
    **{f"{name}f": name for name in ("sin", "cos", "tan", "exp", "log", "pow", "sqrt", "floor")},
}  # fmt: skip
_PREFIXES = {"float": "", "half": "", "fixed": "", "int": "i", "uint": "u", "bool": "b"}
_ADVICE = {
    "saturate": "write clamp(x, 0.0, 1.0)",
    "mul": "multiply matrices and vectors with '*'",
    "rcp": "write 1.0 / x",
    "fmod": "GLSL has mod(x, y), which takes the sign of y",
    "clip": "write 'if (x < 0.0) discard;'",
    "printf": "debugPrintfEXT prints, after '#extension GL_EXT_debug_printf : enable'",
    "typedef": "name a type with #define",
    "enum": "declare a 'const int' for each value",
    "class": "GLSL has only 'struct'",
    **dict.fromkeys(("static", "inline", "extern"), "leave it out"),
    **dict.fromkeys(("auto", "var", "let"), "write the type out"),
    **dict.fromkeys(("PI", "M_PI"), "GLSL has no such constant; radians(180.0) gives it"),
}


def advice(name: str) -> str:
    """What to write for a name from another language, if it is one."""
    if match := re.fullmatch(rf"({'|'.join(_PREFIXES)})([234])", name):
        return f"GLSL calls it '{_PREFIXES[match[1]]}vec{match[2]}'"
    if match := re.fullmatch(r"(?:float|half)([234])x([234])", name):
        shape = match[1] if match[1] == match[2] else f"{match[2]}x{match[1]}"  # Columns first.
        return f"GLSL calls it 'mat{shape}'"
    return f"GLSL calls it '{_RENAMED[name]}'" if name in _RENAMED else _ADVICE.get(name, "")


class Habit(NamedTuple):
    """`pattern` is searched for in a statement whose tokens are joined by spaces.

    There, `»` precedes the token that does not fit, and a built-in type is written `<vec3>`.
    """

    pattern: str
    message: str
    note: str = ""


STRAY_STATEMENT = Habit(
    r"^(\w+ » (\.|[-+*/]?=|\+\+|--) |» (if|for|while|return) )",
    "a statement must be inside a function",
    "is there a '}' too many above, or a type missing here?",
)
_SYNTAX = [
    STRAY_STATEMENT,
    Habit(r"\( <(\w+)> » \)", r"GLSL has no casts: write \1(…)"),
    Habit(r"<\w+> » [&*] \w", "GLSL has no pointers or references", "a parameter can be 'inout'"),
    Habit(r"(^<\w+> \w+|\w \)|\( \)) » : [A-Z]", "GLSL has no semantics",
        "declare global 'in' and 'out' variables"),
    Habit(r"^cbuffer (\w+) »", r"GLSL has no cbuffer: write 'uniform \1 { … };'"),
    Habit(r"= » \[", "a list is written as a constructor, such as vec2(…) or float[](…)"),
    Habit(r"\* » \* ", "GLSL has no '**': write pow(x, y)"),
    Habit(r"» and ", "GLSL has no 'and': write '&&'"),
    Habit(r"» or ", "GLSL has no 'or': write '||'"),
    Habit(r"^\[ » (\w+) \]", r"an attribute takes double brackets: [[\1]]"),
    Habit(r"^(elif|elsif|elseif) \(", r"GLSL has no '\1': write 'else if'"),
    Habit(r"^for \([^;]*,[^;]*,[^;]*\) (» )?[{\w]", "the parts of a 'for' are separated by ';'"),
    Habit(r"^» else ", "this 'else' belongs to no 'if'",
        "look for a ';' straight after 'if (…)', or for several statements with no braces"),
    Habit(r"^(const|uniform) (\w+) » =", r"expected a type before '\2'"),
    Habit(r"^(\w+) » \(.*\) \{", r"expected a return type before '\1'"),
    Habit(r"[(,] <\w+> \w+ » = ", "a parameter cannot have a default value", "add an overload"),
    Habit(r"^<\w+> \w+ » = ", "a member cannot have an initializer"),
    Habit(r"^<\w+> \w+ » \(", "a struct or block cannot hold a function"),
    Habit(r"^<(\w+)> (\w+) \( » \d", r"a variable is initialized as '\1 \2 = \1(…)'"),
    Habit(r"^struct (\w+) » \w+ [;=]", r"a struct is used by its name alone: '\1'"),
]  # fmt: skip


def recognise(statement: str) -> Habit | None:
    """The habit that explains a syntax error, with its message filled in."""
    for habit in _SYNTAX:
        if match := re.search(habit.pattern, statement):
            return habit._replace(message=match.expand(habit.message))
    return None
