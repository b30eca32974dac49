"""Writes the built-in functions behind cooperative matrices, as GLSL for one shape at a time.

A matrix is *spread* over a subgroup: counting row by row, element `e` is component `e / lanes` of
lane `e % lanes`. These functions take each lane's components as an array. They move elements with
shuffles whose pattern depends only on the lane's number, which become constant permutations.

Memory is read and written in its own order, as a spread matrix of the array's scalars with a row
for each *line*: a row of a row-major matrix, or a column of a column-major one.
"""

from math import gcd

from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Base, CooperativeMatrix, Numeric


class _Source(NamedTuple):
    """Element (row, column) of a matrix comes from `row × down + column × across + first`."""

    columns: int
    down: int
    across: int
    first: int = 0
    repeat: int = 1  # How many neighbouring columns have the same source.

    def of(self, element: int) -> int:
        row, column = divmod(element, self.columns)
        return row * self.down + column // self.repeat * self.across + self.first

    def glsl(self, start: int) -> str:
        """The source of element `start + lane`."""
        row, column = divmod(start, self.columns)
        at = f"(lane + {column}u)"
        across = f"{at} % {self.columns}u / {self.repeat}u * {self.across}u"
        return f"{at} / {self.columns}u * {self.down}u + {across} + {row * self.down + self.first}u"


class _Writer:
    """Collects the statements of one function. A spread matrix is a list of GLSL expressions."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.lines: list[str] = []
        self.names: dict[str, str] = {}

    def let(self, type: Base, value: str) -> str:
        if value not in self.names:
            self.names[value] = f"t{len(self.names)}"
            self.lines.append(f"{type} {self.names[value]} = {value};")
        return self.names[value]

    def pick(self, type: Base, matrix: list[str], source: _Source, count: int) -> list[str]:
        """A spread matrix of `count` elements, each taken from its source in `matrix`."""
        lanes, picked = self.lanes, []
        for start in range(0, count, lanes):
            wanted = [source.of(element) for element in range(start, min(start + lanes, count))]
            components = sorted({min(each // lanes, len(matrix) - 1) for each in wanted})
            if wanted == [components[0] * lanes + lane for lane in range(len(wanted))]:
                picked.append(matrix[components[0]])
                continue
            at = self.let(Base.UINT, source.glsl(start))
            value, *others = [f"__shuffle({matrix[n]}, {at} % {lanes}u)" for n in components]
            for component, other in zip(components[1:], others, strict=True):
                value = self.let(type, f"__bcsel({at} < {component * lanes}u, {value}, {other})")
            picked.append(self.let(type, value))
        return picked

    def transpose(self, type: Base, matrix: list[str], rows: int, columns: int) -> list[str]:
        """Transpose in steps that each part even elements from odd ones, and so read few sources.

        A transposition multiplies each element's number by `rows`, modulo the last number. So it
        is the same as one transposition for each factor of `columns`.
        """
        count = rows * columns
        while columns > 1:
            factor = 2 if columns % 2 == 0 and len(matrix) > 2 else columns
            matrix = self.pick(type, matrix, _Source(count // factor, 1, factor), count)
            columns //= factor
        return matrix

    def row(self, start: int, columns: int) -> str:
        """The row of element `start + lane`."""
        return f"((lane + {start % columns}u) / {columns}u + {start // columns}u)"

    def column(self, start: int, columns: int) -> str:
        return f"((lane + {start % columns}u) % {columns}u)"

    def padded(self, matrix: list[str], count: int, padding: str) -> list[str]:
        """The matrix with `padding` in the lanes that lie past its last element."""
        *full, last = matrix
        filled = count % self.lanes
        return [*full, f"__bcsel(lane < {filled}u, {last}, {padding})"] if filled else matrix

    def function(self, name: str, parameters: str, type: Base, results: list[str]) -> str:
        array, values = f"{type}[{len(results)}]", ", ".join([f"{type}({x})" for x in results])
        body = "\n".join([*self.lines, f"return {array}({values});"])
        return f"{array} {name}_of{self.lanes}(uint lane, {parameters}) {{\n{body}\n}}"


def extensions(source: str) -> list[str]:
    """The extensions that it takes to write one of these functions out in full."""
    wide = [
        "EXT_shader_explicit_arithmetic_types_int64",
        "EXT_shader_subgroup_extended_types_int64",
    ]
    return ["KHR_shader_subgroup_shuffle", *wide * ("int64_t" in source)]


def product(
    a: CooperativeMatrix, b: CooperativeMatrix, c: CooperativeMatrix, saturates: bool
) -> str:
    """`coopMatMulAdd`. Each sum takes its terms in order, and is narrowed once at the end.

    The code is a loop over *bands*: the fewest rows that fill whole components of both A and C.
    Every band needs the same shuffles, so one copy of them serves all.
    """
    out, lanes, depth, columns = _Writer(c.lanes), c.lanes, a.columns, c.columns
    wide = _sum_type(a.base, b.base, c.base, saturates)
    rows = min(lanes // gcd(lanes, depth, columns), c.rows)
    bands, count = -(-c.rows // rows), rows * columns
    a_step, c_step = -(-rows * depth // lanes), -(-count // lanes)

    right = [out.let(wide, f"{wide}(b[{n}])") for n in range(b.size)]
    b_rows = [
        out.pick(wide, right, _Source(columns, 0, 1, k * columns), count) for k in range(depth)
    ]
    out.lines.append(f"{wide} left[{bands * a_step}], sums[{bands * c_step}];")
    out.lines += [f"left[{n}] = {wide}(a[{n}]);" for n in range(a.size)]
    out.lines += [f"sums[{n}] = {wide}({0 if saturates else f'c[{n}]'});" for n in range(c.size)]

    out.lines.append(f"for (int band = 0; band < {bands}; band++) {{" if bands > 1 else "{")
    band = "band" if bands > 1 else "0"
    left = [out.let(wide, f"left[{band} * {a_step} + {n}]") for n in range(a_step)]
    places = [f"sums[{band} * {c_step} + {n}]" for n in range(c_step)]
    sums, term = places, "__ffma({}, {}, {})" if wide.is_float else "{} * {} + {}"
    for k, b_row in enumerate(b_rows):
        a_column = out.pick(wide, left, _Source(columns, depth, 0, k), count)
        sums = [out.let(wide, term.format(*x)) for x in zip(a_column, b_row, sums, strict=True)]
    out.lines += [*[f"{place} = {x};" for place, x in zip(places, sums, strict=True)], "}"]

    results = [f"sums[{n}]" for n in range(c.size)]
    if saturates:
        low = -(1 << c.base.width - 1) * c.base.is_signed
        high = low + (1 << c.base.width) - 1
        totals = [f"int64_t({x}) + int64_t(c[{n}])" for n, x in enumerate(results)]
        results = [f"__imin(__imax({x}, {low}l), {high}l)" for x in totals]
    results = out.padded([f"{c.base}({x})" for x in results], c.rows * columns, f"c[{c.size - 1}]")
    name = f"coopMatMulAdd_{c.rows}x{columns}x{depth}{'_saturating' * saturates}"
    parameters = ", ".join([f"{m.base} {x}[{m.size}]" for m, x in ((a, "a"), (b, "b"), (c, "c"))])
    return out.function(name, parameters, c.base, results)


def _sum_type(a: Base, b: Base, c: Base, saturates: bool) -> Base:
    if c.is_float:
        return Base.DOUBLE if Base.DOUBLE in (a, b, c) else Base.FLOAT
    needs_64_bits = c.width == 64 or (saturates and max(a.width, b.width) > 8)
    return Base.INT64 if needs_64_bits else Base.INT


class Transfer(NamedTuple):
    """A matrix, and the elements of the array that it is loaded from or stored to."""

    matrix: CooperativeMatrix
    element: Numeric
    column_major: bool

    @property
    def lines(self) -> int:
        return self.matrix.columns if self.column_major else self.matrix.rows

    @property
    def line_length(self) -> int:
        return self.matrix.rows if self.column_major else self.matrix.columns

    @property
    def line_scalars(self) -> int:
        """How many of the array's scalars one line takes."""
        return -(-self.line_length * self.matrix.base.width // self.element.base.width)

    @property
    def is_direct(self) -> bool:
        """Whether a scalar is one element, so that each lane can address its own components."""
        return self.matrix.base.width == self.element.base.width

    @property
    def spare_bits(self) -> int:
        """How much of a line's last scalar is not part of the matrix."""
        return -self.line_length * self.matrix.base.width % self.element.base.width

    @property
    def scalars(self) -> int:
        return self.lines * self.line_scalars

    @property
    def share(self) -> int:
        """How many of the array's scalars each lane moves."""
        return -(-self.scalars // self.matrix.lanes)

    @property
    def word(self) -> Base:
        """The type in which the bits travel."""
        return Base.UINT64 if 64 in (self.matrix.base.width, self.element.base.width) else Base.UINT

    def name(self, function: str) -> str:
        order = "columns" if self.column_major else "rows"
        shape = f"{self.matrix.rows}x{self.matrix.columns}"
        return f"{function}_{shape}_{self.matrix.base}_{self.element}_{order}"


def addresses(transfer: Transfer) -> str:
    """For each scalar that a lane moves: its index in the array, then its component there."""
    out, length, size = _Writer(transfer.matrix.lanes), transfer.line_scalars, transfer.element.size
    results = []
    for start in range(0, transfer.scalars, out.lanes):
        if transfer.is_direct and transfer.column_major:
            within, line = out.row(start, transfer.lines), out.column(start, transfer.lines)
        else:
            line, within = out.row(start, length), out.column(start, length)
        results += [f"element + {line} * stride + {within} / {size}u", f"{within} % {size}u"]
    parameters = "uint element, uint stride"
    return out.function(transfer.name("coopMatAddresses"), parameters, Base.UINT, results)


def unpack(transfer: Transfer) -> str:
    """Turns the scalars that were loaded into the matrix."""
    matrix, held, word = transfer.matrix, transfer.element.base, transfer.word
    out, count = _Writer(matrix.lanes), matrix.rows * matrix.columns
    words = [out.let(word, _to_bits(f"loaded[{n}]", held, word)) for n in range(transfer.share)]
    old, new = _Lines(transfer.line_scalars, held), _Lines(transfer.line_length, matrix.base)
    words = _regroup(out, word, words, transfer.lines, old, new)
    if transfer.column_major and not transfer.is_direct:
        words = out.transpose(word, words, matrix.columns, matrix.rows)
    results = [_from_bits(x, matrix.base) for x in out.padded(words, count, f"{word}(0)")]
    parameters = f"{held} loaded[{transfer.share}]"
    return out.function(transfer.name("coopMatLoad"), parameters, matrix.base, results)


def pack(transfer: Transfer) -> str:
    """Turns the matrix into the scalars to store. Any spare bits are taken from those `loaded`."""
    matrix, held, word = transfer.matrix, transfer.element.base, transfer.word
    out, parameters = _Writer(matrix.lanes), f"{matrix.base} m[{matrix.size}]"
    words = [out.let(word, _to_bits(f"m[{n}]", matrix.base, word)) for n in range(matrix.size)]
    if transfer.column_major and not transfer.is_direct:
        words = out.transpose(word, words, matrix.rows, matrix.columns)
    old, new = _Lines(transfer.line_length, matrix.base), _Lines(transfer.line_scalars, held)
    words = _regroup(out, word, words, transfer.lines, old, new)
    if transfer.spare_bits:
        parameters += f", {held} loaded[{transfer.share}]"
        spare = f"(~{word}(0) << {held.width - transfer.spare_bits})"
        for n, ours in enumerate(words):
            is_last = f"{out.column(n * out.lanes, new.length)} == {new.length - 1}u"
            theirs = _to_bits(f"loaded[{n}]", held, word)
            words[n] = f"__bcsel({is_last}, {ours} & ~{spare} | {theirs} & {spare}, {ours})"
    results = [_from_bits(x, held) for x in words]
    return out.function(transfer.name("coopMatStore"), parameters, held, results)


class _Lines(NamedTuple):
    """One way to cut the bits of each line into scalars."""

    length: int
    base: Base


def _regroup(
    out: _Writer, word: Base, matrix: list[str], lines: int, old: _Lines, new: _Lines
) -> list[str]:
    """Split or join the scalars of each line. Lower addresses hold the less significant bits."""
    count, before, after = lines * new.length, old.base.width, new.base.width
    if before == after:
        return matrix
    if before > after:
        ratio = before // after
        wholes = out.pick(word, matrix, _Source(new.length, old.length, 1, repeat=ratio), count)
        columns = [out.column(start, new.length) for start in range(0, count, out.lanes)]
        shifts = [f"{column} % {ratio}u * {after}u" for column in columns]
        return [out.let(word, f"{x} >> {shift}") for x, shift in zip(wholes, shifts, strict=True)]
    ratio = after // before
    pieces = [
        out.pick(word, matrix, _Source(new.length, old.length, ratio, n), count)
        for n in range(ratio)
    ]
    return [
        out.let(word, " | ".join([f"{piece} << {n * before}" for n, piece in enumerate(parts)]))
        for parts in zip(*pieces, strict=True)
    ]


def _unsigned(base: Base) -> str:
    return f"uint{base.width}_t".replace("32_t", "")


def _to_bits(value: str, base: Base, word: Base) -> str:
    return f"{word}({_unsigned(base)}({f'__f2bits({value})' if base.is_float else value}))"


def _from_bits(value: str, base: Base) -> str:
    return f"__bits2f({_unsigned(base)}({value}))" if base.is_float else value
