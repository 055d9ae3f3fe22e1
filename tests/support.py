"""What several test files share."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tuner

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
OPS = ["apply_ftrl", "bincount", "embedding_shard", "mul_add", "sdot"]
TABLE_TILING = Path("ops/table/tiling.py")


def cli(*arguments, stdin=None, status=0):
    """Run the real command. No outcome may show a traceback."""
    done = subprocess.run(
        [Path(sys.executable).with_name("tuner"), *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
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
    return vectors(op)[0]["constants"]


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


def tune(space="table", **settings):
    [verdict] = tuner.tune(space, workers=0, **settings)
    return verdict


def trials_of(verdict):
    with (verdict.run / "trials.csv").open() as stream:
        return list(csv.DictReader(stream))


def samples_of(verdict):
    return json_lines((verdict.run / "samples.jsonl").read_text())
