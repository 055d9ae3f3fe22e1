"""Confirmation where each build is a little faster or slower by luck."""

import math
import random
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from tests.backends.command.project import needs, samples, space, tuned, write
from tests.confirm.made_up import made_up
from tests.support import heavy_tailed
from tuner.confirm.hypotheses import GAIN_ALPHA, GUARD_ALPHA, Requirements
from tuner.confirm.luck import BuildGain, BuildTest, gains_by_build, width_after
from tuner.confirm.sequential import SequentialTest

LUCK = math.hypot(0.02, 0.02)  # of the build, and again of the binary


def play(speedups, luck, seed, noise=0.01):
    rng, build, lucks = random.Random(seed), 1, {}
    requirements = Requirements([1] * len(speedups), 0.01, 0.03, 200, noise)
    test = SequentialTest(requirements, range(len(speedups)), ())

    def time(side, speedup):
        own = lucks.setdefault((build, side), rng.gauss(0, luck))
        return math.exp(own + noise * heavy_tailed(rng)) / speedup

    while pairings := test.wanted():
        build += test.wants_new_build(pairings)
        pairs = {p: (time("current", 1), time("own", speedups[p.workload])) for p in pairings}
        test.add(pairs, lambda _: 0, build)
    return test


@pytest.mark.parametrize("alpha", [GAIN_ALPHA, GUARD_ALPHA])
@pytest.mark.parametrize("luck", [0.02, LUCK])
def test_at_the_limit_all_looks_together_pass_no_more_often_than_alpha(alpha, luck):
    gains = np.random.default_rng(0).normal(0, luck * math.sqrt(2), (20_000, 60))
    passed = np.zeros(len(gains), bool)
    for count in range(3, 61):
        centres, spreads = gains[:, :count].mean(1), gains[:, :count].std(1, ddof=1)
        near = np.flatnonzero(centres > width_after(count, 0, alpha))
        passed[[n for n in near if centres[n] > width_after(count, spreads[n], alpha)]] = True
    assert 0 < passed.mean() <= alpha


def test_builds_that_agree_by_chance_prove_only_a_large_gain():
    def width(count):
        return BuildTest(dict.fromkeys(range(count), BuildGain(0.1, 5)), 0.001, GAIN_ALPHA).width

    assert width(2) == math.inf and 0.1 < width(3) < 0.3 and width(5) < 0.05


def test_luck_that_follows_the_offset_cancels_once_each_has_been_seen_twice():
    def test(count):
        gains = (0.05 + [0.1, 0.1, -0.2, 0][n % 4] + 0.002 * (n % 3) for n in range(count))
        return BuildTest({n: BuildGain(g, 3) for n, g in enumerate(gains)}, 0.01, GAIN_ALPHA)

    assert test(7).width > 0.2 and test(10).width < 0.03
    assert test(10).centre == pytest.approx(0.052, abs=0.001)


def test_a_hiccup_on_either_side_is_left_out_of_its_build():
    pairs = [(100, 90), (500, 90), (100, 90), (100, 450), (100, 90)]
    found = gains_by_build(pairs, [1, 1, 2, 2, 3], 0.01)
    assert found == dict.fromkeys([1, 2, 3], (pytest.approx(math.log(100 / 90)), 1))


def test_an_unlucky_build_is_no_hiccup():
    pairs = [(100, 90)] * 4 + [(100, 120)] * 2
    assert gains_by_build(pairs, [1, 1, 2, 2, 3, 3], 0.01)[3].gain < 0


def test_a_true_gain_is_confirmed_in_few_builds_and_lies_in_its_interval():
    tests = [play([1.1], LUCK, seed) for seed in range(40)]
    assert sum(test.passed() for test in tests) >= 38
    assert fmean(test.builds for test in tests) <= 8
    assert all(low < 1.1 < high for low, high in (test.gain().interval() for test in tests))


def test_luck_makes_no_gain_and_hides_no_slower_workload():
    assert not any(play([1], LUCK, seed).passed() for seed in range(30))
    assert not any(play([1.5, 1 / 1.06], LUCK, seed).passed() for seed in range(10))


def test_the_builds_are_spent_by_need():
    counts = [play([speedup], 0, seed=0, noise=0.002).builds for speedup in (2, 1.1, 1.03)]
    assert counts[0] == 3 < counts[1] < counts[2] <= 10


@pytest.mark.usefixtures("folder")
class TestTheCommand:
    @pytest.mark.parametrize("seed", range(3))
    def test_lucky_builds_change_nothing(self, seed):
        made_up("show(100 * luck)", a=range(8), luck=0.03, seed=seed)
        verdict = tuned("--seed", seed)
        assert verdict.verdict != "improved"

    def test_each_build_of_a_true_gain_has_a_pair_and_is_logged(self):
        made_up("show(100 * luck / (A ? 1.15 : 1))", luck=0.02)
        verdict = tuned()
        assert verdict.chosen["A"] == 1 and verdict.interval[0] < 1.15 < verdict.interval[1]
        times = {}
        for line in samples(verdict, "confirmation"):
            times.setdefault((line["build"], line["candidate"]["A"]), set()).update(
                line["samples_us"]
            )
        assert len(times) == 2 * verdict.builds == len(set().union(*times.values())) > 6

    def test_where_both_sides_run_the_same_code_one_build_is_enough(self):
        made_up("show(100 / (A ? 1.15 : 1))")
        verdict = tuned()
        assert (verdict.verdict, verdict.builds) == ("improved", 1)

    def test_a_source_that_padding_breaks_is_confirmed_without_it_and_says_so(self):
        space(build="[ $(wc -l < tile.h) = 2 ] && cut -d' ' -f3 tile.h | head -1 > built")
        verdict = tuned()
        assert verdict.verdict == "improved" and "all builds have one layout" in verdict.stderr

    def test_the_spaces_test_sees_the_source_as_the_patch_leaves_it(self):
        space(test="[ $(wc -l < tile.h) = 2 ]")
        assert tuned().test == "passed"

    def test_clean_builds_that_disagree_with_the_searchs_decide_and_say_so(self):
        clean = "grep -q 'TILE 1' tile.h; echo $((2 - $?)) > built"
        build = f"if [ -e built ]; then echo 3 > built; else {clean}; fi"
        space([1, 2, 3, 4, 5], build=build)
        verdict = tuned("--sampler", "grid")
        assert verdict.verdict == "kept" and "clean ones disagree" in verdict.stderr

    @needs("gcc")
    @pytest.mark.parametrize(("time", "word"), [("95.1", "inconclusive"), ("70.1", "improved")])
    def test_code_with_one_layout_has_to_gain_more_than_luck_could(self, time, word):
        main = (
            f'#include <stdio.h>\nint main() {{ puts(@ > 1 ? "time_us={time}" : "time_us=100"); }}'
        )
        write({"tile.py": "TILE = 1\n", "main.in": main})
        build = 'sed "s/@/$(cut -c8 tile.py)/" main.in | gcc -xc -'
        space(constant={"file": "tree/tile.py"}, build=build, run="./a.out")
        verdict = tuned()
        assert (verdict.verdict, verdict.builds) == (word, 3) and "not be varied" in verdict.stderr

    @needs("gcc")
    def test_a_time_that_follows_only_from_where_the_code_lies_is_no_gain(self):
        program = """#include <stdio.h>
#include "tile.h"
#define TEXT(x) #x
#define SKIP(x) ".skip 16 * " TEXT(x)
void dead(void) { __asm__(SKIP(TILE)); }
int hot(void) { return 0; }
int main(void) { printf("time_us=%f\\n", 112 - (unsigned long)hot % 64 / 16 * 4.001); }
"""
        write({"tile.h": "#define TILE 1\n", "main.c": program})
        command = "gcc -O2 -fno-toplevel-reorder main.c -o bench"
        space([1, 2, 3, 4], build=command, run="./bench")
        first = tuned()
        Path("tree/tile.h").write_text("#define TILE 2\n")  # of two, one is not the luckiest
        both = first, tuned()
        assert any(verdict.finalists for verdict in both)
        assert [verdict.verdict for verdict in both] == ["kept", "kept"]
