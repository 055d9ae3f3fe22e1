"""With `--allow-failing-current`, the best values that work are chosen, and no gain is claimed."""

import json
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import BUILD, FASTER, command_line, space, tuned, write

pytestmark = pytest.mark.usefixtures("folder")

FLAG = "--allow-failing-current"
TOO_LARGE = "[ $(cat built) -le 4 ]"


def overflowing(values=(1, 2, 3, 4, 6, 8), **command):
    """The current tile is 8, and the larger the faster."""
    write({"tile.h": "#define TILE 8\nint tile() { return TILE; }\n"})
    return space(values, **({"run": f"{TOO_LARGE} && {FASTER}"} | command))


@pytest.mark.parametrize(
    "command",
    [
        {},
        {"build": f"{BUILD} && {TOO_LARGE}", "run": FASTER},
        {"run": f"{TOO_LARGE} && echo check=1 || echo check=nan; {FASTER}"},
        {"run": f"{TOO_LARGE} && echo a $((6000 / $(cat built)))"}
        | {"pattern": r"(?P<workload>a) (?P<time_us>\d+)"},
    ],
    ids=["crash", "build", "nan", "unlisted workloads"],
)
def test_the_best_that_works_is_written_and_no_speedup_is_claimed(command):
    overflowing(**command)
    verdict = tuned(FLAG, "--apply")
    assert (verdict.verdict, verdict.current, verdict.chosen) == (
        "repaired",
        {"TILE": 8},
        {"TILE": 4},
    )
    assert (verdict.speedup, verdict.interval, verdict.contributions) == (1, [None, None], {})
    [workload] = verdict.workloads
    assert (workload["current_us"], workload["speedup"], workload["chosen_us"]) == (
        None,
        None,
        1500,
    )
    assert "#define TILE 4\n" in Path("tree/tile.h").read_text()
    assert "repaired" in command_line("check", "tile.toml").stdout
    after = tuned()
    assert after.verdict == "kept" and "before the first tuning" not in after.stderr


def test_without_the_flag_the_error_names_it():
    overflowing()
    assert FLAG in tuned(status=1).error


def test_the_nearest_that_works_is_only_the_start():
    overflowing(run=f"{TOO_LARGE} && echo time_us=$((1000 * $(cat built)))")
    assert tuned(FLAG).chosen == {"TILE": 1}


def test_the_flag_changes_nothing_where_current_works():
    space()
    assert (verdict := tuned(FLAG)).verdict == "improved" and verdict.speedup == 2


def test_a_failure_that_does_not_come_again_repairs_nothing():
    once = Path("once").absolute()
    space((1, 2), run=f"[ -e '{once}' ] || {{ touch '{once}'; exit 1; }}; echo time_us=100")
    assert tuned(FLAG).verdict == "kept"


def test_a_lone_result_is_not_taken_for_the_right_one():
    check = "echo check=$(($(cat built) == 4))"
    overflowing(run=f"{TOO_LARGE} && {check} && {FASTER}")
    assert tuned(FLAG).chosen == {"TILE": 3}


def test_where_current_still_works_its_result_and_its_time_count():
    run = f"{{ [ {{n}} = 1 ] || {TOO_LARGE}; }} && echo check=$((($(cat built) + 1) / 2 == 2))"
    overflowing(run=f"{run} && {FASTER}", top={"workloads": [{"n": 1}, {"n": 2}]})
    verdict = tuned(FLAG)
    assert verdict.chosen == {"TILE": 2}
    assert "still work on n=1" in verdict.warnings[-1]


def test_a_repair_with_a_metric_is_written_and_shows_what_it_loses():
    run = f"{{ [ {{n}} = 1 ] || {TOO_LARGE}; }} && echo size=$(($(cat built) > 4 ? 100 : 900))"
    top = {"workloads": [{"n": 1}, {"n": 2}], "metrics": {"size": {"better": "lower"}}}
    overflowing(run=f"{run} && echo time_us=100", top=top)
    verdict = tuned(FLAG, "--apply")
    [size] = verdict.metrics
    assert (size["workload"], size["before"], size["after"]) == ("n=1", 100, 900)
    assert verdict.changes and any("lose 800% in size" in text for text in verdict.warnings)


def test_the_chosen_values_pass_the_spaces_test():
    overflowing((3, 4, 8), run=f"{TOO_LARGE} && echo time_us=100", test="[ $(cat built) = 3 ]")
    verdict = tuned(FLAG)
    assert (verdict.chosen, verdict.test) == ({"TILE": 3}, "passed")


def test_if_nothing_works_that_is_an_error():
    overflowing((6, 8))
    assert "so does every other candidate tried" in tuned(FLAG, status=1).error


def test_a_stored_repair_is_resumed_shown_and_applied():
    overflowing()
    run = tuned(FLAG).run
    Path(run, "verdict.json").unlink()
    assert tuned(FLAG, "--resume").reused
    done = command_line("apply", "--run", run, "--json")
    assert json.loads(done.stdout)["changes"][0]["new"] == 4


@pytest.mark.slow
def test_a_night_gives_a_patch_and_its_reports_claim_no_speedup(drawing):
    overflowing()
    done = command_line("nightly", "tile.toml", FLAG, "--workers", 0, "--out", "night")
    [patch] = Path("night").glob("*.patch")
    assert "+#define TILE 4" in patch.read_text()
    assert "<img" in Path("night/report.html").read_text()
    for text in (
        done.stdout,
        *(Path("night", f).read_text() for f in ("summary.md", "report.html")),
    ):
        assert "is claimed" in text and "1.000x" not in text


def test_an_unsafe_plan_is_repaired_on_the_model(workspace):
    Path("search_spaces/rows.toml").write_text(
        'op = "../ops/mul_add"\nsoc = "ascend910b4"\n'
        'workloads = [{ shape = [1, 4000000, 16], dtype = "float16" }]\n'
        "constants.MAX_ROWS_PER_TILE.values = [16, 512, 4095]\n"
        "platform.ub_bytes = 1000000\n"
    )
    tuner.set_constants(tiling := "ops/mul_add/tiling.py", {"MAX_ROWS_PER_TILE": 5000})
    with pytest.raises(tuner.TunerError, match=f"unsafe.*\n.*{FLAG}"):
        tuner.tune("rows", workers=0)
    [verdict] = tuner.tune("rows", workers=0, allow_failing_current=True, apply=True)
    assert (verdict.verdict, verdict.evidence) == ("repaired", "modelled")
    assert (
        f"MAX_ROWS_PER_TILE = {verdict.chosen['MAX_ROWS_PER_TILE']}\n" in Path(tiling).read_text()
    )
    assert tuner.tune("rows", workers=0)[0].verdict == "kept"
