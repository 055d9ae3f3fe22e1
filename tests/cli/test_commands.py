import json
from pathlib import Path

import pytest

from tests.support import OPS, cli, json_lines, python, replace_text, snapshot, table_space


@pytest.mark.parametrize("command", ["init", "list", "tune", "plan", "apply", "set"])
def test_every_command_has_help(command):
    assert command in cli("--help").stdout
    assert "--json" in cli(command, "--help").stdout


def test_help_imports_nothing_heavy():
    program = "import sys, tuner.cli.main; print(*sys.modules)"
    heavy = {"ray", "optuna", "numpy", "pandas", "matplotlib", "pydantic", "rich"}
    assert not heavy & set(python(program).split())


def test_outside_a_workspace_the_way_in_is_named(folder):
    assert "tuner init DIR" in cli("tune", status=2).stderr


def test_init_never_overwrites(folder):
    cli("init", ".")
    Path("ops/sdot/tiling.py").write_text("mine")
    Path("ops/sdot/kernel.py").unlink()
    [answer] = json_lines(cli("init", ".", "--json").stdout)
    assert answer["written"] == ["ops/sdot/kernel.py"]
    assert Path("ops/sdot/tiling.py").read_text() == "mine"


def test_list_shows_every_space_and_a_broken_one_hides_no_other(workspace):
    assert "sdot: 20 candidates, 25 workloads (5 held out)" in cli("list").stdout
    Path("search_spaces/broken.toml").write_text("[constants]")
    answers = {each["space"]: each for each in json_lines(cli("list", "--json", status=2).stdout)}
    assert set(answers) == {*OPS, "broken"}
    assert "broken.toml: constants" in answers["broken"]["error"]
    assert answers["sdot"]["current"] == {"DEFAULT_VECTOR_NUM": 40, "DEFAULT_CUBE_NUM": 20}


def test_tune_shows_progress_and_then_what_a_maintainer_needs(table):
    table_space([100, 50], [100, 102])
    done = cli("tune", "--workers", "0", "table")
    [run] = Path("results/table").iterdir()
    assert "2/2 trials" in done.stderr
    for part in (
        "table: improved (modelled on host-1)",
        "CHOICE  0 -> 1",
        "1.400x modelled",
        "2.0% slower: costs=100,102",
        str(run / "curve.png"),
        f"tuner apply --run {run}",
    ):
        assert part in done.stdout


def test_tune_prints_the_agreed_json(table):
    table_space([100, 50])
    [answer] = json_lines(cli("tune", "--workers=0", "--json").stdout)
    expected = {
        "space": "table",
        "verdict": "improved",
        "evidence": "modelled",
        "current": {"CHOICE": 0},
        "best": {"CHOICE": 1},
        "chosen": {"CHOICE": 1},
        "speedup": 2,
        "worst_ratio": pytest.approx(0.5),
        "trials": 2,
        "measurements": 2,
    }
    assert {key: answer[key] for key in expected} == expected
    assert answer["run"].startswith("results/table/")


def test_a_space_that_does_not_load_stops_all_before_any_change(workspace):
    replace_text("search_spaces/sdot.toml", "n = 16 ", "n = -16 ")
    before = snapshot(".")
    done = cli("tune", "bincount", "--apply", "sdot", "sdto", "--json", status=2)
    refused, unknown = json_lines(done.stdout)
    assert refused["error"].startswith("search_spaces/sdot.toml: workloads: n=-16: n must be")
    assert unknown == {
        "space": "sdto",
        "error": "unknown space 'sdto'; did you mean 'sdot'?",
        "warnings": [],
    }
    assert snapshot(".") == before


def test_a_space_that_cannot_be_tuned_stops_no_other(workspace):
    replace_text("search_spaces/mul_add.toml", "8176", "8192")
    done = cli("tune", "mul_add", "sdot", "--workers=0", "--json", status=1)
    failed, tuned = json_lines(done.stdout)
    assert "unsafe: shape=1,2048,8192 dtype=bfloat16: a tile overflows" in failed["error"]
    assert tuned["trials"] == 20


def test_a_results_folder_that_cannot_be_made_is_named(table):
    table_space([100, 50])
    Path("taken").touch()
    assert "taken/table" in cli("tune", "--workers=0", "--results=taken", status=1).stderr


def test_plan_shows_an_unsafe_plan_and_says_so(workspace):
    out = cli("plan", "mul_add", "shape=1,256,8192", "dtype=float16", "--cost").stdout
    assert "on ascend910b4: UNSAFE: a tile overflows the UB" in out
    assert "rows_per_tile      1" in out
    assert "modelled" in out

    line = json.dumps({"input": {"shape": [1, 256, 8192], "dtype": "float16"}})
    done = cli("plan", "mul_add", "--jsonl", "--soc=ascend910b2", "--json", stdin=line)
    assert "line 1: the plan is unsafe" in done.stderr
    assert json.loads(done.stdout).items() >= {"block_dim": 43, "safe": False}.items()


def test_plan_takes_the_current_constants_unless_told_otherwise(workspace):
    cli("set", "ops/apply_ftrl/tiling.py", "MIN_ELEM_PER_CORE=2048")
    request = {"input": {"shape": [4096], "dtype": "float32"}}
    lines = [request, request | {"constants": {"MIN_ELEM_PER_CORE": 1024}}, request]
    flags = ["--jsonl", "--soc", "ascend910b4", "--cost"]
    stdin = "\ufeff" + "\r\n\r\n".join(map(json.dumps, lines))
    answers = json_lines(cli("plan", "ops/apply_ftrl", *flags, stdin=stdin).stdout)
    assert [each["block_dim"] for each in answers] == [2, 4, 2]
    assert answers[0]["time_us"] > 0 and answers[0]["evidence"] == "modelled"


def test_plan_without_fields_shows_the_spaces_workloads(workspace):
    answers = json_lines(cli("plan", "sdot", "--json", "--set", "DEFAULT_CUBE_NUM=10").stdout)
    assert len(answers) == 25
    assert {each["block_dim"] for each in answers} == {10}


def test_a_bad_line_gets_an_error_in_its_place(workspace):
    lines = {
        "{": "not valid JSON",
        "[1]": 'with an "input"',
        '{"input": 5}': "input: should be an object",
        '{"input": {}}': "n: missing",
        '{"input": {"n": 1.5}}': "n: should be an integer",
        '{"input": {"n": 1, "m": 1}}': "unknown field 'm'",
        '{"input": {"n": 1}, "platform": {"vector_core": 2}}': "did you mean 'vector_cores'",
        '{"input": {"n": 1}, "soc": "z80"}': "unknown SoC",
        '{"input": {"n": 1}, "constant": {}}': "did you mean 'constants'",
        '{"input": {"n": 1}, "constants": {"DEFAULT_CUBE": 1}}': "did you mean 'DEFAULT_CUBE_NUM'",
        '{"input": {"n": 1}, "constants": {"DEFAULT_CUBE_NUM": "1"}}': "should be an integer",
    }
    stdin = "\n".join([*lines, '{"input": {"n": 1}}'])
    done = cli("plan", "sdot", "--jsonl", "--soc=ascend910b4", stdin=stdin, status=2)
    *errors, plan = json_lines(done.stdout)
    for answer, cause in zip(errors, lines.values(), strict=True):
        assert cause in answer["error"]
    assert plan["n"] == 1
    assert "standard input, line 4: n: missing" in done.stderr


def test_what_an_op_prints_stays_out_of_the_results(table):
    replace_text("ops/table/kernel.py", "INTERFACE = 1", "INTERFACE = 1\nprint('debugging')")
    table_space([100, 50])
    done = cli("tune", "--workers=0", "--json")
    assert json.loads(done.stdout)["verdict"] == "improved"
    assert "debugging" in done.stderr
