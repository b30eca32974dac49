"""The checks on a whole stage, and the matching of each stage with the next.

GLSL 4.60, sections 4.3.4 to 4.3.9 and 7.1; OpenGL 4.6, section 7.4.1.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from glslc.frontend.check import color_outputs
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.agreement import (
    ASPECTS,
    check_agreement,
    check_member_names,
    conflict,
    global_key,
    link_report,
    members_difference,
    type_difference,
)
from glslc.frontend.link.locations import Port, check_locations, check_uniform_places, ports
from glslc.frontend.link.merging import check_dialects
from glslc.frontend.link.primitives import (
    check_layout,
    check_order,
    reads_position,
    unlike_redeclarations,
    warn_if_invisible,
)
from glslc.frontend.link.usage import Usage, start_of, usage
from glslc.ir.builtin_variables import builtin
from glslc.ir.errors import Diagnostic
from glslc.ir.qualifiers import Interpolation, Sampling, Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Struct
from glslc.ir.varyings import Varying
from glslc.ir.versions import NEVER

MAX_CLIP_AND_CULL_DISTANCES = 8

# The desktop and ES versions from which an output and its input may differ in each aspect.
_FREE_SINCE = {"interpolation": (440, NEVER), "sampling": (430, 300), "invariance": (420, 300)}
# The outputs that feed each built-in input. The second is for back faces, in two-sided draws.
_BUILTIN_SOURCES = {
    "gl_Color": ("gl_FrontColor", "gl_BackColor"),
    "gl_SecondaryColor": ("gl_FrontSecondaryColor", "gl_BackSecondaryColor"),
    **{
        name: (name,)
        for name in ("gl_TexCoord", "gl_FogFragCoord", "gl_ClipDistance", "gl_CullDistance")
    },
}
# GLSL ES 1.00, section 4.6.4: the input may be invariant only if the output is.
_INVARIANT_SOURCES = {"gl_FragCoord": "gl_Position", "gl_PointCoord": "gl_PointSize"}
# Shaders written for Vulkan, whose stages match by location, redeclare gl_PerVertex freely.
_LOOSE_BLOCKS_SINCE = 410
_DISTANCES = ("gl_ClipDistance", "gl_CullDistance")


class _Side(NamedTuple):
    """One stage, with what the checks ask about it again and again."""

    module: Module
    usage: Usage

    def stored(self, *storages: Storage) -> list[Variable]:
        return [v for v in self.module.variables if v.storage in storages and not v.builtin]

    def ports(self, storage: Storage) -> list[Port]:
        return [port for variable in self.stored(storage) for port in ports(variable)]

    def builtin_ports(self, storage: Storage) -> dict[str, Port]:
        """The built-in inputs or outputs, with the members of `gl_in` or `gl_out`, by name."""
        variables = [v for v in self.module.variables if v.storage is storage and v.builtin]
        return {port.name.rpartition(".")[2]: port for v in variables for port in ports(v)}

    def builtin(self, name: str) -> Variable | None:
        return next((v for v in self.module.variables if v.builtin and v.name == name), None)


def check_stage(module: Module) -> None:
    """Raise CompileError unless this merged module may be a program by itself."""
    report = Diagnostics()
    with deep_recursion():
        _check_side(_Side(module, usage(module)), report)
    report.raise_errors()


def match(
    first: Module,
    second: Module,
    *,
    earlier: Sequence[Module] = (),
    warnings: list[Diagnostic] | None = None,
) -> list[Varying]:
    """Check two consecutive merged stages and route each scalar between them.

    The second must also agree on uniforms with the `earlier` stages of the program.
    Raises CompileError, and adds any warnings to `warnings`.
    """
    report = link_report([first, second])
    check_order(first, second, report)
    with deep_recursion():
        producer, consumer = _Side(first, usage(first)), _Side(second, usage(second))
        check_dialects([first, second], report)
        _check_side(producer, report)
        _check_side(consumer, report)
        for side in (*[_Side(module, usage(module)) for module in earlier], producer):
            _match_uniforms(side, consumer, report)
        _match_blocks(producer, consumer, report)
        is_last = second.stage is Stage.FRAGMENT
        route_builtins = _route_to_fragments if is_last else _route_to_primitives
        varyings = [
            *_route(producer, consumer, report),
            *route_builtins(producer, consumer, report),
        ]
    report.raise_errors()
    if warnings is not None:
        warnings += report.warnings
    return varyings


def _noun(module: Module) -> str:
    return module.stage.noun if module.stage else "library"


def _check_side(side: _Side, report: Diagnostics) -> None:
    module, start = side.module, start_of(side.module)
    check_locations(module, report)
    check_layout(module, report)
    for name in _DISTANCES:
        if side.usage.writes("gl_ClipVertex") and side.usage.writes(name):
            report.error(start, f"a stage cannot write both gl_ClipVertex and {name}")
    for variable in side.stored(Storage.UNIFORM):
        if variable.subroutines == {}:
            report.error(variable.location, f"no function has the type of '{variable.name}'")
    distances = map(side.builtin, _DISTANCES)
    if sum(v.type.size for v in distances if v) > MAX_CLIP_AND_CULL_DISTANCES:
        report.error(start, f"more than {MAX_CLIP_AND_CULL_DISTANCES} clip and cull distances")
    match module.stage:
        case Stage.VERTEX if not module.es and module.version < 140:
            if not side.usage.writes("gl_Position"):
                report.error(start, "before GLSL 1.40 a vertex shader must write gl_Position")
        case Stage.FRAGMENT:
            written = sorted(side.usage.written, key=lambda v: (not v.builtin, v.name))
            for first, other in color_outputs.clashes(written):
                if other.builtin:
                    report.error(start, f"a stage cannot write both {first.name} and {other.name}")
                else:
                    message = f"'{other.name}' is written as well as gl_FragColor or gl_FragData"
                    report.error(other.location, message)
        case Stage.COMPUTE if not any(name.startswith("local_size") for name in module.layout):
            note = "add a declaration such as layout(local_size_x = 64) in;"
            report.error(start, "a compute shader must declare its local size", note)


def _match_uniforms(producer: _Side, consumer: _Side, report: Diagnostics) -> None:
    """Uniforms and buffers belong to the whole program."""
    first, second = (side.stored(Storage.UNIFORM, Storage.BUFFER) for side in (producer, consumer))
    known, module = {global_key(variable): variable for variable in first}, consumer.module
    for variable in second:
        if other := known.get(global_key(variable)):
            both_used = variable in consumer.usage.used and other in producer.usage.used
            precision = module.es and (module.version >= 300 or both_used) and not variable.block
            check_agreement(variable, other, precision, report)
            if variable.subroutines != other.subroutines:
                message = f"not supported: '{variable.name}' with other subroutines in each stage"
                conflict(report, variable.location, other.location, message)
    if not (producer.module.vulkan or module.vulkan):
        check_member_names([*first, *second], report)
    check_uniform_places([*first, *second], report)


def _match_blocks(producer: _Side, consumer: _Side, report: Diagnostics) -> None:
    """Input and output blocks of one name have the same members, unless locations decide."""
    outputs = {global_key(v)[1]: v for v in producer.stored(Storage.OUTPUT) if v.block}
    for input in consumer.stored(Storage.INPUT):
        output = outputs.get(input.interface_name)
        by_name = input.block and "location" not in input.qualifiers.layout
        if (
            by_name
            and output
            and (difference := type_difference(input.vertex_type, output.vertex_type))
        ):
            message = f"the block '{input.interface_name}' {difference}"
            conflict(report, input.location, output.location, message)


def _route(producer: _Side, consumer: _Side, report: Diagnostics) -> Iterator[Varying]:
    """An input with a location is matched by it, and any other by its name."""
    outputs, module = producer.ports(Storage.OUTPUT), consumer.module
    must_write = not module.es and max(module.version, producer.module.version) <= 120
    noun = _noun(producer.module)
    by_name = {port.name: port for port in outputs}
    by_slot = {port.slots[0]: port for port in outputs if port.slots}
    for input in consumer.ports(Storage.INPUT):
        output = by_slot.get(input.slots[0]) if input.slots else by_name.get(input.name)
        needed = input.variable in consumer.usage.reached
        if output is None:
            if needed:
                where = f" at location {input.slots[0].location}" if input.slots else ""
                message = f"the {noun} shader has no output{where} for the input '{input.name}'"
                report.error(input.location, message)
            continue
        for difference in _port_differences(input, output, producer.module, module):
            conflict(report, input.location, output.location, f"'{input.name}' {difference}")
        if needed and must_write and output.variable not in producer.usage.written:
            message = f"'{input.name}' is read here but the {noun} shader never writes it"
            conflict(report, input.location, output.location, message)
        yield from _scalars(output, input)


def _port_differences(input: Port, output: Port, first: Module, second: Module) -> Iterator[str]:
    if (input.qualifiers.sampling is Sampling.PATCH) != (
        output.qualifiers.sampling is Sampling.PATCH
    ):
        yield "must be 'patch' in both stages or in neither"
        return
    if stream := output.variable.qualifiers.layout.get("stream"):
        yield f"is sent to stream {stream}, but only stream 0 is drawn"
    if input.slots and (first.vulkan or second.vulkan):  # An input may take a vector's start.
        size = input.type.size
        if (input.slots, input.type.bases) == (output.slots[:size], output.type.bases[:size]):
            return
    if isinstance(input.type, Struct) and isinstance(output.type, Struct):
        difference = members_difference(input.type, output.type)
    else:
        difference = type_difference(input.type, output.type)
    if difference:
        yield difference
    for name, aspect in ASPECTS.items():
        here, there = aspect(input.qualifiers), aspect(output.qualifiers)
        if here != there and _must_agree(name, first, second):
            yield f"is {here} here but {there} in the {_noun(first)} shader"


def _must_agree(aspect: str, first: Module, second: Module) -> bool:
    if aspect == "invariance" and first.invariant_all:
        return False
    if second.es and second.stage is not Stage.FRAGMENT:
        return False
    return max(first.version, second.version) < _FREE_SINCE[aspect][second.es]


def _route_to_primitives(
    producer: _Side, consumer: _Side, report: Diagnostics
) -> Iterator[Varying]:
    """The members of `gl_in`, and the tessellation levels, come from outputs of the same name."""
    outputs, inputs = producer.builtin_ports(Storage.OUTPUT), consumer.builtin_ports(Storage.INPUT)
    for name, input in inputs.items():
        if name in outputs and (input.variable.per_vertex or builtin(name).patch):
            yield from _scalars(outputs[name], input)
    first, second = producer.module, consumer.module
    if first.stage is Stage.TESS_CONTROL and not producer.usage.writes("gl_TessLevelOuter"):
        message = "gl_TessLevelOuter is never written, so every patch is discarded"
        report.warning(start_of(first), message)
    if reads_position(second) and not any(map(producer.usage.writes, ("gl_Position", "gl_out"))):
        message = f"gl_in[].gl_Position is read, but the {_noun(first)} shader never writes it"
        report.warning(start_of(second), message)
    for module, note in unlike_redeclarations([(first, Storage.OUTPUT), (second, Storage.INPUT)]):
        if not (first.vulkan or second.vulkan):
            message = "gl_PerVertex must be redeclared in the same way in both stages that use it"
            is_common = min(first.version, second.version) >= _LOOSE_BLOCKS_SINCE
            (report.tolerate if is_common else report.error)(start_of(module), message, note)


def _route_to_fragments(producer: _Side, consumer: _Side, report: Diagnostics) -> Iterator[Varying]:
    warn_if_invisible(producer.module, bool(producer.usage.writes("gl_Position")), report)
    must_agree = _must_agree("interpolation", producer.module, consumer.module)
    for name, sources in _BUILTIN_SOURCES.items():
        if not (input := consumer.builtin(name)):
            continue
        for output in filter(None, map(producer.builtin, sources)):
            yield from _scalars(ports(output)[0], ports(input)[0])
        for output in filter(None, map(producer.usage.writes, sources)):
            differ = input.qualifiers.interpolation is not output.qualifiers.interpolation
            if differ and input in consumer.usage.used and must_agree:
                message = f"{name} and {output.name} must have the same interpolation qualifier"
                report.error(start_of(consumer.module), message)
    if consumer.module.es:
        for name, source in _INVARIANT_SOURCES.items():
            input, sent = consumer.builtin(name), producer.builtin(source)
            if input and input.qualifiers.invariant and not (sent and sent.qualifiers.invariant):
                report.error(
                    start_of(consumer.module), f"{name} may be invariant only if {source} is"
                )


def _scalars(output: Port, input: Port) -> Iterator[Varying]:
    qualifiers = input.qualifiers
    bases = input.type.bases[: output.type.size]
    for base, word in zip(bases, accumulate([b.words for b in bases], initial=0), strict=False):
        yield Varying(
            output.variable.interface_name,
            output.word + word,
            input.variable.interface_name,
            input.word + word,
            qualifiers.interpolation or Interpolation.SMOOTH,
            qualifiers.sampling,
            input.variable.builtin,
            base,
        )
