"""Count the scalar arithmetic that glslc and Mesa leave in shipped fragment shaders.

    python benchmarks/arithmetic.py CORPUS --mesa PREFIX

CORPUS is what `python -m conformance.corpus` collects. PREFIX is where Mesa is installed. Its
side is the optimised NIR that it hands to llvmpipe. A shader counts if both compilers take it and
leave the same number of loops, since unrolling changes the count but not the work.

One weighting serves both sides. A fused multiply-add counts as two. Moves, negations, loads,
stores, phis, texture samples and changes of a number's width are free. Any other op counts as one.
"""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from mesa_nir import MARK

import glslc
from glslc.ir.ops import ALU
from glslc.ir.ssa.rules.language import BUILTINS

FREE = re.compile(r"mov|vec\d+|[fi]neg|(f2f|i2i|u2u|b2b)\w*|phi|load_const|undefined|deref_\w+")
OURS = {op.name for op in ALU} | {name for name, _ in BUILTINS}
# An instruction of NIR, as in `32x2 %7 = fadd %5, %6`. Intrinsics and samples do not fit.
NIR_INSTRUCTION = re.compile(r"^ +\d+(?:x(\d+))? +%\d+ = (\w+)", re.MULTILINE)


class Count(NamedTuple):
    ops: Counter[str]
    loops: int

    @property
    def weight(self) -> int:
        paid = [(name, n) for name, n in self.ops.items() if not FREE.fullmatch(name)]
        return sum(2 * n if name.startswith("ffma") else n for name, n in paid)


def by_mesa(prefix: Path, shaders: list[Path]) -> dict[Path, Count]:
    settings = {
        "ST_DEBUG": "nir",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "EGL_PLATFORM": "surfaceless",
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "__EGL_VENDOR_LIBRARY_FILENAMES": str(prefix / "share/glvnd/egl_vendor.d/50_mesa.json"),
    }
    command = [sys.executable, str(Path(__file__).with_name("mesa_nir.py")), *map(str, shaders)]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Mesa did not run:\n{done.stderr[-2000:]}")
    start, *parts = done.stderr.split(f"\n{MARK}")
    print(start.splitlines()[-1])
    found = {}
    for path, _, nir in (part.partition("\n") for part in parts):
        if "impl main" in nir:
            ops = Counter[str]()
            for components, name in NIR_INSTRUCTION.findall(nir):
                ops[name] += int(components or 1)
            found[Path(path)] = Count(ops, nir.count("loop {"))
    return found


def by_glslc(path: Path, fast_math: bool) -> Count:
    stats = glslc.load(path, fast_math=fast_math).stats
    ops = Counter({name: n for name, n in stats["ops"].items() if name in OURS})
    return Count(ops, stats["loops"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--mesa", type=Path, required=True, help="where Mesa is installed")
    parser.add_argument("--most", type=float, help="fail if fast math needs more than this ratio")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each shader and op")
    flags = parser.parse_args()
    rows = {}
    for path, mesa in by_mesa(flags.mesa, sorted(flags.corpus.rglob("*.frag"))).items():
        exact, fast = by_glslc(path, False), by_glslc(path, True)
        if mesa.loops == exact.loops == fast.loops and mesa.weight:
            rows[path] = mesa, exact, fast
            if flags.verbose:
                print(f"{mesa.weight:6} {exact.weight:6} {fast.weight:6}  {path}")
    if not rows:
        sys.exit("there is no shader to compare")
    print(f"{len(rows)} fragment shaders with equal loop counts")
    theirs, ratio = [row[0].weight for row in rows.values()], 0.0
    for column, title in enumerate(("Mesa", "exact", "fast math")):
        counts = [row[column] for row in rows.values()]
        total = sum(count.weight for count in counts)
        ratio = total / sum(theirs)
        mean = geometric_mean(max(a.weight, 1) / b for a, b in zip(counts, theirs, strict=True))
        print(f"{title:10} {total:7} ops  {ratio:.3f} of Mesa's  geometric mean {mean:.3f}")
        if flags.verbose:
            print(dict(sum((count.ops for count in counts), Counter[str]()).most_common()))
    return int(flags.most is not None and ratio > flags.most)


if __name__ == "__main__":
    sys.exit(main())
