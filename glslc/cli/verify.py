"""Check that optimised code gives the bits of the unoptimised shader, on invented inputs.

glslc verify water.frag --rewrite '(fmul a 2.0) -> (fadd a a)'
glslc verify water.vert water.frag --link
glslc verify shaders/ -j 8
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from glslc.cli.flags import new_parser, options_of, source_of, without_paths
from glslc.ir.errors import CompileError, Error, UsageError
from glslc.ir.stage import Stage
from glslc.tools.jobs import files_under, in_parallel
from glslc.tools.verifier.entry import check_settings, linked_together, verify_with

SUFFIXES = [f".{stage}" for stage in Stage]
SUFFIXES += [".vs", ".fs", ".vsh", ".fsh", ".glsl", ".shader_test"]


def make_parser() -> ArgumentParser:
    parser = new_parser("verify", __doc__)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a shader, .shader_test, reproducer or folder")
    add("--link", action="store_true", help="link the files, or in a folder those of one name")
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same run")
    add("--effort", type=float, default=1.0, metavar="X", help="do this many times the usual work")
    add("--save", default=".", metavar="DIR", help="where the reproducer of a difference goes")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="check this many shaders at once")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_intermixed_args(arguments)
    if flags.jobs < 1:
        raise UsageError("-j takes a positive number")
    check_settings(flags.seed, flags.effort)
    options_of(flags), source_of(flags)  # A wrong flag is one error, not one for every file.
    files = files_under(flags.paths, SUFFIXES)
    for file in files:
        if not Path(file).exists():
            raise UsageError(f"cannot read {file}: No such file or directory")
    jobs = linked_together(files, flags.paths) if flags.link else [[file] for file in files]
    job, tally = partial(check, flags=without_paths(flags)), Counter[str]()
    for report, errors in in_parallel(job, jobs, flags.jobs, failed):
        print(errors, end="", file=sys.stderr)
        print(report, flush=True)
        tally[report.split()[0]] += 1
    if len(jobs) > 1:
        print(", ".join(f"{count} {verdict}" for verdict, count in tally.items()), file=sys.stderr)
    return int(tally["PASS"] < len(jobs))


def check(files: list[str], flags: Namespace) -> tuple[str, str]:
    """What goes to standard output, and to standard error."""
    source, options = source_of(flags), options_of(flags)
    try:
        return str(verify_with(files, source, options, flags.seed, flags.effort, flags.save)), ""
    except CompileError as error:
        return failed(files, "it does not compile")[0], f"{error}\n"
    except Error as error:
        return failed(files, str(error))


def failed(files: list[str], reason: str) -> tuple[str, str]:
    return f"FAIL {' + '.join(files)}: {reason}", ""
