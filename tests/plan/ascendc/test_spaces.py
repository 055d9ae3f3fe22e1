"""A space over an operator: its chips, its generated workloads, and the safety of its plans."""

import shutil
from pathlib import Path

import pytest

import tuner
from tests.plan.cpp.test_includes import lay_out
from tests.support import ROOT, cli, json_lines, replace_text
from tuner.plan.ascendc.records import Count, Platform, Violation
from tuner.plan.ascendc.safety import unsafe
from tuner.records import Work, socs_of
from tuner.space.fit import fit
from tuner.space.load import load_space

TILING = """#include "register/op_impl_registry.h"
constexpr int CORES = %d;
static ge::graphStatus Tile(gert::TilingContext* context) {
    if (context->GetInputShape(0)->GetStorageShape().GetDimNum() != 3) return ge::GRAPH_FAILED;
    return context->SetBlockDim(CORES);
}
IMPL_OP_OPTILING(Twice).Tiling(Tile);
"""
FILES = {
    "twice/op_host/twice_def.cpp": """#include "register/op_def_registry.h"
namespace ops {
struct Twice : OpDef {
    explicit Twice(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        OpAICoreConfig wider;
        wider.Input("x").DataType({ge::DT_FLOAT, ge::DT_BF16}).FormatList({ge::FORMAT_ND});
        wider.Output("y").DataType({ge::DT_FLOAT, ge::DT_BF16}).FormatList({ge::FORMAT_ND});
        AICore().AddConfig("ascend910b").AddConfig("ascend310p").AddConfig("newchip");
        AICore().AddConfig("ascend950", wider);
    }
};
OP_ADD(Twice);
}
""",
    "twice/op_host/arch22/twice_tiling.cpp": TILING % 22,
    "twice/op_host/arch35/twice_tiling.cpp": TILING % 35,
}
BOTH = '[{ shape = [1, 2, 3], dtype = "float32" }, { shape = [1, 2, 3], dtype = "bfloat16" }]'
OF_950 = 'constants.CORES = { values = [1], file = "twice/op_host/arch35/twice_tiling.cpp" }'


def space_of(*lines):
    lay_out({**FILES, "twice.toml": "\n".join(['op = "twice"', *lines])})
    return load_space(Path("twice.toml"))


def test_with_no_soc_every_registered_chip_is_planned_by_its_own_architecture(folder):
    space = space_of(f"workloads = {BOTH}", OF_950)
    blocks = [plan["block_dim"] for plan in space.plan_fields((1,))]
    found = {
        (w.soc[6:10], w.fields["dtype"], n) for w, n in zip(space.workloads, blocks, strict=True)
    }
    assert found == {
        ("910b", "float32", 22),
        ("310p", "float32", 22),
        ("950p", "float32", 1),
        ("950p", "bfloat16", 1),
    }
    assert {w.platform["vector_cores"] for w in space.workloads} == {7, 8, 40, 48, 56, 64, 72}
    warnings = "\n".join(space.warnings)
    assert "no SoC of newchip is known" in warnings and "leaves out ascend310p" in warnings
    assert not any("310p" in soc for soc in socs_of(fit(space, "model", False).workloads))


def test_a_constant_that_each_architecture_defines_needs_a_file_or_a_soc(folder):
    lines = "workloads = [{ shape = [1, 2, 3] }]", "constants.CORES.values = [1]"
    with pytest.raises(tuner.InputError, match=r"constants.CORES: .*arch22.* and in .*arch35"):
        space_of(*lines)
    assert space_of('soc = "ascend950pr_9589"', *lines).current == (35,)
    with pytest.raises(tuner.InputError, match="unknown constant 'CORE'; did you mean 'CORES'"):
        tuner.plan("twice", {"shape": [1, 2, 3]}, constants={"CORE": 1})


def test_generated_workloads_have_a_rank_that_the_tiling_takes(folder):
    space = space_of('soc = "ascend950pr_9589"', 'workloads = "auto"', OF_950)
    assert {len(w.fields["shape"]) for w in space.workloads} == {3}
    assert {w.fields["dtype"] for w in space.workloads} == {"float32", "bfloat16"}
    sizes = sorted(w.size for w in space.workloads)
    assert sizes[0] == 1 and 4 * sizes[-1] >= space.workloads[0].platform["l2_mib"] << 20
    assert sum(w.holdout for w in space.workloads) == 4


def test_each_family_of_chips_gets_generated_workloads_of_its_own(folder):
    space_of('soc = ["ascend910b1", "ascend950pr_9589"]', OF_950)
    replace_text("twice/op_host/arch22/twice_tiling.cpp", "!= 3", "!= 4")
    space = load_space(Path("twice.toml"))
    ranks = {(w.soc, len(w.fields["shape"])) for w in space.workloads}
    assert ranks == {("ascend910b1", 4), ("ascend950pr_9589", 3)}


def test_an_operator_with_no_counted_kernel_has_plans_and_no_modelled_time(folder):
    space_of('soc = "ascend950pr_9589"', f"workloads = {BOTH}", OF_950)
    [plan] = json_lines(cli("plan", "twice", "shape=1,2,3", "--cost", "--json").stdout)
    assert plan["block_dim"] == 22 and plan["safe"] is None and "time_us" not in plan
    assert "no source in op_kernel/" in plan["uncounted"]
    message = cli("tune", "twice.toml", status=1).stderr
    assert "it has no modelled time, as no source in op_kernel/" in message


def test_it_is_tuned_by_a_command_with_a_warning_that_safety_is_unchecked(folder):
    run = "echo time_us=$(sed -n 's/.*CORES = \\\\(.*\\\\);/\\\\1/p' twice/op_host/arch35/*.cpp)"
    space_of('soc = "ascend950pr_9589"', f"workloads = {BOTH}", OF_950, f'command.run = "{run}"')
    [verdict] = tuner.tune("twice.toml", workers=0, apply=True)
    assert (verdict.verdict, verdict.evidence) == ("improved", "measured")
    assert any(
        "no plan is checked for safety, as no source" in warning for warning in verdict.warnings
    )
    assert Path("twice/op_host/arch35/twice_tiling.cpp").read_text() == TILING % 1
    assert "twice: ok" in cli("check", "twice.toml").stdout


def test_a_plan_that_skips_elements_is_unsafe_however_fast(folder):
    shutil.copytree(ROOT / "ops/lerp_clamp", "op")
    tiling = "op/op_host/lerp_clamp_tiling.cpp"
    replace_text(
        tiling, "struct LerpClampCompileInfo", "const int SPARED = 0;\nstruct LerpClampCompileInfo"
    )
    replace_text(tiling, "(cores));", "(cores - SPARED));")
    workload = {"shape": [1 << 20], "dtype": "float32"}
    whole, short = (tuner.plan("op", workload, constants={"SPARED": n}) for n in (0, 1))
    assert whole.unsafe is None and "bytes of y, and the current plan 4,194,304" in short.unsafe


def test_current_plans_that_miss_their_output_are_not_passed_in_silence(folder):
    shutil.copytree(ROOT / "ops/lerp_clamp", "op")
    tiling = "op/op_host/lerp_clamp_tiling.cpp"
    replace_text(tiling, "Split(shape.GetShapeSize(),", "Split(shape.GetShapeSize() / 8 * 8,")
    done = cli("plan", "op", "shape=1001", "dtype=float32")
    assert "its kernel writes only 4,000 of the 4,004 bytes of y" in done.stderr
    nothing = tuner.plan("op", {"shape": [7]}, cost=True)
    assert nothing.modelled_us is None and "writes nothing" in nothing.uncounted
    Path("s.toml").write_text('op = "op"\nconstants.TILE_BYTES.values = [4096]')
    sizes = {int(workload.size) for workload in load_space(Path("s.toml")).workloads}
    assert {size % 8 for size in sizes} == {0} and len(sizes) > 4


PLATFORM = Platform("ascend910b", "a2", 40, 20, 196352, 0)


def count(kind=None, excess=0, writes=True, written=(64, "a"), **work):
    violations = (Violation(kind, "x", excess, writes, "why"),) if kind else ()
    return Count(Work(**{"cores": 1} | work), violations, {"y": written}, ())


@pytest.mark.parametrize(
    ("candidate", "current", "is_safe"),
    [
        (count("ub", 256), count("ub", 256), True),
        (count("ub", 96), count("ub", 256), True),
        (count("ub", 288), count("ub", 256), False),
        (count("ub", 32), count(), False),
        (count("ub", 50000), count("ub", 50000), False),
        (count("tensor", 28), count("tensor", 28), True),
        (count("tensor", 28), count("tensor", 28, writes=False), False),
        (count("tensor", 4096), count("tensor", 4096), False),
        (count("tensor", 4096, writes=False), count("tensor", 4096, writes=False), True),
        (count("alignment"), count("alignment"), False),
        (count("buffer", 4096), None, False),
        (count(written=(64, "b")), count(), False),
        (count(written=(32, "a")), count(), False),
        (count(cores=41), count(), True),
        (count(cores=41, syncs=1), count(), False),
    ],
)
def test_a_candidate_may_overrun_only_as_little_as_current_does(candidate, current, is_safe):
    assert (unsafe(candidate, current, PLATFORM) is None) == is_safe


@pytest.mark.slow
def test_floats_bools_choices_and_bare_literals_are_compiled_in(folder):
    kinds = "enum Split { kOne = 1, kTwo };\nconstexpr Split SPLIT = kOne;\n"
    kinds += "constexpr float SHARE = 0.5f;\nconstexpr bool SPARE = false;\nconstexpr int CORES"
    tiling = (TILING % 8).replace("constexpr int CORES", kinds)
    tiling = tiling.replace("(CORES)", "(CORES * SHARE * SPLIT + SPARE + 1)")
    lay_out(FILES | {"twice/op_host/arch22/twice_tiling.cpp": tiling})
    Path("s.toml").write_text(
        """
        op = "twice"
        soc = "ascend910b4"
        workloads = [{ shape = [1, 2, 3], dtype = "float32" }]
        constants.CORES.values = [8, 12]
        constants.SHARE.values = [0.5, 0.75]
        constants.SPARE.values = [false, true]
        constants.SPLIT.values = ["kOne", "kTwo"]
        [constants.MORE]
        file = "twice/op_host/arch22/twice_tiling.cpp"
        at = "+ {})"
        values = [4]
        """
    )
    space = load_space(Path("s.toml"))
    for candidate, blocks in [(space.current, 5), ((12, 0.75, True, "kTwo", 4), 23)]:
        [plan] = space.plan_fields(candidate)
        assert plan["block_dim"] == blocks
