import gzip
import json
from importlib.util import find_spec
from pathlib import Path

import pytest

import tuner
from tests.backends.scripted import ScriptedBackend
from tests.support import TABLE_TILING, cli, replace_text, table_space, tune
from tuner.backends.registry import BACKENDS
from tuner.report.export import export

pytestmark = pytest.mark.usefixtures("table")


def test_a_modelled_run_replays_to_the_same_best_and_stays_modelled(caplog):
    file = table_space([100, 50, 50, 80], [70, 70, 30, 30], held_out=[[9, 8, 7, 6]])
    replace_text(file, '"host-1"', '["host-1", "host-2"]')
    first = tune(apply=True)
    assert "modelled" in cli("export", first.run, "--out", "t4.json.gz").stdout
    results = json.loads(gzip.decompress(Path("t4.json.gz").read_bytes()))["results"]
    assert results[0]["configuration"] == {
        "CHOICE": 0,
        "soc": "host-1",
        "costs": [100, 50, 50, 80],
    }
    assert len(results) == 2 * (4 + 4 + 2) and any("same_plan_as" in each for each in results)

    tuner.set_constants(TABLE_TILING, {"CHOICE": 0})
    again = tune(replay="t4.json.gz")
    assert (again.best, again.speedup) == (first.best, first.speedup)
    assert (again.verdict, again.evidence, again.backend) == ("improved", "modelled", "replay")
    Path("t4.json.gz").unlink()
    assert [change.new for change in tuner.apply(run=again.run)] == [2]

    replace_text(TABLE_TILING, "Plan(workload.costs[CHOICE])", "Plan(1)")
    assert not any("same_plan_as" in each for each in export(first.run)["results"])
    assert "or its op has changed" in caplog.text


@pytest.fixture
def measured(monkeypatch):
    monkeypatch.setitem(BACKENDS, "scripted", ScriptedBackend)
    table_space([100, 50], top="memo = false", tables="[constants.SPARE]\nlow=0\nhigh=5")
    return tune(backend="scripted").run


def test_failures_are_kept_even_if_the_run_was_cut_short(measured, caplog):
    whole = export(measured)
    kinds = {each["configuration"]["SPARE"]: each["invalidity"] for each in whole["results"]}
    words = ["compile", "timeout", "runtime", "runtime", "correctness", "correct"]
    assert kinds == dict(enumerate(words))
    assert whole["results"][0]["times"]["runtimes"] == (100, 100, 5000)
    assert whole["metadata"]["evidence"] == "measured"

    for name in ("verdict.json", "trials.csv"):
        (measured / name).unlink()
    with (measured / "samples.jsonl").open("a") as stream:
        stream.write('{"stage": "sea')
    cut = export(measured)
    assert cut["results"] == whole["results"] and not cut["metadata"]["complete"]
    assert "the line was cut short" in caplog.text


def test_it_passes_kernel_tuners_schema(measured):
    if not (package := find_spec("kernel_tuner")):
        pytest.skip("Kernel Tuner is not installed")
    schema = Path(package.origin).parent / "schema/T4/1.0.0/results-schema.json"
    validator = pytest.importorskip("jsonschema").Draft202012Validator
    document = json.loads(cli("export", measured).stdout)
    assert len(document["results"]) == 12
    assert not list(validator(json.loads(schema.read_text())).iter_errors(document))


def test_other_folders_are_refused():
    with pytest.raises(tuner.InputError, match="ops: not a run's folder"):
        export(Path("ops"))
