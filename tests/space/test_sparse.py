"""Spaces in which few combinations are valid."""

import json
import random
from itertools import islice, product
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.backends.command.project import command_line
from tuner import InputError
from tuner.space.backtracking import Backtracker
from tuner.space.candidates import Candidates
from tuner.space.load import load_space

pytestmark = pytest.mark.usefixtures("folder")

TILES = ["n % A == 0", "(n // A) % B == 0"]


def spaced(constraints, keys="AB", low=1, high=65536, sizes=(2**20,)):
    Path("tree").mkdir(exist_ok=True)
    Path("tree/t.h").write_text("".join(f"#define {key} 1\n" for key in keys))
    text = f"constraints = {json.dumps(constraints)}\n[command]\nrun = 'echo time_us=1'\n"
    for key in keys:
        text += f"[constants.{key}]\nfile = 'tree/t.h'\nlow = {low}\nhigh = {high}\n"
    Path("s.toml").write_text(text + "".join(f"[[workloads]]\nn = {n}\n" for n in sizes))
    return load_space(Path("s.toml"))


@pytest.mark.parametrize(
    ("constraints", "keys", "high", "count"),
    [
        (TILES, "AB", 65536, 211),
        (TILES[::-1], "BA", 65536, 211),
        ([" and ".join(TILES)], "AB", 65536, 211),
        (["not n % A", "not (n // A) % B"], "AB", 65536, 211),
        (["n % A == 0", "A % B == 0", "B % C == 0", "C % D == 0"], "ABCD", 10**12, 10626),
        (["A < 9 and 2 ** A == B"], "AB", 65536, 8),
    ],
)
def test_it_is_listed(constraints, keys, high, count):
    assert Candidates(spaced(constraints, keys, high=high)).count == count


@pytest.mark.parametrize("sampler", ["grid", "random", "tpe", "gp"])
def test_each_sampler_searches_it_whole(sampler):
    spaced(TILES, sizes=[8])
    assert "10 candidates" in command_line("list", "s.toml").stdout
    done = command_line("tune", "s.toml", "--workers=0", "--json", f"--sampler={sampler}")
    verdict = json.loads(done.stdout)
    assert (verdict["trials"], verdict["whole_space"]) == (10, True)


TERMS = st.recursive(
    st.sampled_from(["A", "B", "C", "n", "2", "0"]),
    lambda t: st.builds("({} {} {})".format, t, st.sampled_from([*"+-*/%", "//"]), t),
    max_leaves=3,
)
CONDITIONS = st.recursive(
    st.builds("{} % {} == 0".format, TERMS, st.sampled_from("ABCn"))
    | st.builds("{} {} {}".format, TERMS, st.sampled_from(["<", "==", "!="]), TERMS),
    lambda c: st.builds("({} {} {})".format, c, st.sampled_from(["and", "or"]), c),
    max_leaves=3,
)


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(CONDITIONS, min_size=1, max_size=3))
def test_backtracking_finds_what_brute_force_finds(constraints):
    space = spaced(constraints, "ABC", low=-3, high=6, sizes=(12, 18))
    expected = [*filter(space.allows, product(range(-3, 7), repeat=3))]
    assert sorted(Backtracker(space).listed(1000)) == expected


def test_backtracking_takes_constants_of_every_kind():
    Path("s.toml").write_text(
        """
        constraints = ["n % F == 0", "MODE in ['b', 'c'] and (ON or A == min(n, 2))", "n % A == 0"]
        workloads = [{ n = 3 }]
        constants.F = { low = 0.25, high = 20, step = 0.25, current = 1 }
        constants.MODE = { values = ["c", "a", "b"], current = "b" }
        constants.ON = { values = [false, true], current = true }
        constants.A = { low = 1, high = 9, current = 1 }
        constants.FREE = { values = ["y", "x"], current = "x" }
        """
    )
    space, rng = load_space(Path("s.toml")), random.Random(0)
    expected = {*filter(space.allows, product(*(c.values for c in space.constants)))}
    backtracker = Backtracker(space)
    assert (0.75, "c", True, 3, "y") in expected == set(backtracker.listed(1000))
    assert {backtracker.draw(rng) for _ in range(1000)} - {None} == expected


@pytest.mark.parametrize(
    ("constraints", "keys", "high"),
    [(["A * B * C == n"], "ABC", 10**9), (["A + B == 70001", "C + D == n // 16"], "ABCD", 65536)],
)
def test_one_too_large_to_list_is_drawn_constant_by_constant(constraints, keys, high, monkeypatch):
    monkeypatch.setattr("tuner.space.backtracking.MAX_EFFORT", 3_000_000)
    monkeypatch.setattr("tuner.space.candidates._MAX_MISSES", 2000)
    space = spaced(constraints, keys, high=high)
    candidates = Candidates(space)
    drawn = set(islice(candidates.in_random_order(0), 5))
    assert candidates.count is None and len(drawn) == 5 and all(map(space.allows, drawn))


def test_none_is_claimed_only_where_it_is_shown(monkeypatch):
    with pytest.raises(InputError, match=r"no candidate satisfies .*'A \* B == 3'$"):
        Candidates(spaced([*TILES, "A * B == 3"]))
    monkeypatch.setattr("tuner.space.backtracking.MAX_EFFORT", 100_000)
    monkeypatch.setattr("tuner.space.candidates._MAX_MISSES", 2000)
    with pytest.raises(InputError, match="was found, but there may be one"):
        Candidates(spaced(["A == 123456789 + B"], high=10**12))


@pytest.mark.parametrize("constraints", [["A % 50 == 0"], TILES])
def test_a_seed_gives_the_order_of_plain_draws_and_a_grid_works(constraints):
    space, rng = spaced(constraints, high=1024), random.Random(7)
    draws = iter(lambda: (rng.choice(range(1, 1025)), rng.choice(range(1, 1025))), None)
    expected = [*dict.fromkeys(islice(filter(space.allows, draws), 4))]
    candidates = Candidates(space)
    assert [*islice(candidates.in_random_order(7), len(expected))] == expected
    assert set(expected) < set(candidates.in_grid_order())
