"""Looking a name up, as a value or as a type, and explaining why it is neither."""

from typing import NoReturn

from glslc.frontend import library
from glslc.frontend.check import builtin_table, builtins
from glslc.frontend.check.accuracy import variable_precision
from glslc.frontend.check.context import Analysis, Rejected
from glslc.frontend.check.features import Feature
from glslc.frontend.check.scopes import BlockMember, Marker, Symbol
from glslc.frontend.check.unknown import reject_unknown
from glslc.frontend.syntax.keywords import KEYWORDS, Terminal, classify
from glslc.ir import type_names, types
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Constant, Expression, Field, Name, Variable
from glslc.ir.types import Numeric, Reference, Struct, Type
from glslc.ir.versions import VULKAN, TargetEnv

_TYPE_ALIASES = {"samplerExternalOES": "sampler2D"}
_JUMPS = ("break", "continue", "discard", "return")  # Misspelt, they parse as a name or a type.


def value(cx: Analysis, name: str, at: Location) -> Expression:
    """The expression that a name stands for. A constant is replaced by its value."""
    symbol = variable(cx, name, at)
    if isinstance(symbol, BlockMember):
        block, position = symbol
        assert block.block
        return Field(block.block.members[position].type, Name(block, at), position, at)
    cx.used.add(symbol)
    if symbol.storage is not Storage.CONSTANT:
        return Name(symbol, at)
    assert symbol.value
    is_bool = isinstance(symbol.type, Numeric) and symbol.type.base is types.Base.BOOL
    precision = None if is_bool else variable_precision(symbol, cx.module)
    source = symbol.value if symbol.value.is_relaxed else None
    bits, default = symbol.value.bits, symbol.value.default
    unfolded = Name(symbol, at) if symbol.value.unfolded else None
    constant = Constant(
        symbol.type, bits, at, precision, source, default, unfolded, symbol.value.doubtful
    )
    if not isinstance(symbol.type, Numeric):
        cx.origins[constant] = Name(symbol, at)
    return constant


def variable(cx: Analysis, name: str, at: Location) -> Variable | BlockMember:
    symbol = cx.symbols.find(name)
    if symbol is None:
        symbol = library.private_variable(name) if cx.private else None
        symbol = symbol or builtins.find(cx, name, at)
    if isinstance(symbol, Variable | BlockMember):
        return symbol
    return _reject_variable(cx, name, symbol, at)


def _reject_variable(
    cx: Analysis, name: str, symbol: Struct | Reference | Marker | None, at: Location
) -> NoReturn:
    if symbol is Marker.BROKEN:
        raise Rejected
    if symbol is None and name not in cx.functions and not library.overloads(name, cx.language):
        built_in = builtins.visible(cx) if name.lower().startswith("gl") else {}
        known = [*cx.symbols.names, *built_in, *_JUMPS]
        reject_unknown(cx, name, at, f"'{name}' is not declared", known)
    if isinstance(symbol, Reference):
        cx.reject(at, f"'{name}' is the name of a reference type, not of a variable")
    kind = "struct" if isinstance(symbol, Struct) else (symbol or Marker.FUNCTION).value
    note = "its members go by their own names, or by its instance name" * (symbol is Marker.BLOCK)
    cx.reject(at, f"'{name}' is the name of a {kind}, not of a variable", note)


def is_constructor(cx: Analysis, name: str) -> bool:
    """Whether `name(...)` builds a value, or would in another version."""
    symbol = cx.symbols.find(name)
    if symbol is not None or name in cx.functions:
        return isinstance(symbol, Struct | Reference)
    keyword = KEYWORDS.get(name)
    if keyword and keyword.availability is VULKAN:  # `texture2D` is also a function.
        return cx.language.target_env is TargetEnv.VULKAN
    return bool(keyword) or name in builtin_table.STRUCTS


def type(cx: Analysis, name: str, at: Location) -> Type:
    symbol, keyword = cx.symbols.find(name), KEYWORDS.get(name)
    if isinstance(symbol, Struct | Reference):
        return symbol
    if symbol is Marker.BROKEN:
        raise Rejected
    if keyword and (symbol is None or keyword.availability is VULKAN):
        _require(cx, Feature(f"the type {name}", keyword.availability), at)
        if cx.host.combine_samplers:
            name = name.replace("texture", "sampler")
        found = type_names.named(_TYPE_ALIASES.get(name, name))
        return found or cx.reject(at, f"not supported: the type {name}")
    if name in builtin_table.STRUCTS:
        _require(cx, Feature(f"the type {name}", builtin_table.STRUCTS[name][0]), at)
        return builtins.struct(name)
    return _reject_type(cx, name, symbol, at)


def _reject_type(cx: Analysis, name: str, symbol: Symbol | None, at: Location) -> NoReturn:
    if symbol is not None:
        kind = symbol.value if isinstance(symbol, Marker) else "variable"
        cx.reject(at, f"'{name}' is the name of a {kind}, not of a type")
    reject_unknown(cx, name, at, f"'{name}' is not a type", [*known_types(cx), *_JUMPS])


def known_types(cx: Analysis) -> list[str]:
    keywords = [word for word in KEYWORDS if classify(word, cx.language) == Terminal.TYPE]
    return keywords + [
        word for word in cx.symbols.names if isinstance(cx.symbols.find(word), Struct)
    ]


def _require(cx: Analysis, feature: Feature, at: Location) -> None:
    if cx.private:
        return
    cx.require(feature, at)
    if not cx.has(feature):
        raise Rejected
