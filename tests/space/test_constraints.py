import re
from itertools import islice
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import table_space
from tuner import InputError
from tuner.space.candidates import Candidates
from tuner.space.constraints import Constraint, parse
from tuner.space.domain import Domain
from tuner.space.load import load_space


def holds(text, **values):
    return Constraint(text, "here", parse(text)[0], ({},)).holds(values)


def joined(parts, operators):
    return st.builds("({} {} {})".format, parts, st.sampled_from(operators.split()), parts)


NUMBERS = st.recursive(
    st.sampled_from(["A", "B", "-A", "0", "3", "64", "0.5", "True"]),
    lambda n: (
        joined(n, "+ - * / // % and or")
        | st.builds("{}([{}, {}])".format, st.sampled_from(["min", "max", "prod", "len"]), n, n)
        | st.builds("abs(min({}, {}))".format, n, n)
    ),
    max_leaves=6,
)
CONDITIONS = st.recursive(
    joined(NUMBERS, "< <= == != > >=")
    | st.builds("({} < {} <= {})".format, *[NUMBERS] * 3)
    | st.builds("({} not in ({}, {}))".format, *[NUMBERS] * 3),
    lambda c: joined(c, "and or") | c.map("(not {})".format),
    max_leaves=4,
)


@given(text=CONDITIONS, a=st.integers(-9, 99), b=st.integers(-9, 99))
def test_a_constraint_means_what_it_means_in_python(text, a, b):
    try:
        expected = eval(text, {"A": a, "B": b, "prod": prod})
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
        ("prod([2 ** 999, 2 ** 999, 0]) == 0", "more than 1,024 bits"),
        ("[A] * 10 ** 12 == A", "not a number"),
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


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("prod(shape) == 8 * 64 * 3 and prod(shape[:-1]) == 512 and prod(A, 2) == 128", True),
        ("min(shape) < len(shape) or max(shape) != A", False),
        ("A in shape and A not in [1, 2] and 'float' in dtype", True),
        ("shape == [8, 64, 3] and shape[1:] in [(64, 3)] and inputs[0]['shape'][0] == 2", True),
        ("MODE == 'Mode::kFast' or A <= 32", True),
        ("FETCH == true and FETCH != False and FETCH + FILL == 1.5", True),
        ("not FETCH or FILL in (0.25, 0.75)", False),
        ("max(len, 2) == 7", True),
    ],
)
def test_functions_and_lists_work_on_values_of_every_kind(text, met):
    fields = {"shape": [8, 64, 3], "dtype": "float16", "inputs": [{"shape": [2]}], "len": 7}
    constraint = Constraint(text, "here", parse(text)[0], (fields,))
    assert constraint.holds({"A": 64, "MODE": "Mode::kFast", "FETCH": True, "FILL": 0.5}) is met


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sum([A]) > 1", "the function 'sum' is not allowed: use min, max, abs, prod, len"),
        ("math.prod([A]) > 1", "the function 'math.prod' is not allowed"),
        ("max(A, 1, key=A) > 1", "is not allowed"),
        ("max(*A) > 1", "is not allowed"),
        ("abs(A, 1) > 1", "abs takes one argument"),
        ("min() > 1", "min takes a list, or several numbers"),
        ("min(A) > 1", "5 is not a list"),
        ("A in (4)", "4 is not a list"),
        ("A[0] == 1", "5 has no item 0"),
        ("max(MODE, A) > 1", "'kFast' is not a number"),
        ("MODE < A", "cannot be checked: '<' not supported"),
        ("min(A, 4)", "is a number, not a condition"),
        ("A > 1, A < 9", "is a list, not a condition"),
        ("MODE != Mode::kFast", "put a choice in quotes"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        holds(text, A=5, MODE="kFast")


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


def test_each_item_of_a_list_counts_as_a_step(table):
    text = " + ".join(["max(costs)"] * 60) + " > CHOICE"
    with pytest.raises(InputError, match="steps a candidate; the limit is 1,000,000"):
        load_space(table_space([9] * 9000, [8] * 9000, top=f"constraints = [{text!r}]"))


def test_a_constraint_is_checked_once_for_the_values_that_it_reads(table):
    file = costly([f"{SUM} > 80 * CHOICE"], 100, "[constants.SPARE]\nlow = 1\nhigh = 30_000")
    assert Candidates(load_space(file)).count == 30_000


def test_a_choice_that_a_constant_never_takes_is_named():
    text = "MODE in ('kFast', 'kSlwo') and 'true' != ON or ON == true or N == 7 or dtype == 'x'"
    domains = {"MODE": Domain.of(["kFast", "kSlow"]), "ON": Domain.of([True]), "N": Domain.of([1])}
    assert sorted(Constraint(text, "here", parse(text)[0], ({},)).mistakes(domains)) == [
        "MODE is never 'kSlwo': it takes kFast, kSlow",
        "ON is never 'true': it takes true",
    ]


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
