"""The harness around the passes: it orders, disables, times, dumps and validates them."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeAlias

from glslc.compiler.options import Options
from glslc.compiler.passes import Pass, Phase
from glslc.compiler.plugins import describe
from glslc.frontend.check.unit import BUILTIN_FUNCTIONS
from glslc.ir.errors import CompileError, Error
from glslc.ir.records import replace
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.launch import Launch
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.ssa.rewrite import copy
from glslc.ir.ssa.rules import algebra
from glslc.ir.tree.nodes import Module
from glslc.ir.tree.size import check_size
from glslc.lowering.to_ssa import BuiltinLibrary, lower

LIBRARY = BuiltinLibrary(BUILTIN_FUNCTIONS.function)
MAX_ROUNDS = 20  # The built-in passes settle in a few. A user's rule or plugin may never.
LOWERING = "lowering"

IR: TypeAlias = Module | Code | Linked
Watcher = Callable[[str, IR], None]


class PassError(Error):
    """A pass raised an exception, or left the IR broken."""

    def __init__(self, name: str, problem: str, plugin: str = "") -> None:
        super().__init__(name, problem, plugin)
        self.name = name

    def __str__(self) -> str:
        name, problem, plugin = self.args
        return f"pass '{name}' {plugin and f'of plugin {plugin} '}{problem}"


class Pipeline:
    """Runs the passes for one stage. `watch` sees the IR after each step that changes it."""

    def __init__(self, options: Options, watch: Watcher | None = None) -> None:
        self.options = options
        self.watch = watch
        self.dumped: dict[str, str] = {}  # The input that was last printed for each pass.
        self.seconds: dict[str, float] = defaultdict(float)
        off = [p for p in options.passes if p.level > options.opt or p.name in options.disable]
        disabled = options.disable.union(*[(each.name, *each.parts) for each in off])
        self.passes = [each for each in options.passes if each not in off]
        rules = algebra.rules(options.rewrites) if options.rewrites else None
        self.context = Context(
            options.target,
            disabled,
            library=LIBRARY,
            rules=rules,
            can_write=options.can_write,
            aliased=options.aliased,
        )

    def tree(self, module: Module) -> Module:
        """The module after the tree passes. The given one is not changed."""
        if (main := module.main) is None:
            return module
        check_size(module)
        module = replace(
            module, functions=[replace(f) if f is main else f for f in module.functions]
        )
        self.phase(Phase.TREE, module)
        return module

    def lower(self, module: Module) -> Code:
        """Run the tree passes and lower to SSA. Built-in functions are still calls."""
        code = lower(self.tree(module), self.context)
        self.inspect(LOWERING, code)
        return code

    def optimised(self, module: Module) -> Code:
        """Lower the module to SSA, expand its built-ins and optimise it. Linking starts here."""
        code = self.lower(module)
        self.phase(Phase.EXPAND, code)
        self.optimise(code)
        return code

    def compile(self, module: Module) -> Code:
        """Optimise a stage that is not linked, and then run the passes for its target."""
        code = self.optimised(module)
        self.phase(Phase.TARGET, code)
        return code

    def optimise(self, code: Code) -> None:
        """Repeat the optimising passes until none of them changes the code."""
        passes = [each for each in self.passes if each.phase is Phase.OPTIMISE]
        for _ in range(MAX_ROUNDS):
            self.settle(code, [each for each in passes if not each.waits])
            progress = [self.run(each, code, self.context) for each in passes if each.waits]
            if not any(progress):
                return

    def settle(self, code: Code, passes: list[Pass]) -> None:
        """Run these passes in turn until each has run without changing the code."""
        idle = 0
        for each in passes * MAX_ROUNDS:
            idle = 0 if self.run(each, code, self.context) else idle + 1
            if idle == len(passes):
                return

    def link(self, linked: Linked, consumer: "Pipeline") -> bool:
        """Optimise across one boundary, as its producer. Gives whether anything changed."""
        if progress := self.phase(Phase.LINK, linked):
            self.optimise(linked.producer)
            consumer.optimise(linked.consumer)
        return progress

    def bind(self, code: Code, launch: Launch) -> Code:
        """A copy of the code, specialised for one kind of launch. The interpreter runs this."""
        bound = copy(code)
        self.phase(Phase.BIND, bound, launch)
        return bound

    def kernel(self, code: Code, launch: Launch) -> Code:
        """`bind`, followed by the passes that prepare code for the LLVM generator."""
        bound = self.bind(code, launch)
        self.phase(Phase.KERNEL, bound, launch)
        return bound

    def phase(self, phase: Phase, ir: IR, launch: Launch | None = None) -> bool:
        """Run each pass of a phase once. Gives whether any changed the IR."""
        context = self.context
        if launch:  # The remarks and statistics are complete, so later ones are discarded.
            context = replace(context, launch=launch, remarks={}, counts=Counter())
        progress = [self.run(each, ir, context) for each in self.passes if each.phase is phase]
        return any(progress)

    def run(self, each: Pass, ir: IR, context: Context) -> bool:
        """Run one pass: time it, check its result, and name it if it crashes."""
        self.print_input(each, ir)
        numbers: dict[Value, int] = {}  # A value keeps its name, so that a diff shows only changes.
        before = show(ir, numbers) if self.options.print_changed else ""
        started = time.perf_counter()
        try:
            progress = bool(each.run(ir, context))
        except (CompileError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            raise PassError(each.name, f"raised {describe(error)}", each.plugin) from error
        context.fired[each.name] += progress
        is_worth_printing = progress or each.name not in self.seconds
        self.seconds[each.name] += time.perf_counter() - started
        if progress or each.plugin:
            self.inspect(each.name, ir, each.plugin)
        if is_worth_printing and not self.options.print_after.isdisjoint((each.name, *each.parts)):
            print(f"; after {each.name}\n{show(ir)}", end="", file=sys.stderr)
        if progress and before:
            changes = diff(before, show(ir, numbers), f"before {each.name}", f"after {each.name}")
            print(changes, end="", file=sys.stderr)
        return progress

    def print_input(self, each: Pass, ir: IR) -> None:
        """Obey `print_before`, unless a repeated pass is given the same code as last time."""
        if self.options.print_before.isdisjoint((each.name, *each.parts)):
            return
        if (text := show(ir)) != self.dumped.get(each.name):
            self.dumped[each.name] = text
            print(f"; before {each.name}\n{text}", end="", file=sys.stderr)

    def inspect(self, name: str, ir: IR, plugin: str = "") -> None:
        if plugin or self.options.validate:
            try:
                validate(ir)
            except Exception as error:  # What is left may be too broken even to check.
                raise PassError(name, f"broke the IR: {error}", plugin) from error
        if self.watch:
            self.watch(name, ir)


def show(ir: IR, numbers: dict[Value, int] | None = None) -> str:
    from glslc.ir.ssa.printer import print_code
    from glslc.ir.tree.printer import print_module

    if isinstance(ir, Linked):
        return print_code(ir.producer, numbers) + print_code(ir.consumer, numbers)
    return print_module(ir) if isinstance(ir, Module) else print_code(ir, numbers)


def diff(old: str, new: str, old_title: str, new_title: str) -> str:
    from difflib import unified_diff

    return "".join(unified_diff(old.splitlines(True), new.splitlines(True), old_title, new_title))


def validate(ir: IR) -> None:
    from glslc.ir.ssa.validate import validate as validate_code
    from glslc.ir.tree.validate import validate as validate_module

    if isinstance(ir, Module):
        validate_module(ir)
    else:
        for code in (ir.producer, ir.consumer) if isinstance(ir, Linked) else (ir,):
            validate_code(code)
