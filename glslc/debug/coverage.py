"""Which lines, branches and functions of GLSL have run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from glslc.debug.observers import Observer
from glslc.ir.errors import UsageError

if TYPE_CHECKING:
    from glslc.compiler.compilation import Compilation
    from glslc.debug.recording import Recording
    from glslc.debug.sites import Site

FORMAT = 1
Branch = tuple[int, int, int, bool]  # Line, column, number among the decisions there, and outcome.
# Code that glslc adds to a shader. Its name is in angle brackets, as is that of any unnamed text.
_GENERATED = {"<shadertoy>", "<fixed function>", "<built-in>", "<generated>", "<expression>"}


@dataclass
class FileCoverage:
    """How many invocations reached each line, branch and function, including zero counts."""

    lines: Counter[int] = field(default_factory=Counter)
    branches: Counter[Branch] = field(default_factory=Counter)
    functions: Counter[tuple[int, str]] = field(default_factory=Counter)  # By line and signature.

    @property
    def missing(self) -> str:
        """As in `7-9, 14 never true`."""
        gaps = []
        for hit, run in groupby(sorted(self.lines), lambda line: self.lines[line] > 0):
            first, *rest = run
            gaps += [] if hit else [(first, f"{first}-{rest[-1]}" if rest else str(first))]
        for (*decision, outcome), count in self.branches.items():
            line, column, number = decision
            if not count and self.branches[line, column, number, not outcome]:
                gaps.append((line, f"{line} never {str(outcome).lower()}"))
        return ", ".join(text for _, text in sorted(set(gaps)))


class Shader(Protocol):
    """The part of `glslc.Shader` that coverage reads. The API is a layer above this one."""

    _compilation: "Compilation"


class Coverage(Observer):
    """While it is active, every run of any shader adds to `files`, which has absolute paths."""

    _counts = True

    def __init__(self) -> None:
        self.files: dict[str, FileCoverage] = {}

    def include(self, shader: Shader) -> None:
        """Count a shader's lines even if it never runs."""
        from glslc.debug.sites import Sites

        self._add(Sites(shader._compilation.module).all, {})

    def _collect(self, recording: "Recording") -> None:
        self._add(recording.sites.all, recording.hits)

    def _add(self, sites: Iterable["Site"], hits: Mapping["Site", int]) -> None:
        from glslc.debug.sites import BranchSite, FunctionSite

        found: dict[str, FileCoverage] = {}
        for site in sites:
            at, count = site.location, hits.get(site, 0)
            file = found.get(at.file) or found.setdefault(at.file, FileCoverage())
            if isinstance(site, BranchSite):
                file.branches[at.line, at.column, site.number, site.taken] = count
                continue
            if isinstance(site, FunctionSite):
                file.functions[at.line, site.function.signature] = count
            file.lines[at.line] = max(file.lines[at.line], count)
        for name, file in found.items():
            self._merge(name if is_unnamed(name) else str(Path(name).resolve()), file)

    def _merge(self, name: str, other: FileCoverage) -> None:
        if name in _GENERATED:
            return
        file = self.files.setdefault(name, FileCoverage())
        file.lines.update(other.lines)
        file.branches.update(other.branches)
        file.functions.update(other.functions)

    def export(self) -> dict[str, Any]:
        """Plain data, fit for JSON, that `merge` takes in another process."""
        files = {
            name: {
                "lines": [[line, count] for line, count in file.lines.items()],
                "branches": [[*key, count] for key, count in file.branches.items()],
                "functions": [[*key, count] for key, count in file.functions.items()],
            }
            for name, file in self.files.items()
        }
        return {"format": FORMAT, "files": files}

    def merge(self, exported: Mapping[str, Any]) -> None:
        """Add the counts that `export` gave."""
        if exported.get("format") != FORMAT:
            raise UsageError(f"coverage data must have format {FORMAT}")
        for name, file in exported["files"].items():
            branches, functions = (
                Counter({tuple(key): count for *key, count in file[part]})
                for part in ("branches", "functions")
            )
            self._merge(name, FileCoverage(Counter(dict(file["lines"])), branches, functions))

    @property
    def percent(self) -> float:
        """The share of all lines and branches together that ran."""
        return _percent(list(self.files.values()))

    def lcov(self) -> str:
        """A tracefile for `genhtml`. It leaves out unnamed text, which has no file to show."""
        names = [name for name in sorted(self.files) if not is_unnamed(name)]
        records = [_record(name, self.files[name]) for name in names]
        return "".join(f"{line}\n" for record in records for line in record)

    def table(self) -> str:
        """A row for each file, named from the working directory, and one for the total."""
        rows = [["File", "Lines", "Branches", "Cover", "Missing"]]
        for name, file in sorted(self.files.items()):
            path = Path(name)
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            rows.append([on_one_line(str(shown)), *_figures([file]), file.missing])
        rows.append(["TOTAL", *_figures(list(self.files.values())), ""])
        a, b, c, d, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
        layout = f"{{:{a}}}  {{:>{b}}}  {{:>{c}}}  {{:>{d}}}  {{}}"
        return "".join(layout.format(*row).rstrip() + "\n" for row in rows)


def is_unnamed(name: str) -> bool:
    """Whether a name stands for text that came from no file, as `<string>` does."""
    return name.startswith("<") and name.endswith(">")


def on_one_line(name: str) -> str:
    """A file's name with its line breaks escaped, for a report that has one file on each line."""
    return name.replace("\n", r"\n").replace("\r", r"\r")


def _hit(counters: Iterable[Counter[Any]]) -> tuple[int, int]:
    counts = [count for counter in counters for count in counter.values()]
    return len(counts) - counts.count(0), len(counts)


def _percent(files: list[FileCoverage]) -> float:
    hit, total = _hit([file.lines for file in files] + [file.branches for file in files])
    return 100 * hit / total if total else 100.0


def _figures(files: list[FileCoverage]) -> list[str]:
    """The percentage is rounded down, so that 100% means everything."""
    shares = _hit(file.lines for file in files), _hit(file.branches for file in files)
    return [*[f"{hit}/{total}" for hit, total in shares], f"{int(_percent(files))}%"]


def _record(name: str, file: FileCoverage) -> Iterator[str]:
    """One file's record. LCOV 2 refuses it unless its lines, branches and functions agree."""
    lines, branches = _agreeing_lines_and_branches(file)
    functions = _agreeing_functions(file.functions, lines)

    def totals(prefix: str, counter: Counter[Any]) -> tuple[str, str]:
        hit, total = _hit([counter])
        return f"{prefix}F:{total}", f"{prefix}H:{hit}"

    yield from ("TN:", f"SF:{on_one_line(name)}")
    uses = Counter(signature for _, signature in functions)
    for (line, signature), count in sorted(functions.items()):
        label = signature.replace(", ", ";")  # A comma would end the field.
        if uses[signature] > 1:  # Each stage has its own `main`, but a name must be unique.
            label += f"@{line}"
        yield from (f"FN:{line},{label}", f"FNDA:{count},{label}")
    yield from totals("FN", functions)
    for line, keys in groupby(sorted({key[:3] for key in branches}), lambda key: key[0]):
        for block, key in enumerate(keys):
            counts = [branches[*key, outcome] for outcome in (True, False)]
            for branch, count in enumerate(counts):
                yield f"BRDA:{line},{block},{branch},{count if any(counts) else '-'}"
    yield from totals("BR", branches)
    yield from (f"DA:{line},{count}" for line, count in sorted(lines.items()))
    yield from (*totals("L", lines), "end_of_record")


def _agreeing_lines_and_branches(file: FileCoverage) -> tuple[Counter[int], Counter[Branch]]:
    """LCOV wants a line that has branches to have run exactly if one of those has.

    A decision on a later line of a statement counts as a run of that line. A line that ran
    without reaching any of its decisions is written without them.
    """
    decided: Counter[int] = Counter()
    for line, column, number, _ in file.branches:
        runs = (
            file.branches[line, column, number, True] + file.branches[line, column, number, False]
        )
        decided[line] = max(decided[line], runs)
    lines = Counter({line: file.lines[line] or decided[line] for line in {*file.lines, *decided}})
    branches = {key: n for key, n in file.branches.items() if decided[key[0]] or not lines[key[0]]}
    return lines, Counter(branches)


def _agreeing_functions(
    functions: Counter[tuple[int, str]], lines: Counter[int]
) -> Counter[tuple[int, str]]:
    """LCOV takes a function to last until the next starts, and to have run if any such line has.

    A function that never ran is therefore left out if it starts on the last line of one that did.
    """
    called = {line for (line, _), count in functions.items() if count}
    starts, kept = {line for line, _ in functions}, set()
    has_run = False
    for line in sorted(lines, reverse=True):
        has_run = has_run or lines[line] > 0
        if line in starts and has_run == (line in called):
            kept.add(line)
            has_run = False
    return Counter({key: count for key, count in functions.items() if key[0] in kept})
