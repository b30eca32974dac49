"""Score glslc on lists of cases from piglit, Mesa's conformance suite (Debian package piglit).

Usage: python conformance/score.py [TIER...] [--sample N] [--flags='-O0 --target gles2'] [--min P]

A skip counts as a failure. Generated cases are many and alike, so the individually written ones
are scored by themselves.
"""

import argparse
import os
import random
import shlex
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import glslc

LISTS = Path(__file__).resolve().parent
TIERS = ["exec-core", "exec-full", "link", "compile-pass", "compile-fail"]
TIERS += ["exec-wide", "exec-state", "exec-stages", "compile-pass-wide", "compile-fail-wide"]
TIERS += ["compile-pass-more", "compile-fail-more"]
KINDS = {"generated": "generated_tests/", "written": "tests/"}


def compile_verdict(path: str) -> tuple[str, str]:
    """The tier that glslc would put a shader in, if any, and what it said."""
    try:
        glslc.load(path, opt=0, target_env="opengl")
    except glslc.CompileError as error:
        verdict = "unsupported" if "not supported:" in str(error) else "compile-fail"
        return verdict, str(error).partition("\n")[0]
    except Exception as error:
        return "crash", f"crashed: {error!r}"
    return "compile-pass", "accepted"


def failures(tier: str, cases: list[str], flags: list[str], jobs: int) -> dict[str, str]:
    """The cases that glslc gets wrong, each with the reason."""
    if not cases:
        return {}
    if tier.startswith("compile"):
        wanted = tier.removesuffix("-wide").removesuffix("-more")
        with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
            verdicts = zip(cases, pool.map(compile_verdict, cases, chunksize=16), strict=True)
        return {case: said for case, (verdict, said) in verdicts if verdict != wanted}
    command = [sys.executable, "-m", "glslc", "test", "-j", str(jobs), *flags, *cases]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
    wrong = dict.fromkeys(cases, "no verdict")
    for line in output.splitlines():
        verdict, _, rest = line.partition(" ")
        case, _, reason = rest.partition(": ")
        if verdict == "PASS":
            wrong.pop(case, None)
        elif case in wrong:
            wrong[case] = f"{verdict}: {reason}"
    return wrong


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("tiers", nargs="*", default=TIERS, metavar="TIER", help=", ".join(TIERS))
    add("--root", type=Path, default=next(Path("/usr/lib").glob("*/piglit"), None))
    add("--sample", type=int, help="at most this many of each kind in a tier, always the same ones")
    add("--flags", type=shlex.split, default=[], help="passed to `glslc test`")
    add("--min", type=float, default=0, help="fail below this percentage")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    add("--verbose", action="store_true", help="list the failures")
    arguments = parser.parse_args()
    if arguments.root is None or not (arguments.root / "tests").is_dir():
        parser.error("piglit is not installed: install Debian's package, or give --root")
    if unknown := set(arguments.tiers) - set(TIERS):
        parser.error(f"there is no tier {unknown.pop()}")
    return arguments


def main() -> int:
    arguments, enough = parse_arguments(), True
    os.chdir(arguments.root)
    for tier in arguments.tiers:
        listed = (LISTS / f"{tier}.txt").read_text().split()
        for kind, folder in KINDS.items():
            cases = [case for case in listed if case.startswith(folder)]
            cases = random.Random(0).sample(cases, min(len(cases), arguments.sample or len(cases)))
            wrong = failures(tier, cases, arguments.flags, arguments.jobs)
            if arguments.verbose:
                for case in sorted(wrong):
                    print(f"wrong: {arguments.root / case}: {wrong[case]}")
            passed = len(cases) - len(wrong)
            print(f"{tier} {kind} {passed}/{len(cases)}", flush=True)
            enough &= 100 * passed >= arguments.min * len(cases)
    return int(not enough)


if __name__ == "__main__":
    sys.exit(main())
