"""`glslc FILE.ssa`: run passes on the text that `--emit ssa` writes."""

import json
import sys
from argparse import Namespace

from glslc.cli.flags import options_of, read
from glslc.cli.messages import complain
from glslc.cli.output import write
from glslc.compiler.pipeline import Pipeline, show
from glslc.compiler.ssa_text import parse_ssa, run_passes
from glslc.ir.errors import UsageError
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.statistics import statistics


def transform(flags: Namespace) -> None:
    """Write the result to `-o`, or else to standard output."""
    path, *others = flags.files
    if others or flags.link or not (path == "-" or path.lower().endswith(".ssa")):
        raise UsageError("--passes and SSA input take one .ssa file, as `--emit ssa` writes it")
    if flags.kind not in ("ssa", "stats") and (flags.emit or flags.kind != "llvm"):
        raise UsageError(f"SSA text can become ssa or stats; --emit {flags.kind} needs the GLSL")
    names = None if flags.passes is None else [n for n in flags.passes.split(",") if n]
    options = options_of(flags)
    text, file = read(path)
    texts, figures = [], {}
    for code in parse_ssa(text, file):
        pipeline = Pipeline(options)
        run_passes(code, pipeline, names)
        with deep_recursion():
            if flags.emit == "stats":
                name = code.stage.name.lower() if code.stage else "none"
                figures[name] = statistics(code, pipeline.context)
            else:
                texts.append(show(code))
        for remark in pipeline.context.remarks if flags.remarks else ():
            complain(remark)
        for name, seconds in pipeline.seconds.items() if flags.time_passes else ():
            print(f"{file}: {name:22}{seconds * 1e3:8.2f} ms", file=sys.stderr)
    if figures:
        texts = [json.dumps(figures if len(figures) > 1 else figures.popitem()[1], indent=2), "\n"]
    write(flags.output or "-", "".join(texts))
