import codecs
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.backends.command.project import command_line, state
from tests.git import commit, git
from tests.support import ROOT, TABLE_TILING, cli, json_lines, replace_text, snapshot
from tests.writeback.recorded import CPP, HEADER, RECORD, SPACE, checked, lay_out, record, tuned
from tuner.records import Site
from tuner.source import edit
from tuner.source.outline import outline

KERNEL = TABLE_TILING.with_name("kernel.py")


@pytest.fixture(autouse=True)
def _in_table(table, monkeypatch):
    monkeypatch.delenv("HOST", raising=False)


@pytest.fixture
def accepted():
    lay_out()
    assert tuned("--apply")["chosen"] == {"CHOICE": 1}


def test_it_says_who_chose_the_values_and_writes_nothing(table):
    lay_out()
    head = commit()
    tuned("--apply")
    before = state(table)
    assert command_line("check").stdout == (
        "table: ok\n  2.000x replayed on host-1, by the replay back end, "
        f"{record()['date'][:10]} at {head[:12]}\n"
    )
    fields = checked()
    stored = {k: v for k, v in record().items() if k not in ("format", "fingerprint")}
    assert fields.pop("accepted") == stored
    assert fields == {"space": "table", "passed": True, "differs": [], "changed": [], "notes": []}
    assert state(table) == before


def test_comments_docstrings_and_layout_are_no_change(accepted):
    for file, old, new in [
        (TABLE_TILING, "Each workload lists", "每个 workload lists"),
        (TABLE_TILING, "CHOICE = 1", "# 分块\n\nCHOICE = (\n    0x1\n)  # was 0"),
        (TABLE_TILING, "def plan(workload, platform):", 'def plan(workload,platform,):\n    "Hm"'),
        (TABLE_TILING, '"no such choice"', "'no such choice'"),
        (KERNEL, "    ", "\t"),
        (HEADER, "CHOICE = 1;", "CHOICE /* 分块 */\n    = 0x1;  // isn't 0"),
        (HEADER, "#define LANES 8", "#  define LANES \\\n    8  // of 32 bits"),
        (HEADER, "{ return n > CHOICE", "\n{\n\treturn n>CHOICE"),
        (SPACE, "low = 0\nhigh = 2", "high=2  # both ends count\n\nlow=0"),
    ]:
        replace_text(file, old, new)
        assert checked()["changed"] == [], new
    for file in (TABLE_TILING, KERNEL, HEADER, SPACE, RECORD):
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
        assert checked()["changed"] == [], file


def test_a_change_of_code_or_space_fails_and_is_named(accepted):
    for file, old, new, what in [
        (TABLE_TILING, "== 0", "<= 0", "its code changed"),
        (TABLE_TILING, "SPARE = 5", "SPARE = 0", "SPARE changed from 5 to 0"),
        (KERNEL, "cores=1", "cores=2", "its code changed"),
        (HEADER, "n * LANES", "n / LANES", "its code changed"),
        (HEADER, "too small", "too  small", "its code changed"),
        (HEADER, "int CHOICE", "char CHOICE", "its code changed"),
        (HEADER, "LANES 8", "LANES 16", "LANES changed from 8 to 16"),
        (SPACE, "high = 2", "high = 1", "constants changed"),
        (SPACE, "70]", "71]", "workloads changed"),
        (SPACE, '"host-1"', '"host-2"\nmemo = false', "soc, memo changed"),
    ]:
        before = file.read_bytes()
        replace_text(file, old, new)
        fields = checked(status=1)
        assert fields["changed"] == [f"{file}: {what} since it was tuned"]
        assert fields["differs"] == []
        file.write_bytes(before)
    assert checked()["passed"]


def test_a_value_that_another_space_tunes_is_excused(accepted):
    other = Path("search_spaces/spare.toml")
    other.write_text(
        'replay = "../spare.csv"\n[constants.SPARE]\nvalues = [5, 6]\n'
        f'file = "../{TABLE_TILING}"\n'
    )
    Path("spare.csv").write_text("SPARE,time_us\n5,9\n6,3\n")
    assert tuned("--apply", space="spare")["chosen"] == {"SPARE": 6}
    assert command_line("check").stdout.count(": ok\n") == 2
    other.unlink()
    assert "SPARE changed from 5 to 6" in checked(status=1)["changed"][0]


@pytest.mark.parametrize(("file", "line"), [(TABLE_TILING, 5), (HEADER, 3)], ids=["py", "cpp"])
def test_a_hand_edit_fails_and_apply_mends_it(accepted, file, line):
    before = file.read_bytes()
    replace_text(file, "CHOICE = 1", "CHOICE = 2")
    fields = checked(status=1)
    assert fields["differs"] == [f"{file}:{line}: CHOICE is 2, and its record has 1"]
    assert fields["changed"] == []
    text = command_line("check", status=1).stdout
    assert text.startswith("table: FAILED\n") and "values: tuner apply\n" in text
    assert "tuner tune --apply --backend replay\n" in text
    command_line("apply")
    assert file.read_bytes() == before and checked()["passed"]


def test_a_fresh_clone_needs_no_run_and_no_timings(table, monkeypatch):
    lay_out()
    Path("results").mkdir()
    shutil.copy(ROOT / "results/.gitignore", "results")
    commit()
    tuned("--apply")
    wanted = snapshot("ops", "host")
    git("checkout", "ops", "host")
    git("rm", "--quiet", "times.csv")
    commit()
    git("clone", "--quiet", ".", clone := table.parent / "clone")
    shutil.rmtree(table)
    monkeypatch.chdir(clone)
    assert [*RECORD.parent.iterdir()] == [RECORD]

    assert cli("check", status=1).stdout.count("CHOICE is 0, and its record has 1") == 2
    cli("apply")
    assert snapshot("ops", "host") == wanted
    assert git("diff", "--name-only").split() == [str(HEADER), str(TABLE_TILING)]
    assert cli("check").stdout.startswith("table: ok\n")


def test_cpp_that_a_modelled_verdict_left_behind_passes_until_it_is_edited():
    lay_out()
    tuned("--apply", backend="model")
    assert HEADER.read_text() == CPP
    assert checked()["notes"] == [
        f"{HEADER}:3: CHOICE is 0, and its record has 1; the verdict left it behind"
    ]
    replace_text(HEADER, "CHOICE = 0", "CHOICE = 2")
    assert "values: tuner apply --allow-modelled\n" in command_line("check", status=1).stdout
    command_line("apply", "--allow-modelled")
    assert "CHOICE = 1" in HEADER.read_text() and checked()["notes"] == []


def test_a_twin_is_checked_only_while_its_variable_is_set(table, monkeypatch):
    lay_out(twin="${HOST}/tiling.h")
    monkeypatch.setenv("HOST", str(table / "host"))
    tuned("--apply")
    Path("host").rename("moved")
    replace_text("moved/tiling.h", "n * LANES", "n / LANES")
    monkeypatch.delenv("HOST")
    assert checked()["notes"] == ["${HOST}/tiling.h: out of reach, so not checked"]
    monkeypatch.setenv("HOST", "moved")
    assert checked(status=1)["changed"] == ["moved/tiling.h: its code changed since it was tuned"]


@pytest.mark.parametrize(("backend", "status"), [("model", 0), ("replay", 1)])
def test_a_twin_that_the_run_could_not_reach(monkeypatch, backend, status):
    lay_out(twin="${HOST}/tiling.h")
    tuned("--apply", backend=backend)
    monkeypatch.setenv("HOST", "host")
    fields = checked(status=status)
    assert len(fields["differs"]) == status and fields["changed"] == []
    assert f"{HEADER}: the run did not see it, so only its values are checked" in fields["notes"]
    command_line("apply")
    assert checked()["passed"]


def test_no_record_is_no_failure_but_a_missing_results_folder_is():
    lay_out()
    assert command_line("check").stdout == "table: no accepted record, so nothing to check\n"
    assert checked()["accepted"] is None
    done = command_line("check", "--results", "reslts", status=2)
    assert (done.stdout, done.stderr) == ("", "tuner: reslts: no such folder\n")


def test_bad_input_gets_one_message_and_hides_no_other_space(accepted):
    assert "unknown space 'tabel'" in command_line("check", "tabel", status=2).stderr
    Path("search_spaces/broken.toml").write_text("[constants")
    done = command_line("check", "--json", status=2)
    broken, table = json_lines(done.stdout)
    assert done.stderr == f"tuner: {broken['error']}\n"
    assert (broken["space"], broken["passed"], table["passed"]) == ("broken", False, True)

    for text in ["<<<<<<< HEAD\n", "[]", json.dumps(record() | {"chosen": {"CHOICE": "one"}})]:
        RECORD.write_text(text)
        done = command_line("check", "table", status=2)
        assert done.stderr.startswith(f"tuner: {RECORD}: ") and done.stderr.count("\n") == 1


DEFINITIONS = [
    *(("a.py", f"X = {each}\nY = X * 2\nZ = 3\n") for each in ["7", "-7", "(7)", "0x0F", "1_000"]),
    *(("a.py", f"Z = 3; X: int = {each}  # 块\r\n") for each in ["32 * 1024", "1 << 4", "2**5"]),
    ("a.py", "class A:\n    Z, X = 3, (4 * 1024)\n"),
    *(
        ("a.h", f"constexpr int64_t X = {each}, Y = X * 2, Z = 3;\n")
        for each in ["7", "-7", "7LL", "0x0F", "017", "1'000", "32 * 1024", "(1LL << 4)"]
    ),
    *(
        ("a.h", f"const long Z = 3;\r\nconst long X{each};\r\n")
        for each in ["{7}", " = long(7)", " = static_cast<long>(32 * 1024)", " = (long)7"]
    ),
    *(("a.h", f"#define X {each}\n#define Z 3\n") for each in ["7", "(-7)", "(32 * 1024)"]),
    *(("a.h", f"#define X {each}  // 块\n#define Z 3\n") for each in ["32 * 1024", "1 << 4"]),
    ("a.h", "enum { Z = 3, X = 7, Y };\n"),
]
VALUES = st.integers(-(2**31), 2**31 - 1) | st.integers(-4, 64).map(lambda n: n * 1024)


@settings(max_examples=12)
@given(values=st.lists(VALUES, min_size=1, max_size=3))
def test_writing_any_value_keeps_the_fingerprint(tmp_path_factory, values):
    for name, text in DEFINITIONS:
        site = Site(tmp_path_factory.getbasetemp() / name, "X")
        site.file.write_bytes(text.encode())
        before = outline(site.file, text.encode(), [site])
        assert before.values == {"Z": 3}
        for value in values:
            for each in edit.prepare([(site, value)]):
                site.file.write_bytes(each.after)
            assert edit.value_of(site) == value
            assert outline(site.file, site.file.read_bytes(), [site]) == before, text
