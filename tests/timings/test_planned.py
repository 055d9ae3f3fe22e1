"""Timings whose work an op describes: stored runs, imported tables and profiles."""

import json
import shutil
from itertools import product
from pathlib import Path

import pytest

import tuner
from tests.support import cli, json_lines, replace_text, shared, tune
from tuner.store.calibrations import read_calibration

SIZES = (100, 5000, 100_000, 1_000_000, 6_000_000)


def device_us(n, cores):
    """A made-up device, of another form than the model's."""
    return 6 + 0.2 * cores + max(8 * n / 600e3, 8 * n / cores / 40e3)


def modelled_us(n, cores, soc="ascend910b4"):
    constants = {"DEFAULT_VECTOR_NUM": cores, "DEFAULT_CUBE_NUM": cores // 2}
    return tuner.plan("sdot", {"n": n}, soc=soc, constants=constants, cost=True).modelled_us


def errors():
    """On sizes and core counts that were never timed."""
    unseen = product((900, 300_000, 3_000_000), (6, 30))
    return [abs(modelled_us(*each) / device_us(*each) - 1) for each in unseen]


@pytest.fixture
def run(workspace):
    rows = [
        f"{cores},{cores // 2},{n},{device_us(n, cores)}"
        for cores, n in product((2, 10, 20, 40), SIZES)
    ]
    Path("times.csv").write_text(
        "\n".join(["DEFAULT_VECTOR_NUM,DEFAULT_CUBE_NUM,n,time_us", *rows])
    )
    Path("dot.toml").write_text(
        'op = "ops/sdot"\nsoc = "ascend910b4"\nverdict.max_slowdown = 0.9\n'
        f"workloads = [{', '.join(f'{{ n = {n} }}' for n in SIZES)}]\n"
        "constants.DEFAULT_VECTOR_NUM.values = [2, 10, 20, 40]\n"
        "constants.DEFAULT_CUBE_NUM.values = [1, 5, 10, 20]\n"
    )
    return tune(Path("dot.toml"), replay="times.csv").run


def test_a_stored_run_teaches_the_model_that_tune_uses(run):
    elsewhere = modelled_us(5000, 40, "ascend910b3")
    assert max(errors()) > 0.3
    report = json.loads(cli("calibrate", run, "--json").stdout)
    assert max(errors()) < 0.12
    assert modelled_us(5000, 40, "ascend910b3") == elsewhere
    before, after = (
        report[key]["errors"]["isolated"] for key in ("held_out", "given_other_sizes")
    )
    assert after["median"] < 0.1 < before["median"]

    verdict = tune("sdot")
    [one] = [each for each in verdict.comparisons if each.workload.fields == {"n": 4096}]
    assert one.current_us == modelled_us(4096, 40)
    assert verdict.calibrations[0].own_terms


def test_a_replay_table_finds_its_op_by_its_columns(run):
    assert "times.csv:2: it names no SoC" in cli("calibrate", "times.csv", status=2).stderr
    text = cli("calibrate", "times.csv", "--soc", "ascend910b4").stdout
    assert "Sdot has its own terms. Fitted, not held out" in text
    assert max(errors()) < 0.12


def test_a_missing_constant_and_the_unsafe_plans_that_follow_are_named(workspace):
    Path("t.csv").write_text("DEFAULT_VECTOR_NUM,n,time_us\n40,1000,9\n8,1000,6\n")
    done = cli("calibrate", "t.csv", "--soc", "ascend910b4", "--json")
    assert "no column for DEFAULT_CUBE_NUM" in done.stderr
    assert "left out 1 row with an unsafe plan, first at t.csv:3" in done.stderr
    assert json.loads(done.stdout)["timings"] == 1


def test_a_run_outlasts_a_write_back_and_a_move_but_not_another_op(run):
    tuner.set_constants("ops/sdot/tiling.py", {"DEFAULT_VECTOR_NUM": 8, "DEFAULT_CUBE_NUM": 4})
    replace_text("dot.toml", "{ n = 100 }, ", "")
    shutil.copytree(run, copy := run.with_name("copy"))
    cli("calibrate", copy)
    replace_text(
        "ops/sdot/tiling.py", "divmod(workload.n, cores)", "divmod(workload.n, cores + 0)"
    )
    assert "ops/sdot has changed since the run" in cli("calibrate", run, status=2).stderr


def test_no_time_of_a_candidate_that_later_proved_wrong_is_fitted(run):
    lines = json_lines((run / "samples.jsonl").read_text())
    few = [line for line in lines if line["candidate"]["DEFAULT_VECTOR_NUM"] == 2]
    wrong = few[0] | {"samples_us": [], "failure": {"kind": "wrong", "cause": "it differs"}}
    with (run / "samples.jsonl").open("a") as log:
        print(json.dumps(wrong), file=log)
    assert json.loads(cli("calibrate", run, "--json").stdout)["timings"] == 3 * len(SIZES)


def test_the_model_is_never_calibrated_on_its_own_times(workspace):
    run = tune("sdot").run
    assert "its times are the model's own" in cli("calibrate", run, status=2).stderr
    assert "holds no run on the npu or cpu" in cli("calibrate", status=2).stderr


def profile(blocks=20):
    rows = ["Op Name,OP Type,Task Duration(us),Block Dim,Input Shapes,Input Data Types"]
    rows[0] += ",Output Shapes,Output Data Types"
    for n in SIZES:
        tensors = f'"{n};{n}",FLOAT;FLOAT'
        rows += [f"dot,Sdot,{device_us(n, 40)},{blocks},{tensors},1,FLOAT"] * 2
        rows += [f"sum,Add,{3 + n / 6e4},8,{tensors},{n},FLOAT"]
    rows += ['product,MatMul,50,20,"8,8;8,8",FLOAT;FLOAT,"8,8",FLOAT']
    Path("op_summary.csv").write_text("\n".join(rows))
    return "op_summary.csv"


def test_a_profile_and_its_import_give_a_kernel_the_same_terms(workspace):
    soc = ["--soc", "ascend910b4"]
    assert "give --soc" in cli("calibrate", profile(), status=2).stderr
    done = cli("calibrate", profile(), *soc, "--json")
    assert json.loads(done.stdout)["timings"] == 2 * len(SIZES)
    assert "op_summary.csv:17: MatMul is no op's KERNEL_NAME" in done.stderr
    assert "If it is a model's trace" in done.stderr
    only = cli("calibrate", profile(), *soc, "--op", "sdot", "--json")
    assert json.loads(only.stdout)["timings"] == len(SIZES)
    wrong = cli("calibrate", profile(), *soc, "--op", "bincount", status=2)
    assert "the profile has no such launch" in wrong.stderr
    direct = modelled_us(300_000, 40)
    assert direct == pytest.approx(device_us(300_000, 40), rel=0.1)

    cli("import", profile(), "--op", "sdot", "--timings", *soc, "--out", "imported.csv")
    cli("calibrate", "imported.csv")
    assert modelled_us(300_000, 40) == pytest.approx(direct, rel=0.03)


def test_times_of_another_plan_are_not_taken_for_the_ops(workspace):
    soc = ["--soc", "ascend910b4"]
    done = cli("calibrate", profile(blocks=4), *soc, "--json")
    assert "its blocks are not those of the op's current constants" in done.stderr
    assert json.loads(done.stdout)["fitted"] == {}
    cli("import", profile(blocks=4), "--op", "sdot", "--timings", *soc, "--out", "t.csv")
    cause = "t.csv:2: profiled_blocks is 4, but the op plans block_dim 20"
    assert cause in cli("calibrate", "t.csv", status=2).stderr


def test_the_sharders_recorded_times_calibrate_the_hosts(workspace):
    table = shared("replay/embedding_shard_cpu.csv")
    assert "threads is 2" in cli("calibrate", table, "--soc", "host-2", status=2).stderr
    done = cli("calibrate", table, "--soc", "host-2", "--field", "env_core_number=2", "--json")
    report = json.loads(done.stdout)
    assert (report["files"], report["cores"]) == (["calibrations/cpu.json"], [1, 2])
    assert report["given_other_sizes"]["errors"]["isolated"]["median"] < 0.12
    assert "embedding_shard" in read_calibration(Path("calibrations/cpu.json")).kernels
