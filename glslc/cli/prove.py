"""Prove algebraic rules for all inputs, or find values that refute them.

glslc prove '(fmul a 2.0) -> (fadd a a)'
glslc prove                                 # every built-in rule, and the multiply sequences
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from glslc.cli.flags import plain_parser
from glslc.ir.errors import UsageError
from glslc.ir.ssa.rules import algebra
from glslc.ir.ssa.rules.language import parse_checked
from glslc.tools.jobs import in_parallel
from glslc.tools.prover import multiplies
from glslc.tools.prover.proof import Proof, Verdict
from glslc.tools.prover.proving import prove
from glslc.tools.verifier.entry import check_settings


def make_parser() -> ArgumentParser:
    parser = plain_parser("prove", __doc__)
    add = parser.add_argument
    add("rules", nargs="*", metavar="RULE", help="as for --rewrite; by default, the built-in ones")
    add("--effort", type=float, default=1.0, metavar="X", help="let z3 work this many times longer")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="prove this many rules at once")
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_intermixed_args(arguments)
    if flags.jobs < 1:
        raise UsageError("-j takes a positive number")
    check_settings(0, flags.effort)
    for rule in flags.rules:
        parse_checked(rule)
    tally = Counter[Verdict]()
    for proof in _proofs(flags.rules, flags.effort, flags.jobs):
        print(proof, flush=True)
        tally[proof.verdict] += 1
    if tally.total() > 1:
        print(", ".join(f"{count} {verdict}" for verdict, count in tally.items()), file=sys.stderr)
    return int(tally[Verdict.PROVED] < tally.total())


def _proofs(given: list[str], effort: float, jobs: int) -> Iterator[Proof]:
    rules = given or [*algebra.RULES, *multiplies.general_rules()]
    yield from in_parallel(partial(prove, effort=effort), rules, jobs, _failed)
    if not given:  # There are thousands of these, so those that are proved share one line.
        proofs = [prove(rule) for rule in multiplies.constant_rules()]
        yield from [proof for proof in proofs if not proof]
        count = sum(map(bool, proofs))
        yield Proof(
            f"{count:,} sequences that multiply by a constant", Verdict.PROVED, "as polynomials"
        )


def _failed(rule: str, reason: str) -> Proof:
    return Proof(rule, Verdict.UNKNOWN, reason)
