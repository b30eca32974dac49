"""The quick dataclasses behave as the standard ones do."""

import copy
import dataclasses
import pickle

import pytest

from glslc.ir import records
from glslc.ir.tree.nodes import Constant
from glslc.ir.types import FLOAT, INT, Array

pytestmark = pytest.mark.parametrize("module", [dataclasses, records])


def family(module, **options):
    @module.dataclass(**options)
    class Parent:
        name: str
        items: tuple = module.field(default_factory=tuple)
        hint: int = module.field(default=0, compare=False, repr=False)

    @module.dataclass(kw_only=True, **options)
    class Child(Parent):
        extra: int

    return Parent, Child


@pytest.mark.parametrize("slots", [False, True])
@pytest.mark.parametrize("frozen", [False, True])
def test_fields_are_inherited_defaulted_compared_and_shown(module, slots, frozen):
    parent, child = family(module, slots=slots, frozen=frozen)
    made = child("a", extra=2)
    assert (made.name, made.items, made.hint, made.extra) == ("a", (), 0, 2)
    assert child.__match_args__ == ("name", "items", "hint")
    assert repr(made).endswith("Child(name='a', items=(), extra=2)")
    assert made == child("a", hint=1, extra=2) != child("a", extra=3)
    assert made != parent("a")
    assert hasattr(made, "__dict__") != slots
    with pytest.raises(TypeError, match="positional"):
        child("a", (), 0, 2)


def test_a_factory_makes_a_value_for_each_object(module):
    @module.dataclass(slots=True, eq=False)
    class Bag:
        items: list = module.field(default_factory=list)

    assert Bag().items is not Bag().items
    assert len({Bag(), Bag()}) == 2


@pytest.mark.parametrize("slots", [False, True])
def test_only_a_frozen_object_is_hashed_by_value_and_it_cannot_change(module, slots):
    frozen, _ = family(module, slots=slots, frozen=True)
    assert len({frozen("a"), frozen("a", hint=1), frozen("b")}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        frozen("a").name = "b"
    with pytest.raises(TypeError, match="unhashable"):
        hash(family(module, slots=slots)[0]("a"))


def test_either_replace_takes_a_node(module):
    old = Constant(INT, (1,))
    new = module.replace(old, bits=(2,))
    assert (old.bits, new.bits, new.type) == ((1,), (2,), INT)
    assert [each.name for each in dataclasses.fields(new)][:2] == ["type", "bits"]
    with pytest.raises(TypeError, match="colour"):
        module.replace(old, colour=1)


def test_frozen_objects_are_copied_and_pickled(module):
    type = Array(Array(FLOAT, 2), 3)
    for twin in copy.deepcopy(type), pickle.loads(pickle.dumps(module.replace(type))):
        assert twin == type and twin is not type
