"""The plan that a run shows against the host's: who is blamed, and what that costs."""

import random
import re
import struct
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import needs, write
from tests.support import (
    LERP_HEADER,
    LERP_TILING,
    add_lerp_clamp,
    replace_text,
    samples_of,
    trials_of,
    tune,
)
from tests.toolchain import stand_ins
from tuner.backends.npu.proof import DevicePlan, Proof
from tuner.measure.executor import Executor
from tuner.measure.scratch import scratch_folder
from tuner.plan.tiling_bytes import packed
from tuner.records import Timing
from tuner.session.diagnosis.findings import Notes
from tuner.session.diagnosis.real_run import real_run
from tuner.session.load import load_problem
from tuner.session.settings import Settings
from tuner.space.load import load_space

TILING = """from typing import NamedTuple
TILE = 2
class Workload(NamedTuple):
    n: int
class Platform(NamedTuple):
    vector_cores: int
class Plan(NamedTuple):
    tile: int
    n: int
    block_dim: int = 4
    tiling_key: int = 2**64 - 2
def plan(workload, platform):
    return Plan(min(TILE, workload.n), workload.n)
"""
KERNEL = """from tuner import Work
INTERFACE = 1
TILING_DATA = {"tile": "int8_t", "n": "int16_t"}
def unsafe(plan, workload, platform):
    return None
def work(plan, workload, platform):
    return Work(4, 4)
"""
# The byte between the two members and those after them are padding, which is never the same.
RUN = """tile=$(cat built) n=$1 blocks=4 key=-2
[ $tile -le $n ] || tile=$n
time=$((100 - 10 * tile))
{quirk}
echo "plan=block_dim=$blocks tiling_key=$key $(
    printf 'tiling_data=%02x%02x%02x00%02x' $tile $(($$ % 256)) $n $(($$ % 251)))"
echo time_us=$time
"""


@pytest.fixture(autouse=True)
def machine(folder, monkeypatch):
    stand_ins.install(monkeypatch, soc="ascend910b2")


def space(quirk="", values=(2, 4), npu="", host="op_host"):
    """A larger tile is faster. With n = 1, all candidates have one plan."""
    write({"tiling.py": TILING, "kernel.py": KERNEL}, "op")
    header = "constexpr int TILE = 2;\nint tile() { return TILE; }\n"
    write({f"{host}/tile.h": header, "run.sh": RUN.format(quirk=quirk)}, "repo")
    Path("scale.toml").write_text(
        f"""op = "op"\nsoc = "ascend910b2"\nbackend = "npu"\nworkloads = [{{n = 1}}, {{n = 9}}]
[constants.TILE]\nvalues = {list(values)}\ntwins = [{{ file = "repo/{host}/tile.h" }}]
[command]\nsource = "repo"\nrun = "sh run.sh {{n}}"
build = "sed -n 's/.*TILE = \\\\(.*\\\\);/\\\\1/p' {host}/tile.h >built"
[npu]\ntimer = "program"\n{npu}"""
    )
    return Path("scale.toml")


def error_of(file, **settings):
    with pytest.raises(tuner.TunerError) as raised:
        tune(file, **settings)
    assert not [*Path().rglob("wrong.json")]
    return str(raised.value)


def runs_on(verdict, workload):
    own = (each for each in samples_of(verdict) if each["stage"] == "confirmation")
    return sum(each["workload"] == workload and not each.get("control") for each in own)


@pytest.mark.parametrize(("host", "once"), [("op_host", True), ("op_kernel", False)])
def test_an_unchanged_plan_is_timed_once_unless_the_kernel_may_read_the_constant(host, once):
    verdict = tune(space(host=host))
    assert (verdict.verdict, verdict.chosen, verdict.warnings) == ("improved", {"TILE": 4}, ())
    assert (runs_on(verdict, 0) == 2) == once and runs_on(verdict, 1) > 2


@pytest.mark.parametrize("values", [(2, 3), range(2, 10)])
def test_a_built_in_operator_with_currents_plan_ends_the_run(values):
    error = error_of(space("[ $n = 1 ] || tile=2", values))
    assert "n=9: it ran with tile = 2, and its plan has" in error
    assert "the built-in operator ran" in error and "stand-in" not in error


@pytest.mark.parametrize(("tile", "settings"), [(4, {"allow_failing_current": True}), (7, {})])
def test_so_does_one_with_a_candidates_plan_or_with_none_of_ours(tile, settings):
    error = error_of(space(f"[ $n = 1 ] || tile={tile}"), **settings)
    assert f"the current constants: n=9: it ran with tile = {tile}, and its plan has 2" in error
    assert "the built-in operator ran" in error and "stand-in" not in error


@pytest.mark.parametrize(
    ("quirk", "difference"),
    [
        ("[ $n = 1 ] || n=8", "with n = 8, and its plan has 9"),
        ("[ $n = 1 ] || key=0x10", f"with the tiling key 16, and its plan has {2**64 - 2}"),
        ("[ $tile -le 2 ] || blocks=5", "on 5 blocks, and its plan has 4"),
    ],
)
def test_a_plan_that_follows_the_candidate_but_differs_blames_the_stand_in(quirk, difference):
    error = error_of(space(quirk))
    assert difference in error and "our stand-in" in error and "built-in" not in error


@pytest.mark.parametrize(
    ("quirk", "culprit"),
    [("[ $n = 1 ] || tile=7", "the built-in operator"), ("[ $n = 1 ] || n=8", "our stand-in")],
)
def test_where_one_run_times_all_the_workload_that_differs_tells(quirk, culprit):
    file = space(quirk)
    replace_text(file, "{n = 1}, {n = 9}", '{n = 1, name = "1"}, {n = 9, name = "9"}')
    pattern = r"'(?P<workload>\d) plan=(?P<plan>.*) time_us=(?P<time_us>\d+)'"
    run = "'for n in 1 9; do echo $n $(sh run.sh $n); done'"
    replace_text(file, '"sh run.sh {n}"', f"{run}\npattern = {pattern}")
    assert f"so {culprit}" in error_of(file)


@pytest.mark.parametrize(
    ("quirk", "culprit"), [("tile=7", "the built-in operator"), ("n=8", "our stand-in")]
)
def test_doctor_says_whose_fault_a_mismatch_is(quirk, culprit):
    with Executor() as executor, scratch_folder() as kept:
        problem = load_problem(space(quirk), Settings(workers=0), executor)
        found = real_run(problem, executor, None, kept, notes := Notes())
    assert found.status == "failed" and f"so {culprit}" in found.detail
    assert f"so {culprit}" in notes.runs[0].failure


def test_once_a_changed_plan_has_run_a_mismatch_costs_one_candidate_for_one_run():
    verdict = tune(space("[ $tile != 4 ] || n=8", (2, 3, 4)), sampler="grid")
    assert (verdict.verdict, verdict.chosen) == ("improved", {"TILE": 3})
    assert "n = 8, and its plan has 9: our stand-in" in trials_of(verdict)[-1]["cause"]
    assert not [*Path().rglob("wrong.json")]


def test_check_blocks_leaves_the_key_and_the_bytes_checked():
    error = error_of(space("blocks=5 key=1", npu="check_blocks = false"))
    assert "tiling key 1," in error and "5 blocks" not in error


@pytest.mark.parametrize(
    ("quirk", "npu"), [("key=1", "check_plan = false"), ("echo time_us=$time; exit", "")]
)
def test_a_run_that_proves_nothing_says_so(quirk, npu):
    [warning] = tune(space(f"time=50; {quirk}", npu=npu)).warnings
    assert "nothing proves that the candidates' builds ran" in warning


def test_a_plan_without_its_bytes_never_passes_for_an_unchanged_one():
    quirk = "echo plan=block_dim=4 tiling_key=-2 tiling_data=unknown; echo time_us=$time; exit"
    assert runs_on(tune(space(quirk)), 0) > 2


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("[]", "should give each field's C type"),
        ('{"n": "long"}', "n: 'long' is no type such as"),
        ('{"rows": "float"}', "the plan has no field rows"),
        ('{"n": "float[2]"}', "n is 1, which is no float[2]"),
    ],
)
def test_a_bad_layout_is_named(layout, message):
    file = space()
    Path("op/kernel.py").write_text(f"{KERNEL}TILING_DATA = {layout}\n")
    assert f"kernel.py: TILING_DATA: {message}" in error_of(file)


@pytest.mark.parametrize("seed", range(8))
def test_a_ports_bytes_are_a_c_structure_in_which_each_set_byte_counts(seed):
    rng = random.Random(seed)
    types = {"b": "int8_t", "H": "uint16_t", "i": "int32_t", "q": "int64_t"}
    letters = rng.choices([*types], k=6)
    fields = {f"f{n}": rng.randrange(-99 * (c != "H"), 99) for n, c in enumerate(letters)}
    own = packed({name: types[c] for name, c in zip(fields, letters, strict=True)}, fields)
    assert own.data == struct.pack("".join(letters), *fields.values())
    for at in range(len(own.data)):
        other = bytearray(own.data + b"more")
        other[at] ^= 1
        names = [each.name for each in own.scalars if at in each.span]
        assert (own.difference(bytes(other)) or [""])[0].partition(" ")[0] == "".join(names)
    assert own.difference(own.data[:3]) == ("3 bytes of tiling data", len(own.data))


@needs("g++")
@pytest.mark.slow
@pytest.mark.parametrize("where", ["buffer", "stack"])
def test_bytes_that_a_compiled_tiling_never_sets_are_not_compared(workspace, where):
    add_lerp_clamp()
    replace_text(LERP_HEADER, "float weight;", "float weight;\n int8_t unset;\n int64_t zero;")
    replace_text(LERP_TILING, "tiling{};", "tiling;\n    tiling.zero = 0;")
    if where == "buffer":
        copy = "const auto t = \\1; tiling->zero = 0; std::memcpy(tiling, &t, 24);"
        LERP_TILING.write_text(re.sub(r"\*tiling = (Split.*);", copy, LERP_TILING.read_text()))
    own = load_space(Path("search_spaces/lerp_clamp.toml"))
    [plan] = own.tilings(own.current, [2])

    def outcome(at):
        data = bytearray.fromhex(plan.fields["tiling_data"])
        data[at] ^= 0x80
        seen = DevicePlan(plan.fields["block_dim"], plan.fields["tiling_key"], bytes(data))
        return Proof(own, own.current, own.workloads[2], {}).of(Timing((1,)), seen, ())

    assert len({outcome(at).plan for at in range(24, 32)}) == 1
    assert outcome(32).cause == "it ran with zero = 128, and its plan has 0"
    assert outcome(23).cause == "it ran with weight = -0.5, and its plan has 0.5"
