"""The fixed patterns in which lanes read each other. Both engines follow them."""

from glslc.ir.ops.table import Op, Scan

Order = list[int]  # For each lane, the lane that it reads; -1 reads the op's identity.


def derivative(op: Op, lanes: int) -> tuple[Order, Order]:
    """The two lanes that each lane subtracts. In place of an inactive lane it reads itself."""
    assert op.quad
    axis, is_fine = op.quad
    bit = 1 << axis
    cleared = bit if is_fine else 3
    low = [lane & ~cleared for lane in range(lanes)]
    return [lane | bit for lane in low], low


def collective(op: Op, lanes: int, cluster: int | None) -> list[tuple[Order, Order | None]]:
    """The rounds of a reduction or scan: each combines two orders, or only applies the first."""
    every = range(lanes)
    strides = [1 << n for n in range(min(cluster or lanes, lanes).bit_length() - 1)]
    if op.scan is Scan.ALL:
        return [([i & ~s for i in every], [i | s for i in every]) for s in strides]
    rounds: list[tuple[Order, Order | None]] = [
        ([max(i - s, -1) for i in every], list(every)) for s in strides
    ]
    return [([i - 1 for i in every], None), *rounds] if op.scan is Scan.EXCLUSIVE else rounds
