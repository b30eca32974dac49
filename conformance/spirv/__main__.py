"""Check SPIR-V with spirv-val, run it beside shaderc's on lavapipe, or measure it.

    python -m conformance.spirv valid  corpus|ggml FOLDER, or generated, or builtins
    python -m conformance.spirv run    ggml FOLDER, or generated, or builtins, or draws, or stages
    python -m conformance.spirv size   corpus|ggml FOLDER

`valid` needs spirv-val, and the others need shaderc. `run` also needs what `benchmarks/lavapipe.py`
says. Its two modules are given the same buffers, and the driver sets their constants.
"""

import sys
from argparse import ArgumentParser
from operator import methodcaller
from pathlib import Path

from conformance.spirv import measuring, validating
from glslc.tools.jobs import in_parallel


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("check", choices=["valid", "run", "size"])
    add("shaders", choices=["corpus", "ggml", "generated", "builtins", "draws", "stages"])
    add("folder", type=Path, nargs="?", help="of the corpus, or of ggml's sources")
    add("--count", type=int, default=100, metavar="N", help="how many shaders to generate")
    add("--seed", type=int, default=0, help="that of the first generated shader")
    add("--stride", type=int, default=1, metavar="N", help="take every Nth")
    add("--shaderc", type=Path, default="/usr/bin/glslc", help="shaderc's `glslc` program")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="processes to use")
    flags = parser.parse_args()
    if flags.check == "run":
        from conformance.spirv import running  # It imports the binding of Vulkan.

        jobs = running.JOBS
    else:
        jobs = validating.SOURCES
    if flags.shaders not in jobs or (flags.shaders in ("corpus", "ggml")) != bool(flags.folder):
        parser.error("see --help for the shaders that each check takes")
    items = jobs[flags.shaders](flags)[:: flags.stride]
    if flags.check == "size":
        return measuring.report(items, flags.shaderc)
    job = validating.problem if flags.check == "valid" else methodcaller("problem", flags.shaderc)
    failed, problems = 0, in_parallel(job, items, flags.jobs, crashed="{1}".format)
    for item, problem in zip(items, problems, strict=True):
        if problem:
            failed += 1
            print(f"{item.name}: {problem}", flush=True)
    print(f"{len(items) - failed:,} of {len(items):,} pass")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
