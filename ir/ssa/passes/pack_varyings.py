"""Pack the varyings that survive into as few slots of four components as will hold them.

    out vec3 a; out vec2 b; out vec4 c      (only a.x, b.y and c.zw are read)      =>      one slot

A slot is interpolated as a whole, so only components that are interpolated alike share one. A
64-bit scalar takes two components, and a narrow one takes a whole one.
"""

from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.ssa.nodes import Code
from glslc.ir.varyings import Varying

SLOT = 4


def pack_varyings(linked: Linked, context: Context) -> bool:
    if linked.is_per_vertex:
        return False  # Only the rasteriser has slots.
    kinds: dict[object, list[Varying]] = {}
    for varying in linked.varyings:
        if not varying.builtin:
            kind = varying.interpolation, varying.sampling, varying.base.width
            kinds.setdefault(kind, []).append(varying)
    slots = []
    for alike in kinds.values():
        room = SLOT // alike[0].base.words
        slots += [alike[i : i + room] for i in range(0, len(alike), room)]
    outputs: dict[tuple[str, int], Access] = {}
    inputs: dict[tuple[str, int], Access] = {}
    packed = [varying for varying in linked.varyings if varying.builtin]
    for number, slot in enumerate(slots):
        name = f"slot {number}"  # No variable can have this name.
        words = slot[0].base.words
        output = Memory(name, Storage.OUTPUT, len(slot) * words)
        input = Memory(name, Storage.INPUT, len(slot) * words, readonly=True)
        for word, old in zip(range(0, SLOT, words), slot, strict=False):
            place = Access(output, word * WORD, size=words * WORD)
            sent = outputs.setdefault((old.output, old.output_word), place)
            inputs[old.input, old.input_word] = place._replace(memory=input)
            packed.append(Varying(sent.memory.name, sent.word, name, word, *old[4:]))
    _move(linked.producer, Storage.OUTPUT, outputs)
    _move(linked.consumer, Storage.INPUT, inputs)
    linked.varyings = packed
    return bool(slots)


def _move(code: Code, storage: Storage, places: dict[tuple[str, int], Access]) -> None:
    for value in code.instructions():
        if (memory := value.memory) and memory.storage is storage:
            value.payload = places.get((memory.name, value.access.word), value.access)
