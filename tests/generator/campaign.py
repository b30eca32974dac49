"""Judge many random shaders, and shrink those that fail."""

import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import glslc
from glslc.ir.target import TARGETS
from glslc.tools.jobs import in_parallel
from tests.generator.pieces import Piece, shrink
from tests.generator.shaders import sources

BATCH = 25  # Seeds for each worker between two looks at the clock.


class Failure(NamedTuple):
    """Shrinking keeps the `kind`, so that it does not wander off to some other fault."""

    kind: str
    detail: str


Generator = Callable[..., Piece]  # Of a seed, and perhaps a size.
Judge = Callable[[Piece, int, str], Failure | None]  # Of a shader, its seed and a target.


def target_of(seed: int) -> str:
    return list(TARGETS)[seed % len(TARGETS)]


def verdict(judge: Judge, shader: Piece, seed: int) -> Failure | None:
    try:
        return judge(shader, seed, target_of(seed))
    except glslc.CompileError as error:
        return Failure(f"refused: {error.diagnostics[0].message}", str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__} {getattr(error, 'name', '')}".strip(), str(error))


def try_seed(generate: Generator, judge: Judge, seed: int) -> Failure | None:
    """If this seed's shader fails, the detail shows the smallest one that fails alike."""
    shader = generate(seed)
    if (first := verdict(judge, shader, seed)) is None:
        return None

    def fails_alike(smaller: Piece) -> bool:
        return (found := verdict(judge, smaller, seed)) is not None and found.kind == first.kind

    shader = shrink(shader, fails_alike)
    return _showing(shader, verdict(judge, shader, seed) or first)


def _crashed(generate: Generator, seed: int, reason: str) -> Failure:
    return _showing(generate(seed), Failure("crash", reason))


def _showing(shader: Piece, failure: Failure) -> Failure:
    listings = [f"// {stage}\n{text}" for stage, text in sources(shader).items()]
    return failure._replace(detail="\n".join([*listings, failure.detail]))


def campaign(
    generate: Generator, judge: Judge, seeds: range, jobs: int = 1, seconds: float = float("inf")
) -> Iterator[tuple[int, Failure | None]]:
    deadline, job = time.monotonic() + seconds, partial(try_seed, generate, judge)
    for start in range(0, len(seeds), BATCH * jobs):
        batch = seeds[start : start + BATCH * jobs]
        for result in zip(
            batch, in_parallel(job, batch, jobs, partial(_crashed, generate)), strict=True
        ):
            yield result
            if time.monotonic() > deadline:
                return


def main(
    generate: Generator, judge: Judge, about: str | None, arguments: Sequence[str] | None = None
) -> int:
    parser = ArgumentParser(description=(about or "").partition("\n")[0])
    add = parser.add_argument
    add("--count", type=int, help="how many shaders (default: 100, unless --seconds is given)")
    add("--seconds", type=float, help="stop after this long")
    add("--seed", type=int, default=0, help="that of the first shader; the others count on")
    add("-j", "--jobs", type=int, default=1, help="processes to use")
    add("--size", type=int, help="about how many statements a shader has")
    flags = parser.parse_args(arguments)
    sized = f" --size {flags.size}" if flags.size else ""
    generate = partial(generate, size=flags.size) if flags.size else generate
    count = flags.count or (10**9 if flags.seconds else 100)
    seeds, seconds = range(flags.seed, flags.seed + count), flags.seconds or float("inf")
    targets, stages, failures = Counter[str](), Counter[str](), Counter[str]()
    for seed, failure in campaign(generate, judge, seeds, flags.jobs, seconds):
        targets[target_of(seed)] += 1
        stages["+".join(sources(generate(seed)))] += 1
        if failure:
            failures[failure.kind] += 1
            print(f"FAIL --seed {seed} --count 1{sized} ({target_of(seed)}): {failure.kind}")
            print(failure.detail, flush=True)
    print(f"{targets.total()} shaders from seed {flags.seed}, {failures.total()} failed")
    for tally in filter(None, (targets, stages, failures)):
        print("  " + ", ".join(f"{name}: {number}" for name, number in sorted(tally.items())))
    return int(bool(failures) or not targets)
