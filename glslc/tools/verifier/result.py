"""What a verification found, and its report as text."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from glslc.ir.errors import Diagnostic
from glslc.ir.source import NOWHERE, Location
from glslc.tools.verifier.excerpts import excerpts
from glslc.tools.verifier.reference import Reason
from glslc.tools.verifier.trials import Trials

UNREACHED_LINES = 8


@dataclass
class Finding:
    """One difference between the optimised and the unoptimised shader.

    culprit        A pass, a part of one, "--rewrite" or "code generation".
    step           The pass, or "lowering", that was running when the culprit acted.
    rule, plugin   The algebraic rule at fault, or None; and the plugin that `step` is from, or "".
    before, after  The IR on each side of that step.
    problem        Which value differs, and how; `location` is its place in the source.
    inputs         The values that show the difference, as text by name.
    reproducer     The path of the saved reproducer, or None; `command` runs it.
    """

    culprit: str
    step: str
    rule: str | None
    plugin: str
    before: str = field(repr=False)
    after: str = field(repr=False)
    problem: str = ""
    location: Location = NOWHERE
    inputs: dict[str, str] = field(default_factory=dict)
    _witness: Trials | None = field(default=None, repr=False)
    reproducer: Path | None = None
    command: str = ""

    @property
    def headline(self) -> str:
        """The culprit in words, with its rule or plugin."""
        if self.rule:
            return f"{'the rule' if self.culprit == 'algebraic' else self.culprit} '{self.rule}'"
        if " " in self.culprit:
            return self.culprit
        is_own = self.plugin and self.culprit == self.step
        return f"pass '{self.culprit}'" + (f" of plugin {self.plugin}" if is_own else "")

    def __str__(self) -> str:
        where = f", during {self.step}" if self.step != self.culprit else ""
        message = f"{self.headline} changed the result{where}: {self.problem}"
        given = "".join(f"    {name} = {value}\n" for name, value in self.inputs.items())
        before, after = excerpts(self.before, self.after)
        text = f"{Diagnostic(self.location, message)}\n  input:{'' if given else ' none'}\n{given}"
        text += f"  IR before:\n{before}\n  IR after:\n{after}"
        return text + (f"\n  reproduce with: {self.command}" if self.command else "")


class Deviation(NamedTuple):
    """The most that fast math changed a result: relative to it, or absolute if it is below 1."""

    error: float
    name: str  # Of the output or buffer.
    exact: float
    fast: float

    def __str__(self) -> str:
        where = f" ({self.name} is {self.fast:.9g} for {self.exact:.9g})" if self.error else ""
        return f"the largest error from fast math is {self.error:.2g}{where}"


@dataclass
class Result:
    """The outcome of `verify`. It is true if something was checked and nothing differed.

    name         The files that were verified.
    invocations  How many were compared. Of those, `alone` had to run one at a time, and
                 `overlapping` ran with buffers that share memory. `compiled_only` looped too long
                 for the interpreter, and were compared as machine code.
    fired        How often each added rule was applied, by its text, and how many runs of each
                 plugin's pass changed the code, by its name.
    fast_math    With fast math, the largest change that it makes on ordinary inputs: the `.error`,
                 the output's `.name`, and its `.exact` and `.fast` values. Otherwise None.
    set_aside    How many could not be compared, for each `Reason`.
    findings     A `Finding` for each difference.
    notes        Why a shader or a function could not be run, or what a reproducer lacked.
    """

    name: str
    invocations: int = 0
    alone: int = 0
    set_aside: Counter[Reason] = field(default_factory=Counter)
    _branches: dict[tuple[Location, bool], bool] = field(default_factory=dict, repr=False)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    overlapping: int = 0
    compiled_only: int = 0
    fired: dict[str, int] = field(default_factory=dict)
    fast_math: Deviation | None = None

    @property
    def ok(self) -> bool:
        """Whether something was checked and nothing differed."""
        return self.invocations > 0 and not self.findings

    def __bool__(self) -> bool:
        return self.ok

    @property
    def branches_reached(self) -> int:
        """How many of the branches some compared invocation took."""
        return sum(self._branches.values())

    @property
    def branches_total(self) -> int:
        """The number of branches. Each `if`, loop test, `?:`, `&&` and `||` has two."""
        return len(self._branches)

    def _add(self, other: "Result") -> None:
        self.invocations += other.invocations
        self.alone += other.alone
        self.overlapping += other.overlapping
        self.compiled_only += other.compiled_only
        self.fired |= {name: self.fired.get(name, 0) + n for name, n in other.fired.items()}
        self.set_aside += other.set_aside
        self._branches |= {
            k: taken or self._branches.get(k, False) for k, taken in other._branches.items()
        }
        self.findings += other.findings
        self.notes += other.notes
        self.fast_math = max(filter(None, [self.fast_math, other.fast_math]), default=None)

    def __str__(self) -> str:
        verdict = "PASS" if self else "FAIL" if self.findings else "UNCHECKED"
        facts = [
            f"{self.invocations:,} invocations, "
            f"{self.branches_reached} of {self.branches_total} branches reached"
            if self.invocations
            else "nothing was checked",
            *[f"{self.alone:,} were run alone, to avoid races"] * bool(self.alone),
            *[f"{self.overlapping:,} had overlapping buffers"] * bool(self.overlapping),
            *[f"{self.compiled_only:,} were compared on the JIT alone"] * bool(self.compiled_only),
            *[f"set aside {count:,} that {reason}" for reason, count in self.set_aside.items()],
            *[_firings(name, count) for name, count in self.fired.items()],
            *[str(self.fast_math)] * bool(self.fast_math),
            *self.notes,
        ]
        missed = sorted({at.line for (at, _), taken in self._branches.items() if not taken})
        if missed and self:
            lines = [*map(str, missed[:UNREACHED_LINES]), *["…"] * (len(missed) > UNREACHED_LINES)]
            facts[0] += f" (missed at line {', '.join(lines)})"
        return "\n".join([f"{verdict} {self.name}: {'; '.join(facts)}", *map(str, self.findings)])


def _firings(name: str, count: int) -> str:
    times = "once" if count == 1 else f"{count:,} times"
    what = "rule" if "->" in name else "pass"
    return f"{what} '{name}' fired {times}" + ", so it was never tested" * (count == 0)
