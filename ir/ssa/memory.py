"""What loads and stores address.

An access says where its scalar lies in two ways, which lowering builds together. The engines follow
its offset and strides, which are in bytes. A writer of source code follows its path, which names
members and elements, and so holds whatever the lengths of the arrays turn out to be.
"""

from glslc.ir.builtin_variables import is_reserved
from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.records import dataclass
from glslc.ir.tree.nodes import Variable
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Path

MAX_BYTES = 1 << 32  # No buffer is this large, so an offset that is in range never wraps.
MAX_REFERENCED_BYTES = 1 << 31  # The most that a buffer reference reaches.
UNBOUNDED = MAX_BYTES // WORD  # The length of an array of words that only its buffer limits.


@dataclass(slots=True, eq=False, repr=False)
class Memory:
    """A variable that is not split into values.

    `stage.py` says how inputs and outputs are accessed. A TEMPORARY memory is a private array.
    What the host provides is a *unit*: one array of words. An array of blocks has a unit for each
    element.
    """

    name: str
    storage: Storage
    size: int | None  # In words. None if the bound buffer or an open constant decides.
    readonly: bool = False  # Nothing changes it during a launch, not even through another name.
    units: int = 1
    data: tuple[int, ...] = ()  # The words of a constant table.
    variable: Variable | None = None
    divergent: bool = True  # Whether a private array may differ from lane to lane.
    is_referenced: bool = False  # It is all that references reach, seen as one type of block.
    is_aliased: bool = True  # Whether a buffer may overlap any other. If neither may, two do not.
    is_volatile: bool = False  # It is `coherent` or `volatile`, so every access to it stays.
    # It is one array with no fixed length, and no result depends on what an index past the end
    # reaches. The JIT may then take the last element, which is far cheaper than a test.
    may_clamp: bool = False

    @property
    def is_unit_table(self) -> bool:
        """Whether this is the array of all bound resources, where built-ins find texels."""
        return self.name.startswith("__") and self.storage is Storage.BUFFER

    @property
    def is_builtin(self) -> bool:
        return is_reserved(self.name)

    @property
    def is_coherent(self) -> bool:
        """Whether its block, or a member of it, is `coherent` at any scope or `volatile`."""
        return self.variable is not None and self.variable.is_volatile

    def may_change(self, other: "Memory") -> bool:
        """Whether a store to this memory may change what a load from `other` reads."""
        if self is other or other.readonly:
            return self is other
        return self.storage is other.storage is Storage.BUFFER and (
            self.is_aliased or other.is_aliased
        )

    def __repr__(self) -> str:
        return f"<{self.storage} {self.name}>"


class Subscript(NamedTuple):
    """One dynamic index. Unless it is below `length`, a read gives zero and a write is dropped."""

    length: int
    stride: int  # How many bytes each increment moves within a unit.
    units: int = 0  # In an array of blocks, how many units it moves instead.

    @classmethod
    def of(cls, length: int | None, stride: int) -> "Subscript":
        """An index into an array. Without a length, the size of the buffer is the only limit."""
        return cls(length or min(MAX_BYTES // (stride or WORD), MAX_BYTES - 1), stride)


# The first subscript of an access through a buffer reference. Its index is the 64-bit address,
# until `bind-launch` takes that apart for the engines.
ADDRESS = Subscript(1 << 64, 0, units=1)


class Access(NamedTuple):
    """The scalar at `offset` bytes into `unit`, moved by one index operand for each subscript."""

    memory: Memory
    offset: int = 0
    subscripts: tuple[Subscript, ...] = ()
    unit: int = 0
    path: Path = ()  # From the memory's variable, if it has one. It has a None for each subscript.
    size: int = WORD  # The bytes that the scalar takes. Only in a block is that ever below a word.

    @classmethod
    def of_word(cls, memory: Memory, word: int) -> "Access":
        """A word of a memory that the compiler made for itself, and that has no variable."""
        return cls(memory, word * WORD)

    @property
    def word(self) -> int:
        """The offset in words, which is how inputs, outputs and handles are counted."""
        return self.offset // WORD

    @property
    def vertex_word(self) -> int:
        """Like `word`, but in a per-vertex array it counts from the start of the vertex."""
        variable = self.memory.variable
        return self.word % variable.vertex_words if variable and variable.per_vertex else self.word

    @property
    def grain(self) -> int:
        """The bytes in which the engines count addresses. A 64-bit scalar moves as two words."""
        return min(self.size, WORD)

    def halves(self) -> tuple["Access", "Access"]:
        """The low and the high word of a 64-bit scalar."""
        low = self._replace(size=WORD)
        return low, low._replace(offset=self.offset + WORD)

    def at(self, position: int, index: int) -> "Access":
        """This access with the subscript at `position` fixed to an index that is in range."""
        rest, path = list(self.subscripts), list(self.path)
        fixed = rest.pop(position)
        if dynamic := [depth for depth, step in enumerate(path) if step is None]:
            path[dynamic[position]] = index
        offset, unit = self.offset + index * fixed.stride, self.unit + index * fixed.units
        return Access(self.memory, offset, tuple(rest), unit, tuple(path), self.size)
