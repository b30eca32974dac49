"""Which globals a module's code mentions, since several rules apply only to those."""

from typing import NamedTuple

from glslc.ir.source import Location
from glslc.ir.tree.nodes import Function, Module, Name, Variable
from glslc.ir.tree.walk import places_written, reachable, root, walk


class Usage(NamedTuple):
    """Static use, in any function, and the narrower use by code that `main` can reach."""

    used: set[Variable]
    written: set[Variable]
    reached: set[Variable]

    def writes(self, name: str) -> Variable | None:
        return next((v for v in self.written if v.name == name and v.builtin), None)


def usage(module: Module) -> Usage:
    found = Usage(set(), set(), set())
    live: set[Function | None] = {None, module.main, *reachable(module.entry)}
    bodies = [(None, module.initialisers), *((f, f.body or ()) for f in module.functions)]
    for function, body in bodies:
        for node in walk(body):
            if type(node) is Name:
                found.used.add(node.variable)
                if function in live:
                    found.reached.add(node.variable)
            else:
                found.written.update(v for place in places_written(node) if (v := root(place)))
    return found


def start_of(module: Module) -> Location:
    """The place to blame for something that a module lacks."""
    return module.main.location if module.main else Location(module.file, 1, 1)
