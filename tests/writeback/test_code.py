"""A verdict is written only into the code that it was timed on."""

import shutil
from pathlib import Path

import pytest

from tests.backends.command.project import (
    BUILD,
    FASTER,
    HEADER,
    command_line,
    needs,
    space,
    tuned,
    write,
)
from tests.git import commit
from tests.session.nightly.nights import night
from tests.support import replace_text
from tests.writeback import recorded

pytestmark = pytest.mark.usefixtures("folder")

MAKEFILE = "version.h: FORCE\n\tdate > $@\nbench: lib/sum.cpp\n\tc++ $^ -o $@\n"
TREE = {
    "tile.h": HEADER,
    "lib/sum.cpp": "int sum() { return 1; }\n",
    "Makefile": MAKEFILE,
    "Core": "#include <a>\n",
    "version.h": "",
    "build/CMakeCache.txt": "",
    "build/Makefile": "",
    "data.txt": "/",
}
RUN = "echo time_us=$((6000 $(cat data.txt) $(cat built)))"
EDITS = {
    "tree/tile.h: its code changed": "echo 'int more();' >> tree/tile.h",
    "tree/lib/sum.cpp: it changed": "echo 'int more();' >> tree/lib/sum.cpp",
    "tree/lib/sum.cpp: it is gone": "rm tree/lib/sum.cpp",
    "tree/Makefile: it changed": "echo CXXFLAGS=-O0 >> tree/Makefile",
    "tree/Core: it changed": "echo '#include <b>' >> tree/Core",
    "tile.toml: command.run changed": "sed 's/6000/7000/' tile.toml > t && mv t tile.toml",
}


def meanwhile(command):
    """Lay out a space whose first build, after the snapshot, runs this in the workspace."""
    write(TREE)
    Path("once.sh").write_text(f"rm once.sh; {command}\n")
    build = f"(cd '{Path.cwd()}' && [ -e once.sh ] && sh once.sh); {BUILD}"
    space(build=build, run=RUN)


def is_written():
    return "TILE 2" in Path("tree/tile.h").read_text()


@pytest.mark.parametrize("cause", EDITS)
def test_code_that_is_edited_during_the_run_is_named_and_nothing_is_written(cause):
    meanwhile(EDITS[cause])
    verdict = tuned("--apply", status=2)
    assert cause in verdict.error
    for flag in ("--dry-run", "--allow-untimed", "--json"):
        done = command_line("apply", "--run", verdict.run, flag, status=2)
        assert cause in done.stderr and not done.stdout
    assert not is_written()


def test_a_night_offers_no_patch_for_code_that_was_edited():
    meanwhile("echo 'int more();' >> tree/lib/sum.cpp")
    entry = night("tile.toml", status=1)["tile"]
    assert "lib/sum.cpp: it changed" in entry["error"] and not entry["patches"]


def test_comments_logs_and_build_products_cost_not_even_a_timing():
    leaves = "echo > make.log; echo > sum.o; cp /bin/sh bench"
    meanwhile(f"cd tree; echo '// A note.' >> tile.h; {leaves}")
    assert "timed again" not in tuned("--apply").stderr and is_written()


@pytest.mark.parametrize("file", ["version.h", "build/Makefile", "new.cpp", "data.txt"])
def test_a_generated_file_or_one_that_is_no_code_is_left_to_a_new_timing(file):
    meanwhile(f"echo ' ' >> tree/{file}")
    said = tuned("--apply").stderr
    assert f"during the run the file {file}" in said and "the verdict holds" in said
    assert is_written()


def test_data_that_turns_the_verdict_during_the_run_is_tuned_on_afresh():
    meanwhile("echo '*' > tree/data.txt")
    assert tuned("--apply").verdict == "kept" and not is_written()


@needs("git")
@pytest.mark.parametrize(("ignored", "status"), [("sum.cpp", 0), ("tree", 2)])
def test_what_git_ignores_is_taken_as_generated_unless_that_is_everything(ignored, status):
    meanwhile("echo >> tree/lib/sum.cpp")
    Path(".gitignore").write_text(ignored)
    commit()
    tuned("--apply", status=status)
    assert is_written() == (status == 0)


@pytest.mark.parametrize(("edit", "status"), [("// A note.", 0), ("int more();", 2)])
def test_another_spaces_write_back_is_welcome_but_hides_no_edit(edit, status):
    write({"tile.h": HEADER, "other.h": HEADER})
    Path("other.toml").write_text(space().read_text().replace("tile.h", "other.h"))
    run = tuned().run
    command_line("tune", "other.toml", "--workers", 0, "--apply")
    other = Path("tree/other.h")
    assert "TILE 2" in other.read_text()
    other.write_text(other.read_text() + edit)
    command_line("apply", "--run", run, status=status)
    assert is_written() == (status == 0)


def test_the_files_beside_an_op_outside_the_tree_count(table):
    write({"run.sh": ":"}, "ops/table")
    workloads = [{"costs": [9, 5, 3]}]
    space(top={"op": "ops/table", "soc": "host-1", "workloads": workloads, "memo": False})
    run = tuned().run
    for name in ("run.sh", "kernel.py"):
        saved = shutil.copy(file := Path("ops/table", name), "saved")
        file.write_text(file.read_text() + "\nmore = print\n")
        assert f"{file}: it" in command_line("apply", "--run", run, status=2).stderr
        shutil.copy(saved, file)


def test_a_replayed_verdict_is_refused_once_its_table_or_its_code_has_changed(table):
    recorded.lay_out()
    run = recorded.tuned()["run"]
    recorded.replay(100, 200, 70)
    assert "the replay table changed" in command_line("apply", "--run", run, status=2).stderr
    recorded.replay(100, 50, 70)
    replace_text(recorded.HEADER, "n * LANES", "n / LANES")
    assert "tiling.h: its code changed" in command_line("apply", "--run", run, status=2).stderr


def test_a_modelled_verdict_writes_no_cpp_that_was_edited_since(table):
    recorded.lay_out()
    run = recorded.tuned(backend="model")["run"]
    replace_text(recorded.HEADER, "n * LANES", "n / LANES")
    assert "CHOICE 0 -> 1" in command_line("apply", "--run", run).stdout
    said = command_line("apply", "--run", run, "--allow-modelled", status=2).stderr
    assert "tiling.h: its code changed" in said and "CHOICE = 0" in recorded.HEADER.read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("max_loss = 0.5", "max_loss = 0.1", "metrics.size: its guard is new, or stricter"),
        ("[command]", "[metrics.heat]\nbetter = 'lower'\n[command]", "metrics.heat: its guard"),
        ("[command]", "[command]\npattern = '=(?P<time_ms>.+)'", "command.pattern changed"),
    ],
)
def test_a_verdict_is_refused_once_its_runs_would_be_judged_otherwise(folder, old, new, cause):
    metrics = {"metrics": {"size": {"better": "lower", "max_loss": 0.5}}}
    file = space(top=metrics, run=f"{FASTER}; echo size=1")
    verdict = tuned()
    replace_text(file, old, new)
    assert cause in command_line("apply", "--run", verdict.run, status=2).stderr
