from pathlib import Path

import pytest

from tests.backends.command import project
from tests.backends.command.project import command_line
from tests.git import commit, git
from tests.session.nightly.nights import merge, night, recorded, summary
from tests.support import TABLE_TILING, replace_text, snapshot, table_space


def test_a_night_edits_nothing_and_its_patch_makes_check_pass(workspace, monkeypatch):
    head = commit()
    [entry] = night("sdot").values()
    assert entry["verdict"] == "improved"
    assert (git("status", "--porcelain"), git("rev-parse", "HEAD")) == ("", head)
    assert "sdot" in Path(entry["report"]).read_text()

    [patch] = entry["patches"]
    git("clone", "--quiet", ".", "../clone")
    git("apply", Path(patch["file"]).absolute(), top="../clone")
    monkeypatch.chdir("../clone")
    assert command_line("check", "sdot").stdout.startswith("sdot: ok")
    assert f"DEFAULT_CUBE_NUM = {entry['chosen']['DEFAULT_CUBE_NUM']}\n" in (
        Path("ops/sdot/tiling.py").read_text()
    )


def test_after_a_merge_there_is_no_patch_until_the_code_changes(folder):
    recorded("a", [10, 5])
    merge(night()["a"])
    assert night()["a"]["patches"] == []

    Path("a.py").write_text("X = 1\nprint(X)\n")
    command_line("check", status=1)
    entry = night()["a"]
    assert entry["verdict"] == "kept" and "the record only" in summary(entry)
    merge(entry)
    assert command_line("check").stdout.startswith("a: ok")


def test_apply_edits_the_source_and_commits_nothing(folder):
    recorded("a", [10, 5])
    head = commit()
    entry = night("--apply")["a"]
    assert Path("a.py").read_text() == "X = 1\n" and git("rev-parse", "HEAD") == head
    assert command_line("check").stdout.startswith("a: ok")
    git("apply", "--reverse", entry["patches"][0]["file"])
    assert Path("a.py").read_text() == "X = 0\n"


def test_each_repository_gets_a_patch_from_its_own_top(folder, monkeypatch):
    project.write({"op_host/tile.h": project.HEADER.replace("\n", "\r\n")}, top="../ops nn")
    theirs = commit("../ops nn")
    commit()
    Path("tuning").mkdir()
    monkeypatch.chdir("tuning")
    project.space(
        constant={"file": "../../ops nn/op_host/tile.h"},
        source="../../ops nn/op_host",
        build="tr -dc 0-9 < tile.h > built",
    )
    entry = night("tile.toml")["tile"]
    patches = {Path(each["file"]).name: Path(each["top"]) for each in entry["patches"]}
    assert patches == {"tile.patch": folder, "tile.ops nn.patch": folder.parent / "ops nn"}
    assert theirs[:12] in summary(entry)
    merge(entry)
    assert b"TILE 2\r\n" in Path("../../ops nn/op_host/tile.h").read_bytes()
    assert command_line("check", "tile.toml").stdout.startswith("tile: ok")


@pytest.mark.parametrize("flags", [(), ("--apply",)])
def test_the_record_travels_though_the_results_lie_outside(folder, flags):
    recorded("a", [10, 5])
    commit()
    entry = night("--results", "../kept", *flags)["a"]
    if flags:
        assert command_line("check", "--results", "../kept").stdout.startswith("a: ok")
    else:
        merge(entry)
    assert command_line("check").stdout.startswith("a: ok")
    again = night("--results", "../kept", *flags)["a"]
    assert (again["verdict"], again["patches"]) == ("kept", [])


def test_two_spaces_patches_of_one_file_both_apply(folder):
    Path("both.py").write_text("X = 0\n\nY = 0\n")
    recorded("a", [10, 5], "both.py")
    recorded("b", [10, 5], "both.py", "Y")
    entries = night()
    assert "confirmed without the other" in summary(entries["a"])
    for entry in entries.values():
        merge(entry)
    assert Path("both.py").read_text() == "X = 1\n\nY = 1\n"
    assert command_line("check").stdout.count(": ok") == 2


def test_a_winner_that_fails_its_test_heads_the_summary_and_has_no_patch(folder):
    project.space(test="test $(cat built) = 1")
    before = snapshot("tree")
    entry = night("tile.toml", "--apply")["tile"]
    assert (entry["test"], entry["patches"], snapshot("tree")) == ("failed", [], before)
    assert summary(entry).startswith("> **The winner fails the space's test**")


@pytest.mark.parametrize("command", ["tune", "nightly"])
def test_a_modelled_verdict_does_not_replace_a_real_one_unasked(table, command):
    table_space([900, 5000, 100])
    Path("real.csv").write_text("CHOICE,time_us\n0,10\n1,5\n2,20\n")
    command_line("tune", "--replay", "real.csv", "--apply")
    before = snapshot("ops"), Path("results/table/accepted.json").read_bytes()

    done = command_line(command, "--workers", 0, "--apply", "--json")
    assert '"verdict": "improved"' in done.stdout and '"withheld": "the verdict' in done.stdout
    assert (snapshot("ops"), Path("results/table/accepted.json").read_bytes()) == before
    assert not list(Path("results").rglob("*.patch"))
    command_line(command, "--workers", 0, "--apply", "--allow-modelled")
    assert "CHOICE = 2\n" in TABLE_TILING.read_text()


def test_a_stale_record_outside_does_not_hide_the_workspaces_real_one(table):
    table_space([900, 5000, 100])
    commit()
    night("--results", "../kept", "--apply")
    git("clean", "--force", "-d")
    git("checkout", ".")
    Path("real.csv").write_text("CHOICE,time_us\n0,10\n1,5\n2,20\n")
    merge(night("--replay", "real.csv")["table"])
    entry = night("--results", "../kept")["table"]
    assert entry["patches"] == [] and "is replayed" in entry["withheld"]


def test_git_sees_nothing_of_a_night_but_the_record(folder):
    recorded("a", [10, 5])
    commit()
    merge(night()["a"])
    changed = git("status", "--porcelain", "--untracked-files=all").split()[1::2]
    assert changed == ["a.py", "results/.gitignore", "results/a/accepted.json"]


def test_a_space_with_no_source_has_a_verdict_and_no_patch(folder):
    recorded("a", [10, 5])
    replace_text("search_spaces/a.toml", 'file = "../a.py"', "current = 0")
    entry = night()["a"]
    assert (entry["verdict"], entry["patches"]) == ("improved", [])
    assert "no source for X" in summary(entry)


def test_an_old_folder_is_refused_so_that_no_stale_patch_is_merged(folder):
    recorded("a", [10, 5])
    night("--out", "morning")
    assert {file.name for file in snapshot("morning")} == {"a.patch", "report.html", "summary.md"}
    before = snapshot("morning", "results")
    assert "new or empty" in command_line("nightly", "--out", "morning", status=2).stderr
    assert snapshot("morning", "results") == before
