"""Check `--emit glsl` against glslang, against glslc itself and against Mesa's llvmpipe.

Usage: python -m conformance.round_trip corpus FOLDER [--sample N] [--link] [--target T]...
       python -m conformance.round_trip piglit [CASE...] [--sample N] [--target T]...

`corpus` writes each shader under FOLDER back as GLSL. glslangValidator must accept that, and
compiling it again must give the original's bits on the inputs that the verifier invents. It also
measures the length. A manifest.json with "api": "vulkan" marks the shaders beside it as Vulkan's.

`piglit` puts the optimised sources into the exec-core cases and gives those to piglit's own
shader_runner, so that none of glslc's code takes part in running them.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import glslc
from conformance.corpus import is_vulkan, shaders_in
from conformance.glslang import first_error
from glslc.api.compiling import build, read, source_options
from glslc.api.shader import Shader, compilation_of
from glslc.compiler.options import Options
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.preprocessor import preprocess
from glslc.ir.tree.nodes import Call, Module
from glslc.ir.tree.walk import walk, with_callees
from glslc.tools.shader_test import parser as scripts
from glslc.tools.shader_test.building import compile_script, link_script
from tests.lowering.to_glsl.recompiling import compare, sources_of

LONGEST_MEDIAN, LEAST_PASSING = 1.5, 0.99
RUNNER_SECONDS = 120


def sample(items: list, count: int | None) -> list:
    return sorted(random.Random(0).sample(items, min(len(items), count or len(items))))


# The corpus.


def check_corpus(args: argparse.Namespace) -> bool:
    groups = [[path] for path in shaders_in(args.folder)]
    if args.link:
        pairs = [[path.with_suffix(".vert"), path] for (path,) in groups if path.suffix == ".frag"]
        groups = [pair for pair in pairs if pair[0].exists()]
    groups, is_good = sample(groups, args.sample), True
    for target in args.targets or ["cpu", "gles2"]:
        passed, ratios = Counter(), []
        for paths in groups:
            try:
                passed.update(check_shaders(paths, Options.of(target=target), ratios))
            except glslc.Error as error:
                print(f"{paths[-1]}: {error}")
        median = statistics.median(ratios or [0])
        print(
            f"{target}: of {len(groups)}, glslang accepts {passed['accepted']} and "
            f"{passed['same']} give the same bits; "
            f"median length {median:.2f}× over {len(ratios)} shaders"
        )
        is_good &= passed["accepted"] == passed["same"] == len(groups) and median <= LONGEST_MEDIAN
    return is_good


def check_shaders(paths: Sequence[Path], options: Options, ratios: list[float]) -> list[str]:
    """The checks that these pass. Each stage's growth is added to `ratios`, if it counts."""
    shaders = [build(read(path), str(path), source_options(), options, False) for path in paths]
    texts, passed = sources_of(shaders), []
    if complaint := glslang(paths, texts):
        print(f"{paths[-1]}: glslang says {complaint}")
    else:
        passed.append("accepted")
    invocations, mismatch = compare(shaders, texts)
    if mismatch:
        print(f"{paths[-1]}: differs: {mismatch}")
    elif invocations:
        passed.append("same")
    else:
        print(f"{paths[-1]}: not compared, since the verifier set every invocation aside")
    for path, shader, text in zip(paths, shaders, texts, strict=True):
        if not (inlines_twice(compilation_of(shader).module) or unrolls(shader)):
            ratios.append(tokens(text, path) / tokens(read(path), path))
    return passed


def glslang(paths: Sequence[Path], texts: Sequence[str]) -> str | None:
    """Its first error, if it has one."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, path.name) for path in paths]
        for copy, text in zip(copies, texts, strict=True):
            copy.write_text(text)
        return first_error(copies, is_vulkan(paths[0]))


def tokens(text: str, path: Path) -> int:
    return len(preprocess(text, str(path), source_options(), Diagnostics()).tokens)


def inlines_twice(module: Module) -> bool:
    code = with_callees(module.entry)
    calls = Counter(n.function for n in walk(code) if type(n) is Call and not n.function.builtin)
    return max(calls.values(), default=0) > 1


def unrolls(shader: Shader) -> bool:
    changed = set()
    compilation_of(shader).pipeline.watch = lambda name, ir: changed.add(name)
    compilation_of(shader).pipeline.tree(compilation_of(shader).module)
    return "unroll" in changed


# piglit.


def check_piglit(args: argparse.Namespace) -> bool:
    listed = Path(__file__).with_name("exec-core.txt").read_text().split()
    cases, is_good = sample(args.cases or listed, args.sample), True
    for target in args.targets or ["cpu"]:
        passed = 0
        for case in cases:
            try:
                complaint = run(args.root, rewritten(args.root / case, Options.of(target=target)))
            except glslc.Error as error:
                complaint = str(error)
            passed += not complaint
            if complaint:
                print(f"{case}: {complaint}", flush=True)
        print(f"{target}: {passed} of {len(cases)} rewritten cases pass on shader_runner")
        is_good &= passed >= LEAST_PASSING * len(cases)
    return is_good


def rewritten(path: Path, options: Options) -> str:
    """The script, with each stage's sources replaced by one that is linked and optimised."""
    script = scripts.read(path)
    built = link_script(compile_script(script, options))
    stages = [built] if isinstance(built, Shader) else built.stages
    sections = {
        "require": script.requirements,
        "vertex data": script.vertex_data,
        "test": script.commands,
    }
    texts = {name: "".join(f"{line.text}\n" for line in lines) for name, lines in sections.items()}
    shaders = {f"{stage.stage.noun} shader": stage.emit("glsl") for stage in stages}
    ordered = {"require": texts["require"], **shaders, **texts}
    return "".join(f"[{name}]\n{text}\n" for name, text in ordered.items() if text)


def run(root: Path, script: str) -> str:
    """What shader_runner says if the script does not pass."""
    is_es = "GL ES" in script.partition("\n\n")[0]
    runner = "shader_runner" + ("_gles2" if "#version 100" in script else "_gles3") * is_es
    with tempfile.NamedTemporaryFile("w", suffix=".shader_test") as file:
        file.write(script)
        file.flush()
        command = [root / "bin" / runner, file.name, "-auto", "-fbo"]
        environment = os.environ | {"PIGLIT_PLATFORM": "surfaceless_egl"}
        try:
            result = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=RUNNER_SECONDS
            )
        except subprocess.TimeoutExpired:
            return "timed out"
    said = " ".join((result.stdout + result.stderr).split())
    return "" if '"result": "pass"' in said else said[:300] or f"status {result.returncode}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    corpus, piglit = commands.add_parser("corpus"), commands.add_parser("piglit")
    corpus.add_argument("folder", type=Path)
    corpus.add_argument("--link", action="store_true", help="check the pairs that share a stem")
    piglit.add_argument("cases", nargs="*", help="relative to the root (default: exec-core.txt)")
    piglit.add_argument("--root", type=Path, default=next(Path("/usr/lib").glob("*/piglit"), None))
    for command, check in (corpus, check_corpus), (piglit, check_piglit):
        command.add_argument("--sample", type=int, help="at most this many")
        command.add_argument("--target", dest="targets", action="append")
        command.set_defaults(check=check)
    args = parser.parse_args()
    if args.check is check_piglit and args.root is None:
        parser.error("piglit is not installed")
    return int(not args.check(args))


if __name__ == "__main__":
    sys.exit(main())
