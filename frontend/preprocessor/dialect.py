"""Works out a file's version, stage and extensions, from its directives, its name and options."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from glslc.frontend.diagnostics import Diagnostics, suggest
from glslc.frontend.host_options import HostOptions
from glslc.frontend.includes import Includes
from glslc.frontend.lexer import Token, TokenKind
from glslc.frontend.preprocessor.errors import DirectiveError
from glslc.frontend.preprocessor.macros import Macro
from glslc.frontend.query import Query
from glslc.ir import versions
from glslc.ir.errors import CompileError, UsageError
from glslc.ir.source import NOWHERE, Location
from glslc.ir.stage import Stage
from glslc.ir.tuples import NamedTuple
from glslc.ir.versions import Language, Profile, TargetEnv

# Build scripts look for shaderc's words, to learn which extensions their compiler has.
EXTENSION_NOT_SUPPORTED = "extension not supported: "


class SourceOptions(NamedTuple):
    """What the caller says about a file.

    `std` overrides `#version`: "450core", "310es", "120". `constants` sets specialisation
    constants, by id or name. With `stored_includes`, every `#include` is answered from that table
    and no file is read.
    """

    stage: Stage | None = None
    target_env: TargetEnv | None = None
    defines: Mapping[str, object] = {}
    include_dirs: Sequence[str | Path] = ()
    std: str | None = None
    constants: Mapping[int | str, bool | int | float] = {}
    stored_includes: Includes | None = None
    mediump: int = 32  # The bits that `mediump` and `lowp` have: 16 or 32.
    subgroup_size: int = 32  # It decides how a cooperative matrix is shared out.
    open_constants: bool = False  # Whether those not in `constants` stay open. Then it cannot run.
    spirv: bool = False  # Whether the rules of GL_ARB_gl_spirv or GL_KHR_vulkan_glsl apply in full.
    host: HostOptions = HostOptions()
    prelude: Sequence[str | Path] = ()  # Files to read after `#version` and before the source.
    query: Query | None = None  # An expression to compile after the source, in its scope.


_STAGE_NAMES: dict[Stage | str, str] = {
    Stage.VERTEX: "vert vertex vs vsh glslv",
    Stage.FRAGMENT: "frag fragment fs fsh glslf",
    Stage.COMPUTE: "comp compute cs csh",
    Stage.GEOMETRY: "geom geometry gs gsh",
    Stage.TESS_CONTROL: "tesc tesscontrol tcs",
    Stage.TESS_EVALUATION: "tese tesseval tes",
    "mesh": "mesh task",
    "ray tracing": "rgen rint rahit rchit rmiss rcall",
}
_STAGES = {name: stage for stage, names in _STAGE_NAMES.items() for name in names.split()}


def stage_named(name: str, location: Location) -> Stage | None:
    """The stage that a suffix or pragma names, if any. One outside the subset is refused."""
    stage = _STAGES.get(name.lower())
    if stage is None or isinstance(stage, Stage):
        return stage
    raise CompileError.at(location, f"not supported: {stage} shaders")


def stage_of_file(file: str) -> Stage | None:
    name = Path(file).name.lower().removesuffix(".glsl")
    return stage_named(name.rpartition(".")[2], Location(file, 1, 1)) if "." in name else None


def _version(number: str, profile: str) -> Language:
    """Raises ValueError, saying why, if there is no such dialect."""
    known = {str(v): v for v in sorted(versions.DESKTOP_VERSIONS + versions.ES_VERSIONS)}
    if number not in known:
        raise ValueError(f"there is no GLSL version {number}; there are {', '.join(known)}")
    version = known[number]
    if version < versions.FIRST_WITH_PROFILE:
        profiles = {"": {100: Profile.ES, 140: Profile.CORE}.get(version, Profile.COMPATIBILITY)}
    elif version in versions.ES_VERSIONS:
        profiles = {"es": Profile.ES}
    else:
        profiles = {"": Profile.CORE, "core": Profile.CORE, "compatibility": Profile.COMPATIBILITY}
    if profile not in profiles:
        choices = " or ".join(f"'{name}'" for name in profiles if name)
        takes = f"the profile {choices}" if choices else "no profile"
        raise ValueError(f"version {number} takes {takes}")
    return Language(version, profiles[profile], says_core=profile == "core")


def read_version(directive: Token, words: list[Token]) -> Language:
    if len(words) not in (1, 2) or words[0].kind is not TokenKind.NUMBER:
        raise CompileError.at(directive.location, "expected '#version NUMBER [PROFILE]'")
    try:
        return _version(words[0].text, words[1].text if words[1:] else "")
    except ValueError as error:
        raise CompileError.at(words[0].location, str(error)) from None


def read_std(std: str) -> Language:
    profile = std.lstrip("0123456789")
    number = std.removesuffix(profile)
    try:
        return _version(number, profile.strip())
    except ValueError as error:
        raise UsageError(f"invalid std {std!r}: {error}") from None


def version_directive(language: Language) -> str:
    return f"#version {language.version}" + f" {language.profile}" * (language.version >= 150)


@cache
def predefined_macros(language: Language) -> dict[str, Macro]:
    es, version = language.es, language.version
    flags = {
        "GL_ES": es,
        "GL_es_profile": es and version >= 300,
        "GL_core_profile": not es and version >= 150,
        "GL_compatibility_profile": version >= 150 and language.compatibility,
        "GL_FRAGMENT_PRECISION_HIGH": es or version >= 130,
        **{f"GL_{name}": language.offers(name) for name in versions.EXTENSIONS},
    }
    values = {"__VERSION__": version} | {name: 1 for name, is_set in flags.items() if is_set}
    if language.target_env is TargetEnv.VULKAN:
        values["VULKAN"] = 100
    elif language.spirv:
        values["GL_SPIRV"] = 100
    return {
        name: Macro(None, [Token(TokenKind.NUMBER, str(n), NOWHERE)]) for name, n in values.items()
    }


def apply_extension(
    language: Language, directive: Token, words: list[Token], diagnostics: Diagnostics
) -> Language:
    """The dialect after `#extension name : behaviour`."""
    if len(words) != 3 or words[0].kind is not TokenKind.NAME or words[1].text != ":":
        raise DirectiveError(directive, "expected '#extension NAME : BEHAVIOUR'")
    name, behaviour = words[0], words[2].text
    allowed = (
        ("warn", "disable") if name.text == "all" else ("require", "enable", "warn", "disable")
    )
    if behaviour not in allowed:
        message = f"the behaviour of '{name.text}' must be one of {', '.join(allowed)}"
        raise DirectiveError(words[2], message)
    extension = name.text[3:] if name.text.startswith("GL_") else ""
    if name.text == "all":
        named = {known for known in versions.EXTENSIONS if language.offers(known)}
    elif language.offers(extension):
        named = {extension}
    else:
        _report_missing(language, name, extension, behaviour, diagnostics)
        return language
    if behaviour == "disable":
        return language._replace(extensions=language.extensions - named)
    named |= {versions.IMPLIED_EXTENSIONS.get(known, known) for known in named}
    return language._replace(extensions=language.extensions | named)


def _report_missing(
    language: Language, name: Token, extension: str, behaviour: str, diagnostics: Diagnostics
) -> None:
    report = diagnostics.error if behaviour == "require" else diagnostics.warning
    unsupported = EXTENSION_NOT_SUPPORTED + name.text
    is_for_gpu = language.spirv or language.target_env is TargetEnv.VULKAN
    if extension in versions.EXTENSIONS:
        reason = f"{name.text} {language.lacks(versions.EXTENSIONS[extension])}"
        report(name.location, *(unsupported, reason) if is_for_gpu else (reason,))
    elif not extension.startswith(versions.UNSUPPORTED_EXTENSIONS):
        known = [f"GL_{known}" for known in versions.EXTENSIONS]
        message = unsupported if is_for_gpu else f"unknown extension '{name.text}'"
        report(name.location, message, suggest(name.text, known))
    elif behaviour == "require":  # The code that uses it would only add false errors.
        diagnostics.fatal(name.location, unsupported)
    elif behaviour != "disable":
        diagnostics.warning(name.location, unsupported)
