"""A shipped space from end to end: its launcher, a stand-in for CANN, and one for the profiler."""

import re
from pathlib import Path

import pytest

from tests.cann import FTRL, stand_in
from tests.support import cli, json_lines, replace_text, snapshot
from tests.toolchain import stand_ins

SPACE = Path("search_spaces/apply_ftrl.toml")


@pytest.fixture
def repository(every_chip, tmp_path_factory, monkeypatch):
    variables = stand_in(tmp_path_factory)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    stand_ins.install(monkeypatch)
    # The stand-in computes on the host, so it gets one small shape, and few candidates.
    small = 'workloads = [{ shape = [64, 64], dtype = "float32" }]\n'
    SPACE.write_text(re.sub(r"(?ms)^workloads = \[.*?^\]\n", small, SPACE.read_text()))
    replace_text(SPACE, "low = 0\nhigh = 4096\nstep = 128", "values = [256, 1024]")
    replace_text(SPACE, "low = 64\nhigh = 2304\nstep = 64", "values = [2048]")
    return Path(variables["OPS_NN"])


@pytest.mark.slow
def test_two_variables_and_one_command_give_a_patch_for_every_twin(repository):
    before = snapshot(repository)
    done = cli("tune", "apply_ftrl", "--backend", "npu", "--workers=0", "--json")
    [answer] = json_lines(done.stdout)
    assert (answer["verdict"], answer["evidence"]) == ("improved", "measured")
    assert (answer["socs"], answer["chosen"]["MIN_ELEM_PER_CORE"]) == (["ascend910b4"], 1024)
    assert "leaves ascend910b3, ascend910b2 unmeasured" in "".join(answer["warnings"])
    assert "UB_FP32_SLOTS: it stays 24 in builds" in done.stderr
    assert snapshot(repository) == before

    cli("apply", "--run", answer["run"])
    changed = {file for file, data in snapshot(repository).items() if data != before[file]}
    unit_test = repository / FTRL / "tests/ut/op_host/test_apply_ftrl_tiling.cpp"
    assert changed == {repository / FTRL / "op_host/apply_ftrl_tiling.cpp", unit_test}
    assert "kMinElemPerCore = 1024;" in unit_test.read_text()
    assert "MIN_ELEM_PER_CORE = 1024\n" in Path("ops/apply_ftrl/tiling.py").read_text()


def test_a_build_that_lacks_the_patch_is_not_taken_for_the_candidates(repository, monkeypatch):
    stale = f"cp {repository / FTRL}/op_host/*.cpp {FTRL}/op_host; "
    monkeypatch.setenv("OPS_NN_BUILD", stale + 'sh build.sh --install-path="$TUNER_PREFIX"')
    error = cli("tune", "apply_ftrl", "--backend", "npu", "--workers=0", status=1).stderr
    assert re.search(r"block_factor = 512, and its plan has (256|1024): the built-in op", error)


@pytest.mark.parametrize("variable", ["OPS_NN", "OPS_NN_BUILD"])
def test_a_variable_that_is_not_set_is_named(repository, monkeypatch, variable):
    monkeypatch.delenv(variable)
    done = cli("tune", "apply_ftrl", "--backend", "npu", status=2)
    assert f"needs the variable {variable}, which is not set" in done.stderr


@pytest.mark.slow
def test_the_doctor_runs_one_workload_twice(repository, monkeypatch):
    findings = {each["check"]: each for each in json_lines(cli("doctor", "--json").stdout)}
    for check in ("Ray", "compiler", "CANN", "msprof", "device 0", "apply_ftrl --backend npu"):
        assert findings[check]["status"] == "ok"
    assert "needs the variable SIP" in findings["sdot --backend npu"]["detail"]
    run = findings["real run of apply_ftrl"]
    assert run["times_us"] == pytest.approx([3.1, 3.1], rel=0.05)
    assert run["noise"] == pytest.approx(max(run["times_us"]) / min(run["times_us"]) - 1)


def test_the_doctor_is_not_ready_on_a_chip_that_the_op_is_not_for(repository, doctor, monkeypatch):
    stand_ins.install(monkeypatch, soc="ascend950pr_9589")
    finding = doctor("apply_ftrl")["apply_ftrl --backend npu"]
    assert finding["status"] == "missing"
    assert "ApplyFtrl is registered for ascend910b, not for ascend950pr_9589" in finding["detail"]
