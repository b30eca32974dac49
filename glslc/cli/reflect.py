"""List what a shader declares for its host, as JSON.

glslc reflect scene.frag
glslc reflect scene.frag | jq '.samplers[].binding'
"""

import json
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from glslc.api.reflection import Declared, Reflection
from glslc.api.shader import Shader, compilation_of, runnable_of
from glslc.cli.flags import compile_files, new_parser
from glslc.cli.output import write
from glslc.ir.recursion import deep_recursion

FORMAT = 1


def make_parser() -> ArgumentParser:
    parser = new_parser("reflect", __doc__)
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("-o", dest="output", default="-", metavar="FILE", help="write here")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_args(arguments)
    (shader,) = compile_files([flags.file], flags, optimise=False)
    with deep_recursion():
        write(flags.output, json.dumps(described(shader), indent=2) + "\n")
    return 0


def described(shader: Shader) -> dict[str, Any]:
    module = compilation_of(shader).module
    groups = {name: plain(group) for name, group in vars(Reflection(module)).items()}
    for name, entry in groups["blocks"].items():
        block = runnable_of(shader).bindings.blocks[name]
        entry |= {"storage": block.storage, "packing": block.packing, "size": block.layout.size}
    head = {"format": FORMAT, "file": module.file, "stage": shader.stage}
    return {**head, **groups, "workgroup_size": shader.workgroup_size}


def plain(group: Mapping[str, Declared]) -> dict[str, dict[str, Any]]:
    """Each declaration with only the fields that apply to it."""
    entries = {}
    for name, each in group.items():
        fields = vars(each) | {"name": None, "members": plain(each.members) or None}
        if not isfinite(each.value or 0):
            fields["value"] = str(each.value)  # JSON has no infinity or NaN.
        entries[name] = {key: value for key, value in fields.items() if value is not None}
    return entries
