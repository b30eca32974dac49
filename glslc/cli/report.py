"""Compile shaders under two sets of flags, and compare the code that each gives.

glslc report shaders/ --baseline=-O1
glslc report shaders/ --baseline='--target gles2 --disable force-unroll' --target gles2
"""

import json
import os
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from functools import partial

from glslc.cli.flags import new_parser, options_of, source_of
from glslc.ir.errors import UsageError
from glslc.tools.jobs import in_parallel
from glslc.tools.report import (
    Configuration,
    Failed,
    Measured,
    as_text,
    measure,
    programs_under,
    summarise,
)


def with_link(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("--link", action="store_true", help="accepted; pairs are always linked")
    return parser


def with_own_flags(parser: ArgumentParser) -> ArgumentParser:
    add = parser.add_argument
    add("--baseline", required=True, metavar="FLAGS", help="all the flags to compare against")
    add("--json", action="store_true", help="print JSON, with every program's figures")
    add("-j", "--jobs", type=int, default=os.cpu_count() or 1, metavar="N", help="processes to use")
    return parser


def make_parser() -> ArgumentParser:
    parser = with_own_flags(with_link(new_parser("report", __doc__)))
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a shader, a test or a folder")
    return parser


def main(arguments: Sequence[str]) -> int:
    words = _attach_baseline(arguments)
    flags = make_parser().parse_intermixed_args(words)
    if flags.jobs < 1:
        raise UsageError("-j takes a positive number")
    try:
        baseline = _configuration(shlex.split(flags.baseline))
    except ValueError as error:
        raise UsageError(f"in --baseline: {error}") from error
    changed = Configuration(_compile_flags(words, flags.paths), source_of(flags), options_of(flags))
    programs = programs_under(flags.paths)
    job = partial(measure, baseline=baseline, changed=changed)
    results: Iterable[Measured | Failed] = in_parallel(job, programs, flags.jobs, Failed)
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # With no other thread, the workers can be forked.
        results = tqdm(results, total=len(programs), unit="program", leave=False)
    report = summarise(results, baseline, changed)
    print(json.dumps(report, indent=2) if flags.json else "\n".join(as_text(report)))
    return int(not report["programs"])


def _attach_baseline(arguments: Sequence[str]) -> list[str]:
    """argparse would take the `-O1` of `--baseline -O1` for a flag of its own."""
    words = iter(arguments)
    return [
        f"{word}={value}"
        if word == "--baseline" and (value := next(words, None)) is not None
        else word
        for word in words
    ]


def _configuration(words: Sequence[str]) -> Configuration:
    flags, unknown = with_link(new_parser("report --baseline", None)).parse_known_args(words)
    if unknown:
        raise UsageError(f"{unknown[0]} is not a compile flag")
    return Configuration(shlex.join(words), source_of(flags), options_of(flags))


def _compile_flags(words: Sequence[str], paths: Sequence[str]) -> str:
    """The command line, less the paths and what only this command takes."""
    _, others = with_own_flags(ArgumentParser(allow_abbrev=False)).parse_known_args(words)
    return shlex.join(word for word in others if word not in paths)
