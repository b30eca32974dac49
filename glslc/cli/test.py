"""Run piglit-format .shader_test files, and print PASS, FAIL or SKIP for each.

glslc test shaders/ -j 8
glslc test loop.shader_test -O0 --engine interpreter
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from functools import partial

from glslc.cli.flags import new_parser, options_of, source_of, without_paths
from glslc.ir.errors import UsageError
from glslc.tools.jobs import files_under, in_parallel
from glslc.tools.shader_test.runner import DEFAULT_TIMEOUT, ScriptResult, Verdict, run_file


def make_parser() -> ArgumentParser:
    parser = new_parser("test", __doc__)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a test, or a folder to search for them")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="run this many tests at once")
    add("--engine", choices=["jit", "interpreter"], default="jit")
    add("--timeout", type=float, default=DEFAULT_TIMEOUT, metavar="SECONDS", help="for each test")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_intermixed_args(arguments)
    if flags.jobs < 1 or not flags.timeout > 0:
        raise UsageError("-j and --timeout take positive numbers")
    options_of(flags), source_of(flags)  # A wrong flag is one error, not a failure of every test.
    files, tally = files_under(flags.paths, [".shader_test"]), Counter[Verdict]()
    crashed = partial(ScriptResult, Verdict.FAIL)
    for result in in_parallel(
        partial(run_one, flags=without_paths(flags)), files, flags.jobs, crashed
    ):
        print(result, flush=True)
        tally[result.verdict] += 1
    if len(files) > 1:
        print(", ".join(f"{tally[verdict]} {verdict}" for verdict in Verdict), file=sys.stderr)
    return int(tally[Verdict.FAIL] > 0)


def run_one(file: str, flags: Namespace) -> ScriptResult:
    options, source, threads = options_of(flags), source_of(flags), 1 if flags.jobs > 1 else None
    return run_file(
        file, options, flags.engine, source=source, threads=threads, timeout=flags.timeout
    )
