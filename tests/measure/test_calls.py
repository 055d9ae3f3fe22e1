"""A call's time is the sum of its launches, whatever the program says of its calls."""

import random
from statistics import median

import pytest

from tests.support import samples_of, tune
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space
from tuner.ascend import calls, names
from tuner.ascend.calls import Printed
from tuner.ascend.launch import Launch
from tuner.measure.calls import CallMatcher
from tuner.records import Measurement, Timing

ONCE, TWICE = [("K", 100)], [("K", 60), ("K", 60)]


def timing(call, count=30, said="", before=(), noise=None):
    """`call` lists a name, a duration and perhaps a block count for each launch."""
    launches = [
        Launch(name, time * (noise.uniform(0.99, 1.01) if noise else 1), blocks=[*blocks, 8][0])
        for name, time, *blocks in [*before, *call * count]
    ]
    total = sum(launch[1] for launch in call)
    times = {"times": [total] * (count - count // 5), "time": [total + 15]}.get(said, ())
    printed = Printed(count if said == "calls" else None, times)
    _, record = calls.split(names.pick("K", launches), launches, printed)
    return Timing(calls.samples_of(record.times_us, record.stated), calls=record)


def matched(current, candidate):
    matcher, outcomes = CallMatcher((0,)), []
    for value, each in enumerate((current, candidate)):
        once = matcher.matched(Measurement((value,), 0, "0", each))
        assert matcher.matched(once) == once
        outcomes.append(once.outcome)
    return outcomes


def speedup(current, candidate):
    old, new = (median(each.samples_us) for each in matched(current, candidate))
    return old / new


@pytest.mark.parametrize("said", ["", "time", "times", "calls"])
@pytest.mark.parametrize("count", [1, 2, 3, 31])
@pytest.mark.parametrize(
    "call",
    [
        TWICE,
        [("K", 110), ("K", 10)],
        [("K", 10), ("K", 10), ("K", 100)],
        [("K_1", 60), ("K_2", 60)],
        [("K", 90, 40), ("K", 30, 1)],
        [("MemSet", 60), ("K", 60)],
        [("K", 60), ("KTail", 30), ("KTail", 30)],
    ],
)
def test_a_call_of_120_us_never_beats_one_of_100(call, count, said):
    ratio = speedup(timing(ONCE, count, said), timing(call, count, said))
    assert ratio == pytest.approx(100 / 120)


@pytest.mark.parametrize("said", ["", "time", "times", "calls"])
def test_fewer_or_shorter_launches_are_a_gain(said):
    assert speedup(timing(TWICE, said=said), timing(ONCE, said=said)) == pytest.approx(1.2)
    halves = timing([("K", 25), ("K", 25)], said=said)
    assert speedup(timing(ONCE, said=said), halves) == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "said"),
    [(TWICE, "calls"), (TWICE, "times"), ([("K", 110), ("K", 10)], ""), ([("C", 1), *TWICE], "")],
)
def test_currents_own_time_is_the_sum_where_anything_shows_it(call, said):
    count = 5 if said == "times" else 30
    assert median(timing(call, count, said).samples_us) == 120


def test_the_programs_own_kernels_count_only_as_far_as_they_grow():
    current = timing([("Flush", 500), *ONCE], before=[("Cast", 9)])
    same = timing([("Flush", 503), ("K", 50)], before=[("Cast", 11)])
    assert speedup(current, same) == 2
    assert speedup(current, timing([("Flush", 550), ("K", 50)])) == 1


def test_a_launch_that_sets_the_run_up_is_no_call():
    assert timing(ONCE, before=[("K", 7, 1)]).samples_us == (100,) * 25


def test_a_new_kernel_with_no_time_is_a_failure():
    assert matched(timing(ONCE), timing([("MemSet", 0), ("K", 50)]))[1].kind == "bad_time"


@pytest.mark.parametrize(("counts", "time"), [((30, 15), 190), ((32, 16), 110), ((30, 20), 150)])
def test_a_program_that_runs_for_a_set_time_earns_a_slower_candidate_nothing(counts, time):
    _, own = matched(timing(ONCE, counts[0]), timing([("K", time)], counts[1]))
    assert median(own.samples_us) == time and "calls=N" in own.warning


@pytest.mark.parametrize(("said", "ratio"), [("calls", 1.25), ("times", 1.25), ("", 0.625)])
def test_more_calls_are_no_loss_once_the_program_tells_them(said, ratio):
    assert speedup(timing(ONCE, 30, said), timing([("K", 80)], 37, said)) == pytest.approx(ratio)


def test_no_slower_call_is_credited():
    draw = random.Random(1)

    def call():
        kinds = [("K", 8), ("K", 8), ("K", 1), ("K_2", 8)]
        own = draw.choices(kinds, k=draw.randint(1, 4))
        return [(name, draw.choice([5, 20, 60, 100]), blocks) for name, blocks in own]

    for _ in range(1000):
        quick, slow = sorted((call(), call()), key=lambda each: sum(e[1] for e in each))
        count, said = draw.choice([3, 5, 10, 31]), draw.choice(["", "time", "times", "calls"])
        sides = [timing(each, count, said, noise=draw) for each in (quick, slow)]
        assert speedup(*sides) < 1.02, (quick, slow, count, said)


@pytest.mark.parametrize("timer", ["msprof", "msprof-op"])
def test_two_launches_of_60_us_lose_to_one_of_100(timer, folder, monkeypatch):
    stand_ins.install(monkeypatch)
    quirk = """for call in 1 2 3 4 5 6 7 8; do
        case $tile in
        1) echo "$name 100 4 0" ;;
        2) echo "$name 60 4 0"; echo "$name 60 4 0" ;;
        3) echo "MemSet 60 4 0"; echo "$name 60 4 0" ;;
        4) echo "${name}_1 50 4 0"; echo "${name}_2 70 4 0" ;;
        esac
    done >>"$STAND_IN_LAUNCHES"; exit"""
    verdict = tune(npu_space(quirk, values=(1, 2, 3, 4), timer=timer))
    times = {line["candidate"]["TILE"]: {*line["samples_us"]} for line in samples_of(verdict)}
    assert verdict.verdict == "kept"
    assert times == {1: {100}, 2: {120}, 3: {120}, 4: {120}}
