"""What several test files share."""

import csv
import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tuner
from tests.forked import run_forked
from tuner.plan.load import load_planner
from tuner.plan.port import Variant

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
OPS = ["apply_ftrl", "bincount", "embedding_shard", "mul_add", "sdot"]
TABLE_TILING = Path("ops/table/tiling.py")
LERP_TILING = Path("ops/lerp_clamp/op_host/lerp_clamp_tiling.cpp")
LERP_HEADER = Path("ops/lerp_clamp/op_kernel/lerp_clamp_tiling_data.h")

_UPSTREAM_TEXTS = {}


def cli(*arguments, stdin=None, status=0, installed=False):
    """Run the command in a process of its own. No outcome may show a traceback."""
    command = [str(Path(sys.executable).with_name("tuner")), *map(str, arguments)]
    if installed:
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
    else:
        done = run_forked(command, stdin)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def python(program, *arguments):
    """Run a program in a new interpreter, and return what it prints."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def vectors(op):
    return json_lines((DATA / "vectors" / f"{op}.jsonl").read_text())


def upstream_constants(op):
    """The first vector of each op has the values of its C++."""
    with (DATA / "vectors" / f"{op}.jsonl").open() as stream:
        return json.loads(stream.readline())["constants"]


def lay_out_upstream(every_chip=False):
    """`tuner init` here, with only the ports' spaces, and less whatever a tuning has left.

    Each chip costs time, so by default an op is for one SoC alone, and has no rule.
    """
    tuner.init(".")
    for record in list(Path().glob("results/*/accepted.json")):
        shutil.rmtree(record.parent)
    for space in list(Path().glob("search_spaces/*.toml")):
        if space.stem not in OPS:
            space.unlink()
    for op in OPS:
        _put_back(op)
        if not every_chip:
            pin_one_soc(op)


def _put_back(op):
    """Each text is rewritten once, as hundreds of tests start from it."""
    file = Path(f"ops/{op}/tiling.py")
    if (tuned := file.read_bytes()) not in _UPSTREAM_TEXTS:
        tuner.set_constants(file, upstream_constants(op))
        _UPSTREAM_TEXTS[tuned] = file.read_bytes()
    file.write_bytes(_UPSTREAM_TEXTS[tuned])


def pin_one_soc(op):
    space, kernel = Path(f"search_spaces/{op}.toml"), Path(f"ops/{op}/kernel.py")
    soc = "ascend950pr_9589" if op == "bincount" else "ascend910b4"
    text = re.sub(r"(?m)^soc = \[.*", f'soc = "{soc}"', space.read_text())
    space.write_text(re.sub(r"(?m)^(#.*\n)*\[rule]\n(.+\n)*", "", text))
    if kernel.exists():
        kernel.write_text(re.sub(r"(?m)^CHIPS = .*", "", kernel.read_text()))


def coarsen_the_largest_space():
    """For tests that tune every space, and would spend most of their time on this one."""
    space = Path("search_spaces/apply_ftrl.toml")
    replace_text(space, "high = 4096\nstep = 128", "high = 4096\nstep = 512")
    replace_text(space, "low = 64\nhigh = 2304\nstep = 64", "low = 256\nhigh = 2304\nstep = 256")


def add_lerp_clamp(every_chip=False):
    """The space of the shipped Ascend C operator, with its first values. It needs a compiler."""
    shutil.copy(ROOT / "search_spaces/lerp_clamp.toml", "search_spaces")
    if not every_chip:
        pin_one_soc("lerp_clamp")
    tuner.set_constants(LERP_TILING, {"MIN_ELEMENTS_PER_CORE": 1024, "TILE_BYTES": 4096})
    tuner.set_constants(LERP_HEADER, {"BUFFER_NUM": 2})


def variant_of(folder, values=()):
    """A port's modules in this process, with these `Site`s replaced."""
    return Variant(load_planner(Path(folder)).source, dict(values))


def shared(path):
    if not os.environ.get("TUNER_SHARED"):
        pytest.skip("TUNER_SHARED does not name the folder of reference data")
    return Path(os.environ["TUNER_SHARED"]) / path


def snapshot(*folders):
    files = (file for folder in folders for file in Path(folder).rglob("*"))
    return {file: file.read_bytes() for file in files if file.is_file()}


def replace_text(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def table_space(*workloads, held_out=(), top="", tables=""):
    """Write the space `table`. Each workload is its cost under each CHOICE, from 0."""
    rows = [f"{{ costs = {costs} }}" for costs in workloads]
    rows += [f"{{ costs = {costs}, holdout = true }}" for costs in held_out]
    file = Path("search_spaces/table.toml")
    file.write_text(
        f'op = "../ops/table"\nsoc = "host-1"\n{top}\nworkloads = [{", ".join(rows)}]\n'
        f"[constants.CHOICE]\nlow = 0\nhigh = {len(workloads[0]) - 1}\n{tables}\n"
    )
    return file


def trade_space(*workloads, held_out=(), soc="ascend910b4", top=""):
    """Write the space `trade` and its op. Each workload is its work under each CHOICE, from 0."""
    shutil.copytree(DATA / "trade_op", "ops/trade", dirs_exist_ok=True)
    rows = [f"{{ works = {json.dumps(works)} }}" for works in workloads]
    rows += [f"{{ works = {json.dumps(works)}, holdout = true }}" for works in held_out]
    Path("search_spaces").mkdir(exist_ok=True)
    Path("search_spaces/trade.toml").write_text(
        f'op = "../ops/trade"\nsoc = {json.dumps(soc)}\n{top}\nworkloads = [{", ".join(rows)}]\n'
        f"[constants.CHOICE]\nlow = 0\nhigh = {len(workloads[0]) - 1}\n"
    )


def tune(space="table", **settings):
    [verdict] = tuner.tune(space, workers=0, **settings)
    return verdict


def trials_of(verdict):
    with (verdict.run / "trials.csv").open() as stream:
        return list(csv.DictReader(stream))


def samples_of(verdict):
    return json_lines((verdict.run / "samples.jsonl").read_text())


def replay_space(times, noise=0.0, samples=1, seed=0, held_out=(), text="", digits=5):
    """Write a space and its table. `times[x][n]` is the true time of X = x on workload n."""
    rng, count = random.Random(seed), len(times[0])
    lines = [",".join(["X", "n", *(f"us_{k}" for k in range(samples))])]
    for x, row in enumerate(times):
        for n, time in enumerate(row):
            drawn = (time * math.exp(noise * heavy_tailed(rng)) for _ in range(samples))
            lines.append(",".join(map(str, [x, n, *(round(each, digits) for each in drawn)])))
    Path("times.csv").write_text("\n".join(lines))
    Path("x.py").write_text("X = 0\n")
    rows = ", ".join(
        f"{{ n = {n}, holdout = {str(n in held_out).lower()} }}" for n in range(count)
    )
    Path("x.toml").write_text(
        f'replay = "times.csv"\nworkloads = [{rows}]\n{text}\n'
        f'[constants.X]\nlow = 0\nhigh = {len(times) - 1}\nfile = "x.py"\n'
    )
    return Path("x.toml")


def heavy_tailed(rng):
    """Normal, but one in twenty is slowed by a hiccup."""
    return rng.gauss(0, 1) + (rng.expovariate(1 / 6) if rng.random() < 0.05 else 0)
