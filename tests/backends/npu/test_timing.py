"""What the npu back end takes for a time, against stand-ins for npu-smi and msprof."""

from pathlib import Path

import pytest

import tuner
from tests.support import cli, samples_of, table_space, trials_of, tune
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space

PROFILERS = ["msprof", "msprof-op"]


@pytest.fixture(autouse=True)
def machine(folder, monkeypatch):
    stand_ins.install(monkeypatch, soc="ascend910b2")


def causes_of(verdict):
    return {int(row["TILE"]): row["cause"] for row in trials_of(verdict)}


@pytest.mark.parametrize("timer", [*PROFILERS, "program"])
def test_each_timer_finds_the_faster_tile(timer, folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder))  # it has a space, which no profiler takes
    monkeypatch.setattr("tempfile.tempdir", None)
    verdict = tune(npu_space(timer=timer), apply=True)
    assert (verdict.verdict, verdict.basis) == ("improved", "measured on ascend910b2")
    assert verdict.speedup == pytest.approx(1.5, rel=0.01)
    assert {each["check"] for each in samples_of(verdict)} == {"right"}
    assert "TILE = 2;" in Path("repo/tile.h").read_text()


@pytest.mark.parametrize("timer", PROFILERS)
def test_a_fast_time_of_a_bad_run_never_wins(timer):
    quirk = """[ $tile = 1 ] || time=1
    case $tile in
    2) trap 'echo "error: it differs" >&2; exit 3' EXIT ;;
    3) trap 'kill -SEGV $$' EXIT ;;
    4) time=0 ;;
    5) name=Other_0123456789abcdef0123456789abcdef ;;
    6) check=wrong ;;
    7) exit 0 ;;
    8) yes ;;
    esac"""
    verdict = tune(npu_space(quirk, values=range(1, 9), timer=timer))
    causes = causes_of(verdict)
    assert verdict.verdict == "kept"
    assert "crash: n=1: exit status 3: error: it differs" in causes[2]
    assert "crash: n=1: killed by SIGSEGV" in causes[3]
    assert causes[4].startswith("bad_time") and "0 us" in causes[4]
    assert causes[5].startswith("wrong") and "Other" in causes[5]
    assert causes[6].startswith("wrong") and "its check" in causes[6]
    assert causes[7].startswith(("wrong", "bad_time"))
    assert causes[8].startswith("flood")
    logs = [log for group in verdict.failures for log in group.logs]
    assert len(logs) == 7 and all("sh run.sh 1" in Path(log).read_text() for log in logs)


def test_a_crash_before_a_pipe_is_seen_under_the_profiler():
    file = npu_space("[ $tile = 1 ] || trap 'kill -SEGV $$' EXIT")
    file.write_text(file.read_text().replace("{n}", "{n} | cat"))
    assert "killed by SIGSEGV" in causes_of(tune(file))[2]


@pytest.mark.parametrize("timer", PROFILERS)
def test_a_profiler_that_records_nothing_stops_the_run(timer, monkeypatch):
    stand_ins.install(monkeypatch, msprof_fault="channel")
    with pytest.raises(tuner.TunerError, match="the current constants fail: bad_time"):
        tune(npu_space(timer=timer))


def test_a_throttled_run_is_measured_again(folder):
    quirk = f"""if [ $tile = 3 ] || {{ [ $tile = 2 ] && mkdir '{folder}/once' 2>/dev/null; }}
    then mhz=800 time=99; fi"""
    verdict = tune(npu_space(quirk, values=(1, 2, 3), timer="msprof-op"))
    assert (folder / "once").exists() and verdict.chosen == {"TILE": 2}
    assert not [each for each in samples_of(verdict) if 99 in each.get("samples_us", ())]
    assert "800 of 1800 MHz" in causes_of(verdict)[3]


def test_a_block_count_unlike_the_printed_plans_is_another_build():
    quirk = 'echo "plan=tile=$tile blockDim=$((tile * 4))"'
    with pytest.raises(tuner.TunerError, match="4 blocks, and its plan has 8: the built-in"):
        tune(npu_space(quirk))
    assert tune(npu_space(quirk, tables="check_blocks = false")).chosen == {"TILE": 2}


def test_a_metric_named_calls_is_no_count_of_calls():
    file = npu_space("echo calls=$((1000 - tile))", timer="msprof")
    file.write_text(f'{file.read_text()}\n[metrics.calls]\nbetter = "lower"\n')
    verdict = tune(file)
    assert verdict.speedup == pytest.approx(1.5, rel=0.01)
    assert [(each.before, each.after) for each in verdict.metrics] == [(999, 998)]


def test_a_program_that_ignores_its_device_gets_one_warning():
    npu_space("device=5", values=(1, 3))
    warned = cli("tune", "scale.toml", "--workers=0").stderr
    assert warned.count("the profiler saw device 5 in a run with TUNER_DEVICE=0") == 1


def test_a_missing_profiler_is_named_before_any_build(folder, monkeypatch):
    (folder / "bin").mkdir()
    (folder / "bin/npu-smi").symlink_to(stand_ins.FOLDER / "npu-smi")
    path = stand_ins.variables()["PATH"].replace(str(stand_ins.FOLDER), str(folder / "bin"))
    monkeypatch.setenv("PATH", path)
    with pytest.raises(tuner.TunerError, match=r"msprof is not on PATH; source CANN's set_env"):
        tune(npu_space(build=f"touch '{folder}/built'"))
    assert not (folder / "built").exists()
    assert tune(npu_space(timer="program")).verdict == "improved"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('kernel = "Scale"', "", "npu.kernel: missing"),
        ('"Scale"', '"a b"', "npu.kernel: kernel 'a b': `msprof op` takes letters"),
        ("cp tile.h", "${ITS_BUILD:?say how}", "variable ITS_BUILD, which is not set; say how"),
    ],
)
def test_a_space_that_cannot_be_profiled_is_bad_input(old, new, message):
    file = npu_space(timer="msprof-op")
    file.write_text(file.read_text().replace(old, new))
    assert message in cli("tune", file, status=2).stderr


def test_a_hosts_space_is_refused(table):
    table_space([2, 1], tables='[command]\nrun = "true"')
    with pytest.raises(tuner.InputError, match="soc: it is a host's"):
        tune(backend="npu")
