"""Atomic ops. The active lanes take turns, lowest first, and each does one scalar atomic."""

from collections.abc import Sequence

from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import Op
from glslc.ir.ssa.memory import Access
from glslc.lowering.to_llvm.alu import operate
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.memory import Memories, from_words, to_word
from glslc.lowering.to_llvm.registers import Reg, zero

_READ_MODIFY_WRITE = {
    "iadd": "add", "imin": "min", "imax": "max", "umin": "umin", "umax": "umax",
    "iand": "and", "ior": "or", "ixor": "xor",
}  # fmt: skip


def atomic(
    memories: Memories, op: Op, access: Access, operands: Sequence[Reg], mask: Reg | None
) -> Reg:
    """What each lane found in memory before it changed that."""
    out, address = memories.out, memories.address(access, operands)
    values, pointers = operands[len(access.subscripts) :], memories.pointer(address, address.offset)
    valid = address.valid
    if access.size > WORD:
        valid = memories.address(access.halves()[1], operands).valid
    waiting, results = out.alloca(f"i{out.lanes}", 0), out.alloca(values[0].element, out.lanes)
    waiting.store(out.bits(out.mask(out.both(valid, mask))))
    results.clear()
    turn, done = out.label("atomic"), out.label("done")
    out.enter(turn)
    bits = waiting.load()
    out.unless(out.binary("icmp ne", bits, zero(bits.element, 0)), done)
    waiting.store(out.binary("and", bits, out.binary("add", bits, Reg(bits.element, 0, "-1"))))
    lane = out.intrinsic("cttz", bits, zero("i1", 0))
    old = _update(out, op, *[out.extract(reg, lane) for reg in (pointers, *values)])
    results.store(out.insert(results.load(), old, lane))
    out.jump(turn)
    out.start(done)
    return results.load()


def add_unseen(
    memories: Memories, op: Op, access: Access, operands: Sequence[Reg], mask: Reg | None
) -> Reg:
    """An addition whose result is unused. Lanes that share an address add their sum in one turn."""
    out, (*indices, amount) = memories.out, operands
    if any(index.width for index in indices):
        return atomic(memories, op, access, operands, mask)
    active = out.mask(mask)
    amounts = out.select(active, out.splat(amount), zero(amount.element, 0))
    total = out.call(amount.element, 0, f"vector.reduce.add.{amounts.mangled}", amounts)
    first = out.shuffle(
        out.splat(out.any(active)), [0] + [out.lanes] * (out.lanes - 1), zero("i1", out.lanes)
    )
    return atomic(memories, op, access, [*indices, total], first)


def _update(out: Emitter, op: Op, pointer: Reg, value: Reg, *more: Reg) -> Reg:
    if op is ops.ATOMIC_COMP_SWAP:
        return _compare_and_swap(out, pointer, value, *more)
    if op.combines and value.kind.is_float:
        return _update_float(out, op.combines, pointer, value)
    name = _READ_MODIFY_WRITE[op.combines.name] if op.combines else "xchg"
    return out.value(value.element, 0, f"atomicrmw {name} {pointer}, {value} seq_cst")


def _update_float(out: Emitter, combine: Op, pointer: Reg, value: Reg) -> Reg:
    """Guess what is there, and try again with what really was until the guess is right."""
    element, retry = f"i{value.kind.width}", out.label("retry")
    guess = out.alloca(element, 0)
    text = f"load atomic {element}, {pointer} monotonic, align {value.kind.width // 8}"
    guess.store(out.value(element, 0, text))
    out.enter(retry)
    expected = guess.load()
    old = from_words(out, expected, value.kind)
    new = to_word(out, operate(out, combine.name, old, value), element)
    guess.store(found := _compare_and_swap(out, pointer, expected, new))
    out.unless(out.binary("icmp eq", found, expected), retry)
    return old


def _compare_and_swap(out: Emitter, pointer: Reg, expected: Reg, new: Reg) -> Reg:
    text = f"cmpxchg {pointer}, {expected}, {new} seq_cst seq_cst"
    pair = out.value(f"{{{new.element}, i1}}", 0, text)
    return out.value(new.element, 0, f"extractvalue {pair}, 0")
