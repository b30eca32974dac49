"""Decides a rule's condition at a match, from what is known of the matched values."""

from glslc.ir.ssa.nodes import Value
from glslc.ir.ssa.ranges import TRUE, Range, constant_range, range_of, result_range, unknown
from glslc.ir.ssa.rules.language import Hole, Number, Term, number_bits


def is_certain(condition: Term, names: dict[str, Value]) -> bool:
    """Whether a typed condition holds for all that the values can be. In doubt, it does not."""

    def visit(term: Term) -> Range:
        if isinstance(term, Hole):
            return range_of(names[term.name])
        if isinstance(term, Number):
            return constant_range(term.type, number_bits(term.text, term.type) or 0)
        if term.is_builtin:
            return unknown(term.type)
        return result_range(term.op, term.type, *[visit(inner) for inner in term.terms])

    return visit(condition) == TRUE
