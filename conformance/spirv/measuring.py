"""The size, the instructions and the compile time of our modules, beside those of `shaderc -O`."""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median

from conformance.spirv.validating import Source
from tests.lowering.to_spirv.modules import instructions

TYPE_VECTOR, TYPE_MATRIX, FUNCTION, EXT_INST = 23, 24, 54, 12
MAGIC = bytes([0x03, 0x02, 0x23, 0x07])
DEBUG = range(2, 9)  # From OpSourceContinued to OpLine. shaderc strips them under -O.
# Conversions, arithmetic, comparisons, bit operations and derivatives, less OpBitcast.
OPERATIONS = {*range(109, 216), EXT_INST} - {124}
COLUMNS = ("Bytes", "Bytes without names", "Instructions", "Scalar operations", "CPU seconds")


def figures(module: bytes, seconds: float) -> list[float]:
    """An operation counts once for each scalar of its result, so a call or a product is one."""
    listed, sizes, operations = instructions(module), {}, 0
    for opcode, operands in listed:
        if opcode in (TYPE_VECTOR, TYPE_MATRIX):
            sizes[operands[0]] = sizes.get(operands[1], 1) * operands[2]
        elif opcode in OPERATIONS:
            operations += sizes.get(operands[0], 1)
    names = sum(4 + 4 * len(operands) for opcode, operands in listed if opcode in DEBUG)
    code = len(listed) - [opcode for opcode, _ in listed].index(FUNCTION)
    return [len(module), len(module) - names, code, max(operations, 1), seconds]


def of_shaderc(source: Source, shaderc: Path) -> list[float] | None:
    flags = ["-O", "-fauto-bind-uniforms", "-fauto-map-locations", "-o", "-"]
    flags += [f"--target-env={source.environment}", *[f"-D{each}" for each in source.macros]]
    with subprocess.Popen(
        [shaderc, *flags, source.file], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    start = output.find(MAGIC)  # It prints some warnings before the module.
    return figures(output[start:], usage.ru_utime + usage.ru_stime) if start >= 0 else None


def report(sources: Sequence[Source], shaderc: Path) -> int:
    """Our time is that of `compile` and `emit` in a running process; shaderc's is a process's."""
    pairs = []
    for source in sources:
        if theirs := of_shaderc(source, shaderc):
            started = time.process_time()
            [module] = source.modules()
            pairs.append((figures(module, time.process_time() - started), theirs))
    print(f"shaderc takes {len(pairs)} of {len(sources)} shaders\n")
    print("| | glslc, median | shaderc, median | Ratio, geometric mean | Largest ratio |")
    print("|---|--:|--:|--:|--:|")
    for n, column in enumerate(COLUMNS):
        ours, theirs = ([pair[side][n] for pair in pairs] for side in (0, 1))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        medians = [f"{median(each):,.{2 * (column == COLUMNS[-1])}f}" for each in (ours, theirs)]
        cells = [column, *medians, f"{geometric_mean(ratios):.2f}", f"{max(ratios):.1f}"]
        print(f"| {' | '.join(cells)} |")
    return 0
