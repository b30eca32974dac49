"""Interface blocks (sections 4.3.9 and 4.4.5)."""

from glslc.frontend.check import features, per_vertex, places, specialisation
from glslc.frontend.check.context import Analysis, LayoutValues, Rejected
from glslc.frontend.check.declarations import (
    feedback,
    layouts,
    ports,
    primitives,
    qualifiers,
    redeclarations,
    sites,
    specifiers,
    variables,
)
from glslc.frontend.check.declarations.qualifiers import Category, QualifierSet
from glslc.frontend.check.declarations.sites import Site
from glslc.frontend.check.expressions import array_of
from glslc.frontend.check.scopes import BlockMember, Marker
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.builtin_variables import is_reserved
from glslc.ir.layout import Packing, lay_out_block
from glslc.ir.qualifiers import PORTS, Qualifiers, Sampling, Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Variable
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Array, Member, Struct, lengths, reference
from glslc.ir.versions import VULKAN


class _BlockKind(NamedTuple):
    feature: features.Feature
    site: Site
    member_site: Site


_KINDS = {
    Storage.UNIFORM: _BlockKind(features.UNIFORM_BLOCKS, sites.UNIFORM_BLOCK, sites.UNIFORM_MEMBER),
    Storage.BUFFER: _BlockKind(features.BUFFER_BLOCKS, sites.BUFFER_BLOCK, sites.BUFFER_MEMBER),
    Storage.SHARED: _BlockKind(features.SHARED_BLOCKS, sites.SHARED_BLOCK, sites.SHARED_MEMBER),
    **dict.fromkeys(PORTS, _BlockKind(features.IO_BLOCKS, sites.IO_BLOCK, sites.IO_MEMBER)),
}


def declare_block(cx: Analysis, node: syntax.InterfaceBlock) -> None:
    try:
        _declare(cx, node)
    except Rejected:
        members = [declarator for member in node.members for declarator in member.declarators]
        for declarator in [node.instance] if node.instance else members:
            cx.symbols.bind(declarator.name, Marker.BROKEN)


def _declare(cx: Analysis, node: syntax.InterfaceBlock) -> None:
    written, at = qualifiers.read(cx, node.qualifiers), node.location
    storage = _storage(cx, written, at)
    feature, site, _ = _KINDS[storage]
    cx.require(feature, at)
    said = qualifiers.resolve(cx, written, site, None, at)
    members = _members(cx, node, storage, said)
    block = Struct(node.name, tuple(members), is_block=True)
    if storage in PORTS:
        said = _with_patch(
            cx, storage, primitives.with_stream(cx, storage, said, at, members), block, at
        )
        whole = Member(node.name, block, said, at)
        said, members = feedback.check_block(cx, storage, whole, members)
        block = Struct(node.name, tuple(members), is_block=True)
    variable = Variable("", block, storage, at, said)
    if node.instance:
        cx.require(features.INSTANCE_NAMES, node.instance.location)
        variable.name = node.instance.name
        variable.type = array_of(cx, block, node.instance.sizes, node.instance)
    if is_reserved(node.name):
        redeclarations.block(cx, variable, block)
        return
    per_vertex.declare(cx, variable)
    if len(lengths(variable.vertex_type)) > 1 and cx.has(features.ARRAYS_OF_ARRAYS):
        cx.tolerate(
            features.ARRAYS_OF_BLOCK_ARRAYS, node.instance.location if node.instance else at
        )
    if site is sites.IO_BLOCK:
        _check_ports(cx, variable, block)
    else:
        variable.qualifiers = said._replace(layout=_layout(cx, storage, dict(said.layout)))
        _check_memory(cx, variable, block)
    if variable.is_referent:
        _declare_referent(cx, variable, block)
        if not node.instance:
            return
    _note_sizes(cx, variable, block)
    _bind(cx, variable, block)


def _with_patch(
    cx: Analysis, storage: Storage, said: Qualifiers, block: Struct, at: Location
) -> Qualifiers:
    """A block belongs to the patch if its members do, which they must do all together."""
    in_patch = [member.qualifiers.sampling is Sampling.PATCH for member in block.members]
    if not any(in_patch):
        return said
    if (site := sites.of_global(storage, cx.language.stage)) not in sites.PATCH_PORTS:
        cx.reject(at, f"'patch' cannot be used on {site}")
    if not all(in_patch):
        cx.reject(at, "'patch' must be on all the members of a block, or on none")
    return said._replace(sampling=Sampling.PATCH)


def _declare_referent(cx: Analysis, instance: Variable, block: Struct) -> None:
    """Declare a `buffer_reference` type. Its instance, if it has one, is an ordinary block."""
    said, at = instance.qualifiers, instance.location
    align = said.layout.get("buffer_reference_align", 1)
    if not align or align & (align - 1):
        cx.error(at, f"an alignment must be a power of two, not {align}")
    for member in block.members:
        is_last = member is block.members[-1]
        type = member.type.element if is_last and isinstance(member.type, Array) else member.type
        if places.is_unsized(type):
            cx.reject(member.location, f"the member '{member.name}' needs an array size")
    if block.name in cx.referents:
        cx.error(at, f"there is already a block named '{block.name}'")
    cx.declare(block.name, reference(block.name), at)

    def without(*names: str) -> Qualifiers:
        return said._replace(layout={k: v for k, v in said.layout.items() if k not in names})

    referent = Variable(
        block.name, Array(block, None), Storage.BUFFER, at, without("set", "binding")
    )
    instance.qualifiers = without("buffer_reference", "buffer_reference_align")
    cx.referents[block.name], cx.module.vulkan = referent, True
    cx.module.variables.append(referent)


def _storage(cx: Analysis, written: QualifierSet, at: Location) -> Storage:
    word = written.word(Category.STORAGE)
    if not cx.symbols.is_global:
        cx.reject(at, "a block cannot be declared inside a function")
    if word not in _KINDS:
        cx.reject(at, "a block must be 'uniform', 'buffer', 'in' or 'out'")
    storage = Storage(word)
    if storage in PORTS and sites.of_global(word, cx.language.stage) not in sites.VARYINGS:
        cx.reject(at, f"this stage cannot have an '{word}' block")
    if storage is Storage.SHARED and not sites.of_global(word, cx.language.stage):
        cx.reject(at, "this stage cannot have a 'shared' block")
    return storage


def _members(
    cx: Analysis, node: syntax.InterfaceBlock, storage: Storage, outer: Qualifiers
) -> list[Member]:
    """Check a block's members. Each inherits the block's qualifiers, apart from its layout."""
    members: dict[str, Member] = {}
    for declaration in node.members:
        written, at = qualifiers.read(cx, declaration.qualifiers), declaration.type.location
        if declaration.type.members is not None:
            cx.error(at, "a struct cannot be defined inside a block", "define it first")
        base = specifiers.specified(cx, declaration.type)
        if written.word(Category.STORAGE) not in ("", storage):
            cx.error(at, f"a member of this block cannot be '{written.word(Category.STORAGE)}'")
        if (found := places.opaque_in(base)) and storage not in PORTS:
            cx.error(at, f"a block cannot hold the opaque type {found}")
        own = qualifiers.resolve(cx, written, _KINDS[storage].member_site, base, at)
        said = own._replace(
            interpolation=own.interpolation or outer.interpolation,
            sampling=own.sampling or outer.sampling,
            invariant=own.invariant or outer.invariant,
            memory=own.memory | outer.memory,
        )
        for declarator in declaration.declarators:
            type = specifiers.declared(cx, base, declarator)
            member = Member(declarator.name, type, said, declarator.location)
            specifiers.add_member(cx, members, member)
    return list(members.values())


def _layout(cx: Analysis, storage: Storage, own: LayoutValues) -> LayoutValues:
    """Adds the defaults in force. OpenGL leaves the default packing to the implementation."""
    if "push_constant" in own:
        return layouts.override({"std430": None}, own)
    defaults: LayoutValues = {}
    if storage is Storage.SHARED or (storage is Storage.BUFFER and not cx.strictly_opengl):
        defaults = {"std430": None}
    return layouts.override(layouts.override(defaults, cx.block_layouts.get(storage, {})), own)


def _check_ports(cx: Analysis, variable: Variable, block: Struct) -> None:
    located = ["location" in member.qualifiers.layout for member in block.members]
    if "location" not in variable.qualifiers.layout:
        if any(located) and not all(located):
            cx.error(variable.location, "give a location to the block, or to all of its members")
        else:
            for member in block.members:
                ports.check_located(cx, member)
    if any(located) and isinstance(variable.vertex_type, Array):
        cx.error(variable.location, "the members of an array of blocks cannot have locations")
    site = sites.of_global(variable.storage, cx.language.stage)
    assert site
    for member in block.members:
        ports.check_port(cx, member, site, in_block=True)


def _check_memory(cx: Analysis, variable: Variable, block: Struct) -> None:
    layout, at = variable.qualifiers.layout, variable.location
    if "push_constant" in layout:
        if isinstance(variable.type, Array):
            cx.error(at, "a block of push constants cannot be an array")
        if any("push_constant" in other.qualifiers.layout for other in cx.module.variables):
            cx.error(at, "a stage has only one block of push constants")
    if variable.storage is Storage.SHARED and isinstance(variable.type, Array):
        cx.error(at, "a shared block cannot be an array")
    is_fixed = layout.keys() & set(Packing) or not (
        cx.strictly_opengl or layout.keys() & layouts.PACKINGS
    )
    for _, _, said, where in (Member(block.name, block, variable.qualifiers, at), *block.members):
        for name in said.layout.keys() & {"offset", "align"}:
            if not is_fixed:
                cx.reject(where, f"'{name}' needs a block that is std140 or std430")
        align = said.layout.get("align", 1)
        if not align or align & (align - 1):
            cx.reject(where, f"an alignment must be a power of two, not {align}")
    if any("offset" in member.qualifiers.layout for member in block.members):
        _check_offsets(cx, variable, block)
    if cx.constants:
        specialisation.check_overlaps(cx, lay_out_block(block, variable.qualifiers), at)


def _check_offsets(cx: Analysis, variable: Variable, block: Struct) -> None:
    """Vulkan lets members lie in any order; OpenGL does not."""
    placed = list(
        zip(block.members, lay_out_block(block, variable.qualifiers).members, strict=True)
    )
    by_offset = sorted(placed, key=lambda pair: pair[1][0])
    if by_offset != placed and cx.language.has(VULKAN):
        placed, cx.module.vulkan = by_offset, True
    end, previous = 0, ""
    for member, (start, layout) in placed:
        offset = member.qualifiers.layout.get("offset")
        if offset and offset % layout.align:
            message = f"the offset of '{member.name}' must be a multiple of {layout.align}"
            cx.error(member.location, message)
        elif (start if offset is None else offset) < end:
            message = f"'{member.name}' starts before byte {end}, where '{previous}' ends"
            cx.error(member.location, message)
        end, previous = start + layout.size - layout.growth, member.name


def _note_sizes(cx: Analysis, variable: Variable, block: Struct) -> None:
    if isinstance(variable.type, Array):
        variables.check_sizes(cx, variable, variable.type, variable.location)
        if variable.type.length is None:
            cx.extents[variable, None] = 1
    for position, member in enumerate(block.members):
        type, at = member.type, member.location
        if not isinstance(type, Array) or not places.is_unsized(type):
            continue
        ends_buffer = variable.storage is Storage.BUFFER and member is block.members[-1]
        if not ends_buffer or places.is_unsized(type.element):
            variables.check_sizes(cx, member, type, at)
            cx.extents[variable, position] = 1


def _bind(cx: Analysis, variable: Variable, block: Struct) -> None:
    """Declare a block's names. Only a block of another storage may share the block name."""
    if (variable.storage, block.name) in cx.blocks:
        cx.error(variable.location, f"there is already a block named '{block.name}'")
    cx.blocks.add((variable.storage, block.name))
    if block.name not in cx.referents:
        cx.declare(block.name, Marker.BLOCK, variable.location)
    cx.module.variables.append(variable)
    if variable.name:
        cx.declare(variable.name, variable, variable.location)
    for position, member in enumerate(block.members):
        if variable.name:
            cx.check_name(member.name, member.location)
        else:
            cx.declare(member.name, BlockMember(variable, position), member.location)
