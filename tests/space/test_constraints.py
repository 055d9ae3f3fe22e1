import re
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
    lambda n: joined(n, "+ - * / // % and or"),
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


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("-" * 999 + "A", "nested more than 100 deep"),
        ("(" * 400 + "A" + ")" * 400, "nested more than 100 deep"),
        ("A+" * 100 + "A > 0", "nested more than 100 deep"),
        ("A+" * 999 + "A", "1,999 characters, and the limit is 1,000"),
        ("9 ** 9 ** 9 ** 9 > 0", "more than 1,024 bits"),
        ("1 << 10 ** 12 > 0", "more than 1,024 bits"),
        ("2 ** A > 64", "more than 1,024 bits, which is the limit, with A = 5000"),
        ("2 ** 999 * 2 ** 999 * A > 0", "more than 1,024 bits"),
        ("'a' * 10 ** 12 == A", "not a number"),
        ("A] + _[A", "not an expression"),
    ],
    ids=lambda each: each[:20],
)
def test_a_monstrous_constraint_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        holds(text, A=5000)


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("A+" * 98 + "A > 0", True),
        ("0 < (" * 90 + "A" + ") < 9" * 90, True),  # each middle is worked out once
        ("(A or 1) * 2 == 10", True),
        ("A > 1  # why\nand A < 3", False),
        ("0 << 5000 == 0 and 1 ** 5000 == 1 and 2 ** -5000 < 1 and 0 ** 5000 == 0", True),
        ("(1 - A) ** 0.5 < 9", False),
    ],
    ids=lambda each: str(each)[:20],
)
def test_an_odd_constraint_is_still_arithmetic(text, met):
    assert holds(text, A=5) is met


def costly(constraints, workloads, tables=""):
    rows = [[n + 1, 9] for n in range(workloads)]
    return table_space(*rows, top=f"constraints = {constraints}", tables=tables)


SUM = " + ".join(["costs[0]"] * 80)


@pytest.mark.parametrize(
    ("constraints", "workloads", "cause"),
    [
        (["CHOICE < 9"] * 201, 1, "constraints[#201]: a space may have at most 200"),
        ([f"{SUM} > CHOICE"] * 10, 400, "steps a candidate; the limit is 1,000,000"),
        (["CHOICE < 9", f"{SUM} > SPARE"], 100, "constraints[#2]: with the others, it takes"),
    ],
)
def test_costly_constraints_are_refused_before_any_is_checked(
    table, constraints, workloads, cause
):
    file = costly(constraints, workloads, "[constants.SPARE]\nlow = 1\nhigh = 100_000")
    with pytest.raises(InputError, match=re.escape(cause)):
        Candidates(load_space(file))


def test_a_constraint_is_checked_once_for_the_values_that_it_reads(table):
    file = costly([f"{SUM} > 80 * CHOICE"], 100, "[constants.SPARE]\nlow = 1\nhigh = 30_000")
    assert Candidates(load_space(file)).count == 30_000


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
