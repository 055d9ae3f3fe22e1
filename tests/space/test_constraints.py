from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import table_space
from tuner import InputError
from tuner.space.candidates import Candidates
from tuner.space.constraints import Constraint, parse
from tuner.space.load import load_space


def holds(text, **values):
    return Constraint(text, "here", parse(text)[0], ({},)).holds(values)


def joined(parts, operators):
    return st.builds("({} {} {})".format, parts, st.sampled_from(operators.split()), parts)


NUMBERS = st.recursive(
    st.sampled_from(["A", "B", "-A", "0", "3", "64"]),
    lambda n: joined(n, "+ - * / // %"),
    max_leaves=6,
)
CONDITIONS = st.recursive(
    joined(NUMBERS, "< <= == != > >=") | st.builds("({} < {} <= {})".format, *[NUMBERS] * 3),
    lambda c: joined(c, "and or") | c.map("(not {})".format),
    max_leaves=4,
)


@given(text=CONDITIONS, a=st.integers(-9, 99), b=st.integers(-9, 99))
def test_a_constraint_means_what_it_means_in_python(text, a, b):
    try:
        expected = eval(text, {"A": a, "B": b})
    except ZeroDivisionError:
        expected = False
    assert holds(text, A=a, B=b) == expected


@pytest.mark.parametrize(
    "text",
    ["open('f')", "A.real", "[A][0]", "(lambda: 1)", "A if A else A", "(A := 1)", "f'{A}'", ""],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match=r"not allowed|not an expression"):
        parse(text)


@pytest.mark.parametrize("text", ["-" * 999 + "A", "(" * 400 + "A" + ")" * 400, "A+" * 999 + "A"])
def test_a_monstrous_constraint_is_refused(text):
    with pytest.raises(InputError):
        parse(text)


def test_a_constraint_cannot_eat_the_machine():
    assert not holds("9 ** 9 ** 9 ** 9 > 0")
    assert not holds("1 << 10 ** 12 > 0")
    with pytest.raises(InputError, match="not a number"):
        holds("'a' * 10 ** 12 == A", A=1)


def test_c_operators_get_a_hint():
    with pytest.raises(InputError, match="write `and`"):
        parse("A > 1 && A < 5")


def test_a_constraint_must_hold_for_every_workload_and_the_platform(table):
    top = 'constraints = ["CHOICE * cpus <= costs[-1]"]'
    space = load_space(table_space([9, 9, 9, 9], held_out=[[9, 9, 9, 2]], top=top))
    assert list(Candidates(space).in_grid_order()) == [(0,), (1,), (2,)]


def test_constraints_that_leave_nothing_are_named(table):
    space = load_space(table_space([9, 9], top='constraints = ["CHOICE < 5", "CHOICE > 7"]'))
    with pytest.raises(InputError, match=r"constraints: no candidate satisfies 'CHOICE > 7'$"):
        Candidates(space)


def test_a_huge_space_is_drawn_from_and_never_listed(table):
    tables = "[constants.SPARE]\nlow = 1\nhigh = 1_000_000_000_000"
    file = table_space([9, 9], top='constraints = ["SPARE % 7 == 0"]', tables=tables)
    candidates = Candidates(load_space(file))
    drawn = set(islice(candidates.in_random_order(seed=0), 100))
    assert candidates.count is None
    assert len(drawn) == 100
    assert all(spare % 7 == 0 for _, spare in drawn)
    with pytest.raises(InputError, match="use another sampler"):
        candidates.in_grid_order()
