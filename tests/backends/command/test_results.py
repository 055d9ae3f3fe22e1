"""Which results count as the current candidate's."""

from pathlib import Path

import pytest

from tests.backends.command.project import FASTER, space, tuned
from tuner.measure.checks import ResultChecker, checks_agree
from tuner.records import Measurement, Timing
from tuner.space.load import load_space

NOT_FINITE = (
    "nan|-nan|NaN|nan(0x7ff8)|-nan(ind)|inf|-Infinity|1 nan 2|sum=nan:n=5|[1.0, inf]|1+nanj"
)
WORDS = "banana|info|9fnan3|nan_count=0|nan=0 inf: 0|inf-norm 3|L-inf 2|finance|1e999"


@pytest.mark.parametrize("check", [*NOT_FINITE.split("|"), "1.#INF", "ok\nnan", *WORDS.split("|")])
def test_only_a_number_that_is_not_finite_verifies_nothing(check):
    checker = ResultChecker(load_space(space()))
    fault = checker.checked(Measurement((1,), 0, None, Timing((1,), check))).fault
    assert bool(fault and "verifies nothing" in fault.cause) == (check not in WORDS.split("|"))


@pytest.mark.parametrize("holdout", [False, True])
def test_a_current_result_of_nan_stops_the_run(holdout):
    workloads = [{"result": "1"}, {"result": "nan", "holdout": holdout}]
    space(top={"workloads": workloads}, run=f"{FASTER}; echo check={{result}}")
    assert "nan verifies nothing" in tuned("--apply", status=1).error
    assert "TILE 1" in Path("tree/tile.h").read_text()


@pytest.mark.parametrize(
    ("check", "reference", "tolerance", "agree"),
    [
        ("500.0 3e-08", "500.0 0.0", 1e-6, True),
        ("500 0", "500 3e-08", 0.02, True),
        ("-2e-05\n499.7", "3e-05\n499.7", 1e-4, True),
        ("500.0 3e-08", "500.0 0.0", 1e-12, False),
        ("3e-08", "0.0", 0.02, False),
        ("500.0 0.002", "500.0 0.001", 0.02, False),
        ("1e12 0.9", "1e12 0.5", 0.02, False),
        ("n=1000000000 loss=2e-05", "n=1000000000 loss=1e-05", 0.02, False),
        ("1e9 wrong=1", "1e9 wrong=0", 0.02, False),
        ("2e999 1", "1e999 1", 0.02, False),
    ],
)
def test_the_floor_forgives_rounding_alone(check, reference, tolerance, agree):
    assert checks_agree(check, reference, tolerance) == agree


def drifting(values, workloads=({"n": 1},), step=18, tolerance=0.02):
    run = f"{FASTER}; echo check=$((1000 + {{n}} * {step} * ($(cat built) - 1)))"
    space(values, top={"workloads": list(workloads)}, run=run, tolerance=tolerance)


@pytest.mark.parametrize("workloads", [[{"n": 1}], [{"n": 0}, {"n": 1, "holdout": True}]])
def test_differences_do_not_add_up_over_runs(workloads):
    drifting([1, 2], workloads)
    assert tuned("--apply").chosen == {"TILE": 2}
    drifting([1, 2, 3], workloads)
    verdict = tuned("--apply")
    assert verdict.chosen == {"TILE": 2}
    assert "'1036', not '1000' as before the first tuning" in f"{verdict.failures}{verdict.reason}"


def test_once_current_is_too_far_a_candidate_may_go_no_further():
    def results(values, tolerance):
        checks = "case $(cat built) in 1) r=1000;; 2|3) r=1036;; 4) r=1050;; esac"
        space(values, run=f"{FASTER}; {checks}; echo check=$r", tolerance=tolerance)

    results([1, 2], 0.05)
    assert tuned("--apply").chosen == {"TILE": 2}
    results([2, 3, 4], 0.02)
    verdict = tuned()
    assert verdict.chosen == {"TILE": 3} and "'1000', not '1036'" in verdict.stderr

    # Cut back to before TILE=4 ran, a resumed run must learn the original's result again.
    Path(verdict.run, "verdict.json").unlink()
    Path("results/tile/wrong.json").unlink()
    lines = (log := Path(verdict.run, "samples.jsonl")).read_text().splitlines(keepends=True)
    log.write_text("".join(lines[:2]))
    assert tuned("--resume").chosen == {"TILE": 3}


def test_differences_do_not_add_up_over_diffs_that_were_merged_without_a_record():
    run = f"{FASTER}; echo check=$((982 + 18 * $(cat built)))"
    space([1, 2], run=run, tolerance=0.02)
    assert tuned().chosen == {"TILE": 2}
    Path("tree/tile.h").write_text(Path("tree/tile.h").read_text().replace("1", "2"))
    space([2, 3], run=run, tolerance=0.02)
    assert "as before the first tuning" in tuned().failures[0]["cause"]
