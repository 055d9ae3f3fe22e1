import json
import subprocess
from pathlib import Path
from statistics import geometric_mean

import pytest

from tests.support import (
    OPS,
    ROOT,
    add_lerp_clamp,
    cli,
    coarsen_the_largest_space,
    json_lines,
    snapshot,
)
from tests.wheel import from_wheel, unpacked_wheel
from tuner.space.load import load_space

SPACES = sorted([*OPS, "lerp_clamp"])


def modelled(op, constants):
    workloads = load_space(Path("search_spaces", f"{op}.toml")).workloads
    lines = [
        {"input": w.fields, "platform": w.platform, "constants": constants} for w in workloads
    ]
    stdin = "\n".join(map(json.dumps, lines))
    plans = json_lines(cli("plan", op, "--jsonl", "--json", "--cost", stdin=stdin).stdout)
    assert all(plan["safe"] for plan in plans)
    return [plan["time_us"] for plan in plans]


@pytest.mark.slow
def test_make_run_rewrites_the_ops_and_a_second_changes_nothing(workspace):
    def state():
        return snapshot("ops"), {
            f: f.read_bytes() for f in Path("results").glob("*/accepted.json")
        }

    add_lerp_clamp()
    coarsen_the_largest_space()  # .ci/run tunes it whole
    cpp = snapshot("ops/lerp_clamp")
    verdicts = json_lines(cli("tune", "--apply", "--json", installed=True).stdout)
    assert [each["space"] for each in verdicts] == SPACES
    assert snapshot("ops/lerp_clamp") == cpp
    cli("apply", "lerp_clamp", "--allow-modelled")
    assert "improved" in [each["verdict"] for each in verdicts]
    for each in verdicts:
        before, written = modelled(each["space"], each["current"]), modelled(each["space"], {})
        ratios = [new / old for old, new in zip(before, written, strict=True)]
        assert each["whole_space"]
        assert each["speedup"] == pytest.approx(1 / geometric_mean(ratios))
        assert each["worst_ratio"] == max(ratios) <= 1.03
        assert (each["speedup"] >= 1.01) == (each["chosen"] != each["current"])

    first = state()
    assert len(first[1]) == len(SPACES)
    again = json_lines(cli("tune", "--apply", "--json", "--workers=0").stdout)
    assert {each["verdict"] for each in again} == {"kept"}
    assert state() == first


def test_a_wheel_carries_the_workspace_as_data(folder):
    site = unpacked_wheel()
    assert [each.name for each in Path("site").iterdir() if not each.suffix] == ["tuner"]
    # A record that only the wheel has shows that records travel, and where the files come from.
    Path("site/tuner/workspace/results/other").mkdir()
    Path("site/tuner/workspace/results/other/accepted.json").touch()
    assert not [each for each in Path("site").glob("tuner/workspace/results/*/*") if each.is_dir()]

    installed = snapshot("site")
    from_wheel(site, "init", "mine")
    from_wheel(site, "tune", "bincount", "--apply", "--workers=0", cwd="mine")
    assert Path("mine/results/other/accepted.json").exists()
    assert {each.stem for each in Path("mine/search_spaces").iterdir()} >= set(SPACES)
    assert Path("mine/results/bincount/accepted.json").exists()
    assert snapshot("site") == installed

    subprocess.run(["git", "init", "--quiet", "mine"], check=True)
    listing = ["git", "-C", "mine", "ls-files", "--others", "--exclude-standard", "results"]
    tracked = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()
    assert {Path(each).name for each in tracked} == {".gitignore", "accepted.json"}


def test_the_framework_knows_no_operator_by_name():
    kinds = "py", "toml", "h", "cpp"
    files = [file for kind in kinds for file in (ROOT / "tuner").rglob(f"*.{kind}")]
    assert files
    assert not [(file, op) for file in files for op in SPACES if op in file.read_text().lower()]
