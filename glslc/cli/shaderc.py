"""shaderc's flags, which both `glslc` and `glslc-spirv` take, and its forms of SPIR-V output."""

import re
import struct
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from glslc.frontend.host_options import Descriptor, HostOptions
from glslc.frontend.preprocessor.dialect import stage_named
from glslc.ir.errors import UsageError
from glslc.ir.source import NOWHERE
from glslc.ir.stage import Stage

SPIRV, ASSEMBLY = "spirv", "spirv-asm"
SUFFIXES = {".spv": SPIRV, ".spirv": SPIRV, ".spvasm": ASSEMBLY}
_VERSIONS = [f"spv1.{minor}" for minor in range(7)]
_BASES = {kind.value: kind for kind in Descriptor} | {"cbuffer": Descriptor.UNIFORM_BLOCK}
_BASE_FLAG = re.compile(rf"-f({'|'.join(_BASES)}|uav)-binding-base")
_REFUSED = re.compile(r"-fhlsl.*|-fresource-set-binding|-x=?hlsl|.*\.hlsl", re.IGNORECASE)
_LIMITS = re.compile(r"-flimit(?=[=-])|--show-limits|-fmax-id-bound")
# The suffixes that shaderc keeps in the name of an output. It replaces any other.
_STAGE_SUFFIXES = (".vert", ".frag", ".tesc", ".tese", ".geom", ".comp")
_WORDS_IN_A_LINE = 4


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("SPIR-V").add_argument
    add("-mfmt", choices=["bin", "c", "num"], help="write words, a C initializer or a hex list")
    add("--target-spv", choices=_VERSIONS, metavar="spv1.N", help="the version of SPIR-V")
    for flag, meaning in {
        "auto-bind-uniforms": "number the resources that have no binding",
        "auto-map-locations": "number the inputs and outputs that have no location",
        "auto-combined-image-sampler": "combine each texture with a sampler, and drop samplers",
        "invert-y": "negate gl_Position.y in a vertex shader",
        "nan-clamp": "make min, max and clamp prefer a number to a NaN",
        "preserve-bindings": "accepted; unused bindings are always kept",
    }.items():
        add(f"-f{flag}", action="store_true", help=meaning)
    add("-fentry-point", metavar="NAME", help="accepted; as in shaderc, GLSL enters at main")
    add(
        "-fKIND-binding-base",
        dest="binding_bases",
        action="append",
        default=[],
        metavar="[STAGE] N",
        help=f"start the bindings of a kind at N: {', '.join(Descriptor)}",
    )


def prepared(arguments: Sequence[str]) -> list[str]:
    """Refuse what is outside GLSL, and make one word of each binding base, for argparse's sake."""
    words: list[str] = []
    rest = list(arguments)
    while rest:
        word = rest.pop(0)
        is_value = words[-1:] in (["-o"], ["-MF"], ["-MT"], ["-I"], ["-D"], ["-include"])
        if (words[-1:], word) == (["-x"], "hlsl") or (_REFUSED.fullmatch(word) and not is_value):
            raise UsageError(f"not supported: HLSL ('{word}')")
        if Path(word).suffix.lower() in SUFFIXES and not is_value and not word.startswith("-"):
            raise UsageError(f"not supported: SPIR-V as an input ('{word}')")
        if limit := _LIMITS.match(word):
            raise UsageError(f"not supported: {limit[0]}")
        if base := _BASE_FLAG.fullmatch(word):
            stage = rest.pop(0) if rest[1:] and rest[0].isalpha() else ""
            if not rest or not re.fullmatch(r"[0-9]{1,9}", rest[0]):
                raise UsageError(f"{word} takes a number, perhaps after a stage")
            word = f"-fKIND-binding-base={base[1]},{stage},{rest.pop(0)}"
        words.append(word)
    return words


def host_options(flags: Namespace) -> HostOptions:
    bases: dict[tuple[Descriptor, Stage | None], int] = {}
    for text in flags.binding_bases:
        if not (parts := re.fullmatch(r"(\w+),(\w*),(\d+)", text)):
            raise UsageError(f"the KIND of a binding base is one of {', '.join(Descriptor)}")
        kind, name, number = parts.groups()
        stage = stage_named(name, NOWHERE)
        if name and not stage:
            raise UsageError(f"-f{kind}-binding-base: there is no stage '{name}'")
        if kind in _BASES:  # The other, uav, is a kind that only HLSL has.
            bases[_BASES[kind], stage] = int(number)
    return HostOptions(
        flags.fauto_bind_uniforms,
        flags.fauto_map_locations,
        bases,
        flags.fauto_combined_image_sampler,
        flags.finvert_y,
        flags.fnan_clamp,
    )


def environment(flags: Namespace) -> str:
    """The API that SPIR-V is for. To shaderc plain `vulkan` is 1.0, and to `glslc` any version."""
    name: str = flags.target_env or "vulkan"
    if not re.fullmatch(r"vulkan(1\.[0-4])?|opengl(4\.5|_compat)?", name):
        raise UsageError(f"--target-env takes vulkan1.0 to vulkan1.4 or opengl4.5, not '{name}'")
    return "vulkan1.0" if name == "vulkan" and flags.as_shaderc else name


def output_name(source: str, suffix: str) -> str:
    """What `shaderc -c` calls an output: `a.vert.spv` for `a.vert`, but `a.spv` for `a.glsl`."""
    path = Path("a" if source in ("-", "<stdin>") else source)
    return (path.name if path.suffix in _STAGE_SUFFIXES else path.stem) + suffix


def formatted(module: bytes, form: str | None) -> str | bytes:
    """A module in one of the forms of `-mfmt=`."""
    if form in (None, "bin"):
        return module
    words = [f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", module)]
    starts = range(0, len(words), _WORDS_IN_A_LINE)
    text = ",\n".join(",".join(words[n : n + _WORDS_IN_A_LINE]) for n in starts)
    return f"{{{text}}}\n" if form == "c" else f"{text}\n"
