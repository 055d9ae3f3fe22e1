"""A rule from the search into the source, and back out of it on a later run."""

import subprocess
import sys
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import needs, write
from tests.support import cli, json_lines, replace_text, trials_of, tune

SDOT, SDOT_SPACE = Path("ops/sdot/tiling.py"), Path("search_spaces/sdot.toml")
KERNEL = """
constexpr int kTile = 64;

inline double cost(long count) {
    const int tile = kTile;
    return (100 + count / 10.0) * (tile == 64 ? 1 : tile == BEST && count <= LIMIT ? 0.5 : 1.5);
}
"""
BENCH = """
#define BEST 16
#define LIMIT 3000
#include "kernel.h"
extern "C" int printf(const char*, ...);
extern "C" long atol(const char*);
int main(int, char** argv) { printf("time_us=%.3f\\n", cost(atol(argv[1]))); }
"""
SLOWED_BY_A_RULE = """
tile=$(sed -n 's/.* kTile = \\(.*\\);/\\1/p' kernel.h) extra=0
if grep -q UpTo kernel.h; then extra=10; [ $1 -gt 1000 ] || tile=16; fi
if [ $tile = 16 ] && [ $1 -le 3000 ]; then time=50
elif [ $tile = 64 ]; then time=100; else time=150; fi
echo time_us=$((time + extra)).00$(($$ % 10)); echo plan=$tile
"""
SPACE = """
workloads = [{ n = 1 }, { n = 100 }, { n = 1000 }, { n = 10000 }, { n = 100000 }]
constants.kTile = { file = "../tree/kernel.h", values = [8, 16, 64], rebuild = false }
rule = { by = "n", expression = "count" }
command = { source = "../tree", build = "g++ -o bench bench.cpp", run = "./bench {n}" }
"""


@pytest.fixture
def kernel(folder):
    write({"kernel.h": KERNEL, "bench.cpp": BENCH})
    Path("search_spaces").mkdir()
    Path("search_spaces/tile.toml").write_text(SPACE)


def time_without_tuner(n):
    return float(subprocess.check_output(["./bench", str(n)]).partition(b"=")[2])


@needs("g++")
@pytest.mark.slow
def test_a_measured_rule_is_written_read_back_and_retuned(kernel):
    first = tune("tile", apply=True)
    assert (first.evidence, first.chosen) == ("measured", {"kTile": "16 up to 1000, else 64"})
    unlisted = {line["label"] for line in json_lines((first.run / "unlisted.jsonl").read_text())}
    assert unlisted >= {"the unlisted n=999", "the unlisted n=1001"}
    subprocess.run(["g++", "-Wall", "-Werror", "-o", "bench", "tree/bench.cpp"], check=True)
    assert [*map(time_without_tuner, (1000, 1010))] == [100, 201]
    assert "tile: ok" in cli("check").stdout

    replace_text("tree/bench.cpp", "BEST 16\n#define LIMIT 3000", "BEST 8\n#define LIMIT 30000")
    second = tune("tile", apply=True)
    assert (second.current, second.chosen) == (first.chosen, {"kTile": "8 up to 10000, else 64"})
    assert [row["kTile"] for row in trials_of(second)][:1] == ["16 up to 1000, else 64"]
    tuner.set_constants("tree/kernel.h", {"kTile": 64})
    assert Path("tree/kernel.h").read_text() == KERNEL


@pytest.mark.slow
def test_a_rules_times_are_resumed_only_under_the_same_expression(folder):
    kernel = """import sys
TILE = 64
def cost(count):
    return 100 if TILE == 64 else 50 if count <= 3000 else 150
print(f"time_us={cost(int(sys.argv[1]))}")
"""
    write({"kernel.py": kernel})
    Path("tile.toml").write_text(
        f"""workloads = [{{ n = 1 }}, {{ n = 10000 }}]
        constants.TILE = {{ file = "tree/kernel.py", values = [16, 64] }}
        rule = {{ by = "n", expression = "count" }}
        command = {{ source = "tree", run = "'{sys.executable}' -S kernel.py {{n}}" }}"""
    )
    first, resumed = tune("tile.toml"), tune("tile.toml", resume=True, pairs=100)
    assert first.rule and resumed.rule == first.rule and resumed.reused
    replace_text("tile.toml", '"count"', '"count + 10000"')
    changed = tune("tile.toml", resume=True, trials=1)
    assert not changed.reused
    assert "the size that its rules go by changed" in changed.warnings[0]


def test_with_no_plans_a_rule_that_slows_what_its_values_do_not_casts_doubt_on_the_size(folder):
    cost = "100 if TILE == 64 else 50 if count <= 3000 else 150"
    by_cases(cost, '[rule]\nby = "name"\nexpression = "count // 20"')
    verdict = tune("cases.toml")
    assert verdict.verdict == "kept"
    assert any("slowed BM_sort/10000" in w and "`expression`" in w for w in verdict.warnings)


def test_a_printed_plan_does_not_hide_what_the_rule_itself_costs(kernel):
    # With the rule in the source, every size takes a tenth longer.
    write({"run.sh": SLOWED_BY_A_RULE})
    replace_text("search_spaces/tile.toml", 'build = "g++ -o bench bench.cpp", ', "")
    replace_text("search_spaces/tile.toml", "./bench {n}", "sh run.sh {n}")
    verdict = tune("tile")
    assert (verdict.verdict, verdict.rule) == ("kept", None)
    assert "breaks the guard on n=10000" in verdict.reason


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("const int tile = kTile", "char t[kTile]; const int tile = sizeof t", 5), ("count", "m", 5)],
)
def test_a_source_that_cannot_take_a_rule_is_refused_with_its_line(kernel, old, new, line):
    replace_text("tree/kernel.h", old, new)
    message = cli("tune", "tile", status=2).stderr
    assert f"kernel.h:{line}: kTile can have no rule" in message


def test_sdot_gains_on_every_chip_and_a_second_run_changes_nothing(every_chip):
    first = tune("sdot", apply=True)
    assert {"ascend910b2", "ascend910b3", "ascend910b4"} <= {*first.socs}
    assert first.speedup >= 1.15
    assert first.worst_ratio <= 1.03
    for piece in first.rule.pieces:
        for n in (piece.up_to, (piece.up_to or 10**7) - 1)[not piece.up_to :]:
            plan = tuner.plan("ops/sdot", {"n": n}, soc="ascend910b2")
            assert plan.fields["core_num"] == piece.values["DEFAULT_VECTOR_NUM"]
    written, second = SDOT.read_text(), tune("sdot", apply=True)
    assert (second.verdict, second.rule, SDOT.read_text()) == ("kept", first.rule, written)
    assert [*tuner.load_runs("results").iloc[-21][[*first.chosen]]] == [*first.chosen.values()]

    replace_text(SDOT_SPACE, '[rule]\nby = "n"\nexpression = "workload.n"', "")
    assert "its source has a rule" in cli("tune", "sdot", status=2).stderr


def test_an_expression_that_is_another_number_gets_no_rule(every_chip):
    replace_text(SDOT_SPACE, '"workload.n"', '"workload.n * 4"')
    verdict = tune("sdot", soc="ascend910b4")
    assert verdict.rule is None
    assert any("`expression` must equal `by`" in warning for warning in verdict.warnings)


def by_cases(cost, rule=""):
    """A benchmark that times all its cases in one run."""
    write(
        {
            "cases.py": f"TILE = 64\n\n\ndef cost(count):\n    return {cost}\n\n\n"
            "for n in (1, 100, 1000, 10000, 100000):\n    print(f'BM_sort/{n} {cost(n):.3f}')\n"
        }
    )
    Path("cases.toml").write_text(
        'constants.TILE = { file = "tree/cases.py", values = [16, 64] }\n'
        f"[command]\nsource = 'tree'\nrun = '{sys.executable} -S cases.py'\n"
        f"pattern = '(?P<workload>\\S+) (?P<time_us>\\S+)'\n{rule}"
    )


def test_a_rule_by_the_names_of_cases_is_suggested_and_found(folder):
    cost = "100 if TILE == 64 else 50 if count <= 3000 else 150"
    by_cases(cost)
    suggested = tune("cases.toml").suggested_rule
    assert (suggested.by, suggested.expression) == ("name", "count")
    by_cases(cost, suggested.toml)
    assert tune("cases.toml").chosen == {"TILE": "16 up to 1000, else 64"}

    by_cases(cost, '[rule]\nby = "n"')
    with pytest.raises(tuner.InputError, match='only their names, so give "name"'):
        tune("cases.toml")
    by_cases(cost, suggested.toml)
    replace_text("tree/cases.py", "for n in", "print('BM_idle 5')\nfor n in")
    with pytest.raises(tuner.TunerError, match="BM_idle: its name has no size"):
        tune("cases.toml")


def test_a_rule_that_has_come_to_fail_is_repaired(folder):
    by_cases("100 / (TILE == 64)", '[rule]\nby = "name"\nexpression = "count"')
    before = Path("tree/cases.py").read_text()
    cli("set", "tree/cases.py", "TILE=16 up to 100, else 64", "--expression", "count")
    verdict = tune("cases.toml", allow_failing_current=True, apply=True)
    assert (verdict.verdict, verdict.chosen) == ("repaired", {"TILE": 64})
    assert Path("tree/cases.py").read_text() == before
