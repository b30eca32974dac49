"""Time checked runs against plain ones, on the fragment shaders in shaders/.

Usage: checks.py [SHADER...] [--size N] [--enforce]

A cost is a multiple of the plain render's time, warm, at best of three. A run may have findings.
"""

import argparse
import re
import statistics
import sys
import timeit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from workloads import uniforms_for

import glslc
from glslc.debug.coverage import Coverage

GOALS = {"check": 5.0, "coverage": 2.0, "assert": 1.2}  # geometric means


def best(work: Callable[[], object]) -> float:
    def quietly() -> None:
        with suppress(glslc.CheckError):
            work()

    first = timeit.timeit(quietly, number=1)
    return min(timeit.repeat(quietly, number=1, repeat=3 if first < 2 else 1))


def costs(path: Path, size: tuple[int, int]) -> dict[str, float]:
    source = path.read_text()
    uniforms = uniforms_for(path)
    if "resolution" in uniforms:
        uniforms["resolution"] = np.float32(size)
    with_assert = re.sub(
        r"#version.*", r"\g<0>\n#extension GL_GLSLC_assert : enable", source, count=1
    )
    with_assert = re.sub(r"void main\(\)\s*\{", r"\g<0> assert(gl_FragCoord.x > 0.0);", with_assert)
    shader, asserting = glslc.compile(source, "frag"), glslc.compile(with_assert, "frag")

    def covered() -> None:
        with Coverage():
            shader.render(size, uniforms)

    plain = best(lambda: shader.render(size, uniforms))
    return {
        "check": best(lambda: shader.render(size, uniforms, check=True)) / plain,
        "coverage": best(covered) / plain,
        "assert": best(lambda: asserting.render(size, uniforms)) / plain,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shaders", nargs="*", type=Path)
    parser.add_argument("--size", type=int, default=768, help="the side of the image")
    parser.add_argument("--enforce", action="store_true", help="fail if a mean is above its goal")
    args = parser.parse_args()
    rows = []
    for path in args.shaders or sorted(Path(__file__).with_name("shaders").glob("*.frag")):
        rows.append(costs(path, (args.size, args.size)))
        print(
            f"{path.name:18}",
            *(f"{kind} {cost:7.1f}x " for kind, cost in rows[-1].items()),
            flush=True,
        )
    means = {kind: statistics.geometric_mean(row[kind] for row in rows) for kind in GOALS}
    print("geomean cost:", ", ".join(f"{kind} {cost:.1f}x" for kind, cost in means.items()))
    return int(args.enforce and any(means[kind] > goal for kind, goal in GOALS.items()))


if __name__ == "__main__":
    sys.exit(main())
