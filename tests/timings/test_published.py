import json
from pathlib import Path

import pytest

import tuner
from tests.support import ROOT, cli, replace_text, shared, snapshot
from tuner.cost.accuracy import predicted
from tuner.store.calibrations import read_calibration
from tuner.timings.calibrating.described import read_published
from tuner.timings.calibrating.sources import read_timings

STALL = "stall_cycles"

# Made-up times.
SWEEPS = """sweep,soc,op,dtype,elements,inputs,outputs,cores,tile_elements,time_us,source
small,910B3,Add,float16,4096,2,1,1,,3.1,north-add
small,910B3,Add,float16,4096,2,1,32,,4.4,north-add
large,910B3,Add,float16,4194304,2,1,8,4096,31.5,north-add
large,910B3,Add,float16,4194304,2,1,40,4096,17.25,north-add
idle,910B3,Empty,,0,0,0,1,,1.3,north-idle
idle,910B3,Empty,,0,0,0,40,,3.6,north-idle
tiles,910B3,Exp,float32,8388608,1,1,,512,77.5,south
tiles,910B3,Exp,float32,8388608,1,1,,8192,33.0,south
"""
SINGLES = """soc,op,dtype,elements,bytes_moved,cores,time_us,context,source
A2A3-48c,Greater,float16,1048576,5242880,,7.5,isolated,east
950PR,Mul_bcast,float32,1048576,8388612,64,6.5,in_model,west
950PR,Gather_simt,float32,65536,786432,32,5.5,isolated,west
"""


def read(text, **options):
    Path("t.csv").write_bytes(text.encode())
    found = read_timings([Path("t.csv")], options.get("soc"), None, {}, read_published())
    return [each._replace(place="") for each in found.timings]


def test_a_table_gives_a_socs_calibration_with_a_report_and_a_plot(folder):
    Path("sweeps.csv").write_text(SWEEPS)
    report = json.loads(cli("calibrate", "sweeps.csv", "--json").stdout)
    assert report["files"] == ["calibrations/ascend910b3.json"]
    assert (report["projects"], report["afresh"]) == (["north", "south"], False)
    assert report["held_out"]["picks"]["losses"] == {"small": 0, "large": 0, "tiles": 0}
    assert report["held_out"]["errors"]["sweep_points"]["timings"] == 8
    assert report["given_other_sizes"]["errors"]["sweep_points"]["timings"] == 4
    assert Path(report["plot"]).read_bytes().startswith(b"\x89PNG")

    stored = json.loads(Path(report["files"][0]).read_text())
    assert stored["format"] == 1
    assert {"north", "south", "cannbench"} <= {each["project"] for each in stored["sources"]}
    assert "ApplyFtrl" in stored["kernels"]
    first = snapshot("calibrations")
    assert "3 of 3" in cli("calibrate", "sweeps.csv").stdout
    assert snapshot("calibrations") == first


def test_timings_of_several_socs_give_each_familys_calibration(folder):
    Path("tables").mkdir()
    Path("tables/a.csv").write_text(SWEEPS)
    Path("tables/b.csv").write_text(SINGLES)
    cli("calibrate", "tables", "--out", "else where")
    assert {file.name for file in Path("else where").iterdir()} == {
        "a2.json",
        "950.json",
        "a2-950.png",
    }
    cli("calibrate", "tables", "--soc", "Ascend950PR_9599")
    assert read_calibration(Path("calibrations/ascend950pr_9599.json")).family == "950"


def test_rows_become_work(folder):
    greater, broadcast, simt = read(SINGLES)
    assert (greater.work.cores, greater.work.written_bytes, greater.soc) == (48, 1048576, None)
    assert (broadcast.kind, broadcast.family) == ("in_model", "950")
    assert (simt.work.simt_elements, simt.work.transfers) == (2048, 0)
    [own] = read(
        "dtype,elements,inputs,outputs,cores,heavy_calls,time_us\nfp32,64,1,1,2,3,2.5",
        soc="ascend910b4",
    )
    assert (own.work.heavy_elements, own.work.light_elements, own.project) == (96, 0, "t")


def test_timings_with_one_buffer_narrow_the_range_of_the_stall(folder):
    header = "dtype,elements,inputs,outputs,cores,tile_elements,light_calls,buffers,time_us"
    rows = [
        f"fp32,{tiles * 1024},1,1,1,1024,1,{buffers},{2 + tiles * tile_us}"
        for tiles in (100, 1000, 10000)
        for buffers, tile_us in ((1, 0.5), (2, 0.15))
    ]
    one, two, *_ = read("\n".join([header, *rows]), soc="ascend910b4")
    assert (one.work.single_buffered_bytes, two.work.single_buffered_bytes) == (100 * 8192, 0)
    cli("calibrate", "t.csv", "--soc", "ascend910b4")
    low, high = read_calibration(Path("calibrations/ascend910b4.json")).general.ranges[STALL]
    assert 100 < low < 250 < high < 500


def test_a_calibration_of_an_earlier_release_gets_the_prior_of_a_later_term(folder):
    def without_stall(fields):
        return {key: value for key, value in fields.items() if key != STALL}

    shipped = ROOT / "calibrations/a2.json"
    earlier = json.loads(shipped.read_text(), object_hook=without_stall)
    Path("earlier.json").write_text(json.dumps(earlier))
    assert STALL in shipped.read_text()
    assert read_calibration(Path("earlier.json")) == read_calibration(shipped)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: "Timings of May\n\n" + text.replace("\nlarge", "\n\nlarge"),
        lambda text: text.replace("tile_elements,time_us", "Tile Elements, Time (µs)"),
        lambda text: text.replace("4194304", '"4,194,304"').replace(",,3.1", ",N/A,3.1"),
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(folder, saved):
    assert read(saved(SWEEPS)) == read(SWEEPS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",3.1,", ",fast,", "t.csv:2: time_us: 'fast' is not a number"),
        (",3.1,", ",-3.1,", "t.csv:2: -3.1 is not a positive, finite time"),
        (",3.1,", ",1e300,", r"t.csv:2: 1e\+300 us is no possible time"),
        ("large,910B3", "large,910B7", "t.csv:4: soc: unknown SoC 'ascend910b7'; did you mean"),
        ("large,910B3", "large,310P3", "t.csv:4: soc: the cost model has no terms"),
        ("large,910B3", "large,", "t.csv:4: soc: missing"),
        ("large,910B3", "large,host", "t.csv:4: soc: a host's timings need an op"),
        ("float32", "flaot32", "t.csv:8: dtype: unknown dtype 'flaot32'; did you mean 'float32'"),
        ("4096,2,1,1,", "4096,2,1,0,", "t.csv:2: cores: should be 1 or more"),
        ("4096,2,1,1,", "4096,2,1,-1,", "t.csv:2: cores: '-1' is no possible count"),
        ("4096,2,1,1,", "40.5,2,1,1,", "t.csv:2: elements: '40.5' is not an integer"),
        ("4096,2,1,1,", "4096,2,,1,", "t.csv:2: it needs bytes_moved, or both inputs and outputs"),
        ("elements,inputs", "size,inputs", "t.csv: give --op to say whose timings these are"),
        ("time_us", "speed", "t.csv: no header"),
    ],
)
def test_a_bad_table_gets_its_place_and_cause(folder, old, new, cause):
    with pytest.raises(tuner.InputError, match=cause):
        read(SWEEPS.replace(old, new, 1))


def test_times_in_the_wrong_unit_are_refused_and_a_stray_one_is_named(folder):
    Path("t.csv").write_text(SWEEPS.replace("time_us", "time_ms"))
    assert "most of north is as far off" in cli("calibrate", "t.csv", status=2).stderr
    Path("t.csv").write_text(SWEEPS.replace("17.25", "17250"))
    assert "the first is t.csv:5: 17,250 us, where" in cli("calibrate", "t.csv").stderr


def test_a_calibration_that_an_older_one_hides_gets_a_warning(folder):
    Path("t.csv").write_text(SWEEPS)
    assert not cli("calibrate", "t.csv", "--soc", "910B3").stderr
    assert "ascend910b3.json goes before" in cli("calibrate", "t.csv", "--soc", "a2").stderr


def test_a_workspace_can_give_an_operator_other_calls(folder):
    Path("calibrations").mkdir()
    (file := Path("calibrations/published.toml")).write_text("[operators]\nexp = { heavy = 9 }")
    assert read_published().calls("Exp").heavy == 9
    file.write_text("[operators]\nExp = { haevy = 9 }")
    with pytest.raises(tuner.InputError, match=r"operators\.Exp: unknown key 'haevy'; did you"):
        read_published()


def test_what_cannot_be_calibrated_writes_nothing(folder):
    Path("t.csv").write_text(SWEEPS)
    Path("empty").mkdir()
    for arguments, cause in [
        ([], "results: it holds no run on the npu or cpu back end"),
        (["gone.csv"], "gone.csv"),
        (["empty"], "no profile and no CSV table"),
        (["t.csv", "--soc", "ascend950pr_9589"], "no timing is from ascend950pr_9589"),
        (["t.csv", "--soc", "ascend910b9"], "unknown SoC"),
    ]:
        assert cause in cli("calibrate", *arguments, status=2).stderr
    assert not Path("calibrations").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "its format is 2, and this version reads 1"),
        ('"family": "a2"', '"family": "950"', "family: it is '950', and the platform's is 'a2'"),
        ('"launch_us"', '"lunch_us"', "general: unknown term 'lunch_us'; did you mean"),
        ('"l2_miss": 1.0', '"l2_miss": -1.0', "general.terms.l2_miss: should be greater than"),
        ("0.02,\n", "7,\n", "general: the range of barrier_us should be low, high"),
        ('"l2_miss": 1.0,', "", "general: the term l2_miss is missing"),
        ("{", "", "not valid JSON"),
    ],
)
def test_a_bad_calibration_is_refused_by_name(workspace, old, new, cause):
    Path("calibrations").mkdir()
    Path(file := "calibrations/ascend910b4.json").write_bytes(
        (ROOT / "calibrations/a2.json").read_bytes()
    )
    replace_text(file, old, new)
    with pytest.raises(tuner.InputError) as error:
        tuner.tune("sdot", workers=0)
    assert str(error.value).startswith(f"{file}: ") and cause in str(error.value)


@pytest.mark.slow
def test_the_published_timings_give_the_shipped_calibrations_and_meet_the_bar(workspace):
    report = json.loads(cli("calibrate", shared("timings"), "--json").stdout)
    picks, errors = report["held_out"]["picks"], report["held_out"]["errors"]["isolated"]
    assert (picks["sweeps"], errors["timings"], report["afresh"]) == (66, 464, True)
    assert picks["within_5_percent"] >= 55 and picks["worst_loss"] <= 0.30
    assert errors["median"] <= 0.30
    assert report["given_other_sizes"]["errors"]["isolated"]["median"] <= 0.05

    for file in map(Path, report["files"]):
        made, shipped = read_calibration(file), read_calibration(ROOT / file)
        assert made.general.terms == pytest.approx(shipped.general.terms, rel=0.02)
        assert made.sources == shipped.sources and all(each.credit for each in made.sources)

    # The table's description of the kernel and the op's own give the same times.
    own = read_calibration(ROOT / "calibrations/a2.json").kernels["ApplyFtrl"].terms
    every = read_timings([shared("timings/sweeps.csv")], None, None, {}, read_published()).timings
    floored = [t for t in every if t.operator == "ApplyFtrl" and t.size == 512 * t.work.cores]
    assert len(floored) == 3
    for timed, us in predicted(floored, own):
        workload = {"shape": [timed.size], "dtype": "float32"}
        plan = tuner.plan("apply_ftrl", workload, soc="ascend910b4", cost=True)
        assert plan.modelled_us == pytest.approx(us, rel=0.04)
