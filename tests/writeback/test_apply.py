import json
import shutil
import subprocess
from pathlib import Path

import pytest

import tuner
from tests.support import TABLE_TILING, cli, json_lines, replace_text, snapshot, table_space, tune
from tuner.records import Site
from tuner.source.edit import value_of

pytestmark = pytest.mark.usefixtures("table")

RECORD = Path("results/table/accepted.json")
SPACE = "search_spaces/table.toml"
TWINS = """twins = [
    { file = "../twin.py", name = "PICK" }, { file = "../a.h" }, { file = "${NO}/b.py" },
]"""


def choice():
    return value_of(Site(TABLE_TILING, "CHOICE"))


def record():
    return json.loads(RECORD.read_text())


def with_twins():
    Path("twin.py").write_text("PICK = 0\n")
    Path("a.h").write_text("constexpr int CHOICE = 0;\n")
    return table_space([100, 50], tables=TWINS)


def test_applying_changes_the_literal_alone_and_records_the_verdict():
    table_space([100, 50])
    before = TABLE_TILING.read_bytes()
    verdict = tune(apply=True)
    assert TABLE_TILING.read_bytes() == before.replace(b"CHOICE = 0", b"CHOICE = 1")
    expected = {"format": 1, "chosen": {"CHOICE": 1}, "original": {"CHOICE": 0}, "speedup": 2}
    assert (
        record().items() >= (expected | {"evidence": "modelled", "run": verdict.run.name}).items()
    )


@pytest.mark.parametrize("costs", [[100, 50], [100, 200]], ids=["improved", "kept"])
def test_a_second_run_changes_nothing(costs):
    table_space(costs)
    first = tune(apply=True)
    before = snapshot("ops"), RECORD.read_bytes()
    assert tune(apply=True).verdict == "kept"
    assert tuner.apply(run=first.run) == tuner.apply() == []
    assert (snapshot("ops"), RECORD.read_bytes()) == before


def test_small_losses_do_not_add_up_but_a_hand_edit_starts_afresh():
    workloads = [1000, 500, 250, 125], [1000, 1020, 1040, 1060]
    table_space(*workloads)
    assert tune(apply=True).chosen == {"CHOICE": 1}
    assert tune(apply=True).verdict == "kept"  # 2 is within 3% of 1, but not of 0
    tuner.set_constants(TABLE_TILING, {"CHOICE": 2})
    assert tune(apply=True).chosen == {"CHOICE": 3}
    assert record()["original"] == {"CHOICE": 2}


def test_the_first_values_are_carried_through_later_gains():
    table_space([100, 50, 100])
    tune(apply=True)
    table_space([100, 50, 25])
    tune(apply=True)
    assert (record()["chosen"], record()["original"]) == ({"CHOICE": 2}, {"CHOICE": 0})


def test_first_values_that_no_longer_work_do_not_stop_the_run(caplog):
    table_space([100, 50, 100])
    tune(apply=True)
    table_space([0, 50, 25])
    assert tune().chosen == {"CHOICE": 2}
    assert caplog.text.count("before the first tuning now fail") == 1


def test_python_twins_change_too_and_the_rest_are_listed():
    with_twins()
    [answer] = json_lines(cli("tune", "--workers=0", "--apply", "--json").stdout)
    assert Path("twin.py").read_text() == "PICK = 1\n"
    assert Path("a.h").read_text() == "constexpr int CHOICE = 0;\n"
    assert [(each["file"], each["name"], each["value"]) for each in answer["left_behind"]] == [
        (file, "CHOICE", 1) for file in ("a.h", "${NO}/b.py")
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (TABLE_TILING, "CHOICE = 0", "CHOICE = 1", "CHOICE changed from 0 to 1"),
        ("ops/table/kernel.py", "cost < 0", "cost < 60", "the chosen values now fail: unsafe"),
        (
            "ops/table/kernel.py",
            "=plan.cost",
            "=150 - plan.cost",
            "the modelled time for costs=100,50",
        ),
        (
            SPACE,
            "soc =",
            'constraints = ["CHOICE < 1"]\nsoc =',
            "break the constraint 'CHOICE < 1'",
        ),
        (SPACE, "soc =", "verdict = { min_gain = 1.5 }\nsoc =", "its limits are now too strict"),
        (SPACE, "50]", "50], weight = 2", "its workloads or its platform have changed"),
        ("twin.py", "PICK = 0", "PICK = 7", "PICK changed from 0 to 7"),
        (
            TABLE_TILING,
            "Plan(workload",
            "Plan(1 + workload",
            "the plan for costs=100,50 has changed",
        ),
        (SPACE, "50]", "500]", "its workloads or its platform have changed"),
        (
            SPACE,
            "constants.CHOICE]",
            'constants.C]\nname="CHOICE"',
            "with CHOICE",
        ),
    ],
)
def test_a_stale_verdict_is_refused(file, old, new, cause):
    with_twins()
    verdict = tune()
    replace_text(file, old, new)
    before = snapshot(".")
    with pytest.raises(tuner.InputError) as refusal:
        tuner.apply(run=verdict.run)
    assert cause in str(refusal.value)
    assert snapshot(".") == before


def test_an_unrelated_edit_since_the_run_is_kept():
    table_space([100, 50])
    verdict = tune()
    replace_text(TABLE_TILING, "CHOICE = 0", "# A note.\nOTHER = 3\nCHOICE = 0")
    cli("apply", "--run", verdict.run)
    assert "# A note.\nOTHER = 3\nCHOICE = 1" in TABLE_TILING.read_text()


def test_a_copied_workspace_applies_to_itself(table, monkeypatch):
    table_space([100, 50])
    verdict = tune()
    copy = shutil.copytree(table, table.with_name("copy"))
    tuner.apply(run=copy / verdict.run)
    assert choice() == 0 and not RECORD.exists()
    monkeypatch.chdir(copy)
    assert choice() == 1 and RECORD.exists()


def test_records_alone_regenerate_the_constants_whatever_they_are_now():
    with_twins()
    shutil.rmtree(tune(apply=True).run)
    tuner.set_constants(TABLE_TILING, {"CHOICE": 99})
    Path("twin.py").write_text("PICK = 5\n")
    assert "tiling.py:5: CHOICE 99 -> 1" in cli("apply").stdout
    assert (choice(), Path("twin.py").read_text()) == (1, "PICK = 1\n")


def test_a_dry_run_prints_a_patch_and_changes_nothing():
    with_twins()
    verdict = tune()
    before = snapshot(".")
    patch = cli("apply", "--run", verdict.run, "--dry-run").stdout
    assert snapshot(".") == before
    subprocess.run(["git", "apply"], input=patch, text=True, check=True)
    assert (choice(), Path("twin.py").read_text()) == (1, "PICK = 1\n")


def test_results_may_live_elsewhere(table):
    table_space([100, 50])
    elsewhere = table.with_name("elsewhere")
    tune(results=elsewhere, apply=True)
    assert "no accepted record" in cli("apply", status=2).stderr
    tuner.set_constants(TABLE_TILING, {"CHOICE": 0})
    cli("apply", "table", "--results", elsewhere)
    assert choice() == 1


def test_two_spaces_of_one_op_each_see_the_others_write_back():
    shutil.copy(table_space([100, 50]), "search_spaces/again.toml")
    verdicts = tuner.tune(workers=0, apply=True)
    assert [(v.verdict, v.current["CHOICE"]) for v in verdicts] == [("improved", 0), ("kept", 1)]


def test_records_that_disagree_are_named():
    table_space([100, 50, 100]).rename("search_spaces/again.toml")
    table_space([100, 100, 50])
    tuner.tune(workers=0, apply=True)
    done = cli("apply", status=2)
    assert "CHOICE is 1 in the record of again, and 2 in that of table" in done.stderr


def test_a_run_from_elsewhere_is_applied_to_this_workspace(table):
    table_space([100, 50])
    fetched = shutil.copytree(tune().run, table.with_name("downloads") / "results/table/run")
    tuner.apply(run=fetched)
    assert choice() == 1 and RECORD.exists()
    assert not fetched.with_name("accepted.json").exists()


def test_regenerating_values_that_have_become_unsafe_warns(caplog):
    table_space([100, 50])
    tune(apply=True)
    table_space([100, -1])
    tuner.apply()
    assert "the accepted values fail: unsafe" in caplog.text
