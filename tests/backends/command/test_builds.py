"""How often candidates are built, where, and with what around them."""

import shutil
from collections import Counter
from pathlib import Path

from tests.backends.command.project import (
    BUILD,
    FASTER,
    READ_TILE,
    checks,
    notes,
    noting,
    space,
    state,
    tuned,
    write,
)
from tests.support import DATA, python

THREE = {"workloads": [{"n": n} for n in range(3)]}


def test_the_search_builds_once_a_candidate_in_used_copies_and_confirmation_afresh():
    note = noting("$(cat built) $(cat before)")
    space(range(1, 9), top=THREE, build=f"echo $(cat built) > before; {BUILD}; {note}")
    assert tuned("--sampler", "grid").chosen == {"TILE": 8}
    builds = [*map(str.split, notes())]
    search, clean = builds[:8], builds[8:]
    assert sorted(tile for tile, *_ in search) == [*"12345678"]
    assert sum(not earlier for _, *earlier in search) <= 3
    assert sorted(clean) == [["1"]] * 3 + [["8"]] * 3


def test_a_build_installs_into_an_empty_prefix_of_its_own_and_frees_the_copy():
    note = noting("$PWD")
    build = f'[ -z "$(ls -A "$TUNER_PREFIX")" ] && {READ_TILE} > "$TUNER_PREFIX/built" && {note}'
    space(range(1, 6), top=THREE, build=build, run=f'cd "$TUNER_PREFIX"; {FASTER}')
    verdict = tuned("--sampler", "grid")
    assert (verdict.chosen, verdict.failures) == ({"TILE": 5}, [])
    assert list(Counter(notes()).values()) == [5] + [1] * 6
    assert not any(Path(copy).exists() for copy in notes())


def test_confirmation_frees_the_disk_of_the_searchs_copies_and_its_own():
    space(range(1, 5), test=noting("$(ls ../.. | grep -c copy-)"))
    assert tuned().test == "passed" and notes() == ["1"]


def test_a_prefix_that_links_into_the_copy_keeps_that_copy():
    build = f'{BUILD}; ln -s "$PWD/built" "$TUNER_PREFIX"'
    space(range(1, 5), top=THREE, build=build, run=f'cd "$TUNER_PREFIX"; {FASTER}')
    verdict = tuned("--sampler", "grid")
    assert (verdict.best, verdict.speedup) == ({"TILE": 4}, 4)


def test_a_build_that_was_ended_halfway_leaves_nothing_to_the_next(hang):
    build = f"[ ! -e half ] && {BUILD} && if grep -q 2 built; then touch half; {hang}; fi"
    space([1, 2, 3], build=build, build_timeout=900)
    verdict = tuned("--sampler", "grid")
    assert verdict.chosen == {"TILE": 3}
    assert [(each["kind"], each["cause"]) for each in verdict.failures] == [
        ("build", "it took over 900 s")
    ]


def test_a_run_has_a_device_and_a_build_has_none(monkeypatch):
    monkeypatch.setenv("TUNER_DEVICE", "7")
    run = "echo time_us=1; echo check=$(cat built) $TUNER_DEVICE ${TUNER_OP-none}"
    assert checks(space(build="echo ${TUNER_DEVICE-none} > built", run=run), 2) == ["none 0 none"]


def test_an_op_in_the_tree_is_run_from_the_patched_copy():
    shutil.copytree(DATA / "table_op", "tree/op", ignore=shutil.ignore_patterns("__pycache__"))
    top = {"op": "tree/op", "soc": "host-1", "workloads": [{"costs": [2, 1]}]}
    run = 'echo time_us=1; echo check=$(grep ^CHOICE "$TUNER_OP/tiling.py")'
    file = space(top=top | {"constants": {"CHOICE": {"values": [0, 1]}}}, build=None, run=run)
    before = state("tree")
    assert checks(file, 1) == ["CHOICE = 1"]
    assert state("tree") == before


def test_python_never_runs_the_bytecode_of_another_candidate(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write({"tile.py": "TILE = 1\n"})
    run = '"$TUNER_PYTHON" -Sc \'import tile; print(f"time_us=1\\ncheck={tile.TILE}")\''
    file = space(constant={"file": "tree/tile.py"}, build=None, run=run)
    assert checks(file, 2, 3, 1) == ["2", "3", "1"]


def test_on_the_cpu_nothing_overlaps_a_run_and_ray_is_never_imported():
    build, run = (
        f"{noting('in')}; {each}; sleep 0.01; {noting('out')}" for each in (BUILD, FASTER)
    )
    space(range(1, 5), build=build, run=run, test=build, devices=4)
    program = (
        "import sys, tuner\n"
        "[verdict] = tuner.tune('tile.toml', backend='cpu', workers=4)\n"
        "print(verdict.verdict, verdict.test, 'ray' in sys.modules)"
    )
    assert python(program).split() == ["improved", "passed", "False"]
    assert notes() == ["in", "out"] * (len(notes()) // 2)
