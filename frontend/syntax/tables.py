"""The grammar's LALR tables: PLY builds them for a wheel, or in a checkout for the cache."""

import json
from functools import cache
from pathlib import Path

from glslc.frontend.syntax.grammar import PRECEDENCE, RULES, START, Action
from glslc.ir.tuples import NamedTuple

ACCEPT = 0
BUILT = Path(__file__).with_suffix(".json")  # By setup.py.
_FORMAT = 1  # Raise this whenever `generate` would give something else for the same grammar.

Moves = list[dict[str, int]]


class Reduction(NamedTuple):
    symbol: str
    length: int
    action: Action


class Tables(NamedTuple):
    """`moves[state][symbol]` is the next state, or `~n` to apply reduction n, or `ACCEPT`.

    A nonterminal is spelled `<value>`, which keeps it apart from the keywords.
    """

    moves: Moves
    reductions: list[Reduction]


@cache
def load() -> Tables:
    stored = BUILT.read_bytes() if BUILT.exists() else _cached()
    reductions = []
    for rule, action in RULES.items():
        symbol, right = _sides(rule)
        reductions.append(Reduction(f"<{symbol}>", len(right) - 2 * ("%prec" in right), action))
    return Tables(json.loads(stored), reductions)


def _cached() -> bytes:
    from glslc.frontend import cache as disk  # Not needed on a normal start.

    key = repr(("tables", _FORMAT, START, list(RULES), PRECEDENCE)).encode()
    if (stored := disk.get(key)) is None:
        disk.put(key, stored := encoded())
    return stored


def write_built() -> None:
    """Store the tables beside this module. setup.py calls this when it builds a wheel."""
    BUILT.write_bytes(encoded())


def encoded() -> bytes:
    return json.dumps(generate()).encode()


def generate() -> Moves:
    """Run PLY's generator. A conflict that the precedence table does not mention is a bug."""
    from ply import yacc  # Not needed on a normal start.

    rules = [_sides(rule) for rule in RULES]
    nonterminals = {symbol for symbol, _ in rules}
    words = {word for _, right in rules for word in right} - nonterminals - {"%prec"}
    # PLY wants identifiers, so '<<' and the other terminals go by numbers.
    aliases = {word.strip("'"): f"T{number}" for number, word in enumerate(sorted(words))}
    grammar = yacc.Grammar(list(aliases.values()))
    for level, (associativity, operators) in enumerate(PRECEDENCE, 1):
        for operator in operators.split():
            grammar.set_precedence(aliases[operator], associativity, level)
    for symbol, right in rules:
        grammar.add_production(symbol, [aliases[w.strip("'")] if w in words else w for w in right])
    grammar.set_start(START)
    table = yacc.LRGeneratedTable(grammar)
    assert not table.sr_conflicts and not table.rr_conflicts, "the grammar is ambiguous"

    # PLY's reductions count from -1, which makes them `~n` already.
    terminals = {alias: word for word, alias in aliases.items()}
    return [
        {terminals.get(alias, alias): move for alias, move in table.lr_action[state].items()}
        | {f"<{symbol}>": move for symbol, move in table.lr_goto[state].items()}
        for state in range(len(table.lr_action))
    ]


def _sides(rule: str) -> tuple[str, list[str]]:
    symbol, _, right = rule.partition(":")
    return symbol, right.split()
