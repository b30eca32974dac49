"""Fuzz one kind of input with atheris, and keep the shortest input for each distinct failure.

python fuzz/run.py TARGET WORK_DIR [--seeds PATH…] [--seconds N]
python fuzz/run.py TARGET WORK_DIR --replay
"""

import argparse
import gc
import hashlib
import importlib
import pkgutil
import resource
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from types import FunctionType

import atheris
from mutator import Mutator
from targets import TARGETS, Target, is_refusal

import glslc

ROOT = Path(__file__).parent.parent
HANG_SECONDS = 20  # Of CPU time. Instrumented code is several times slower than the product.
MEMORY_BYTES = 4 << 30
INSTRUMENTED = ("glslc.frontend", "glslc.ir", "glslc.lowering", "glslc.tools.verifier")


class Hang(BaseException):
    """Not an `Exception`, so that nothing on the way out catches it."""


def failure_of(run: Callable[[str], None], text: str) -> tuple[str, str] | None:
    """A name for the kind of failure, and its traceback."""
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        run(text)
    except (Exception, Hang) as error:
        if not is_refusal(error):
            cause = error.__cause__ or error
            frame = traceback.extract_tb(cause.__traceback__)[-1]
            name = f"{type(cause).__name__}-{Path(frame.filename).stem}-{frame.name.strip('<>')}"
            return name, "".join(traceback.format_exception(error, limit=-8))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def seeds_in(paths: list[Path], target: Target) -> Iterator[str]:
    yield from target.own_seeds()
    for path in paths:
        for file in sorted(path.rglob("*.*")) if path.is_dir() else [path]:
            with suppress(glslc.Error):
                yield from target.seeds(file)


def fuzz(target: Target, corpus: Path, failures: Path, seconds: int) -> None:
    mutator = Mutator(path.read_text(errors="replace") for path in corpus.iterdir())

    def mutate(data: bytes, size: int, seed: int) -> bytes:
        if seed % 10 == 0:
            return bytes(atheris.Mutate(data, size))
        return mutator.mutate(data.decode(errors="replace"), Random(seed)).encode()[:size]

    def test(data: bytes) -> None:
        if failure := failure_of(target.run, data.decode(errors="replace")):
            kept = failures / f"{failure[0]}.input"
            if not kept.exists() or len(data) < kept.stat().st_size:
                kept.write_bytes(data)
                kept.with_suffix(".txt").write_text(failure[1])

    for module in pkgutil.walk_packages(glslc.__path__, "glslc."):
        if module.name.startswith(INSTRUMENTED):
            importlib.import_module(module.name)
    for function in functions_of_glslc():
        atheris.instrument_func(function)
    flags = [f"-max_total_time={seconds}", f"-max_len={target.max_length}", "-print_final_stats=1"]
    flags += [f"-artifact_prefix={failures}/", "-rss_limit_mb=0", "-report_slow_units=600"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], test, custom_mutator=mutate)
    atheris.Fuzz()


def functions_of_glslc() -> list[FunctionType]:
    found = [each for each in gc.get_objects() if isinstance(each, FunctionType)]
    ours = [each for each in found if (each.__module__ or "").startswith("glslc.")]
    return [each for each in ours if "<locals>" not in each.__qualname__]


def replay(target: Target, failures: Path) -> int:
    found = 0
    for path in sorted(failures.glob("*.input")):
        if failure := failure_of(target.run, path.read_bytes().decode(errors="replace")):
            print(f"{path}\n{failure[1]}")
            found += 1
    return min(found, 1)


def raise_hang(*_: object) -> None:
    raise Hang


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("work", type=Path, help="where the corpus and the failures are kept")
    ours = [ROOT / "tests", ROOT / "benchmarks", ROOT / "ir"]
    parser.add_argument("--seeds", type=Path, nargs="*", default=ours, help="files or folders")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--replay", action="store_true", help="show the failures that remain")
    arguments = parser.parse_args()

    target, work = TARGETS[arguments.target], arguments.work.resolve() / arguments.target
    corpus, failures = work / "corpus", work / "failures"
    signal.signal(signal.SIGVTALRM, raise_hang)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    if arguments.replay:
        return replay(target, failures)
    for folder in corpus, failures:
        folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds_in(arguments.seeds, target):
        if len(data := seed.encode()) <= target.max_length:
            (corpus / hashlib.sha1(data).hexdigest()).write_bytes(data)
    fuzz(target, corpus, failures, arguments.seconds)
    return 0


if __name__ == "__main__":
    sys.exit(main())
