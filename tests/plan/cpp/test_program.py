"""An operator spread over a library and a second tree, whose tiling fails in every way."""

import json
import os
import random
import select
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import command_line
from tests.plan.cpp.test_includes import lay_out
from tests.support import cli, json_lines, replace_text
from tuner.plan import timeout
from tuner.plan.cpp import cache
from tuner.plan.cpp.compiler import Compiler
from tuner.space.load import load_space

OP = "lib/math/halve"
TILING = f"{OP}/op_host/arch22/halve_tiling.cpp"
FILES = {
    "lib/CMakeLists.txt": "",
    "lib/common/inc/shares.h": """#pragma once
constexpr long LEAST = 100;
long Share(long elements, long cores);
long Unwritten(long elements);
""",
    "lib/common/src/any_name.cpp": """#include "shares.h"
#include "arithmetic/rounding.h"
long Share(long elements, long cores) {
    const long share = base::CeilDiv(elements, cores);
    return share < LEAST ? LEAST : share;
}
""",
    "base/include/arithmetic/rounding.h": "namespace base { long CeilDiv(long a, long b); }\n",
    "base/src/rounding.cpp": "namespace base { long CeilDiv(long a, long b) "
    "{ return (a + b - 1) / b; } }\n",
    f"{OP}/op_host/halve_def.cpp": """#include "register/op_def_registry.h"
namespace ops {
struct Halve : OpDef {
    explicit Halve(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Halve);
}
""",
    TILING: """#include <array>
#include <dlfcn.h>
#include "register/op_impl_registry.h"
#include "shares.h"
constexpr long PARTS = 4;
constexpr long TILE = 4096 / PARTS;
constexpr int DEPTH = 2;
static_assert(DEPTH < 4, "too deep");
#define FAULT 0
struct Data { char flag; long share, tile, depth, calls, unset; };

static ge::graphStatus Tile(gert::TilingContext* context) {
    static long calls = 0;
    const long elements = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    if (FAULT == 1) *static_cast<volatile int*>(nullptr) = 1;
    if (FAULT == 2) for (volatile int i = 0;;) i = 1;
    if (FAULT == 3) exit(0);
    if (FAULT == 4) throw std::runtime_error("no luck");
    if (FAULT == 5) Unwritten(elements);
    if (FAULT == 6 && elements == 7) abort();
    if (FAULT == 7 && !dlopen("libclosed.so", RTLD_LAZY)) return context->SetBlockDim(1);
    if (FAULT == 8) delete[] new char[2L << 30];
    puts("what it prints is not a plan");
    delete new long(elements * 77);
    Data data;
    data.flag = 1;
    data.share = Share(elements, 8);
    data.tile = TILE;
    data.depth = sizeof(std::array<char, DEPTH>);
    data.calls = PARTS == 5 ? ++calls : 0;
    data.unset = (new Data)->tile + *new long;
    memcpy(context->GetTilingData<Data>(), &data, sizeof data);
    return context->SetBlockDim(1);
}
IMPL_OP_OPTILING(Halve).Tiling(Tile);
""",
    "halve.toml": f"""op = "{OP}"
include = ["base"]
soc = "ascend910b1"
workloads = [{{ shape = [7] }}, {{ shape = [8000] }}]
[constants]
PARTS.values = [0, 1, 4, 5, 8]
DEPTH.values = [2, 3, 4]
FAULT = {{ low = 0, high = 8 }}
LEAST.values = [100, 2000]
""",
}


@pytest.fixture
def space(folder):
    lay_out(FILES)
    return load_space(Path("halve.toml"))


def entries():
    return {entry.name for entry in cache.folder().iterdir()}


def test_plans_follow_constants_in_every_file_and_those_derived_from_them(space):
    rng = random.Random(0)
    for _ in range(20):
        parts, least = rng.randint(6, 5000), rng.randint(0, 3000)
        small, large = space.plan_fields((parts, 2, 0, least))
        assert (small["share"], large["share"]) == (max(least, 1), max(least, 1000))
        assert small["tile"] == 4096 // parts


def test_a_constant_that_must_be_known_to_the_compiler_is_rebuilt(space):
    plan = space.plan_fields((8, 3, 0, 100))[0]
    assert (plan["depth"], plan["tile"]) == (3, 512)
    failure = space.plans((4, 4, 0, 100))
    assert failure.kind == "build"
    assert f"{TILING}:8: static" in failure.cause and "too deep" in failure.cause


def test_a_source_that_holds_a_rule_plans_with_it_and_with_plain_values(folder):
    table = '[rule]\nby = "prod(shape)"\nexpression = "elements"\n'
    lay_out(FILES | {"halve.toml": FILES["halve.toml"] + table})
    rule = "LEAST=2000 up to 7, else 100"
    command_line("set", "lib/common/inc/shares.h", rule, "--expression", "elements")
    space = load_space(Path("halve.toml"))
    for parts, least, shares in (8, space.current[-1], [2000, 1000]), (8, 1500, [1500, 1500]):
        plans = space.plan_fields((parts, 2, 0, least))
        assert [(plan["share"], plan["tile"]) for plan in plans] == [(s, 512) for s in shares]


def test_memory_that_the_tiling_never_sets_is_zero(space):
    for plan in space.plan_fields(space.current):
        assert plan["tiling_data"].startswith("01" + "00" * 7) and plan["unset"] == 0


def test_no_state_carries_over_to_the_next_candidate(space):
    timed = space.op.with_timeout(space.workloads)
    first, second = timed.plan_batch([space.op_values((5, 2, 0, 100))] * 2, space.workloads)
    assert first == second and first[0] != first[1]


@pytest.mark.parametrize(
    ("candidate", "kind", "cause"),
    [
        ((0, 2, 0, 100), "crash", "its tiling divided by zero"),
        ((4, 2, 1, 100), "crash", "Segmentation fault"),
        ((4, 2, 2, 100), "timeout", "its tiling did not end within"),
        ((4, 2, 3, 100), "crash", "exited with status 0"),
        ((4, 2, 4, 100), "crash", "threw an exception: no luck"),
        ((4, 2, 5, 100), "unsupported", "its tiling needs Unwritten, which neither"),
        ((4, 2, 7, 100), "unsupported", "its tiling needs dlopen, to load libclosed.so"),
        ((4, 2, 8, 100), "crash", "bad_alloc"),
    ],
)
def test_a_fault_costs_that_candidate_alone(space, monkeypatch, candidate, kind, cause):
    monkeypatch.setattr(timeout, "_FIRST_SECONDS", 0.1)
    monkeypatch.setattr(timeout, "_MIN_SECONDS", 0.1)
    before = space.plans((8, 2, 0, 100))
    failure = space.plans(candidate)
    assert failure.kind == kind and cause in failure.cause
    assert space.plans((8, 2, 0, 100)) == before


def test_a_crash_costs_one_line_of_a_stream(space):
    lines = [{"input": {"shape": [n]}, "constants": {"FAULT": 6}} for n in (6, 7, 8)]
    stdin = "\n".join(map(json.dumps, lines))
    done = cli("plan", OP, "--include", "base", "--jsonl", stdin=stdin, status=2)
    assert ["error" in reply for reply in json_lines(done.stdout)] == [False, True, False]
    assert "line 2: its tiling crashed" in done.stderr


def test_a_stream_answers_a_line_before_the_next_is_written(space):
    command = [sys.executable, "-m", "tuner", "plan", OP, "--include", "base", "--jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), b'{"input": {"shape": [8000]}}\n{"inp')
        assert select.select([process.stdout], [], [], 120)[0]
        assert json.loads(process.stdout.readline())["share"] == 1000
        rest, _ = process.communicate(b'ut": {"shape": [1600]}}')
    assert json.loads(rest)["share"] == 200


def test_nothing_is_compiled_for_new_values_or_for_a_copy_elsewhere(space, monkeypatch):
    space.plan_fields((8, 2, 0, 2000))
    shutil.copytree("lib", "copy/lib")
    shutil.copytree("base", "copy/base")
    shutil.copy("halve.toml", "copy")
    monkeypatch.setattr(Compiler, "_run", lambda *_: pytest.fail("compiled"))
    copy = load_space(Path("copy/halve.toml"))
    assert copy.plan_fields((16, 2, 0, 333))[0]["share"] == 333


def test_an_edit_reaches_the_next_run_and_not_this_one(space):
    replace_text("base/src/rounding.cpp", "a + b - 1", "2 * a")
    assert space.plan_fields((8, 3, 0, 100))[1]["share"] == 1000
    assert load_space(Path("halve.toml")).plan_fields(space.current)[1]["share"] == 2000


def test_a_compile_error_is_one_message_with_the_file_and_the_line(folder):
    lay_out(FILES)
    replace_text(TILING, "data.tile = TILE;", "data.tile = context->Invented();")
    [message] = cli("tune", "halve.toml", status=2).stderr.splitlines()
    assert "halve.toml: op: " in message and f"{TILING}:28: " in message
    assert "Invented" in message


def test_a_missing_tree_is_named_by_what_it_lacks(folder):
    lay_out(FILES)
    with pytest.raises(
        tuner.InputError, match=r"any_name.cpp:2: arithmetic/rounding.h was not found"
    ):
        tuner.plan(OP, {"shape": [8]})


def test_a_cache_that_cannot_be_written_is_one_message(folder, monkeypatch):
    lay_out(FILES)
    monkeypatch.setenv("TUNER_CACHE_DIR", "halve.toml/cache")
    assert "TUNER_CACHE_DIR" in cli("plan", OP, "shape=8", status=1).stderr


def test_the_least_recently_used_entries_go_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNER_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_MAX_BYTES", 250)
    monkeypatch.setattr(cache, "_CHECK_SECONDS", 0)
    (tmp_path / "mine").mkdir()

    def add(name, age=None):
        entry = cache.entry(name, lambda folder: (folder / "built").write_bytes(bytes(100)))
        (entry / "built").chmod(0o700 if name == "program" else 0o600)
        for file in entry.iterdir() if age else ():
            os.utime(file, (10**9 - age,) * 2)
        return entry.name

    oldest, _ = add("oldest", age=2), add("old", age=1)
    assert add("oldest") == oldest
    new = add("new")
    assert entries() - {".checked"} == {"mine", oldest, new}

    shutil.rmtree(tmp_path / new)
    add("oldest", age=2), add("program", age=1), add("new")
    assert entries() - {".checked"} == {"mine", oldest, new}
