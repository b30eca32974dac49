"""Score glslc on the shader-library (.test) files of dEQP, the Khronos conformance suite.

Usage: python -m conformance.deqp FOLDER [--only REGEX] [--sample N] [--engine E] [--min N]

A file in a folder named `vk-*` is Vulkan GLSL, and every other file is OpenGL's. A case that needs
what glslc does not offer, such as a geometry shader, is skipped and not counted.
"""

import argparse
import os
import random
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from conformance.deqp.cases import read_cases
from conformance.deqp.judging import verdict_or_error
from conformance.deqp.templates import shader_text


def new_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path, help="searched for .test files, at any depth")
    add("--only", default="", metavar="REGEX", help="run the cases whose names match")
    add("--sample", type=int, help="at most this many cases, always the same ones")
    add("--engine", default="jit", choices=["jit", "interpreter"])
    add("--min", type=int, help="fail if fewer cases pass; by default all must")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    add("--show", action="store_true", help="print the shaders of the cases that fail")
    return parser


def main() -> int:
    parser = new_parser()
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.rglob("*.test"))
    cases = [c for path in paths for c in read_cases(path) if re.search(arguments.only, c.name)]
    if not cases:
        parser.error(f"no .test file in {arguments.folder} has a case to run")
    if arguments.sample:
        cases = random.Random(0).sample(cases, min(len(cases), arguments.sample))
    tally: Counter[str] = Counter()
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        verdicts = pool.map(partial(verdict_or_error, engine=arguments.engine), cases, chunksize=16)
        for case, (verdict, detail) in zip(cases, verdicts, strict=True):
            tally[verdict] += 1
            if verdict not in ("pass", "skip"):
                print(f"{verdict} {case.name}: {' '.join(detail.split())[:200]}", flush=True)
                if arguments.show:
                    print(*[shader_text(case, stage) for stage in case.templates], sep="\n")
    counted = len(cases) - tally["skip"]
    print(f"{tally['pass']} of {counted} pass; {tally['skip']} skipped")
    return int(tally["pass"] < (counted if arguments.min is None else arguments.min))


if __name__ == "__main__":
    sys.exit(main())
