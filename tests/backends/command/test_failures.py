"""A candidate's failure costs that candidate alone."""

from pathlib import Path

import pytest

from tests.backends.command.project import BUILD, FASTER, command_line, space, timings, tuned
from tuner.backends.protocol import BuildRequest
from tuner.measure.checks import checks_agree

SOUND = "echo check=ok; echo time_us=1"
FAULTS = {  # a tile, what its run does, and how that is reported
    3: (f"{SOUND}; echo no memory at 0x7fa0 >&2; exit 3", "crash", "exit status 3: no memory"),
    4: (f"{SOUND}; echo no memory at 0x55be >&2; exit 3", "crash", "exit status 3: no memory"),
    5: (f"{SOUND}; kill -s SEGV $$", "crash", "killed by SIGSEGV"),
    6: (f"{SOUND}; HANG", "timeout", "which is 10 times the"),
    7: ("yes time_us=1 | head -n 100001", "flood", "over 100,000 of one line"),
    8: (f"{SOUND}; echo time_us=0", "bad_time", "0.0 is not a positive"),
    9: (f"{SOUND}; echo time_us=-4", "bad_time", "-4.0 is not a positive"),
    10: (f"{SOUND}; echo time_us=nan", "bad_time", "nan is not a positive"),
    11: (f"{SOUND}; echo time_us=inf", "bad_time", "inf is not a positive"),
    12: (f"{SOUND}; echo time_us=fast", "bad_time", "time_us=fast is not a number"),
    13: ("echo check=ok; echo time_us=1 >&2", "bad_time", "it printed no line"),
    14: ("echo check=bad; echo time_us=1", "wrong", "its check is 'bad', not 'ok'"),
    15: ("echo time_us=1", "wrong", "its check is"),
}


def test_each_failure_costs_its_candidate_and_points_to_its_log(hang):
    cases = " ".join(f"{tile}) {run};;" for tile, (run, _, _) in FAULTS.items())
    cases = cases.replace("HANG", hang)
    space(
        range(1, 17),
        build=f"{BUILD}; if grep -q 16 built; then echo 'tile.h:1: error: too big'; exit 1; fi",
        run=f"ulimit -c 0; case $(cat built) in {cases} *) echo check=ok; {FASTER};; esac",
    )
    verdict = tuned("--sampler", "grid")
    assert (verdict.verdict, verdict.chosen, verdict.trials) == ("improved", {"TILE": 2}, 16)
    groups = {
        int(Path(log).read_text().split("TILE=")[1].split()[0].strip(",")): group
        for group in verdict.failures
        for log in group["logs"]
    }
    expected = FAULTS | {16: ("", "build", "tile.h:1: error: too big")}
    assert groups.keys() == expected.keys()
    for tile, (_, kind, cause) in expected.items():
        assert groups[tile]["kind"] == kind and cause in groups[tile]["cause"]
    assert groups[3] is groups[4] and groups[14] is groups[15]
    assert sum(group["trials"] for group in verdict.failures) == len(expected)


def test_the_summary_groups_failures_and_names_the_users_own_file():
    space(range(1, 5), build=f'{BUILD}; grep -q 1 built || ! echo "$PWD/tile.h:1: error: no"')
    text = command_line("tune", "tile.toml", "--workers", 0).stdout
    assert "every other candidate tried failed" in text and "3 of 4 trials failed" in text
    assert f"3  build: exit status 1: {Path('tree/tile.h').absolute()}:1: error: no" in text
    assert "error: no" in Path(text.split("; see ")[1].strip()).read_text()


@pytest.mark.parametrize("step", ["build", "run"])
@pytest.mark.parametrize("rebuild", [True, False])
def test_failing_current_constants_stop_the_run_and_show_why(step, rebuild):
    space(constant={"rebuild": rebuild}, **{step: "echo the reason; echo last words; exit 7"})
    result = tuned(status=1)
    assert "the current constants fail" in result.error and "exit status 7" in result.error
    assert "| the reason" in result.stderr and "warning" not in result.stderr
    assert Path(result.error.split("(see ")[1].split(")\n")[0]).is_file()


def test_a_finalist_that_is_wrong_on_a_held_out_workload_is_not_chosen():
    workloads = [{"n": 0}, {"n": 1, "holdout": True}]
    space(top={"workloads": workloads}, run=f"{FASTER}; echo check=$(({{n}} * $(cat built)))")
    verdict = tuned()
    assert (verdict.verdict, verdict.best) == ("kept", {"TILE": 2})
    assert "wrong: n=1: its check is '2', not '1'" in verdict.reason


def test_a_check_that_changes_by_itself_stops_the_run():
    space(run=f"{FASTER}; echo check=$$")
    assert "as before; `tolerance` lets numbers differ" in tuned(status=1).error


@pytest.mark.parametrize(("tolerance", "tile"), [(0, 1), (0.0015, 2)])
def test_tolerance_lets_a_checks_numbers_differ_that_much(tolerance, tile):
    space([1, 2, 3], run=f"{FASTER}; echo check=sum 1.00$(cat built)", tolerance=tolerance)
    assert tuned().chosen == {"TILE": tile}


@pytest.mark.parametrize(
    ("first", "second"), [("a1000", "a1001"), ("1 ok", "1 bad"), ("1 2", "1"), ("1", "nan")]
)
def test_tolerance_is_for_numbers_alone(first, second):
    assert not checks_agree(first, second, 0.5)


def test_lines_are_read_among_any_other_output():
    printed = r"\377\376\n  time_us=1.5\r\ntotal_time_us=9\ncheck=a\ncheck=b\ntime_us=2e1"
    [timing] = timings(space(run=f"printf '{printed}'"), BuildRequest((1,)))
    assert (timing.samples_us, timing.check, timing.plan) == ((1.5, 20), "a\nb", None)
