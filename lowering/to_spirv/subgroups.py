"""Barriers, and the operations that reach the other invocations of a subgroup."""

import re

from glslc.ir import ops
from glslc.ir.memory_model import Scope, Semantics, StorageSemantics
from glslc.ir.ops import CALL, CONST, KINDS
from glslc.ir.stage import Stage
from glslc.ir.types import BOOL, UINT, Base, Numeric, numeric
from glslc.lowering.for_gpu.plan import Pack
from glslc.lowering.to_spirv.body import Body, Result
from glslc.lowering.to_spirv.builtins import has_subgroups
from glslc.lowering.to_spirv.encoding import enumerant, integer
from glslc.lowering.to_spirv.opcodes import instruction_for_op

_BALLOT = numeric(Base.UINT, 4)
_COUNTERS = 0x400  # The storage semantics of OpenGL's atomic counters.
_FENCED = {
    "Buffer": StorageSemantics.BUFFER, "Shared": StorageSemantics.SHARED,
    "Image": StorageSemantics.IMAGE, "AtomicCounter": _COUNTERS,
}  # fmt: skip
_ORDERS = Semantics.ACQUIRE | Semantics.RELEASE | Semantics.ACQUIRE_RELEASE
_SCANS = {"": "Reduce", "Inclusive": "InclusiveScan", "Exclusive": "ExclusiveScan"}
# The ops that are one of these functions, and the older functions that are.
_SYNONYMS = {
    "vote_any": "Any", "read_first": "BroadcastFirst", "shuffle": "Shuffle", "ballot": "Ballot",
    "allInvocations": "All", "allInvocationsEqual": "AllEqual",
}  # fmt: skip
# The capability, after "GroupNonUniform", for the functions whose names start with these.
_CAPABILITIES = {
    "Any|All": "Vote", "Ballot|Broadcast|InverseBallot": "Ballot", "Quad": "Quad",
    "ShuffleUp|ShuffleDown": "ShuffleRelative", "Shuffle": "Shuffle", "Elect": "",
}  # fmt: skip
# The instructions for a shader that has only the ARB extensions.
_ARB_INSTRUCTIONS = {
    "Any": "SubgroupAnyKHR", "All": "SubgroupAllKHR", "AllEqual": "SubgroupAllEqualKHR",
    "Ballot": "SubgroupBallotKHR", "BroadcastFirst": "SubgroupFirstInvocationKHR",
    "Shuffle": "SubgroupReadInvocationKHR",
}  # fmt: skip
_SHUFFLES = "GL_KHR_shader_subgroup_shuffle"
_SWAPS = ("Horizontal", "Vertical", "Diagonal")
_ANY_BROADCAST = (1, 5)  # Before this version, the lane of a broadcast must be a constant.


def barrier(body: Body, pack: Pack) -> None:
    """`barrier`, `memoryBarrier` and their relatives, in the memory model of GLSL."""
    execution, scope, storage, semantics = _barrier_operands(body, pack)
    if Scope.SUBGROUP in (execution, scope):
        body.builder.require("GroupNonUniform")
    orders = storage and semantics and scope != Scope.INVOCATION
    operands = [
        body.types.uint(int(each)) for each in (scope, storage | semantics if orders else 0)
    ]
    if execution and execution != Scope.INVOCATION:
        body.emit("ControlBarrier", body.types.uint(int(execution)), *operands)
    elif orders:
        body.emit("MemoryBarrier", *operands)


def _barrier_operands(body: Body, pack: Pack) -> tuple[int, int, int, int]:
    """Who waits (0 for nobody), who sees the writes, in which storage, and in what order."""
    name = pack.head.callee.function.name if pack.head.op is CALL else "barrier"
    if given := [values[0].constant_bits for values in pack.arguments]:
        execution, scope, storage, semantics = [0, *given][-4:]  # `memoryBarrier` has only three.
        scope = Scope.DEVICE if scope == Scope.QUEUE_FAMILY else scope
        return execution, scope, storage & ~StorageSemantics.OUTPUT, semantics & _ORDERS
    execution = {"barrier": Scope.WORKGROUP, "subgroupBarrier": Scope.SUBGROUP}.get(name, 0)
    if name == "barrier" and body.interface.module.stage is Stage.TESS_CONTROL:
        return execution, Scope.INVOCATION, 0, 0  # It orders outputs without being told.
    if name.startswith("subgroup"):
        scope = Scope.SUBGROUP
    else:
        scope = Scope.DEVICE if name.startswith("memory") else Scope.WORKGROUP
    kind = "Shared" if name == "barrier" else name.partition("Barrier")[2]
    storage = _FENCED.get(kind, sum(_FENCED.values()))
    if body.interface.vulkan and storage & _COUNTERS:  # There, counters are buffers.
        storage = storage & ~_COUNTERS | StorageSemantics.BUFFER
    return execution, scope, storage, Semantics.ACQUIRE_RELEASE


def collective(body: Body, pack: Pack, type: Numeric, arguments: list[Result]) -> Result:
    """A subgroup operation, or a reading of the clock, whose result has this type."""
    head, builder = pack.head, body.builder
    name = head.callee.function.name if head.op is CALL else head.op.name
    if name.startswith("clock"):
        builder.require("ShaderClockKHR")
        scope = Scope.DEVICE if "Realtime" in name else Scope.SUBGROUP
        return body.compute("ReadClockKHR", type, body.types.uint(scope))
    name = re.sub("^subgroup|ARB$|EXT$", "", name)
    name = _SYNONYMS.get(name, name)
    if name == "Ballot" and type is not _BALLOT:  # `ballotARB` has 64 bits.
        words = collective(body, pack, _BALLOT, arguments)
        low = body.reuse(
            "VectorShuffle", numeric(Base.UINT, 2), words, words, *map(integer, (0, 1))
        )
        return body.compute("Bitcast", type, low)
    module = body.interface.module
    if name in _ARB_INSTRUCTIONS and not has_subgroups(module):
        builder.require("SubgroupVoteKHR" if type is BOOL else "SubgroupBallotKHR")
        return body.compute(_ARB_INSTRUCTIONS[name], type, *arguments)
    if name in ("Shuffle", "QuadBroadcast"):
        can_broadcast = pack.arguments[1][0].op is CONST or builder.version >= _ANY_BROADCAST
        if name == "QuadBroadcast" and not can_broadcast:
            raise builder.unsupported(
                "this broadcast", "make its lane a constant, or use vulkan1.2"
            )
        if name == "Shuffle" and can_broadcast and _SHUFFLES not in module.extensions:
            name = "Broadcast"
    opcode, capability, operation = _instruction(name, head.op, type)
    if name.startswith("QuadSwap"):
        opcode = "QuadSwap"
        arguments.append(body.constant(UINT, _SWAPS.index(name.removeprefix(opcode))))
    builder.require("GroupNonUniform" + capability)
    how = [enumerant("GroupOperation", operation)] if operation else []
    scope_id = body.types.uint(Scope.SUBGROUP)
    return body.compute("GroupNonUniform" + opcode, type, scope_id, *how, *arguments)


def _instruction(name: str, op: ops.Op, type: Numeric) -> tuple[str, str, str]:
    """The instruction and its capability, each without "GroupNonUniform", and its operation."""
    if "Rotate" in name:
        return "RotateKHR", "RotateKHR", ""
    if found := re.fullmatch("Ballot(.*)BitCount", name):
        return "BallotBitCount", "Ballot", _SCANS[found[1]]
    if op.combines:
        scan = {"reduce": "", "cluster": "Clustered"}.get(word := name.split("_")[0], word.title())
        opcode = instruction_for_op(op.combines.name, KINDS[type.base])
    elif found := re.fullmatch("(|Inclusive|Exclusive|Clustered)(Min|Max|And|Or|Xor)", name):
        scan, opcode = found[1], ("F" if type.base.is_float else "Logical") + found[2]
    else:
        return (
            name,
            next(kind for start, kind in _CAPABILITIES.items() if re.match(start, name)),
            "",
        )
    if scan == "Clustered":
        return opcode, "Clustered", "ClusteredReduce"
    return opcode, "Arithmetic", _SCANS[scan]
