"""Qualifiers with no type: `layout(std140) uniform;`, `layout(local_size_x = 8) in;` and so on."""

from math import prod

from glslc.frontend.check import builtins, features, specialisation
from glslc.frontend.check.context import Analysis, LayoutValues, recovering
from glslc.frontend.check.declarations import (
    feedback,
    layouts,
    primitives,
    qualifiers,
    redeclarations,
    sites,
)
from glslc.frontend.check.declarations.qualifiers import Category, QualifierSet
from glslc.frontend.check.declarations.sites import Site
from glslc.frontend.check.scopes import Marker
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.types import Struct, reference

MAX_GROUP_INVOCATIONS = 1024

_SITES = {
    "uniform": sites.ALL_UNIFORMS,
    "buffer": sites.ALL_BUFFERS,
    "shared": sites.ALL_SHARED,
}
_AXES = ("local_size_x", "local_size_y", "local_size_z")


def qualification(cx: Analysis, node: syntax.Qualification) -> None:
    written, at = qualifiers.read(cx, node.qualifiers), node.location
    if len(node.names) == 1 and any(each.name == "buffer_reference" for each in written.options):
        _declare_ahead(cx, written, node.names[0])
        return
    if Category.STORAGE in written.words and node.names and not cx.symbols.find(node.names[0].name):
        for name in node.names:
            cx.symbols.bind(name.name, Marker.BROKEN)
        cx.reject(node.names[0].location, f"expected a type before '{node.names[0].name}'")
    for name in node.names:
        with recovering():
            if not isinstance(cx.symbols.find(name.name), Struct):  # `const S;` says nothing.
                redeclarations.qualify(cx, written, name)
    if node.names:
        return
    word = written.word(Category.STORAGE)
    if not cx.symbols.is_global:
        cx.reject(at, "defaults can be set only outside functions")
    site = _input_site(cx, written.options) if word == "in" else _SITES.get(word)
    if word == "out":
        site = sites.ALL_OUTPUTS[cx.language.stage or Stage.VERTEX]
    if site is None:
        cx.reject(at, "qualifiers alone must include 'uniform', 'buffer', 'in' or 'out'")
    if site is sites.ALL_SHARED:
        cx.require(features.SHARED_BLOCKS, at)
    layout = dict(qualifiers.resolve(cx, written, site, None, at).layout)
    if site in sites.BLOCK_DEFAULTS:
        earlier = cx.block_layouts.get(Storage(word), {})
        cx.block_layouts[Storage(word)] = layouts.override(earlier, layout)
    elif word == "out":
        feedback.set_defaults(cx, layout, at)
        primitives.set_layout(cx, Storage.OUTPUT, layout, at)
    elif site in sites.WORKGROUP_DEFAULTS and layout:
        _set_local_size(cx, layout, at)
    else:
        primitives.set_layout(cx, Storage.INPUT, layout, at)


def _declare_ahead(cx: Analysis, written: QualifierSet, name: syntax.Name) -> None:
    """`layout(buffer_reference) buffer Node;` names a reference type ahead of its block."""
    if written.word(Category.STORAGE) != "buffer" or not cx.symbols.is_global:
        cx.error(name.location, "a reference type is declared with 'buffer', outside functions")
    qualifiers.resolve(cx, written, sites.BUFFER_BLOCK, None, name.location)
    cx.declare(name.name, reference(name.name), name.location)


def _input_site(cx: Analysis, options: tuple[syntax.Option, ...]) -> Site:
    """The site of `layout(...) in;`. In a library, the layout itself tells the stage."""
    is_compute = any(option.name.startswith("local_size") for option in options)
    return sites.ALL_INPUTS[cx.language.stage or (Stage.COMPUTE if is_compute else Stage.FRAGMENT)]


def _set_local_size(cx: Analysis, layout: LayoutValues, at: Location) -> None:
    """Section 4.4.1.4. Vulkan may give the sizes in one declaration and their ids in another."""
    known = cx.module.layout
    sizes = {axis: layout.get(axis, 1) for axis in _AXES}
    if layout.keys() & _AXES:
        if cx.local_size not in (None, sizes):
            cx.reject(at, "the local size has already been declared with other values")
        cx.local_size = sizes
    known |= layout | (cx.local_size or sizes)
    for index, axis in enumerate(_AXES):
        identity = known.get(f"{axis}_id")
        if identity is not None and (size := specialisation.chosen(cx, identity)) is not None:
            known[axis] = int(size) if size % 1 == 0 else 0
        largest = builtins.limit("gl_MaxComputeWorkGroupSize", index)
        if not 1 <= (known[axis] or 0) <= largest:
            cx.reject(at, f"{axis} must be from 1 to {largest}, not {known[axis]}")
    cx.module.open_local_size = specialisation.open_local_size(cx)
    if prod(cx.module.local_size) > MAX_GROUP_INVOCATIONS:
        cx.error(at, f"a work group has at most {MAX_GROUP_INVOCATIONS} invocations")
