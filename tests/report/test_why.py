"""The plans and the work before and after, and the lines that ask for a rule."""

import json
import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import tuner
from tests.report.test_contributions import outputs
from tests.support import cli, lay_out_upstream, replay_space, tune
from tuner.confirm.explanation import _printed_fields
from tuner.report.summary import verdict_text
from tuner.report.why import plan_text
from tuner.store.results import read_run
from tuner.store.verdicts import read_verdict
from tuner.verdict.workloads import PlanChange

pytestmark = pytest.mark.usefixtures("folder")


def test_every_format_gives_the_plans_the_work_and_the_lines_to_add():
    lay_out_upstream()
    space = Path("search_spaces/sdot.toml")
    space.write_text(re.sub(r"(?ms)^\[rule\].*?(?=^\[|\Z)", "", space.read_text()))
    verdict = tune("sdot")
    fields, summary, card, markdown = outputs(read_run(verdict.run))
    cores, (most, least) = verdict.chosen["DEFAULT_VECTOR_NUM"], fields["plan_changes"]
    assert (most["gains"], least["workload"]) == ("most", verdict.worst_workload)
    assert most["speedup"] == pytest.approx(max(w.speedup for w in verdict.workloads))
    assert (most["before"]["core_num"], most["after"]["core_num"]) == (40, cores)
    assert "n" not in most["before"]
    for text in (summary.replace("->", "→"), card, markdown):
        assert f"core_num 40 → {cores}, block_dim 20 → {cores // 2}; also start_offset" in text
        assert f"starts {cores} cores rather than 40; by the cost model" in text
        assert f"{verdict.headroom:.3f}x if each searched workload" in text
        assert 'expression = "workload.n"' in text
    [lines] = [t.content for t in MarkdownIt().parse(markdown) if t.info == "toml"]
    assert tomllib.loads(lines) == {"rule": {"by": "n", "expression": "workload.n"}}
    assert lines.strip() == fields["suggested_rule"]["toml"]

    stored = json.loads((file := verdict.run / "verdict.json").read_text())
    for name in ("plan_changes", "suggested_rule", "headroom_may_be_noise"):
        del stored[name]
    file.write_text(json.dumps(stored))
    assert read_verdict(file) == replace(verdict, plan_changes=(), suggested_rule=None)


def test_printed_plans_are_compared_and_no_cause_is_given():
    Path("tree").mkdir()
    Path("tree/k.py").write_text("N = 1\n")
    Path("tree/run.sh").write_text(
        'n=$(cut -c5 k.py); echo "plan=threads=$n,mode=a"; echo time_us=$((100 / n))\n'
    )
    Path("x.toml").write_text(
        'constants.N = { file = "tree/k.py", values = [1, 4] }\n'
        '[command]\nsource = "tree"\nrun = "sh run.sh"\n'
    )
    [change] = tune("x.toml", backend="command").plan_changes
    assert (plan_text(change), change.work) == ("threads 1 → 4", None)


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        ("block_dim=8 tile: 64", "block_dim=8 tile: 32", "tile 64 → 32"),
        ("shape=4,8;k=1", "shape=4,16;k=1", "shape 4,8 → 4,16"),
        ("8x64", "4x128", "8x64 → 4x128"),
        ("0" * 99 + "ab", "0" * 99 + "cd", f"…{'0' * 12}ab → …{'0' * 12}cd"),
    ],
)
def test_a_printed_plan_is_told_briefly(before, after, text):
    old, new = _printed_fields(before), _printed_fields(after)
    old = {name: value for name, value in old.items() if new[name] != value}
    assert plan_text(PlanChange("most", "w", 2, old, new)) == text


def test_bytes_with_no_known_fields_are_only_named():
    change = PlanChange("most", "w", 2, {"tiling_data": "00"}, {"tiling_data": "01"})
    assert plan_text(change) == "only tiling_data changed"


def suggestion(workloads, is_small):
    """X = 1 is faster on the small workloads, and slower on the others."""

    def measure(values, workload):
        return 100 if values["X"] == 0 else 70 if is_small(workload) else 140

    space = {"constants": {"X": {"values": [0, 1], "current": 0}}, "workloads": workloads}
    space["verdict"] = {"max_slowdown": 0.9}  # so that a slow workload prunes nothing
    [verdict] = tuner.tune(space, measure=measure)
    assert verdict.headroom > 1.05 and not verdict.headroom_may_be_noise
    return verdict.suggested_rule and verdict.suggested_rule.by


def test_the_size_is_the_one_that_explains_the_headroom():
    grid = [(a, b) for a in (1, 10, 100) for b in (2, 20, 200)]
    numbers = [{"m": a, "n": b} for a, b in grid]
    assert suggestion(numbers, lambda w: w["n"] < 10) == "n"
    assert suggestion(numbers, lambda w: w["m"] * w["n"] < 300) == "m * n"
    shapes = [{"shape": [a, b]} for a, b in grid]
    assert suggestion(shapes, lambda w: w["shape"][-1] < 10) == "shape[-1]"
    inputs = [{"inputs": [shape]} for shape in shapes]
    by = suggestion(inputs, lambda w: w["inputs"][0]["shape"] in ([1, 2], [10, 2], [1, 20]))
    assert by == "prod(inputs[0]['shape'])"
    dtypes = [{"n": n, "dtype": dtype} for n in (1, 2, 3) for dtype in ("f16", "f32")]
    assert suggestion(dtypes, lambda w: w["dtype"] == "f16") is None


def test_noise_alone_asks_for_no_rule():
    file = replay_space([[100] * 8] * 6, noise=0.05, samples=12)
    Path("x.py").write_text("X = 0\ndef f(n):\n    return n // X\n")
    verdict = tune(file)
    assert verdict.headroom > 1.01 and verdict.headroom_may_be_noise
    assert verdict.suggested_rule is None
    assert "not shown to be more than noise" in verdict_text(verdict)


def test_real_headroom_shows_through_noise():
    times = [[100] * 8, [70] * 4 + [130] * 4, [130] * 4 + [70] * 4]
    file = replay_space(times, noise=0.02, samples=12)
    Path("x.py").write_text("X = 0\ndef f(n):\n    return n // X\n")
    assert tune(file).suggested_rule.by == "n"


@pytest.mark.parametrize(
    ("source", "obstacle"),
    [
        ("def f(count):\n    return count // X\n", None),
        ("def f(a, b):\n    return a // X\n", "x.py:3: X can have no rule: n is not in scope"),
        ("", "nothing reads it"),
    ],
)
def test_the_lines_say_whether_the_source_takes_them(source, obstacle):
    file = replay_space([[100] * 2, [70, 130]])
    Path("x.py").write_text(f"X = 0\n{source}")
    verdict = tune(file)
    if obstacle:
        summary = cli("tune", file).stdout
        assert obstacle in verdict.suggested_rule.obstacle
        assert obstacle in summary and "[rule]" not in summary
    else:
        file.write_text(f"{file.read_text()}{verdict.suggested_rule.toml}")
        assert tune(file).by == "n"
