"""Nights on an NPU refine their operator's calibration, against a stand-in for npu-smi."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tuner
from tests.support import cli, json_lines, replace_text, samples_of, snapshot, tune
from tests.toolchain import stand_ins
from tuner.cost.accuracy import predicted
from tuner.cost.refine import MAX_TIMINGS, held_out_errors, spread_of, still_valid
from tuner.cost.timed import Timed
from tuner.measure.executor import Executor
from tuner.records import Work
from tuner.session.load import load_problem
from tuner.session.settings import Settings
from tuner.socs import platform_of
from tuner.space.workspace import SHIPPED
from tuner.store.calibrations import calibrated, read_calibration
from tuner.timings.calibrating.refining import refine

SPACE, REFINED = Path("dot.toml"), Path("results/.calibrations/sdot")
SIZES = (100, 5000, 100_000, 1_000_000, 6_000_000)
# A made-up device, of another form than the model's.
PROGRAM = """\
cores=$(sed -n 's/.*VECTOR_NUM = \\(.*\\);/\\1/p' "$TUNER_PREFIX/cores.h")
awk -v n=$1 -v c=$cores 'BEGIN { a = n / 75e3; b = n / c / 5e3
    printf "time_us=%.4f\\n", 6 + 0.2 * c + (a > b ? a : b) }'
"""


def device_us(n, cores):
    return 6 + 0.2 * cores + max(n / 75e3, n / cores / 5e3)


@pytest.fixture
def dot(workspace, monkeypatch):
    stand_ins.install(monkeypatch, soc="ascend910b4")
    Path("repo").mkdir()
    Path("repo/cores.h").write_text(
        "constexpr int DEFAULT_VECTOR_NUM = 40;\nconstexpr int DEFAULT_CUBE_NUM = 20;\n"
        "int cores() { return DEFAULT_VECTOR_NUM + DEFAULT_CUBE_NUM; }\n"
    )
    Path("repo/run.sh").write_text(PROGRAM)
    twins = 'twins = [{ file = "repo/cores.h" }]'
    SPACE.write_text(
        f"""op = "ops/sdot"\nsoc = "ascend910b4"\nbackend = "npu"
verdict.min_gain = 0.9\nverdict.max_slowdown = 0.9
constraints = ["DEFAULT_VECTOR_NUM == 2 * DEFAULT_CUBE_NUM"]
workloads = [{", ".join(f"{{ n = {n} }}" for n in SIZES)}]
constants.DEFAULT_VECTOR_NUM = {{ values = [2, 10, 40], {twins} }}
constants.DEFAULT_CUBE_NUM = {{ values = [1, 5, 20], {twins} }}
[command]\nsource = "repo"\nbuild = 'cp cores.h "$TUNER_PREFIX"'\nrun = "sh run.sh {{n}}"
[npu]\ntimer = "program"
"""
    )


def night(*more):
    shutil.rmtree("out", ignore_errors=True)
    [row] = json_lines(cli("nightly", SPACE, "--workers=0", "--json", "--out=out", *more).stdout)
    return row


def refined_for(backend="npu", **settings):
    problem = load_problem(SPACE, Settings(backend=backend, **settings), Executor())
    return problem.models["ascend910b4"].provenance.refined


def refined_by(verdict):
    refine(load_problem(SPACE, Settings(), Executor()), verdict.run, Path("results"))


@pytest.mark.slow
def test_a_night_reports_the_models_error_and_the_next_starts_from_less(dot):
    shipped, before = snapshot(SHIPPED / "calibrations"), night("--backend=model")
    assert not REFINED.exists() and before["model_error"] is None
    first = night()
    error, label = first["model_error"], first["workloads"][1]["workload"]
    assert error["median"] > 0.2 and not error["calibrations"][0]["refined"]
    assert error["modelled_us"][label]["current_us"] == before["workloads"][1]["current_us"]
    for file in ("summary.md", "report.html"):
        text = Path("out", file).read_text()
        assert f"modelled times are off by {error['median']:.1%}" in text and "warm L2" in text

    second = night()["model_error"]
    assert second["median"] < 0.1 and second["calibrations"][0]["refined"] == error["timings"]
    modelled = night("--backend=model")
    assert modelled["run"] != before["run"] and modelled["evidence"] == "modelled"
    assert "refined by nights" in Path("out/summary.md").read_text()
    unseen = tuner.plan("sdot", {"n": 30_000}, soc="ascend910b4", cost=True).modelled_us
    assert unseen == pytest.approx(device_us(30_000, 40), rel=0.15)
    assert snapshot(SHIPPED / "calibrations") == shipped


def test_a_refinement_serves_only_its_kernel_soc_cache_state_and_start(dot):
    verdict = tune(SPACE)
    assert not REFINED.exists()  # only a night refines
    with ThreadPoolExecutor() as pool:
        list(pool.map(refined_by, [verdict] * 2))
    [file] = REFINED.iterdir()
    assert refined_for() == refined_for("model") == len(json.loads(file.read_text())["timings"])
    assert refined_for("command") == 0
    other = tuner.tune(SPACE, backend="model", soc="ascend910b3", trials=1, workers=0)
    assert not other[0].calibrations[0].refined

    tuner.set_constants("ops/sdot/tiling.py", {"DEFAULT_VECTOR_NUM": 10, "DEFAULT_CUBE_NUM": 5})
    assert refined_for("model")
    tuner.set_constants("ops/sdot/tiling.py", {"DEFAULT_VECTOR_NUM": 40, "DEFAULT_CUBE_NUM": 20})
    Path("calibrations").mkdir(exist_ok=True)
    shutil.copy(SHIPPED / "calibrations/a2.json", own := Path("calibrations/ascend910b4.json"))
    own.write_text(own.read_text().replace('"launch_us": ', '"launch_us": 1'))
    for changed, more in ((own, ""), (SPACE, 'l2 = "cold"'), (Path("ops/sdot/kernel.py"), "pass")):
        text = changed.read_text()
        changed.write_text(f"{text}\n{more}\n")
        assert refined_for() == 0
        changed.write_text(text)
        own.unlink(missing_ok=True)
        assert refined_for()


def test_a_damaged_refinement_is_replaced_and_a_newer_one_is_left(dot, caplog):
    refined_by(verdict := tune(SPACE))
    [file] = REFINED.iterdir()
    file.write_text("{")
    assert refined_for() == 0 and f"is not used: {file}" in caplog.text
    refined_by(verdict)
    assert refined_for()
    replace_text(file, '"format": 1', '"format": 2')
    refined_by(verdict)
    assert '"format": 2' in file.read_text() and "is not refined" in caplog.text


def test_times_of_two_cache_states_are_never_fitted_together(dot):
    warm = tune(SPACE, trials=1)
    assert {line["l2"] for line in samples_of(warm)} == {warm.l2} == {"warm"}
    SPACE.write_text(f'{SPACE.read_text()}l2 = "cold"\n')
    cold = tune(SPACE, trials=2, resume=True)
    assert not cold.reused and {line["l2"] for line in samples_of(cold)} == {"cold"}
    replace_text(warm.run / "samples.jsonl", '"l2": "warm", ', "")  # as an earlier release did
    assert "pick it with --l2" in cli("calibrate", status=2).stderr

    done = cli("calibrate", "--l2=warm", "--json")
    assert json.loads(done.stdout)["timings"] == len(SIZES) and "was not warm" in done.stderr
    assert read_calibration(Path("calibrations/ascend910b4.json")).l2 == "warm"
    replace_text(SPACE, '"program"\nl2 = "cold"', '"msprof-op"\nl2 = "warm"')
    assert "npu.l2: it is always cold" in cli("tune", SPACE, status=2).stderr


def test_a_profile_tells_its_cache_state_also_through_an_import(workspace):
    Path("OpBasicInfo.csv").write_text(
        "Op Name,Op Type,Task Duration(us),Block Dim,Pid,\nSdot,mix,9,20,7,\n"
    )
    Path("op_summary.csv").write_text("Op Name,Task Duration(us),Block Dim\nSdot,5,20\n")
    given = "--op=sdot", "--soc=ascend910b4", "--field=n=4096"
    cli("import", "op_summary.csv", *given, "--timings", "--out=times.csv")
    for warm in ("op_summary.csv", "times.csv"):
        said = cli("calibrate", warm, "OpBasicInfo.csv", *given, status=2).stderr
        assert f"OpBasicInfo.csv:2: its L2 state is cold, and that of {warm}:2 is warm" in said


def timings(sizes, cores=(2, 10, 40), factor=1):
    """Those of a device that is the model, but for `factor`."""
    model = calibrated("ascend910b4", platform_of("ascend910b4"), "none")
    works = [Work(c, bytes=n, core_bytes=n // c) for n in sizes for c in cores]
    every = [Timed(w, model.chip, 1, None, "a2", "", "", None, None, w.bytes) for w in works]
    exact = predicted(every, model.fit.terms)
    return [timed._replace(time_us=factor * us) for timed, us in exact], model.fit.terms


def test_a_refit_is_adopted_only_if_it_predicts_held_out_timings_better():
    exact, terms = timings(SIZES)
    noisy = [t._replace(time_us=t.time_us * (1.1, 0.9)[n // 3 % 2]) for n, t in enumerate(exact)]
    assert not held_out_errors([], noisy, terms, terms).is_better
    assert held_out_errors([], timings(SIZES, factor=1.5)[0], terms, terms).is_better
    assert held_out_errors([], exact[:3], terms, terms) is None


def test_stored_timings_are_bounded_and_go_once_the_same_work_takes_another_time():
    old, _ = timings(range(1000, 81_000, 1000))
    new = spread_of(timings(SIZES, range(1, 41))[0])
    assert len(new) < 200 and {timed.size for timed in new[:5]} == {*SIZES}
    kept = still_valid(old, new)
    assert len(kept) + len(new) == MAX_TIMINGS and kept[-1] == old[-1]
    assert still_valid(old, timings(SIZES, factor=1.2)[0]) is None
