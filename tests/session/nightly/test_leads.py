"""A night with devices follows the model's leads."""

import shutil
from pathlib import Path

from tests.session.nightly.nights import night
from tests.support import DATA, json_lines
from tests.toolchain import stand_ins


def lead(name, best):
    """The model's pick is 5. A launch takes as long with any value."""
    shutil.copytree(DATA / "table_op", f"ops/{name}")
    Path(f"{name}/choice.h").parent.mkdir()
    Path(f"{name}/choice.h").write_text("constexpr int CHOICE = 0;\nint f() { return CHOICE; }\n")
    Path("search_spaces").mkdir(exist_ok=True)
    costs = [10000, 10100, 10200, 10300, 10400, best, 10600, 10700]
    Path(f"search_spaces/{name}.toml").write_text(
        f"""op = "../ops/{name}"\nsoc = "ascend910b4"\nbackend = "model"
        workloads = [{{ costs = {costs} }}]
        [constants.CHOICE]\nlow = 0\nhigh = 7\ntwins = [{{ file = "../{name}/choice.h" }}]
        [platform]\ncpus = 1\n[npu]\ntimer = "program"
        [command]\nsource = "../{name}"\nrun = "echo time_us=10.01"\n"""
    )


def test_the_largest_lead_is_measured_first_and_once(folder, monkeypatch):
    stand_ins.install(monkeypatch, devices=1)
    for name, best in {"a": 20000, "b": 8000, "c": 3000}.items():
        lead(name, best)
    assert [*night()] == ["a", "b", "c"]
    for run in Path("results").glob("?/2*"):
        shutil.rmtree(run)
    flags = "--backend=npu", "--trials=2", "--pairs=12"
    entries = night(*flags)
    assert [*entries] == ["c", "b", "a"] and "the model expects" in entries["c"]["favour"]
    samples = json_lines(Path(entries["c"]["run"], "samples.jsonl").read_text())
    assert {line["candidate"]["CHOICE"] for line in samples} == {0, 5}
    assert entries["c"]["verdict"] == "kept"
    night()
    assert [*night(*flags)] == ["a", "b", "c"]
