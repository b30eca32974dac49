"""Shrink a reproducer of `glslc verify` while its culprit stays the same, and print the source.

glslc reduce water.frag-e54068d5.repro.json -o small.repro.json
"""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from glslc.cli.flags import new_parser, options_of, source_of
from glslc.cli.output import write
from glslc.ir.errors import UsageError
from glslc.tools.reducer.shrinking import SECONDS, reduce
from glslc.tools.verifier import reproducer
from glslc.tools.verifier.builds import Subject


def make_parser() -> ArgumentParser:
    parser = new_parser("reduce", __doc__)
    add = parser.add_argument
    add("path", metavar="REPRODUCER", help="a file that `glslc verify` wrote")
    add("-o", dest="output", metavar="FILE", help="also write the smaller reproducer")
    add("--seconds", type=float, default=SECONDS, metavar="S", help="stop looking after this long")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_args(arguments)
    if not flags.seconds > 0:
        raise UsageError("--seconds takes a positive number")
    if not reproducer.is_reproducer(flags.path):
        raise UsageError(f"{flags.path} is not a reproducer: `glslc verify` writes one if it fails")
    result = reduce(flags.path, source_of(flags), options_of(flags), flags.seconds)
    print(_text(result.after), end="", flush=True)
    before, after = (len(_text(each).splitlines()) for each in (result.before, result.after))
    advice = "" if result.is_finished else " when the time ran out; see --seconds"
    print(f"{result.finding}\nreduced from {before} lines to {after}{advice}", file=sys.stderr)
    if flags.output:
        write(flags.output, reproducer.as_json(result.finding, result.after))
    return 0


def _text(subject: Subject) -> str:
    sources = [source for module in subject.modules for source in module.sources]
    if len(sources) == 1:
        return sources[0].text
    return "\n".join(f"// {source.file}\n{source.text}" for source in sources)
