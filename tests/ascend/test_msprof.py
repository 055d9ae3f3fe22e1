import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import shared
from tests.toolchain import stand_ins
from tuner import InputError
from tuner.ascend import console, profiles
from tuner.ascend.msprof import Profiled, arguments, read_run
from tuner.records import Failure

HASH = "0123456789abcdef" * 2
FTRL, CAST = f"ApplyFtrl_{HASH}_high_performance_1", f"Cast_{HASH}_high_performance_2"
timers = pytest.mark.parametrize("timer", ["msprof", "msprof-op"])


@pytest.fixture
def output(tmp_path):
    (tmp_path / "out").mkdir(mode=0o700)
    return tmp_path / "out"


def program(output, launches, ending=""):
    script, lines = output.with_name("run.sh"), "\n".join(launches)
    script.write_text(f'#!/bin/sh\ncat >> "$STAND_IN_LAUNCHES" <<END\n{lines}\nEND\n{ending}\n')
    script.chmod(0o700)
    return script


def run(command, extra=None, **settings):
    environment = stand_ins.environment(**settings) | (extra or {})
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def timed(timer, output, launches, ending="", **settings):
    script = program(output, launches, ending)
    done = run(arguments(timer, "ApplyFtrl", output, script), **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return read_run(timer, "ApplyFtrl", done.stdout, output)


@timers
def test_cold_launches_and_other_kernels_are_left_out(timer, output):
    launches = [line for n in range(1, 31) for line in (f"{CAST} 99 1 3", f"{FTRL} {n} 40 3")]
    profiled = timed(timer, output, launches, slice_rows=5)
    assert profiled == Profiled(tuple(range(6, 31)), (40,), (), (3,), False, None)


@timers
def test_a_single_launch_of_a_mixed_kernel_counts(timer, output):
    profiled = timed(timer, output, [f"{FTRL}_mix_aic 7.25 20/40 0"])
    assert profiled == Profiled((7.25,), (20,), (40,), (0,), False, None)


@timers
def test_every_block_count_and_device_is_told(timer, output):
    profiled = timed(timer, output, [f"{FTRL} 5 8 1", f"{FTRL} 5 40 0"])
    assert (profiled.blocks, profiled.devices) == ((8, 40), (0, 1))


def test_a_built_in_on_the_ai_cpu_is_told(output):
    assert timed("msprof", output, ["aclnnApplyFtrl_ApplyFtrlAiCpu_ApplyFtrl 5 0 0"]).on_ai_cpu


@pytest.mark.parametrize(("clocks", "told"), [((1800, 800), True), ((800, 1800), False)])
def test_a_low_clock_matters_only_in_a_launch_that_counts(clocks, told, output):
    profiled = timed("msprof-op", output, [f"{FTRL} 5 8 0 {mhz}" for mhz in clocks])
    assert profiled.throttled == ("the clock ran at 800 of 1800 MHz" if told else None)


@timers
@pytest.mark.parametrize("other", [CAST, f"ApplyFtrlV2_{HASH}_1", f"SparseApplyFtrl_{HASH}_1"])
def test_the_wrong_kernel_is_a_failure_that_lists_those_seen(timer, other, output):
    failure = timed(timer, output, [f"{other} 5 8 0"])
    assert failure.kind == "wrong" and other.partition("_")[0] in failure.cause


@timers
def test_a_zero_duration_is_a_failure(timer, output):
    failure = timed(timer, output, [f"{FTRL} 5 8 0", f"{FTRL} 0 8 0", f"{FTRL} 5 8 0"])
    assert failure == Failure("bad_time", "the profiler gave ApplyFtrl 0 us")


@timers
def test_a_run_that_records_nothing_is_a_failure(timer, output):
    launches = [f"{CAST} 5 8 0", f"{FTRL} 5 8 0"]
    assert timed(timer, output, launches, msprof_fault="channel").kind == "bad_time"


@pytest.mark.parametrize(
    ("ending", "cause"), [("exit 3", "exited with status 3"), ("kill -9 $$", "killed by signal 9")]
)
def test_a_crash_is_a_failure_though_it_leaves_a_table(ending, cause, output):
    failure = timed("msprof-op", output, [f"{FTRL} 5 8 0"], ending)
    assert failure.kind == "crash" and cause in failure.cause
    assert profiles.read_folder(output)


def test_a_raw_wait_status_is_decoded():
    assert "signal 11" in console.failure_in("Child process exited with status 139").cause
    assert "status 2" in console.failure_in("Child process exited with status 512").cause


def test_an_error_line_alone_is_no_failure_and_a_broken_table_is(output):
    log = "[ERROR] no roofline\n[WARN] Profiling kernels result is: 1 success, 0 failed"
    (output / "OpBasicInfo.csv").write_text("Op Name,Task Duration(us),\nk,2,\n")
    assert read_run("msprof-op", "k", log, output).samples_us == (2,)
    for text in ("Op Name,Task Duration(us),\n", "Op Name,Task Duration(us),\n,0.000000,\n"):
        (output / "OpBasicInfo.csv").write_text(text)
        assert read_run("msprof-op", "k", log, output).kind == "bad_time"


def summary(output, *rows):
    header = "Op Name,Task Start Time(us),Task Duration(us),Block Num,Input Shapes"
    (output / "op_summary.csv").write_text("\n".join([header, *rows, ""]))
    return read_run("msprof", "k", "", output)


@pytest.mark.parametrize("cut", ["k,4,1", "k", 'k,4,100,8,"""8,', "k,4,10k,5,100,8,N/A"])
def test_a_broken_row_costs_the_time_only_where_launches_differ(cut, output):
    even = summary(output, "k,1,100,8,N/A", "k,2,100,8,N/A", cut, "k,6,100,8,N/A")
    assert {*even.samples_us} == {100} and "line 4 of the profiler's table" in even.warning
    uneven = summary(output, "k,1,100,8,N/A", "k,2,10,1,N/A", cut, "k,6,10,1,N/A")
    assert uneven.kind == "bad_time" and "line 4" in uneven.cause


def test_msprof_op_replays_three_calls_and_whatever_else_its_name_selects(output):
    call = [f"ApplyFtrlV2_{HASH}_1 5 8 0", f"{CAST} 1 1 0", f"{FTRL} 9 8 0", f"{FTRL} 2 1 0"]
    seen = timed("msprof", output, call * 10)
    shutil.rmtree(next(output.iterdir()))
    script = program(output, call * 10)
    log = run(arguments("msprof-op", "ApplyFtrl", output, script, seen.replay.launch_count)).stdout
    assert len(profiles.read_folder(output)) == 9
    assert read_run("msprof-op", "ApplyFtrl", log, output, seen=seen).samples_us == (11, 11)


def test_what_msprof_cannot_take_is_refused(output):
    with pytest.raises(InputError, match="splits its arguments"):
        arguments("msprof", "k", output, Path("my run.sh"))
    with pytest.raises(InputError, match="refuses '&'"):
        arguments("msprof", "k", output / "R&D", Path("run.sh"))
    with pytest.raises(InputError, match="takes letters, digits"):
        arguments("msprof-op", "net/k", output, Path("run.sh"))


def test_the_stand_in_sets_the_real_traps(output):
    def refusal(*options, extra=None, folder=output):
        done = run(["msprof", "op", f"--output={folder}", *options, script], extra)
        assert done.returncode == 0 and "[ERROR]" in done.stdout
        return done.stdout

    script = program(output, [])
    assert "--launch-count" in refusal("--launch-count=5001")
    assert "--kernel-name" in refusal("--kernel-name=a.b")
    assert "application b is missing" in refusal("--kernel-name=a b")
    assert "not supported" in refusal(extra={"ASCEND_RT_VISIBLE_DEVICES": "0"})
    output.with_name("link").symlink_to(output)
    assert "soft link" in refusal(folder=output.with_name("link"))
    output.chmod(0o770)
    assert "writable by any other" in refusal(folder=output / "new")


def test_the_stand_ins_tree_is_read_in_order_of_launch(output):
    script = program(output, [f"k {n} 8 0" for n in range(1, 13)])
    run(["msprof", "op", f"--output={output}", "--launch-count=12", script])
    assert [launch.duration_us for launch in profiles.read_folder(output)] == [*range(1, 13)]


def real_log(name):
    return (shared("ascend/samples") / f"msprof_op_{name}.log").read_text()


def test_the_real_success(output):
    log = real_log("success")
    shutil.copy(shared("ascend/samples/OpBasicInfo_vector.csv"), output / "OpBasicInfo.csv")
    profiled = read_run("msprof-op", "clamped_swiglu", log, output)
    assert profiled == Profiled((2.899942,), (2,), (), (4,), False, None)
    [printed], [written] = console.reported(Path("log"), log), profiles.read_folder(output)
    assert printed._replace(place="") == written._replace(place="")
    assert [name[:5] for name in console.skipped(log)] == ["Cast_"]


def test_a_real_timeline_that_failed_leaves_the_time():
    log = real_log("timeline_failed")
    assert console.failure_in(log) is None
    assert [each.duration_us for each in console.reported(Path("log"), log)] == [7.00014]


def test_the_real_failures(output):
    failure = read_run("msprof-op", "post_kernel", real_log("fail_channel"), output)
    assert failure.kind == "bad_time" and "channel start failed" in failure.cause
    failure = read_run("msprof-op", "k", real_log("fail_child_exit"), output)
    assert failure.kind == "crash"
    assert "status 1;" in failure.cause and "libruntime_camodel.so" in failure.cause
