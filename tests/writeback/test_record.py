import json
from pathlib import Path

import pytest

from tests.backends.command.project import command_line, state
from tests.git import commit
from tests.support import ROOT, TABLE_TILING, replace_text, snapshot
from tests.writeback.recorded import (
    CPP,
    HEADER,
    RECORD,
    SPACE,
    checked,
    lay_out,
    record,
    replay,
    tuned,
)


@pytest.fixture(autouse=True)
def _in_table(table, monkeypatch):
    monkeypatch.delenv("HOST", raising=False)


def change_the_code():
    replace_text(TABLE_TILING, "no such choice", "no such choice at all")


def choice(fields):
    """What a record says about who chose the values."""
    return {k: v for k, v in fields.items() if k not in ("renewed", "fingerprint")}


def rewrite(file, without=(), **changes):
    fields = json.loads(Path(file).read_text()) | changes
    Path(file).write_text(json.dumps({k: v for k, v in fields.items() if k not in without}))


def test_a_record_says_who_chose_the_values(table, monkeypatch):
    lay_out(twin="${HOST}/tiling.h")
    ours, host = commit(), Path("host").rename(table.parent / "host")
    with monkeypatch.context() as patch:
        patch.chdir(host)
        theirs = commit()
    monkeypatch.setenv("HOST", str(host))
    run = Path(tuned("--apply")["run"])
    assert choice(record()) == {
        "format": 1,
        "space": "table",
        "chosen": {"CHOICE": 1},
        "original": {"CHOICE": 0},
        "verdict": "improved",
        "evidence": "replayed",
        "backend": "replay",
        "socs": ["host-1"],
        "speedup": 2,
        "worst_ratio": 0.5,
        "run": run.name,
        "date": json.loads((run / "run.json").read_text())["started"],
        "commit": ours,
        "source_commits": {"host": theirs},
        "left_behind": {},
    }
    assert str(table.parent) not in RECORD.read_text()
    manual = (ROOT / "docs/reference/formats.md").read_text()
    assert not [name for name in record() if f"`{name}`" not in manual]


@pytest.mark.parametrize("backend", ["model", "replay"])
def test_a_second_tuning_changes_no_file(backend):
    lay_out()
    tuned("--apply", backend=backend)
    commit()
    replace_text(TABLE_TILING, "SPARE = 5", "SPARE = 5  # unused")
    before = state("ops", "host", RECORD)
    assert tuned("--apply", backend=backend)["verdict"] == "kept"
    assert state("ops", "host", RECORD) == before


@pytest.mark.parametrize("what", ["code", "space"])
def test_a_kept_verdict_renews_the_record(what):
    lay_out()
    tuned("--apply")
    first = record()
    change_the_code() if what == "code" else replace_text(SPACE, "high = 2", "high = 1")
    head, verdict = commit(), tuned()
    assert verdict["verdict"] == "kept" and checked(status=1)["changed"]
    command_line("apply")
    assert record() == first

    command_line("apply", "--run", verdict["run"])
    renewed = record()["renewed"]
    assert (renewed["run"], renewed["commit"]) == (Path(verdict["run"]).name, head)
    assert choice(record()) == choice(first)
    assert f"; kept on {renewed['date'][:10]}, replayed\n" in command_line("check").stdout


def test_a_run_vouches_only_for_the_code_that_it_saw():
    lay_out()
    first, early = tuned("--apply")["run"], tuned()["run"]
    rewrite(f"{early}/run.json", started="2020-01-01T00:00:00+00:00")
    change_the_code()
    command_line("apply", "--run", early)
    assert checked(status=1)["changed"]
    tuned("--apply")
    renewed = record()
    for run in (early, first):
        command_line("apply", "--run", run)
        assert record() == renewed


def test_a_kept_hand_edit_gets_a_record_of_its_own():
    lay_out()
    tuned("--apply")
    replay(100, 50, 40)
    for file in (TABLE_TILING, HEADER):
        command_line("set", file, "CHOICE=2")
    tuned("--apply")
    fields = checked()["accepted"]
    assert fields["chosen"] == fields["original"] == {"CHOICE": 2}
    assert (fields["verdict"], fields["speedup"], fields["renewed"]) == ("kept", 1, None)


def test_a_modelled_verdict_replaces_a_measured_one_only_if_asked():
    lay_out(costs=(100, 70, 50))
    read = "$(sed -n 's/.*CHOICE = \\(.\\);/\\1/p' tiling.h)"
    run = f"case {read} in 1) echo time_us=10;; *) echo time_us=20;; esac"
    SPACE.write_text(f"{SPACE.read_text()}[command]\nsource = '../host'\nrun = '''{run}'''\n")
    tuned("--apply", backend="command")
    assert (record()["evidence"], record()["chosen"]) == ("measured", {"CHOICE": 1})
    modelled, before = tuned(backend="model")["run"], (snapshot("ops", "host"), record())

    refusal = command_line("apply", "--run", modelled, status=2).stderr
    assert f"{RECORD} is measured, so it stays; --allow-modelled" in refusal
    dry = command_line("apply", "--run", modelled, "--dry-run")
    assert dry.stdout == "" and "so it stays" in dry.stderr
    assert (snapshot("ops", "host"), record()) == before

    command_line("apply", "--run", modelled, "--allow-modelled")
    fields = checked()["accepted"]
    assert (fields["evidence"], fields["chosen"]) == ("modelled", {"CHOICE": 2})


def test_a_modelled_verdict_renews_a_real_record_only_if_asked():
    lay_out()
    tuned("--apply")
    first = record()
    command_line("apply", "--run", tuned(backend="model")["run"])
    change_the_code()
    run = tuned(backend="model")["run"]
    assert "is replayed, so it stays" in command_line("apply", "--run", run, status=2).stderr
    assert record() == first
    command_line("apply", "--run", run, "--allow-modelled")
    assert checked()["accepted"]["renewed"]["evidence"] == "modelled"
    assert choice(record()) == choice(first)


def test_modelled_values_that_real_times_kept_outrank_the_model():
    lay_out()
    tuned("--apply", "--allow-modelled", backend="model")
    tuned("--apply")
    assert (record()["evidence"], record()["renewed"]["evidence"]) == ("modelled", "replayed")
    replace_text(SPACE, "70]", "10]")
    run = tuned(backend="model")["run"]
    assert "is replayed, so it stays" in command_line("apply", "--run", run, status=2).stderr


def test_the_real_record_of_another_space_protects_a_shared_constant():
    lay_out()
    Path("search_spaces/other.toml").write_text(SPACE.read_text().replace("70]", "10]"))
    tuned("--apply")
    run = tuned(backend="model", space="other")["run"]
    assert f"{RECORD} is replayed" in command_line("apply", "--run", run, status=2).stderr
    assert checked("table")["passed"]


@pytest.mark.parametrize("changed", [False, True], ids=["same code", "other code"])
def test_a_kept_verdict_takes_in_a_twin_that_has_come_within_reach(monkeypatch, changed):
    lay_out(twin="${HOST}/tiling.h")
    tuned("--apply", backend="model")
    monkeypatch.setenv("HOST", "host")
    if changed:
        change_the_code()
    tuned("--apply", backend="model")
    [note] = checked()["notes"]
    assert note.endswith("the verdict left it behind") and HEADER.read_text() == CPP
    replace_text(HEADER, "n * LANES", "n / LANES")
    assert checked(status=1)["changed"] == [f"{HEADER}: its code changed since it was tuned"]


def test_seeing_more_files_is_no_reason_for_the_model_to_renew_a_real_record(monkeypatch):
    lay_out(twin="${HOST}/tiling.h")
    tuned("--apply")
    first = record()
    monkeypatch.setenv("HOST", "host")
    command_line("apply")
    command_line("apply", "--run", tuned(backend="model")["run"])
    assert record() == first


def test_a_twin_that_is_out_of_reach_for_now_is_not_forgotten(monkeypatch):
    lay_out(twin="${HOST}/tiling.h")
    monkeypatch.setenv("HOST", "host")
    run, first = tuned("--apply", backend="model")["run"], record()
    monkeypatch.delenv("HOST")
    command_line("apply", "--run", run)
    assert record() == first
    change_the_code()
    tuned("--apply", backend="model")
    monkeypatch.setenv("HOST", "host")
    assert checked()["accepted"]["left_behind"] == {"${HOST}/tiling.h: CHOICE": 0}
    replace_text(HEADER, "LANES 8", "LANES 4")
    assert "LANES changed from 8 to 4" in checked(status=1)["changed"][0]


def test_a_renewal_does_not_excuse_an_edited_twin():
    lay_out()
    tuned("--apply")
    replace_text(HEADER, "CHOICE = 1", "CHOICE = 2")
    change_the_code()
    tuned("--apply")
    fields = checked(status=1)
    assert fields["differs"] and not fields["changed"]


def test_records_and_runs_from_before_fingerprints_still_open():
    lay_out()
    tuned("--apply")
    old_run = tuned()["run"]
    rewrite(RECORD, without=["fingerprint", "renewed", "left_behind", "source_commits"])
    rewrite(f"{old_run}/run.json", without=["fingerprint", "source_commits"])
    HEADER.write_text(CPP)
    command_line("apply")
    command_line("apply", "--run", old_run)
    fields = checked(status=1)
    assert fields["differs"] == []
    assert fields["changed"] == [f"{SPACE}: its record does not say what it was tuned on"]
    tuned("--apply")
    assert checked()["accepted"]["speedup"] == 2
