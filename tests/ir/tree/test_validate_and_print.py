import pytest

from glslc.ir.ops import OPS
from glslc.ir.qualifiers import Storage
from glslc.ir.tree import nodes as n
from glslc.ir.tree.printer import print_module
from glslc.ir.tree.validate import InvalidTree, validate
from glslc.ir.types import BOOL, FLOAT, INT, VOID
from glslc.ir.versions import Language

A, OTHER_A = n.Variable("a", INT), n.Variable("a", FLOAT)
ONE, HALF, TRUE = n.Constant(INT, (1,)), n.Constant(FLOAT, (0x3F000000,)), n.Constant(BOOL, (1,))
LOOP = n.Label("outer")


def module(*body):
    main = n.Function("main", (), n.Variable("", VOID), n.Label("main"), body)
    return n.Module("test.vert", Language(450), functions=[main])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([n.Declare(A, HALF)], "of type float, not int"),
        ([n.Assign(n.Name(A), ONE)], "'a' is not declared"),
        ([n.If(TRUE, (n.Declare(A),)), n.Evaluate(n.Name(A))], "'a' is not declared"),
        ([n.If(ONE, ())], "of type int, not bool"),
        ([n.Exit(LOOP)], "is not inside 'outer'"),
        ([n.Loop(LOOP, (n.Evaluate(n.Sequence((n.Exit(LOOP),), None)),))], "is not inside"),
        ([n.Evaluate(n.Operation(INT, OPS["iadd"], (ONE, HALF)))], "iadd cannot make"),
        ([n.Evaluate(n.Constant(INT, (-1,)))], "unsigned bits of its scalars"),
        ([n.Assign(n.Name(n.Variable("k", INT, Storage.UNIFORM)), ONE)], "cannot be written"),
        ([ONE], "where a statement must"),
    ],
)
def test_broken_trees_are_refused(body, message):
    with pytest.raises(InvalidTree, match=message):
        validate(module(*body))


def test_printer_tells_variables_of_one_name_apart():
    step = n.Assign(n.Name(A), n.Operation(INT, OPS["iadd"], (n.Name(A), ONE)))
    test = n.If(n.Operation(BOOL, OPS["ilt"], (n.Name(A), ONE)), (), (n.Exit(LOOP),))
    tree = module(n.Declare(A), n.Loop(LOOP, (test, n.Declare(OTHER_A, HALF), step)))
    validate(tree)
    assert print_module(tree).splitlines()[2:] == [
        "void main() {",
        "    int a;",
        "    loop outer {",
        "        if (!(a < 1)) {",
        "            exit outer;",
        "        }",
        "        float a#2 = 0.5;",
        "        a = a + 1;",
        "    }",
        "}",
    ]
