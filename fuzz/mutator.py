"""Mutates tokens and lines. Changing single bytes would seldom get past a parser."""

import re
from collections import defaultdict
from collections.abc import Iterable
from random import Random

TOKEN = re.compile(r"\s+|[%@#]?[\w.]*\d[\w.]*|[%@#]?\w+|<<=?|>>=?|[-+&|^#]{2}|[-+*/%<>=!&|^]=|->|.")
TYPE = (
    r"void|bool|double|(u?int|float)(\d+_t)?|([bdiu]|[fiu]\d+)?(vec\d|mat\d\w*)"
    r"|[iu]?(sampler|image)\w+|atomic_uint"
)
FAMILIES = (r"\s+", r"-?\.?\d.*", TYPE, r"%\w+", r"#\w+", r"gl_\w+", r"\w+", r"[][(){};,]", r".*")
EDGES = """0 1 -1 2 31 32 33 255 65536 1000000 2147483647 2147483648 4294967295 4294967296 0u
    0xFFFFFFFFu 099 0x 1e38 1e39 1e-46 -0.0 1.0/0.0 99999999999999999999 nan inf
    ## # defined __LINE__ __FILE__ __VERSION__ \\ " /* // [] [0] [2] () {} .x .xyzw .length() ? :
    break; continue; return; discard; const in out inout shared uniform buffer precise
    null true false "" "a" [[]] {"a":1} 1e999 1.5"""

SIZED = "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
# A scalar type, the prefix of its vectors, and the other widths that it can have.
WIDTHS = [("float", "", (16, 64)), ("int", "i", (8, 16, 64)), ("uint", "u", (8, 16, 64))]


def family(token: str) -> int:
    return next(i for i, pattern in enumerate(FAMILIES) if re.fullmatch(pattern, token, re.DOTALL))


def change_width(text: str, random: Random) -> str:
    """Resize one type throughout a shader. Resizing a single use would seldom compile."""
    scalar, prefix, widths = random.choice(WIDTHS)
    width, start = random.choice(widths), random.choice([0, max(text.find("void main"), 0)])
    rest = re.sub(rf"\b{scalar}\b", f"{scalar}{width}_t", text[start:])
    rest = re.sub(rf"\b{prefix}(vec|mat)(?=\d)", rf"{scalar[0]}{width}\1", rest)
    text = text[:start] + rest
    return text if SIZED in text else re.sub(r"#version.*\n", f"#version 450\n{SIZED}", text)


class Mutator:
    """Its dictionary is the tokens and lines of the seeds, and some awkward ones."""

    def __init__(self, seeds: Iterable[str]) -> None:
        self.lines = sorted({line for seed in seeds for line in seed.splitlines(keepends=True)})
        self.families = defaultdict(list)
        for token in sorted({*TOKEN.findall(" ".join(self.lines))}):
            self.families[family(token)].append(token)

    def mutate(self, text: str, random: Random) -> str:
        if "#version" in text and random.random() < 0.2:
            return change_width(text, random)
        for _ in range(random.choice((1, 1, 1, 2, 3))):
            change = self.change_line if random.random() < 0.3 else self.change_token
            text = change(text or ";", random)
        return text

    def change_token(self, text: str, random: Random) -> str:
        tokens = TOKEN.findall(text)
        at = random.choice([i for i, token in enumerate(tokens) if token.strip()] or [0])
        old, kind = tokens[at], family(tokens[at])
        local = random.choice(
            [each for each in random.choices(tokens, k=20) if family(each) == kind] or [old]
        )
        foreign, edge = random.choice(self.families[kind] or [old]), random.choice(EDGES.split())
        span = "".join(tokens[random.randrange(len(tokens)) :][: random.randrange(1, 12)])
        choices = [local, local, foreign, foreign, edge, f"{old} {edge}", f"{old} {span}", span, ""]
        tokens[at] = random.choice(choices)
        return "".join(tokens)

    def change_line(self, text: str, random: Random) -> str:
        lines = text.splitlines(keepends=True)
        at, other = random.randrange(len(lines)), random.choice(lines)
        foreign = random.choice(self.lines)
        lines[at] = random.choice(["", other, foreign, lines[at] + other, lines[at] + foreign])
        return "".join(lines)
