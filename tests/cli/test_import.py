import csv
import gzip
import io
import re
import shlex
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.manual import blocks
from tests.support import cli, json_lines, replace_text, shared, tune
from tuner.ascend.launch import Launch, Tensor
from tuner.cli.main import main
from tuner.timings.importing.target import KernelTarget
from tuner.timings.importing.workloads import sort_launches, workload_records, workloads_toml

HEADER = [
    *("Op Name", "Task Duration(us)", "Input Shapes", "Input Data Types"),
    *("Output Shapes", "Output Data Types", "Task Type"),
]


@pytest.fixture
def run(capfd):
    """The command in this process, which is quicker to start."""

    def run(*arguments, status=0):
        code = main(["import", *map(str, arguments)])
        out, err = capfd.readouterr()
        assert code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


def profile(*rows, file="op_summary.csv"):
    with Path(file).open("w", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([HEADER, *rows])
    return Path(file)


def ftrl(us, shape, dtype="FLOAT"):
    shapes = ";".join([shape] * 4 + [""] * 4)
    return ["aclnnApplyFtrl_ApplyFtrlAiCore_ApplyFtrl", us, f'"{shapes}"', ";".join([dtype] * 8)]


def workloads(done):
    return tomllib.loads(done.out)["workloads"]


def rows(done):
    return list(csv.DictReader(io.StringIO(done.out)))


def test_a_broken_row_is_left_out_by_its_line_and_full_width_letters_are_read(folder, run):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "Scale")
    lines = ["Name,Start Time(us),Duration(us),Input Shapes", "Scale,1,10,8", 'Scale,2,10,"8,']
    lines += ["Scale,3,1", f"{wide},4,30,8"]
    Path("k.csv").write_text("\n".join(lines), encoding="utf-8")
    done = run("k.csv", "--kernel", "Scale")
    assert [each["weight"] for each in workloads(done)] == [40]
    assert "k.csv:3: a quoted cell" in done.err and "k.csv:4: it has 3 cells" in done.err


def test_a_log_keeps_the_times_of_the_launches_that_did_not_fail(folder, run):
    def report(time):
        start = "[INFO] Start analyze kernel on device: 0\n[INFO] Operator Basic Information:\n\n"
        return f"{start}\tOp Name: k\n\tOp Type: vector\n\tTask Duration(us): {time}\n\n"

    ran = "[INFO] All task success.\n"
    lost = "[WARN] Profiling kernels result is: {} success, 1 failed\n"
    timeline = f"{ran}{lost.format(0)}{report(7)}[WARN] TimelineDetail data collection failed\n"
    partly = f"{ran}{report(2)}[ERROR] Analyzing kernel data failed\n{report(7)}{lost.format(1)}"
    for log in (timeline, partly):
        Path("op.log").write_text(log)
        assert [row["time_us"] for row in rows(run("op.log", "--timings"))] == ["7.0"]


def test_timings_are_of_calls(folder, run):
    def times(*launches, flags=(), status=0):
        file = profile(*([name, time, "8", "FLOAT"] for name, time in launches))
        done = run(file, "--timings", "--kernel=K", *flags, status=status)
        return done.err if status else [float(row["time_us"]) for row in rows(done)]

    assert times(*[("K", 110), ("K", 10)] * 3) == [120, 120]
    assert times(*[("K_1", 60), ("K_2", 60)] * 3) == [120, 120]
    assert times(*[("K_1", 60), ("Other", 5), ("K_2", 60)] * 3) == [60] * 5
    assert times(*[("K", 60)] * 6, flags=["--calls=3"]) == [120, 120]
    assert "which 4 calls cannot share" in times(*[("K", 60)] * 6, flags=["--calls=4"], status=2)


@pytest.mark.parametrize(
    ("now", "launches", "time", "outcome"),
    [(1, 2, 60, "kept"), (2, 3, 70, "kept"), (1, 2, 30, "improved"), (1, 1, 60, "improved")],
)
def test_a_replay_takes_more_equal_launches_for_no_gain(now, launches, time, outcome, folder, run):
    def imported(tile, count, us):
        file = profile(*(["K", us + n % 7 / 100, "8", "FLOAT"] for n in range(60 * count)))
        return run(file, "--timings", f"--set=TILE={tile}").out

    Path("t.csv").write_text(imported(1, now, 100) + imported(2, launches, time))
    Path("s.toml").write_text('replay = "t.csv"\nconstants.TILE = {values = [1, 2], current = 1}')
    verdict = tune("s.toml")
    assert verdict.verdict == outcome
    assert verdict.finalists == () or verdict.finalists[0].speedup == pytest.approx(
        100 * now / (launches * time), rel=0.01
    )
    assert any("more launches" in text for text in verdict.warnings) == (launches > now)


def test_the_list_says_what_to_type_next_and_that_works(workspace, run):
    file = profile(
        ftrl(10, "64"),
        ["Big", 60, "8", "FLOAT"],
        ftrl(30, "128"),
        ["hcom_allReduce_1", 900],
        ["Total", 1000],
        file="my profile.csv",
    )
    done = run(file)
    assert re.search(r"Big +60.0%.*\n +ApplyFtrl +40.0% .* apply_ftrl\n", done.out)
    assert "1 row (900.00 us), first at my profile.csv:5: communication" in done.err
    assert "my profile.csv:6: it names no kernel" in done.err
    first, second = (shlex.split(c, comments=True) for c in re.findall("tuner .*", done.out))
    assert len(workloads(run(*first[2:]))) == len(rows(run(*second[2:]))) == 2
    [top] = json_lines(run(file, "--json", "--top=1").out)
    assert (top["operator"], top["total_us"], top["share"]) == ("Big", 60, 0.6)


def test_workloads_are_merged_weighted_and_tunable_and_no_row_is_lost(workspace, run):
    file = profile(
        *(ftrl(2, "64,64"), ftrl(9, "4096", "DT_BF16"), ftrl(8, "64,64"), ftrl(1, "")),
        *(ftrl(5, "8", "DOUBLE"), ftrl(5, "16", "DOUBLE"), ftrl(0, "8"), ftrl(3, "8x8")),
        ["ApplyFtrl", 4, "N/A", "N/A"],
        ["aclnnApplyFtrl_CastAiCore_Cast", 50, '"7"', "FLOAT"],
    )
    done = run(file, "--op", "apply_ftrl")
    assert workloads(done) == [
        {"shape": [64, 64], "dtype": "float32", "weight": 10},
        {"shape": [4096], "dtype": "bfloat16", "weight": 9},
        {"shape": [], "dtype": "float32", "weight": 1},
    ]
    assert "2 rows (10.00 us), first at op_summary.csv:6: the op refuses it: dtype" in done.err
    for cause in (":8: it has no possible duration", "not a list of shapes", ":10: no shapes"):
        assert cause in done.err
    top = 'op = "ops/apply_ftrl"\nsoc = "ascend910b4"\n'
    Path("s.toml").write_text(f"{top}constants.MIN_ELEM_PER_CORE.values = [512, 1024]\n{done.out}")
    assert [each.workload.weight for each in tune("s.toml").comparisons] == [10, 9, 1]

    done = run(file, "--op", "apply_ftrl", "--top", "1", "--json")
    assert [each["launches"] for each in json_lines(done.out)] == [2]
    assert "2 rows (10.00 us), first at op_summary.csv:3: not in the top 1" in done.err


def test_the_other_shipped_ops_read_their_rows(workspace, run):
    file = profile(
        ["Bincount", 3, "900;1;0", "INT32;INT32;FLOAT", "50", "FLOAT"],
        ["Bincount", 2, "900;;900", "INT32;INT32;INT64", "70", "INT64"],
        ["Bincount", 1, "900;1;", "INT32;INT32;DT_UNDEFINED", "50", "FLOAT"],
        ["Bincount", 9, "900;1;900", "INT32;INT32;FLOAT", "50", "FLOAT", "AI_CPU"],
        ["SdotF32Kernel", 4, "1000;1000", "FLOAT;FLOAT"],
        ["MulAdd", 5, "1,8,64;1,8,64;1,1,64", "FLOAT16;FLOAT16;FLOAT16"],
        ["MulAdd", 6, "1,8,9000;1,8,9000;1,1,9000", "FLOAT16;FLOAT16;FLOAT16"],
    )
    done, usual = run(file, "--op=bincount", "--field=deterministic=true"), {"array_shape": [900]}
    usual |= {"deterministic": True}
    assert workloads(done) == [
        usual | {"size": 50, "dtype": "float32", "weight": 4},
        usual | {"size": 70, "dtype": "int64", "weights_shape": [900], "weight": 2},
    ]
    assert "AI CPU" in done.err
    assert workloads(run(file, "--op=sdot")) == [{"n": 1000, "weight": 4}]
    done = run(file, "--op=mul_add")
    assert workloads(done) == [{"shape": [1, 8, 64], "dtype": "float16", "weight": 5}]
    assert "its plan is unsafe: a tile overflows the UB" in done.err
    assert len(workloads(run(file, "--op=mul_add", "--soc=ascend950pr_9589"))) == 2


def test_an_op_without_the_optional_piece_and_then_with_the_manuals(workspace, run):
    Path("ops/scale").mkdir()
    *required, optional = blocks("docs/how-to/port-an-op.md", "python")
    for block in required:
        Path(block.file).write_text(block.text)
    file = profile(["Scale", 3, "4,8;;2", "FLOAT;DT_UNDEFINED;INT64"])
    assert "no KERNEL_NAME, so give --kernel" in run(file, "--op=scale", status=2).err
    generic = [
        {"shape": [4, 8], "dtype": "float32", "shape_3": [2], "dtype_3": "int64", "weight": 3}
    ]
    assert workloads(run(file, "--kernel=Scale")) == generic
    done = run(file, "--op=scale", "--kernel=Scale")
    assert workloads(done) == generic and "still need n" in done.err

    kernel = Path("ops/scale/kernel.py")
    kernel.write_text(kernel.read_text() + optional.text)
    assert workloads(run(file, "--op=scale")) == [{"n": 32, "weight": 3}]
    [row] = rows(run(file, "--op=scale", "--timings"))
    assert (row["MIN_PER_CORE"], row["TILE_BLOCKS"], row["n"]) == ("256", "8", "32")
    replace_text(kernel, "inputs[0]", "inputs[5]")
    assert re.search(r"kernel.py:\d+: IndexError", run(file, "--op=scale", status=2).err)


def test_an_op_without_the_piece_keeps_the_generic_fields_that_it_declares(workspace, run):
    replace_text("ops/apply_ftrl/kernel.py", "def workload_of", "def unused")
    done = run(profile(ftrl(2, "8")), "--op=apply_ftrl")
    assert workloads(done) == [{"shape": [8], "dtype": "float32", "weight": 2}]


def test_joined_timings_replay_to_a_verdict(workspace, run):
    tables = []
    for us, chosen in ((10, []), (5, ["--set", "MIN_ELEM_PER_CORE=1024"])):
        file = profile(ftrl(99, "64,64"), *(ftrl(us + n / 1000, "64,64") for n in range(80)))
        tables.append(done := run(file, "--op=apply_ftrl", "--timings", *chosen))
        assert "1 row (99.00 us)" in done.err and "cold" in done.err
    assert [rows(each)[0]["MIN_ELEM_PER_CORE"] for each in tables] == ["512", "1024"]
    Path("times.csv").write_text("".join(each.out for each in tables))
    top = 'op = "ops/apply_ftrl"\nsoc = "ascend910b4"\n'
    imported = run(file, "--op=apply_ftrl").out
    Path("s.toml").write_text(f"{top}constants.MIN_ELEM_PER_CORE.values = [512, 1024]\n{imported}")
    verdict = tune("s.toml", replay="times.csv")
    assert (verdict.verdict, verdict.speedup) == ("improved", pytest.approx(2, rel=0.02))


def test_timings_of_msprof_op_take_their_workload_from_the_user(workspace, run):
    for n, (us, mhz) in enumerate([(9, 1800), (5, 1800), (8, 800)]):
        Path(f"OPPROF/sdot/{n}").mkdir(parents=True)
        Path(f"OPPROF/sdot/{n}/OpBasicInfo_{9 - n}.csv").write_text(
            f"Op Name,Task Duration(us),Current Freq,Rated Freq,\nsdot,{us},{mhz},1800,\n"
        )
    assert "--field NAME=VALUE" in run("OPPROF", "--op=sdot", "--timings", status=2).err
    done = run("OPPROF", "--op=sdot", "--timings", "--field=n=64", "--soc=Ascend910B3")
    assert [(r["n"], r["soc"], r["time_us"]) for r in rows(done)] == [("64", "ascend910b3", "5.0")]
    assert "800 of 1800 MHz" in done.err
    [record] = json_lines(run("OPPROF", "--timings", "--set=T=2", "--field=s=4,4", "--json").out)
    assert (record["T"], record["s"], record["time_us"]) == (2, [4, 4], 5)
    assert [row["time_us"] for row in rows(run("OPPROF", "--timings", "--set=T=2"))] == ["5.0"]


def test_users_text_stays_text(folder, run):
    name, dtype = '=算子("a",\x1b[2J)', 'x"\\\n[y]'
    file = profile([name, 1, "4", dtype])
    assert workloads(run(file, "--kernel", name))[0]["dtype"] == dtype
    [row] = rows(run(file, "--timings"))
    assert (row["profiled_kernel"], row["dtype"]) == (f"'{name}", dtype)
    assert "\x1b" not in run(file).out


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(1, 999), st.integers(0, 3), st.text(max_size=3)), min_size=1)
)
def test_weights_are_the_time_spent(drawn):
    launches = [Launch("k", us, inputs=(Tensor((n,), f"t{t}"),)) for us, n, t in drawn]
    found = sort_launches(launches, KernelTarget({}), timings=False, top=None)
    read = tomllib.loads(workloads_toml(workload_records(found)))["workloads"]
    spent = {((n,), f"t{t}"): sum(d[0] for d in drawn if d[1:] == (n, t)) for _, n, t in drawn}
    assert {(tuple(w["shape"]), w["dtype"]): w["weight"] for w in read} == spent
    assert [w["weight"] for w in read] == sorted(spent.values(), reverse=True)


def test_a_file_as_people_save_it_gives_the_same(folder, run):
    clean = profile(ftrl(2.5, "64,64"), ftrl(1250.25, "8"))
    text, wanted = clean.read_text(), run(clean, "--kernel=ApplyFtrl").out
    european = io.StringIO()
    cells = ([cell.replace(".", ",") for cell in row] for row in csv.reader(io.StringIO(text)))
    csv.writer(european, delimiter=";").writerows(cells)
    for data in (
        ("\ufeffMy run\n\n" + text + ",,,\n").replace("\n", "\r\n").encode(),
        european.getvalue().encode(),
        gzip.compress(text.encode()),
    ):
        Path("saved.csv").write_bytes(data)
        assert run("saved.csv", "--kernel=ApplyFtrl").out == wanted


def test_out_writes_a_file_but_never_over_a_space_or_the_profile(workspace, run):
    file = profile(ftrl(2, "8"))
    done = cli("import", file, "--op=apply_ftrl", "--out=w.toml", "--json")
    assert json_lines(done.stdout) == [{"file": "w.toml", "workloads": 1}]
    assert Path("w.toml").read_text() == run(file, "--op=apply_ftrl").out
    for kept in (file, Path("search_spaces/apply_ftrl.toml")):
        before = kept.read_bytes()
        assert "another file" in run(file, "--op=apply_ftrl", "--out", kept, status=2).err
        assert kept.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("ops", "ops: it holds no op_summary"),
        ("ops/sdot/tiling.py", "tiling.py: no header"),
        ("crash.log", "crash.log: the profiled run failed.*signal 6"),
        ("p.csv --kernel ApplyFtlr", "did you mean 'ApplyFtrl'"),
        ("p.csv --kernel *", "fits several operators: ApplyFtrl, Cast"),
        ("p.csv --op sdot", "unknown kernel 'Sdot'; known: ApplyFtrl, Cast"),
        ("p.csv --op ftrl", "unknown op 'ftrl'"),
        ("p.csv --timings", "pick an operator"),
        ("p.csv --set A=1", "needs --timings"),
        ("p.csv --soc ascend910b4", "need --op"),
        ("p.csv --op apply_ftrl --timings --set MIN_ELEM=1", "unknown constant 'MIN_ELEM'"),
        ("p.csv --op apply_ftrl --field shap=1", "did you mean 'shape'"),
        ("p.csv --kernel ApplyFtrl --soc 920", "unknown SoC"),
        ("p.csv --kernel ApplyFtrl --timings --set shape=1", "shape would name two things"),
        ("p.csv --kernel Cast", "no launch can be used.*p.csv:3: no shapes"),
    ],
)
def test_bad_input_gets_one_message(workspace, run, arguments, message):
    profile(ftrl(2, "8"), ["Cast", 1], file="p.csv")
    Path("crash.log").write_text("[WARN]  Child process killed by signal 6\n")
    done = run(*arguments.split(), status=2)
    assert not done.out and re.fullmatch(f"tuner: .*{message}.*\n", done.err)


def test_a_log_and_a_table_of_pipes_are_read_too(folder, run):
    Path("op.log").write_text(
        "[INFO]  Operator Basic Information:\n\n\tOp Name: k\n\tTask Duration(us): 3.5\n"
        "\tMix Block Dim: \n\n[INFO]  Profiling data parse finished.\n",
        newline="\r\n",
    )
    Path("pipes.csv").write_text("block_id,sub_block_id,aiv_scalar_ratio\n0,vector0,0.25\n")
    out = run("op.log", "pipes.csv").out
    assert re.search(r"k +100.0% +3.50", out) and "busiest: aiv_scalar 25%" in out


def test_real_profiles(folder, run):
    samples = shared("ascend/samples")
    for path in [*samples.glob("*.csv"), *samples.glob("*success.log"), samples / "multi_launch"]:
        assert json_lines(run(path, "--json").out)
    done = run(samples / "kernel_details_full.csv", "--kernel=Mul")
    assert [(each["shape"], each["weight"]) for each in workloads(done)] == [
        ([4096, 1, 1, 128], 16.02),
        ([4096, 1], 15.6),
    ]
