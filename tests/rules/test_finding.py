"""Rules on made-up times, whose truth is known at every size."""

import math
import random
from pathlib import Path

import pytest

import tuner
from tests.support import cli, json_lines, trials_of
from tuner.piecewise import value_at

pytestmark = pytest.mark.usefixtures("folder")

CONSTANTS = {"T": {"values": [8, 16, 64, 256], "current": 64}}
SIZES = [4**k for k in range(3, 10)]
EVERY_SIZE = sorted({int(1.07**k) for k in range(330)})


def tuned(
    factor, noise=0.002, seed=0, sizes=SIZES, calls=None, rule=(), apply=False, time=None, **keys
):
    """`factor(T, n)` is the time over that of the current T, 64."""
    rng = random.Random(seed)

    def measure(values, workload):
        if calls is not None:
            calls.append((values["T"], workload["n"]))
        n = workload["n"]
        return (50 + n / 100) * factor(values["T"], n) * rng.lognormvariate(0, noise)

    space = {
        "constants": CONSTANTS,
        "workloads": [{"n": n} for n in sizes],
        "rule": {"by": "n", **dict(rule)},
    }
    [verdict] = tuner.tune(
        space | keys, measure=measure, seed=seed, warm_start=False, apply=apply, time=time
    )
    return verdict


def worst(verdict, factor):
    return max(factor(value_at(verdict.chosen["T"], n), n) for n in EVERY_SIZE)


def good_between(low, high, value=8, gain=0.6):
    return lambda t, n: (gain if low <= n <= high else 1.5) if t == value else 1


def test_a_threshold_stands_at_a_size_that_was_timed():
    verdict = tuned(good_between(0, 5000))
    assert (verdict.verdict, verdict.chosen) == ("improved", {"T": "8 up to 4096, else 64"})
    assert [(piece.up_to, piece.values) for piece in verdict.rule.pieces] == [
        (4096, {"T": 8}),
        (None, {"T": 64}),
    ]
    assert verdict.speedup == pytest.approx(0.6 ** (-4 / 7), rel=0.01)


def test_beyond_the_ends_current_stays():
    verdict = tuned(good_between(50, 5000))
    assert verdict.chosen == {"T": "64 up to 63, 8 up to 4096, else 64"}
    verdict = tuned(good_between(3000, 10**9))
    assert verdict.chosen == {"T": "64 up to 4095, 8 up to 262144, else 64"}


def test_a_gap_that_neither_side_is_safe_in_is_bisected():
    def factor(t, n):
        return ({8: 0.6, 256: 1.5} if n <= 5000 else {8: 1.5, 256: 0.7}).get(t, 1)

    assert tuned(factor).chosen == {"T": "8 up to 5000, 256 up to 262144, else 64"}


def test_a_gap_in_which_both_sides_lose_costs_a_piece():
    def factor(t, n):
        return good_between(0, 5000)(t, n) * good_between(9000, 10**6, 256, 0.7)(t, n)

    few, many = tuned(factor), tuned(factor, rule={"pieces": 4})
    assert few.chosen == {"T": "8 up to 4096, else 64"}
    assert any("`pieces = 4`" in warning for warning in few.warnings)
    assert len(many.rule.pieces) == 4
    assert worst(many, factor) == 1


def test_a_loss_beside_a_threshold_is_found_at_a_fresh_size():
    def factor(t, n):
        return 1.3 if t == 8 and 3000 < n < 4096 else good_between(0, 5000)(t, n)

    assert worst(verdict := tuned(factor), factor) == 1
    assert verdict.chosen == {"T": "8 up to 1024, else 64"}


def test_a_size_that_keeps_its_values_does_not_stall_a_retuning():
    """Below the new threshold, the old rule's value has become slower than the original."""
    Path("k.py").write_text("T = 64\n\n\ndef tile(n):\n    return T\n")
    constants = {"T": {"file": "k.py", "values": [8, 64]}}
    first = tuned(good_between(0, 5000), constants=constants, apply=True)
    assert first.chosen == {"T": "8 up to 4096, else 64"}
    second = tuned(good_between(0, 900), constants=constants)
    assert second.verdict == "improved"
    assert [value_at(second.chosen["T"], n) for n in (256, 1024)] == [8, 64]


def test_a_rule_with_all_its_pieces_is_retuned_in_the_first():
    Path("k.py").write_text("T = 64\n\n\ndef tile(n):\n    return T\n")
    keys = {"constants": {"T": {"file": "k.py", "values": [8, 16, 64]}}, "rule": {"pieces": 2}}
    first = tuned(good_between(0, 5000), apply=True, **keys)
    assert first.chosen == {"T": "8 up to 4096, else 64"}

    def factor(t, n):
        return good_between(0, 5000)(t, n) * good_between(0, 5000, 16, 0.4)(t, n)

    assert tuned(factor, **keys).chosen == {"T": "16 up to 4096, else 64"}


def test_a_kept_verdict_says_when_more_pieces_would_gain():
    verdict = tuned(good_between(1000, 20000), rule={"pieces": 2})
    assert verdict.verdict == "kept"
    assert sum("`pieces = 3`" in warning for warning in verdict.warnings) == 1


def test_a_piece_of_one_listed_size_is_widened_or_warned_of():
    wide, narrow = tuned(good_between(1500, 9000)), tuned(good_between(4096, 4096))
    assert wide.chosen == {"T": "64 up to 2047, 8 up to 4096, else 64"}
    assert narrow.chosen == {"T": "64 up to 4095, 8 up to 4096, else 64"}
    assert [any("4096 alone" in w for w in v.warnings) for v in (wide, narrow)] == [False, True]


def test_a_piece_that_gains_little_is_left_out():
    def factor(t, n):
        return {8: 0.8, 16: 0.79 if n < 100 else 0.9}.get(t, 1)

    verdict = tuned(factor)
    assert (verdict.chosen, verdict.rule) == ({"T": 8}, None)


@pytest.mark.parametrize("seed", range(3))
def test_noise_makes_no_rule(seed):
    assert tuned(lambda t, n: 1, 0.02, seed).chosen == {"T": 64}
    uniform = tuned(lambda t, n: 1 if t == 64 else 0.8, 0.02, seed)
    assert (uniform.verdict, uniform.rule) == ("improved", None)


@pytest.mark.parametrize("seed", range(6))
def test_no_size_slows_whatever_the_ranges(seed):
    rng = random.Random(seed)
    ends = [sorted(int(2 ** rng.uniform(0, 24)) for _ in range(2)) for _ in range(3)]
    parts = [good_between(*own, value) for own, value in zip(ends, (8, 16, 256), strict=True)]

    def factor(t, n):
        return math.prod(part(t, n) for part in parts)

    verdict = tuned(factor, seed=seed)
    assert worst(verdict, factor) <= 1
    gains = any(factor(t, n) < 1 for t in (8, 16, 256) for n in SIZES)
    assert verdict.verdict == ("improved" if gains else "kept")
    assert not gains or len(verdict.rule.pieces) <= 3


def test_a_rule_that_the_time_cut_short_is_neither_written_nor_denied(monkeypatch):
    def factor(t, n):
        return {8: 0.6 if n <= 5000 else 2.5, 64: 1}.get(t, 1.5)

    def clock():
        return sum(1 if n in listed else 4 for _, n in calls)

    calls, listed = [], SIZES[2:]
    for module in ("tuner.api", "tuner.session.apply", "tuner.session.retime", "time"):
        monkeypatch.setattr(f"{module}.monotonic", clock)
    *cut, whole = (tuned(factor, sizes=listed, calls=calls, time=s) for s in (80, 110, 500))
    assert {(v.whole_space, v.verdict, v.chosen["T"]) for v in cut} == {(True, "inconclusive", 64)}
    assert cut[0].reason == "the time ran out while a rule was looked for"
    assert whole.chosen == {"T": "8 up to 4096, else 64"}


def test_a_held_out_workload_guards_a_rule_too():
    def factor(t, n):
        return 1.3 if (t, n) == (8, 2000) else good_between(0, 5000)(t, n)

    workloads = [*({"n": n} for n in SIZES), {"n": 2000, "holdout": True}]
    assert tuned(factor, workloads=workloads).chosen == {"T": "8 up to 1024, else 64"}


def test_unlisted_sizes_meet_the_constraints_and_a_hopeless_trial_is_not_timed_whole():
    calls, sizes = [], [2**k for k in range(6, 19)]

    def factor(t, n):
        return 2 if t == 256 else good_between(0, 5000)(t, n)

    verdict = tuned(factor, sizes=sizes, calls=calls, constraints=["n % 8 == 0"])
    assert verdict.chosen == {"T": "64 up to 63, 8 up to 4096, else 64"}
    assert all(n % 8 == 0 for _, n in calls)
    assert {n for _, n in calls} - {*sizes}
    assert sum(t == 256 for t, _ in calls) == 6
    assert [row["status"] for row in trials_of(verdict) if row["T"] == "256"] == ["outside_guard"]


@pytest.mark.parametrize(("low", "high"), [(0, 5000), (5000, 10**9)])
def test_a_space_with_no_rule_is_told_of_a_gain_that_its_race_dropped(low, high):
    factor, rng = good_between(low, high), random.Random(0)

    def measure(values, workload):
        return 100 * factor(values["T"], workload["n"]) * rng.lognormvariate(0, 0.01)

    space = {"constants": CONSTANTS, "workloads": [{"n": n} for n in SIZES]}
    [verdict] = tuner.tune(space, measure=measure)
    assert (verdict.verdict, verdict.rule, verdict.suggested_rule.by) == ("kept", None, "n")
    share = sum(low <= n <= high for n in SIZES) / len(SIZES)
    assert verdict.headroom == pytest.approx(0.6**-share, rel=0.03)


def write_table(rule='by = "n"', more=""):
    """A and B gain together on small sizes, and B alone gains a little everywhere."""
    rows = [
        f"{a},{b},{n},{(50 if n < 500 else 150) if a == b == 2 else 100 - 3 * (b == 2)}"
        for a in (1, 2)
        for b in (1, 2)
        for n in (1, 100, 1000, 10_000)
    ]
    Path("t.csv").write_text("\n".join(["A,B,n,time_us", *rows]))
    Path("t.toml").write_text(
        f'replay = "t.csv"\n{more}\n'
        "workloads = [{ n = 1 }, { n = 100 }, { n = 1000 }, { n = 10000 }]\n"
        "constants.A = { values = [1, 2], current = 1 }\n"
        f"constants.B = {{ values = [1, 2], current = 1 }}\n[rule]\n{rule}\n"
    )


def test_a_table_gives_a_rule_and_says_that_no_fresh_size_was_timed():
    write_table('by = "n"\nconstants = ["A"]')
    [verdict] = json_lines(cli("tune", "t.toml", "--json").stdout)
    assert verdict["rule"] == {
        "by": "n",
        "pieces": [
            {"up_to": 100, "values": {"A": 2, "B": 2}},
            {"up_to": None, "values": {"A": 1, "B": 2}},
        ],
    }
    assert any("can time no fresh size" in warning for warning in verdict["warnings"])


def test_a_rule_stays_inside_the_constraints():
    write_table(more='constraints = ["A + B < 4"]')
    [verdict] = tuner.tune("t.toml")
    assert (verdict.chosen, verdict.rule) == ({"A": 1, "B": 2}, None)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('by = "m"', "rule.by: on the workload n=1: unknown field 'm'"),
        ('by = "n / 3"', "rule.by: on the workload n=1: 'n / 3' is 0.33"),
        ('by = "n - 2"', "not a whole number from 0"),
        ('by = "n // 0"', "cannot be worked out"),
        ('by = "n +"', "is not an expression"),
        ('by = "n * A"', "rule.by: it reads the constant A"),
        ('by = "n"\npieces = 0', "rule.pieces"),
        ('by = "n"\nconstants = ["C"]', "rule.constants: unknown constant 'C'"),
        ('expression = "n"', "rule.by"),
    ],
)
def test_a_bad_rule_table_gets_one_message(rule, message):
    write_table(rule)
    with pytest.raises(tuner.InputError, match=r"^t\.toml") as raised:
        tuner.tune("t.toml")
    assert message in str(raised.value)
