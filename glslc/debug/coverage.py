"""Which lines, branches and functions of GLSL have run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glslc.debug import Observer
from glslc.ir.source import UsageError

if TYPE_CHECKING:
    from glslc.debug.sites import Site
    from glslc.debug.watcher import Watcher
    from glslc.shader import Shader

FORMAT = 1


@dataclass
class FileCoverage:
    """How many invocations got to each place. One that none got to is there with a zero."""

    lines: Counter[int] = field(default_factory=Counter)
    # By line, column, number among the decisions there, and outcome.
    branches: Counter[tuple[int, int, int, bool]] = field(default_factory=Counter)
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


class Coverage(Observer):
    """While it is active, every run of any shader adds to `files`, which has absolute paths."""

    def __init__(self) -> None:
        self.files: dict[str, FileCoverage] = {}

    def include(self, shader: "Shader") -> None:
        """Count a shader's lines even if it never runs."""
        from glslc.debug.sites import Sites

        self._add(Sites(shader.module).all, {})

    def collect(self, watcher: "Watcher") -> None:
        self._add(watcher.sites.all, watcher.hits)

    def _add(self, sites: Iterable["Site"], hits: Mapping["Site", int]) -> None:
        from glslc.debug.sites import Entrance, Outcome

        found: dict[str, FileCoverage] = {}
        for site in sites:
            at, count = site.location, hits.get(site, 0)
            file = found.get(at.file) or found.setdefault(at.file, FileCoverage())
            if isinstance(site, Outcome):
                file.branches[at.line, at.column, site.number, site.taken] = count
                continue
            if isinstance(site, Entrance):
                file.functions[at.line, site.function.signature] = count
            file.lines[at.line] = max(file.lines[at.line], count)
        for name, file in found.items():
            self._merge(name if name.startswith("<") else str(Path(name).resolve()), file)

    def _merge(self, name: str, other: FileCoverage) -> None:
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
        records = [_record(name, self.files[name]) for name in sorted(self.files)]
        return "".join(f"{line}\n" for record in records for line in record)

    def table(self) -> str:
        """A row for each file, named from the working directory, and one for the total."""
        rows = [["File", "Lines", "Branches", "Cover", "Missing"]]
        for name, file in sorted(self.files.items()):
            path = Path(name)
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            rows.append([str(shown), *_figures([file]), file.missing])
        rows.append(["TOTAL", *_figures(list(self.files.values())), ""])
        a, b, c, d, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
        layout = f"{{:{a}}}  {{:>{b}}}  {{:>{c}}}  {{:>{d}}}  {{}}"
        return "".join(layout.format(*row).rstrip() + "\n" for row in rows)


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
    def totals(prefix: str, counter: Counter[Any]) -> tuple[str, str]:
        hit, total = _hit([counter])
        return f"{prefix}F:{total}", f"{prefix}H:{hit}"

    yield from ("TN:", f"SF:{name}")
    for (line, signature), count in sorted(file.functions.items()):
        signature = signature.replace(", ", ";")  # A comma would end the field.
        yield from (f"FN:{line},{signature}", f"FNDA:{count},{signature}")
    yield from totals("FN", file.functions)
    for line, keys in groupby(sorted({key[:3] for key in file.branches}), lambda key: key[0]):
        for block, key in enumerate(keys):
            counts = [file.branches[*key, outcome] for outcome in (True, False)]
            for branch, count in enumerate(counts):
                yield f"BRDA:{line},{block},{branch},{count if any(counts) else '-'}"
    yield from totals("BR", file.branches)
    yield from (f"DA:{line},{count}" for line, count in sorted(file.lines.items()))
    yield from (*totals("L", file.lines), "end_of_record")
