from pathlib import Path
from statistics import median

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import shared
from tuner import InputError
from tuner.ascend import names, pipes, profiles
from tuner.ascend.launch import Launch
from tuner.ascend.profiles import parse_launches, parse_tensors

HASH = "0123456789abcdef" * 2
SUMMARY = "Device_id,Op Name,Task Start Time(us),Task Duration(us)\n"


def parsed(text):
    return parse_launches(Path("t.csv"), text)


def sample(name):
    file = shared("ascend/samples") / f"{name}.csv"
    return parse_launches(file, profiles.read_text(file))


def write(file, text):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text)


def times(folder):
    return [launch.duration_us for launch in profiles.read_folder(folder)]


def test_a_310p_table_with_the_manuals_spelling():
    [launch] = parsed(
        "Op Name,Op Type,Task Duration(us),Block Dim,Device ID,PID,Current Freq,Rated Freq,\n"
        "k,vector,1.5,8,0,NA,1007,1060,\n"
    )
    assert launch == Launch(
        "k", 1.5, core="vector", blocks=8, device=0, mhz=1007, rated_mhz=1060, place="t.csv:2"
    )
    assert launch.throttled and not launch._replace(mhz=1008).throttled


@settings(max_examples=25)
@given(st.permutations(range(6)), st.booleans())
def test_columns_are_found_by_name(order, renamed):
    header = ["Op Name", "OP Type", "Task Duration(us)", "Block Dim", "Input Shapes", "Device_id"]
    if renamed:
        header[:4] = ["Name", "Type", "Duration(us)", "Block Num"]
    rows = header, ["n", "T", '"2.5\t"', "7", '"""3,4;"""', "1"]
    [launch] = parsed("\r\n".join(",".join(row[n] for n in order) for row in rows))
    assert launch[:7] == ("n", 2.5, "T", None, 7, None, 1)
    assert launch.inputs == (((3, 4), None), ((), None))


@settings(max_examples=40)
@given(st.lists(st.lists(st.integers(-1, 2**40), max_size=4).map(tuple), min_size=1, max_size=5))
def test_shapes_read_back(shapes):
    cell = '"' + ";".join(",".join(map(str, shape)) for shape in shapes) + '"'
    tensors = parse_tensors(cell, ";".join(["DT_BF16"] * len(shapes)))
    assert tensors == tuple((shape, "bfloat16") for shape in shapes)


def test_a_row_with_unreadable_shapes_keeps_its_time():
    launches = parsed(
        "Op Name,Task Duration(ns),Input Shapes,Input Data Types\n"
        "a,2000,4x4,FLOAT\nb,3000,4;4,FLOAT\nc,N/A,N/A,N/A\n"
    )
    assert [(launch.duration_us, launch.inputs, launch.unreadable) for launch in launches] == [
        (2, (), "'4x4' is not a list of shapes"),
        (3, (), "it has 2 shapes and 1 data types"),
        (0, (), None),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Op Name,Task Duration(us)\nk,1\nk,fast", r"t.csv:3: Task Duration\(us\): 'fast' is not"),
        ("Op Name,Task Duration(us),Block Dim\nk,1,2.5", "t.csv:2: Block Dim: '2.5' is not an"),
        ("Task Duration(us)\n1", "no column Op Name"),
        ("Name,Size(KB),Duration(us)\naten::empty,1,2", "it lists no launches"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        parsed(text)


def test_slices_are_put_in_order_of_start(folder):
    write("p/op_summary_slice_10_1.csv", f"{SUMMARY}0,k,50,5\n0,k,20,2\n")
    write("p/op_summary_slice_2_1.csv", f"{SUMMARY}0,k,10,1\n0,k,30,3\n")
    write("p/op_statistic_1.csv", "OP Type,Count\nk,4\n")
    assert times(folder) == [1, 2, 3, 5]


def test_a_launch_that_two_tables_hold_counts_once(folder):
    write("ASCEND_PROFILER_OUTPUT/kernel_details.csv", "Name,Start Time(us),Duration(us)\nk,10,1")
    write("PROF_1/op_summary_1.csv", f"{SUMMARY}0,k,10,1\n0,k,20,2\n")
    write("PROF_1/op_summary_2.csv", f"{SUMMARY}0,k,10,1\n0,k,20,2\n")
    write("PROF_2/op_summary_1.csv", f"{SUMMARY}1,k,20,2\n")  # another device's own
    assert times(folder) == [1, 2, 2]


OTHERS = [
    Launch("aclnnMulAdd_CastAiCore_Cast", 1),
    Launch("aclnnMulAdd_AddAiCore_Add", 1),
    Launch("MulAdd_1/cast", 1, op_type="Cast"),
    Launch(f"Fill_{HASH}_high_performance_2", 1),
    Launch(f"FusedMulAdd_{HASH}_high_performance_2", 1),
    Launch(f"MulAddV2_{HASH}_high_performance_2", 1),
    Launch("aclnnMulAddN_MulAddNAiCore_MulAddN", 1),
    Launch("MulAddRelu", 1, op_type="MulAddRelu"),
]


@pytest.mark.parametrize(
    "own",
    [
        Launch("aclnnMulAdd_MulAddAiCore_MulAdd", 1),
        Launch(f"MulAdd_{HASH}_high_performance_0_mix_aic", 1),
        Launch("layer3/gate", 1, op_type="MulAdd"),
        Launch("Default/net/MulAdd-op12", 1),
        Launch("mul_add_0_mix_aic", 1),
        Launch("mul_add_kernel", 1),
        Launch("MulAddF16Kernel", 1),
        Launch("MulAdd_ND_FP16_1", 1),
    ],
    ids=lambda path: path.name,
)
def test_a_kernel_is_picked_under_any_style_of_name(own):
    assert names.pick("MulAdd", [*OTHERS, own, own]) == [own, own]
    assert names.pick(own.name, [*OTHERS, own]) == [own]
    assert not names.pick("MulAdd", OTHERS)


def test_a_pattern_may_take_a_longer_name_but_never_two_operators():
    assert names.pick("nothing|MulAddR*", OTHERS) == OTHERS[-1:]
    with pytest.raises(names.Ambiguous, match="MulAddN, MulAddRelu, MulAddV2"):
        names.pick("MulAdd*", OTHERS[3:])


def test_pipes_of_a_mixed_kernel():
    text = (
        "block_id,sub_block_id,aiv_time(us),aic_time(us),aic_cube_ratio,aiv_scalar_ratio,\n"
        "0,cube0,NA,9.5,0.5,NA,\n0,vector0,8,NA,NA,0.5,\n0,vector1,7,NA,NA,1,\n"
    )
    cores = pipes.parse_pipes(Path("p.csv"), text)
    assert pipes.is_pipe_table(text) and [core.time_us for core in cores] == [9.5, 8, 7]
    assert [*pipes.busiest(cores).items()] == [("aiv_scalar", 0.75), ("aic_cube", 0.5)]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("vector", ("clamped_swiglu_kernel", 2.899942, "vector", 2, None, 4, 18578, 1800)),
        ("mix", ("biu_cube_matmul_kernel_mix_aic", 160.160004, "mix", 24, 48, 3, None, 1800)),
        ("freq_na", ("Cummin_kernel", 724.960022, "vector", 4, None, 0, 394854, None)),
        ("low_freq", ("topk_custom_0", 23.16, "vector", 1, None, 5, 1252295, 800)),
    ],
)
def test_real_basic_info(name, answer):
    [launch] = sample(f"OpBasicInfo_{name}")
    assert (*launch[:2], *launch[3:9]) == answer
    assert (launch.op_type, launch.rated_mhz) == (None, 1800)
    assert bool(launch.throttled) == (name == "low_freq")


def test_real_tree_of_launches():
    launches = profiles.read_folder(shared("ascend/samples/multi_launch"))
    assert [launch.duration_us for launch in launches] == [40.68, 28.639999, 28.360001]
    assert {(e.core, e.blocks, e.mix_blocks, e.device) for e in launches} == {("mix", 24, 48, 0)}
    assert names.pick("tilelang_ascend", launches) == launches


def test_real_op_summaries():
    [plain] = sample("op_summary_cann852")
    assert (plain.name, plain.core) == ("biu_native_vector_kernel", "AI_VECTOR_CORE")
    assert (plain.duration_us, plain.blocks, plain.device, plain.inputs) == (181.14, 48, 3, ())

    [shaped] = sample("op_summary_2024_shapes")
    assert (*shaped[:2], shaped.blocks, shaped.device) == ("Addcmul", 18.542, 1, 0)
    assert shaped.inputs == (((8, 2048), "float16"),) * 3 + (((1,), "float16"),)

    launches = names.pick("Mul", sample("op_summary_block_num_na"))
    us = [launch.duration_us for launch in launches]
    assert (len(us), us[0], min(us), median(us), sum(us)) == pytest.approx(
        (20, 9, 2.58, 2.84, 63.742)
    )
    assert {(e.op_type, e.blocks, e.device) for e in launches} == {(None, None, 0)}


def test_real_kernel_details():
    launches = sample("kernel_details_level0")
    assert launches[0][:2] == ("trans_TransData_0", 50.621)
    assert max(launches, key=lambda launch: launch.duration_us)[:2] == ("Conv2D1", 315.746)
    assert sum(launch.duration_us for launch in launches) == pytest.approx(654.671)
    assert {(launch.device, launch.blocks) for launch in launches} == {(None, None)}

    launches = sample("kernel_details_full")
    assert {(launch.device, launch.unreadable) for launch in launches} == {(4, None)}
    assert sum(launch.duration_us for launch in launches) == pytest.approx(73856.02)
    assert [launch.duration_us for launch in launches if launch.communication] == [71424.68]
    norms = [(launch.duration_us, launch.blocks) for launch in names.pick("RmsNorm", launches)]
    assert norms == [(56.22, 40), (45.62, 40), (25.68, 40)]
    [matmul] = names.pick("MatMulV3", launches)
    assert (matmul.duration_us, matmul.blocks) == (170.08, 20)
    assert matmul.inputs == (((4096, 1024), "bfloat16"),) * 2


def test_real_pipes():
    file = shared("ascend/samples/PipeUtilization_vector.csv")
    cores = pipes.parse_pipes(file, profiles.read_text(file))
    assert [(core.block, core.sub_block) for core in cores] == [(n, "vector0") for n in "0123"]
    assert [core.time_us for core in cores] == [724.386658, 722.371643, 723.416138, 712.321655]
    shares = [(pipe, round(share, 2)) for pipe, share in pipes.busiest(cores).items()]
    assert shares[:2] == [("aiv_scalar", 0.61), ("aiv_mte3", 0.35)]
    assert not [pipe for pipe, _ in shares if pipe.startswith("aic")]
