"""The quick named tuples behave as the standard ones do."""

import copy
import inspect
import pickle
import typing

import pytest

from glslc.ir import tuples
from glslc.ir.source import Location


@pytest.fixture(params=[typing.NamedTuple, tuples.NamedTuple], ids=["standard", "quick"])
def base(request):
    return request.param


@pytest.fixture
def span(base):
    class Span(base):
        """Some text."""

        start: int
        count: int = 1

        @property
        def end(self):
            return self.start + self.count

    return Span


def test_fields_are_named_defaulted_and_shown(span):
    made = span(3)
    assert made == (3, 1) == span(count=1, start=3) == span._make([3, 1])
    assert (made.start, made.count, made.end) == (3, 1, 4)
    assert made._asdict() == {"start": 3, "count": 1}
    assert span._fields == span.__match_args__ == tuple(inspect.signature(span).parameters)
    assert span._field_defaults == {"count": 1}
    assert (repr(made), span.__doc__) == ("Span(start=3, count=1)", "Some text.")
    with pytest.raises(TypeError, match=r"Span.*'start'"):
        span()


def test_a_change_makes_a_new_tuple(span):
    made = span(3)
    assert made._replace(count=5).end == 8
    with pytest.raises((TypeError, ValueError), match="colour"):  # Python 3.13 changed the type.
        made._replace(colour=1)
    for name in "start", "colour":
        with pytest.raises(AttributeError):
            setattr(made, name, 0)


def test_classes_of_one_length_keep_their_own_names_and_defaults(base, span):
    class Pair(base):
        left: int = 7
        right: int = 8

    assert (Pair(right=0), span(start=0)) == ((7, 0), (0, 1))
    assert not hasattr(Pair(), "start")


def test_defaults_come_last(base):
    with pytest.raises(TypeError, match="default"):

        class Wrong(base):
            left: int = 7
            right: int


def test_a_tuple_is_copied_and_pickled():
    place = Location("a.frag", 2, 3)
    for twin in copy.deepcopy(place), pickle.loads(pickle.dumps(place)):
        assert twin == place and type(twin) is Location
