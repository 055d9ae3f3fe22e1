"""The embedding gather, built with the real compiler against the real Eigen."""

import contextlib
import os
import random
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import tuner
from tests.support import ROOT, cli, replace_text, upstream_constants
from tests.toolchain.compiled import compiled_once
from tuner.session.planning import OpPlanner

pytestmark = pytest.mark.usefixtures("folder")  # an edit locks and journals the working folder

OP = ROOT / "ops/embedding_shard"
SPACE = tomllib.loads((ROOT / "search_spaces/embedding_shard.toml").read_text())
UPSTREAM = upstream_constants("embedding_shard")
COMPILER = os.environ.get("CXX") or "g++"
EIGEN = Path(os.environ.get("EIGEN3_INCLUDE_DIR") or "/usr/include/eigen3")
SHARDED = {"total": 1001, "per_unit_size": 1, "row_floats": 3, "env_core_number": "2", "cpus": 2}

CANDIDATES = [
    {},
    {"kMaxOverShardingFactor": 1},  # on a few threads, the claimed cost is the inline edge
    {"kMaxOverShardingFactor": 1, "kTotalCostFactor": 0},
    {"kMaxOverShardingFactor": 2, "kTotalCostFactor": 480000},
    {"kMaxOverShardingFactor": 16, "kTotalCostFactor": 2560000},
    {"kTaskSize": 1, "kMaxOverShardingFactor": 1, "kTotalCostFactor": 2**32 - 1},
    {"kTaskSize": 2**32 - 1, "kMaxOverShardingFactor": 1},
    {
        "kMaxOverShardingFactor": 3,
        "kHalfCoresNum": 3,
        "kPerformanceMulitCoresNum": 7,
        "kPerformanceMulitCoresNumForLargeCores": 4,
    },
]


def shell(line, folder, **variables):
    env = os.environ | {"TUNER_PREFIX": str(folder / "prefix"), "TUNER_PYTHON": sys.executable}
    return subprocess.run(
        line, shell=True, cwd=folder, env=env | variables, capture_output=True, text=True
    )


def try_build(copy, constants=None, **variables):
    tuner.set_constants(copy / "tiling.py", UPSTREAM | (constants or {}))
    return shell(SPACE["command"]["build"], copy, **variables)


def build(copy, constants=None):
    done = try_build(copy, constants)
    assert done.returncode == 0, done.stderr


def gather(copy, fields, option=""):
    words = {name: shlex.quote(str(value)) for name, value in fields.items()}
    program, arguments = SPACE["command"]["run"].format(**words).split(" ", 1)
    return shell(f"{program} {option} {arguments}", copy)


def printed(done, key):
    assert done.returncode == 0, done.stderr
    pairs = (line.split("=", 1) for line in done.stdout.splitlines())
    return [value for name, value in pairs if name == key]


def python_plan(planner, fields):
    """The port's plan, as the program would print it."""
    workload = dict(fields)
    platform = {"cpus": workload.pop("cpus")}
    question = planner.question(planner.workload(workload, None, platform), {})
    plan = planner.plan(question, cost=False).fields
    size, count = plan["block_size"], plan["block_count"]
    last = fields["total"] - (count - 1) * size
    shards = f"{count}x{size}" if last == size else f"{count - 1}x{size}+1x{last}"
    return f"threads:{plan['threads']} shards:{shards}"


def workloads(seed):
    rng = random.Random(seed)
    for _ in range(40):
        threads = rng.choice([2, 2, 3, 4, 5, 8, 16])
        total = int(2 ** rng.uniform(0, rng.choice([8, 20, 50])))
        fits = total // threads  # the last per_unit_size of the first branch
        unit = rng.choice([1, fits, fits + 1, total, int(total * rng.uniform(0.05, 2))])
        fields = {"total": total, "per_unit_size": max(unit, 1), "env_core_number": threads}
        yield SHARDED | fields | {"cpus": 16}
    for total in (1000, 2000, 5000):  # only in a large pool is one shard within 1% of efficiency
        yield SHARDED | {"total": total, "cpus": 64, "env_core_number": 48}
    for total in (1, 2, 3):
        yield SHARDED | {"total": total}
    for cpus in (0, 1, 2, 7, 16, 150):
        yield SHARDED | {"cpus": cpus, "env_core_number": ""}
    for text in ("1", "8", "9", "0", "-2", " +03x", "010", "abc"):
        yield SHARDED | {"cpus": 8, "env_core_number": text}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """One copy for all candidates, as in a run."""
    if not shutil.which(COMPILER.split()[0]):
        pytest.skip(f"{COMPILER} is not installed")
    if not (EIGEN / "unsupported/Eigen/CXX11/Tensor").is_file():
        pytest.skip("libeigen3-dev is not installed")

    def compile_into(folder):
        with contextlib.chdir(shutil.copytree(OP, folder)):
            build(folder)

    built = compiled_once(tmp_path_factory, "built gather 算子", compile_into)
    return shutil.copytree(built, tmp_path_factory.mktemp("gather") / "my 算子")


@pytest.mark.parametrize("number", range(len(CANDIDATES)))
def test_the_python_plan_equals_the_shards_that_eigen_makes(copy, number):
    build(copy, CANDIDATES[number])
    planner = OpPlanner(copy)
    for fields in workloads(seed=number):
        found = printed(gather(copy, fields, "--plan"), "plan")
        assert found == [python_plan(planner, fields)], fields


def test_they_agree_where_the_last_bit_decides_whether_to_shard(copy):
    build(copy, {"kMaxOverShardingFactor": 1})
    planner, inline = OpPlanner(copy), set()
    for total in range(2, 80):
        fields = SHARDED | {"total": total}
        [found] = printed(gather(copy, fields, "--plan"), "plan")
        assert found == python_plan(planner, fields)
        inline.add(found.endswith(f":1x{total}"))
    assert inline == {True, False}


def test_a_rule_reaches_the_build(copy):
    rules = "kMaxOverShardingFactor=1 up to 1001, else 4", "kTotalCostFactor=0 up to 1001, else 9"
    cli("set", copy / "tiling.py", *rules, "--expression", "workload.total")
    assert shell(SPACE["command"]["build"], copy).returncode == 0
    assert printed(gather(copy, SHARDED), "plan") == ["threads:2 shards:1x1001"]
    assert printed(gather(copy, SHARDED | {"total": 1008}), "plan") == ["threads:2 shards:8x126"]


def test_other_shards_give_the_same_check(copy):
    build(copy, {"kMaxOverShardingFactor": 1, "kTotalCostFactor": 0})
    inline = gather(copy, SHARDED)
    build(copy)
    sharded = gather(copy, SHARDED)
    assert printed(inline, "plan") == ["threads:2 shards:1x1001"]
    assert printed(sharded, "plan") == ["threads:2 shards:7x126+1x119"]
    assert printed(inline, "check") == printed(sharded, "check")
    assert printed(sharded, "check") != printed(gather(copy, SHARDED | {"total": 1000}), "check")
    assert [float(time) > 0 for time in printed(sharded, "time_us")] == [True] * 5


def test_a_candidate_compiles_no_object_again(copy):
    def written():
        return {file.name: file.stat().st_mtime_ns for file in copy.rglob("*.o")}

    build(copy)
    before = written()
    build(copy, {"kMaxOverShardingFactor": 2})
    assert "sharder.o" in before and written() == before


def test_a_gather_that_drops_a_row_fails_its_check(copy, tmp_path):
    build(copy)
    broken = shutil.copytree(copy, tmp_path / "broken")
    replace_text(broken / "gather.cc", "row < end;", "row < end - 1;")
    build(broken)
    done = gather(broken, SHARDED)
    assert (done.returncode, done.stderr) == (1, "gather: row 125 of the output is wrong\n")
    assert "time_us" not in done.stdout


def test_the_program_refuses_a_bad_workload(copy):
    build(copy)
    for fields, cause in [
        ({"total": 0}, "total must be an integer from 1"),
        ({"per_unit_size": "4k"}, "per_unit_size must be an integer"),
        ({"env_core_number": 2**32 + 2}, "does not fit int32"),
        ({"total": 2**60}, "does not fit in memory"),
    ]:
        done = gather(copy, SHARDED | fields)
        assert done.returncode == 1 and cause in done.stderr, fields


def test_constants_that_the_port_refuses_do_not_build(copy):
    done = try_build(copy, {"kHalfCoresNum": 0})
    assert done.returncode == 1 and "kHalfCoresNum is 0" in done.stderr


@pytest.mark.parametrize(
    ("compiler", "absent"), [("./no-compiler", "a C++ compiler"), ("true", "Eigen's headers")]
)
def test_a_missing_toolchain_says_what_to_install(tmp_path, compiler, absent):
    copy = shutil.copytree(OP, tmp_path / "op")
    done = try_build(copy, CXX=compiler, EIGEN3_INCLUDE_DIR=str(tmp_path))
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert absent in line and line.endswith("apt install g++ libeigen3-dev")
