"""Candidates planned together get exactly the plans, failures and times that they get alone."""

from itertools import product
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import OPS
from tuner.backends.protocol import BuildRequest
from tuner.backends.registry import create_backend
from tuner.pool.planner import Planner
from tuner.pool.sweep import Reader, Sweeper
from tuner.pool.together import Together
from tuner.pool.worker import checked_plans
from tuner.space.candidates import Candidates
from tuner.space.load import load_space

TILING = """import math
from typing import NamedTuple
A = 1
B = 1
C = A * 3 + 1
class Workload(NamedTuple):
    n: int
class Platform(NamedTuple):
    cpus: int
class Plan(NamedTuple):
    value: int
{top}
def plan(workload, platform):
    n = workload.n
    return Plan({value})
"""
KERNEL = """from tuner import Work
from .tiling import A, B
INTERFACE = 1
def unsafe(plan, workload, platform):
    return f"{{A}} is too much" if {unsafe} else None
def work(plan, workload, platform):
    return Work(cores=1, transfers=1 + len(repr(plan.value)))
"""
BATCH = list(product(range(-2, 10), range(6)))


def space_of(value, top="", unsafe="False"):
    Path("tiling.py").write_text(TILING.format(value=value, top=top))
    Path("kernel.py").write_text(KERNEL.format(unsafe=unsafe))
    Path("s.toml").write_text(
        'op = "."\nsoc = "host-1"\nworkloads = [{ n = 0 }, { n = 7 }, { n = 4000000000000 }]\n'
        "constants = { A = { low = -2, high = 9 }, B = { low = 0, high = 5 } }\n"
    )
    return load_space(Path("s.toml"))


def assert_as_alone(space, batch):
    backend, every = create_backend(space, "model"), range(len(space.workloads))
    swept = Reader(every).read(Sweeper(backend, every).sweep(batch))
    assert [each.plans for each in swept] == [checked_plans(space, each) for each in batch]
    return backend, swept


def together(space, batch):
    """How many candidates share their first workload's run with others."""
    groups = Together(Planner(space), batch).groups(tuple(range(len(batch))), 0)
    return sum(len(each.rows) for each in groups)


def compound(parts):
    signs = st.sampled_from([*"+-*/%&|^<>", "//", "<=", "==", "!=", ">=", "and", "or"])
    forms = ["min({}, {})", "max({}, {}, 3)", "max(({}, {}))", "divmod({}, {})[1]"]
    forms += ["({} if {} else n)", "math.ceil({} / 2) + abs(-{})", "int({}) << 70 + 0 * {}"]
    forms += ["sum(range({} % 5)) + {}", "({} in (1, 2, {}))", "round({}) + {} % 3 ** 2"]
    return st.builds("({} {} {})".format, parts, signs, parts) | st.builds(
        str.format, st.sampled_from(forms), parts, parts
    )


EXPRESSIONS = st.recursive(st.sampled_from([*"ABCn2", "0.5"]), compound, max_leaves=6)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(value=EXPRESSIONS, unsafe=st.sampled_from(["False", "A > 6", "plan.value > 9"]))
def test_any_arithmetic(folder, value, unsafe):
    assert_as_alone(space_of(value, unsafe=unsafe), BATCH)


@pytest.mark.parametrize(
    ("value", "top"),
    [
        ("1 if isinstance(A, int) else 2", ""),
        ("1 if type(A) is int else 2", ""),
        ("1 if (A > 3) is True else 2", ""),
        ("hasattr(A, 'bit_length')", ""),
        ("f(A)", "def f(x):\n    try: return 6 // x\n    except ZeroDivisionError: return 0"),
        ("f(A)", "def f(x):\n    match x:\n        case int(): return 1\n    return 2"),
        ("numpy.ndim(A) + numpy.isscalar(A)", "import numpy"),
        ("len(str(A))", ""),
        ("{1: 5}.get(A, 0)", ""),
        ("A.bit_length()", ""),
        ("(A, (B,) * 2)", ""),
        ("(0,) * B", ""),
        ("min([A, B], key=abs)", ""),
        ("D", "D = 5 if A > 3 else 6"),
    ],
)
def test_an_op_that_could_tell_or_needs_real_numbers(folder, value, top):
    assert_as_alone(space_of(value, top), BATCH)


def test_candidates_part_at_a_branch_and_go_on_in_groups(folder):
    space = space_of("max(A, n) if A > 3 else B", unsafe="A == 9")
    assert together(space, BATCH) == len(BATCH) - 6


@pytest.mark.parametrize("op", OPS)
def test_the_shipped_ops(workspace, op):
    space = load_space(Path("search_spaces", f"{op}.toml"))
    batch = [*Candidates(space).in_random_order(0)][:150]
    backend, swept = assert_as_alone(space, batch)
    for candidate, each in zip(batch[:20], swept, strict=False):
        build, order = backend.build(BuildRequest(candidate)), BuildRequest(candidate)
        times = [backend.measure(build, order, w, None).samples_us[0] for w in space.workloads]
        assert each.times == tuple(times)
    if op in ("apply_ftrl", "mul_add"):
        assert together(space, batch) == len(batch)
