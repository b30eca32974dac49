"""Qualifiers: their order, where each kind may stand, and precision (sections 4.3 to 4.11)."""

from collections.abc import Set
from enum import IntEnum

from glslc.frontend.check import features, opaque
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.declarations import layouts, sites
from glslc.frontend.check.declarations.sites import Site
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.qualifiers import Interpolation, Precision, Qualifiers, Sampling
from glslc.ir.records import dataclass, field
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.types import (
    Reference,
    Resource,
    Type,
    innermost,
    precision_key,
)


class Category(IntEnum):
    """The kinds of qualifier. Those up to PRECISION are in the order required before 4.20."""

    PRECISE = 0
    INVARIANT = 1
    INTERPOLATION = 2
    SAMPLING = 3
    CONST = 4
    STORAGE = 5
    PRECISION = 6
    MEMORY = 7
    LAYOUT = 8
    NONUNIFORM = 9


_COHERENCE = "coherent devicecoherent queuefamilycoherent workgroupcoherent subgroupcoherent"
_WORDS = {
    Category.PRECISE: "precise",
    Category.INVARIANT: "invariant",
    Category.INTERPOLATION: "smooth flat noperspective",
    Category.SAMPLING: "centroid sample patch",
    Category.CONST: "const",
    Category.STORAGE: "in out inout attribute varying uniform buffer shared",
    Category.PRECISION: "lowp mediump highp",
    Category.MEMORY: f"{_COHERENCE} nonprivate volatile restrict readonly writeonly",
    Category.LAYOUT: "layout",
    Category.NONUNIFORM: "nonuniformEXT",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}

_INTERPOLATED = sites.VARYINGS | {sites.IO_BLOCK, sites.IO_MEMBER}
_UNIFORMS = {sites.UNIFORM, sites.UNIFORM_BLOCK, sites.UNIFORM_MEMBER}
# The sites that allow each kind of qualifier, or for the commonest kinds those that forbid it.
_ONLY_AT: dict[Category, Set[Site]] = {
    Category.INVARIANT: _INTERPOLATED | sites.COLOR_OUTPUTS,
    Category.INTERPOLATION: _INTERPOLATED,
    Category.SAMPLING: _INTERPOLATED,
    Category.CONST: {sites.LOCAL, sites.CONSTANT, sites.PARAMETER},
    Category.MEMORY: {
        sites.UNIFORM, sites.PARAMETER, sites.STRUCT_MEMBER, sites.BUFFER_BLOCK, sites.BUFFER_MEMBER
    },
    Category.NONUNIFORM: sites.PORTS | {sites.LOCAL, sites.GLOBAL, sites.PARAMETER, sites.RESULT},
}  # fmt: skip
_NOT_AT = {
    Category.PRECISE: {sites.STRUCT_MEMBER},
    Category.STORAGE: {sites.LOCAL, sites.RESULT, sites.STRUCT_MEMBER},
    Category.PRECISION: sites.MEMORY_BLOCKS
    | sites.BLOCK_DEFAULTS
    | {sites.IO_BLOCK, sites.SHARED_BLOCK},
}
# Sections 4.1.8 and 4.10 forbid these, but some drivers take them on images.
_TOLERATED = {
    sites.PARAMETER: (Category.LAYOUT,),
    sites.STRUCT_MEMBER: (Category.LAYOUT, Category.MEMORY),
}
_EITHER_ORDER = (Category.INTERPOLATION, Category.SAMPLING)  # With GL_EXT_gpu_shader4.
_NO_QUALIFIERS = Qualifiers()


@dataclass(slots=True)
class QualifierSet:
    """A declaration's qualifiers by category, before they are checked against its site."""

    words: dict[Category, syntax.Qualifier] = field(default_factory=dict)
    memory: frozenset[str] = frozenset()
    options: tuple[syntax.Option, ...] = ()

    def word(self, kind: Category) -> str:
        return self.words[kind].name if kind in self.words else ""


def read(cx: Analysis, qualifiers: syntax.Qualifiers) -> QualifierSet:
    written = QualifierSet()
    for qualifier in qualifiers:
        name, at = qualifier.name, qualifier.location
        if name == "subroutine":
            cx.reject(at, "'subroutine' is only for functions and uniform variables")
        kind = _KINDS[name]
        if kind is Category.MEMORY:
            if name in _COHERENCE.split():
                for earlier in written.memory.intersection(_COHERENCE.split()) - {name}:
                    cx.error(at, f"'{name}' cannot be combined with '{earlier}'")
            written.memory |= {name}
        elif kind is Category.LAYOUT:
            written.options += qualifier.options
            if kind in written.words:
                cx.require(features.SEVERAL_LAYOUTS, at)
        elif earlier := written.word(kind):
            clash = "is repeated" if name == earlier else f"cannot be combined with '{earlier}'"
            cx.error(at, f"'{name}' {clash}", "write 'inout'" * ({name, earlier} == {"in", "out"}))
        rank = Category.INTERPOLATION if kind is Category.LAYOUT else kind
        for other, word in written.words.items():
            is_free = (kind, other) == _EITHER_ORDER and cx.has(features.INTERPOLATED_VARYING)
            if rank < other <= Category.PRECISION and not is_free:
                cx.require(features.ANY_ORDER, at, f"put '{name}' before '{word.name}'")
        written.words.setdefault(kind, qualifier)
    return written


def resolve(
    cx: Analysis, written: QualifierSet, site: Site, type: Type | None, at: Location
) -> Qualifiers:
    """Check qualifiers against their site and type, and combine them. A block has no `type`."""
    precision = _precision(cx, written, type, at) if type else None
    cx.has_precision |= precision is not None
    if not written.words:
        return Qualifiers(precision=precision) if precision else _NO_QUALIFIERS
    for kind, qualifier in written.words.items():
        if kind is Category.MEMORY and written.memory == {"nonprivate"} and site in _UNIFORMS:
            continue  # It is the one memory qualifier that samplers and uniform blocks may have.
        if kind is Category.MEMORY and type and isinstance(innermost(type), Reference):
            continue
        if site in _NOT_AT.get(kind, ()) or site not in _ONLY_AT.get(kind, {site}):
            cx.error(qualifier.location, f"'{qualifier.name}' cannot be used on {site}")
        elif qualifier.name == Sampling.PATCH and site in sites.PORTS - sites.PATCH_PORTS:
            cx.error(qualifier.location, f"'patch' cannot be used on {site}")
        elif kind is Category.MEMORY and not _is_memory(site, type):
            message = f"'{qualifier.name}' is for images and buffers, not for {type}"
            cx.error(qualifier.location, message)
    interpolation, sampling = written.word(Category.INTERPOLATION), written.word(Category.SAMPLING)
    qualifiers = Qualifiers(
        Interpolation(interpolation) if interpolation else None,
        Sampling(sampling) if sampling else None,
        precision,
        Category.PRECISE in written.words,
        Category.INVARIANT in written.words,
        written.memory,
        layouts.resolve(cx, written.options, site),
    )
    cx.has_precise |= qualifiers.precise
    for kind in _TOLERATED.get(site, ()):
        if kind in written.words and (kind is Category.MEMORY or qualifiers.layout):
            word = written.words[kind]
            cx.diagnostics.tolerate(word.location, f"'{word.name}' cannot be used on {site}")
    if type:
        opaque.check_format(cx, type, qualifiers, at)
    return qualifiers


def _is_memory(site: Site, type: Type | None) -> bool:
    return not type or site is sites.BUFFER_MEMBER or opaque.resource_of(type) is Resource.IMAGE


def _precision(cx: Analysis, written: QualifierSet, type: Type, at: Location) -> Precision | None:
    key = precision_key(type)
    if qualifier := written.words.get(Category.PRECISION):
        if key is None:
            cx.error(qualifier.location, f"{type} cannot have a precision")
        elif key == "atomic_uint" and qualifier.name != Precision.HIGH:
            cx.error(qualifier.location, "an atomic_uint is always highp")
        return Precision(qualifier.name)
    precision = cx.precisions.find(key) if key else None
    if key and not precision and cx.language.es and cx.language.stage:
        note = f"add 'precision mediump {key};' at the top of the shader"
        cx.error(at, f"{key} has no default precision here, so this needs one", note)
        cx.precisions.bind_outermost(key, Precision.HIGH)
    return precision


def predeclare_precisions(cx: Analysis) -> None:
    """GLSL ES 3.20, section 4.7.4. As in glslang, a Vulkan texture has its sampler's default."""
    if not cx.language.es:
        return
    defaults = dict.fromkeys(
        ("sampler2D", "samplerCube", "texture2D", "textureCube"), Precision.LOW
    )
    defaults |= dict.fromkeys(("atomic_uint", "float", "int"), Precision.HIGH)
    if cx.language.stage is Stage.FRAGMENT:
        del defaults["float"]
        defaults["int"] = Precision.MEDIUM
    for key, precision in defaults.items():
        cx.precisions.bind(key, precision)


def set_default_precision(cx: Analysis, word: str, type: Type, at: Location) -> None:
    if precision_key(type) != str(type):
        cx.reject(at, f"a default precision is for float, int or an opaque type, not for {type}")
    if str(type) == "atomic_uint" and word != Precision.HIGH:
        cx.error(at, "an atomic_uint is always highp")
    cx.precisions.bind(str(type), Precision(word))
    if cx.precisions.is_global:
        cx.module.precisions[str(type)] = Precision(word)
