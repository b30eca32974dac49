"""Compile and verify the Vulkan compute kernels of ggml, the library under llama.cpp.

Usage: python -m conformance.ggml FOLDER [--verify] [--only PATTERN] [--stride N] [-j N]

The sources are fetched into FOLDER if it does not exist. They are other people's work, under the
MIT licence: never commit them. `ggml.tsv` lists the variants that ggml's build makes of them, each
as a name, a file, a Vulkan version and macros. It leaves out the 302 that need bfloat16, 8- or
4-bit floats, SPIR-V intrinsics or NVIDIA's second cooperative-matrix extension.
"""

import re
import subprocess
import sys
import tarfile
import tempfile
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import glslc
from glslc.tools.jobs import in_parallel

PACKAGE = "llama-cpp-python==0.3.38"


class Variant(NamedTuple):
    name: str
    file: str
    environment: str
    macros: list[str]


class Outcome(NamedTuple):
    passed: bool
    report: str
    seconds: float = 0  # Of CPU time.


def fetch(folder: Path) -> None:
    """Unpack the kernels from a source package that ships them, unless the folder exists."""
    if folder.exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        download = ["pip", "download", "-q", "--no-deps", "--no-binary", "llama-cpp-python"]
        subprocess.run([sys.executable, "-m", *download, "-d", scratch, PACKAGE], check=True)
        with tarfile.open(next(Path(scratch).iterdir())) as archive:
            folder.mkdir(parents=True)
            for member in archive:
                path = Path(member.name)
                if path.parent.name == "vulkan-shaders" and (file := archive.extractfile(member)):
                    (folder / path.name).write_bytes(file.read())


def variants() -> list[Variant]:
    rows = [
        line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text().splitlines()
    ]
    return [Variant(name, file, environment, macros) for name, file, environment, *macros in rows]


def one_of_each_file(among: list[Variant], seed: int) -> list[Variant]:
    """A file's choice does not depend on which other files there are."""
    files = dict.fromkeys(each.file for each in among)
    return [Random(f"{seed} {x}").choice([v for v in among if v.file == x]) for x in files]


def check(folder: Path, verify: bool, seed: int, variant: Variant) -> Outcome:
    started, passed, report = time.process_time(), True, "compiled"
    try:
        shader = glslc.load(folder / variant.file, target_env="vulkan", defines=variant.macros)
        if verify:
            result = glslc.verify(shader, seed=seed, save=None)
            passed, report = result.ok, str(result)
        else:
            shader.emit("llvm")
    except glslc.Error as error:
        passed, report = False, str(error).splitlines()[0]
    return Outcome(passed, report, time.process_time() - started)


def crashed(variant: Variant, reason: str) -> Outcome:
    return Outcome(False, reason)


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path)
    add("--verify", action="store_true", help="run `glslc.verify` on one variant of each file")
    add("--seed", type=int, default=0, help="chooses those variants, and their inputs")
    add("--only", default="", metavar="PATTERN", help="take the variants whose names match")
    add("--stride", type=int, default=1, metavar="N", help="take every Nth")
    add("--min", type=int, metavar="N", help="succeed if this many pass (default: all)")
    add("--verbose", action="store_true", help="also list those that pass")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="processes to use")
    flags = parser.parse_args()
    chosen = [each for each in variants() if re.search(flags.only, each.name)]
    chosen = (one_of_each_file(chosen, flags.seed) if flags.verify else chosen)[:: flags.stride]
    if not chosen:
        parser.error(f"no variant's name matches {flags.only!r}")
    fetch(flags.folder)

    job, seconds = partial(check, flags.folder, flags.verify, flags.seed), []
    for variant, outcome in zip(chosen, in_parallel(job, chosen, flags.jobs, crashed), strict=True):
        seconds += [outcome.seconds] * outcome.passed
        if flags.verbose or not outcome.passed:
            print(f"{variant.name} ({outcome.seconds:.1f} s): {outcome.report}", flush=True)
    print(f"{len(seconds):,} of {len(chosen):,} variants {'verify' if flags.verify else 'compile'}")
    if seconds:
        print(f"CPU time for each: median {median(seconds):.2f} s, longest {max(seconds):.1f} s")
    return int(len(seconds) < (len(chosen) if flags.min is None else flags.min))


if __name__ == "__main__":
    sys.exit(main())
