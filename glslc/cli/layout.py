"""Show where the members of a shader's blocks lie, write them as C, or check C against them.

glslc layout scene.frag
glslc layout scene.frag --header -o scene.h
glslc layout scene.frag --against host.h -I include
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from glslc.api.shader import Shader, runnable_of
from glslc.cli import inputs
from glslc.cli.flags import compile_files, new_parser, read, warn
from glslc.cli.output import write
from glslc.ir.errors import CompileError, Error
from glslc.ir.recursion import deep_recursion
from glslc.runtime.binding.blocks import BlockLayout
from glslc.tools.host_layout.listing import listing
from glslc.tools.host_layout.writer import header


def make_parser() -> ArgumentParser:
    parser = new_parser("layout", __doc__)
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--header", action="store_true", help="write matching C structs, with static assertions")
    add("--against", metavar="HOST.h", help="check the C structs that are named as the blocks")
    add("-o", dest="output", default="-", metavar="FILE", help="write here")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_args(arguments)
    (shader,) = compile_files([flags.file], flags, optimise=False)
    blocks = list(runnable_of(shader).bindings.blocks.values())
    with deep_recursion():
        if not blocks and not flags.against:
            print(f"{flags.file} has no uniform or buffer blocks", file=sys.stderr)
        if not flags.against:
            write(flags.output, header(blocks) if flags.header else "\n".join(map(listing, blocks)))
        return check(shader, blocks, flags) if flags.against else 0


def check(shader: Shader, blocks: list[BlockLayout], flags: Namespace) -> int:
    from glslc.tools.host_layout.examination import examine

    host = examine(shader, *read(flags.against), flags.defines, flags.include_dirs)
    inputs.record(host.files)
    warn(host.warnings, flags)
    if host.refusal:
        raise host.refusal
    if not (faults := host.faults):
        raise Error(
            f"no struct in {flags.against} is named as a block of {flags.file}. "
            f"The blocks are: {', '.join(block.name for block in blocks) or 'none'}. "
            f"The structs are: {', '.join(host.structs) or 'none'}"
        )
    verdicts = {block.name: "not checked, as no struct has this name" for block in blocks}
    verdicts |= {name: "differs" if fault else "matches" for name, fault in faults.items()}
    text = "".join(f"{name}: {verdict}\n" for name, verdict in verdicts.items())
    if flags.header:  # Written only now, when every input file is known and protected.
        write(flags.output, header(blocks))
        sys.stderr.write(text)
    else:
        write(flags.output, text)
    # A fault in a structure is also one in each block that holds it.
    if distinct := {fault.location: fault for fault in reversed(faults.values()) if fault}:
        raise CompileError(reversed(distinct.values()))
    return 0
