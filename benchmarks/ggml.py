"""Run kernels of ggml, the library under llama.cpp: against NumPy for values, lavapipe for time.

The sources (MIT licence) are fetched into FOLDER on first use, and compiled as they are.
`lavapipe.py` says what the peer needs.

Both sides use every core. A time is the best of several warm runs. lavapipe's covers the dispatch
alone, without upload or read-back; glslc's covers the whole Python call.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter, process_time

import lavapipe
import numpy as np
from ggml_cases import CASES, SUBGROUP_SIZE, Array, Case
from workloads import best_ms

import glslc

sys.path.append(str(Path(__file__).parents[1]))
from conformance.ggml import fetch


def error_of(result: Array, expected: Array) -> float:
    return float(np.abs(result.astype("f8") - expected).max() / np.abs(expected).max())


def measure(
    case: Case, args: argparse.Namespace, device: lavapipe.Device
) -> tuple[list[float], list[float]]:
    """The times and the errors of lavapipe and of glslc."""
    path, macros = args.folder / case.file, case.macros.split()
    shader = glslc.load(
        path,
        target_env="vulkan",
        defines=macros,
        constants=case.constants,
        subgroup_size=SUBGROUP_SIZE,
    )
    (block, parameters), arrays, output = case.push_constants(shader), case.arrays(), case.output
    buffers = {block: parameters, **dict(enumerate(arrays))}
    ours = partial(shader.dispatch, case.groups, buffers=buffers)
    code = lavapipe.spirv(args.shaderc, path, macros)
    theirs, copies = device.prepare(code, case.constants, case.groups, parameters.tobytes(), arrays)
    times = best_ms(theirs, ours, repeat=7, timer=process_time if args.cpu_time else perf_counter)
    return times, [error_of(each[output], case.expected) for each in (copies, arrays)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("shaderc", type=Path, help="the `glslc` program of shaderc 2026")
    parser.add_argument("--only", nargs="+", choices=[case.__name__ for case in CASES])
    parser.add_argument(
        "--cpu-time", action="store_true", help="of all threads, for a busy machine"
    )
    args = parser.parse_args()
    fetch(args.folder)
    device, ratios, wrong = lavapipe.Device(), [], False
    print(f"{device.name}\n")
    print("| Job | Kernel | lavapipe, ms | glslc, ms | Faster by | lavapipe's error | glslc's |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for make in CASES:
        if args.only and make.__name__ not in args.only:
            continue
        case = make()
        (theirs, ours), errors = measure(case, args, device)
        ratios.append(theirs / ours)
        wrong |= not errors[1] <= case.tolerance
        cells = [f"`{make.__name__}`", f"`{case.file}`", f"{theirs:.1f}", f"{ours:.1f}"]
        cells += [f"{ratios[-1]:.2f}×", *[f"{error:.1g}" for error in errors]]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"| Geometric mean | | | | **{geometric_mean(ratios):.2f}×** | | |")
    if wrong:
        print("error: a result of glslc differs from NumPy's", file=sys.stderr)
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
