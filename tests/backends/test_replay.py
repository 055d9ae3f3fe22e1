import csv
from pathlib import Path

import pytest

import tuner
from tests.support import TABLE_TILING, cli, python, shared, table_space, trials_of, tune
from tuner.backends.protocol import BuildRequest
from tuner.backends.replay import formats
from tuner.measure.executor import Executor
from tuner.session.load import load_problem
from tuner.session.settings import Settings

pytestmark = pytest.mark.usefixtures("table")
X = "constants.X = { low = 1, high = 9, current = 1 }"


def write(rows, text=X):
    Path("t.csv").write_text(rows)
    Path("s.toml").write_text(f'replay = "t.csv"\n{text}')
    return Path("s.toml")


def prepared(file, **settings):
    return load_problem(file, Settings(**settings), Executor())


def measured(run, candidate, workload=0):
    backend = run.backend
    order = BuildRequest(candidate)
    return backend.measure(backend.build(order), order, workload, "table")


def test_a_failure_costs_a_trial_and_a_missing_row_none():
    rows = (
        "X,n,time_us\n1,1,8\n1,2,8\n2,1,4\n2,2,4\n3,1,\n3,2,1\n4,1,1\n5,1,1\n5,2,1\n99,1,1\n99,2,1"
    )
    text = f'{X}\nworkloads = [{{ n = 1 }}, {{ n = 2 }}]\nconstraints = ["X != 5"]'
    verdict = tune(write(rows, text))
    assert (verdict.verdict, verdict.evidence, verdict.speedup) == ("improved", "replayed", 2)
    trials = {row["X"]: row["cause"] for row in trials_of(verdict)}
    assert trials.keys() == {"1", "2", "3"} and "t.csv:6" in trials["3"]


def test_a_sparse_table_serves_a_huge_space():
    text = "\n".join(f"constants.{key} = {{ low = 0, high = 9999, current = 1 }}" for key in "AB")
    run = prepared(write("B,A,time_us\n1,1,5\n7,9000,2\n8,3,4", text))
    assert (9000, 7) in run.candidates.listed and run.size == 3


@pytest.mark.parametrize("shape", ['"64,64"', '"[64, 64]"', "64x64", '"(64, 64)"', "64 64"])
def test_values_match_however_they_are_spelt(shape):
    workloads = '[{ shape = [64, 64], on = true, n = 16, t = "f16" }, { shape = [8], on = false }]'
    rows = f"k Tile,Shape,on,n,t,time_us\n1.0,{shape},TRUE,16.0,F16,3\n0x1,8,0,,,4"
    text = (
        f'constants.X = {{ values = [1], current = 1, name = "kTile" }}\nworkloads = {workloads}'
    )
    run = prepared(write(rows, text))
    assert [measured(run, (1,), n).samples_us for n in (0, 1)] == [(3,), (4,)]


def test_plan_fields_and_an_ops_defaults_are_keys(caplog):
    text = TABLE_TILING.read_text().replace("int, ...]\n", "int, ...]\n    width: int = 4\n")
    TABLE_TILING.write_text(text)
    Path("t.csv").write_text("cost,width,time_us\n10,4,9\n20,4,3\n30,8,1\n20,8,99")
    table_space([10, 20, 30, 20, 0])
    verdict = tune(replay="t.csv", apply=True)
    assert (verdict.chosen, verdict.trials, verdict.speedup) == (
        {"CHOICE": 1},
        3,
        pytest.approx(3),
    )
    assert "CHOICE = 1\n" in TABLE_TILING.read_text() and not caplog.text


def test_each_sample_is_drawn_once_in_seeded_order(monkeypatch):
    file = write("X,us_0,us_1,us_2,us_3,us_4,us_5\n1,1,2,3,,5,6\n2,7")

    def draws(seed):
        run = prepared(file, seed=seed)
        assert not run.backend.exact
        *timings, last = (measured(run, (1,)) for _ in range(6))
        assert last.kind == "spent"
        return [sample for each in timings for sample in each.samples_us]

    first = draws(0)
    monkeypatch.delattr(formats, "read_delimited")  # the table is not parsed again
    assert sorted(first) == [1, 2, 3, 5, 6]
    assert draws(0) == first != draws(1)


def test_rows_with_one_key_pool_their_samples():
    run = prepared(write("X,mode,day,time_us\n1,a,1,2\n1,b,1,3\n1,c,1,"))
    assert {measured(run, (1,)).samples_us for _ in range(2)} == {(2,), (3,)}
    assert "t.csv:3: it repeats a key" in run.space.warnings[0]
    assert "differ in mode, which" in run.space.warnings[0]
    assert prepared(write("X,time_us\n1,2\n1,2.0\n2,3")).backend.exact


def test_what_the_table_cannot_tell_is_reported():
    text = f"{X}\nconstants.Y = {{ values = [1, 2] }}\nworkloads = [{{ n = 1 }}, {{ n = 2 }}]"
    run = prepared(write("X,time_us\n1,2\n3,1", text))
    assert sorted(run.backend.listed()) == [(1, 1), (1, 2), (3, 1), (3, 2)]
    assert run.space.warnings[1:] == (
        "t.csv: no column names Y, so it can have no effect",
        "t.csv: no column tells 2 workloads apart: n=1; n=2",
    )


def test_the_first_successful_valid_row_is_current():
    text = 'constraints = ["X != 3"]\nconstants.X = { low = 1, high = 9 }'
    space = prepared(write("X,time_us\n99,1\n2,\n3,1\n5,4\n1,2", text)).space
    assert space.current == (5,) and space.warnings[0].endswith("valid row of t.csv: X=5")


@pytest.mark.parametrize(
    ("rows", "text", "message"),
    [
        ("Z,time_us\n1,1", X, r"t.csv: no column names a constant \(X\).*its columns: Z"),
        ("X,time_us\n2,1", X, "t.csv: the current candidate has no row.*looked for X=1"),
        ("X,n,time_us\n1,1,1", f"{X}\nworkloads = [{{ n = 2 }}]", "no row at all; looked for n=2"),
        ("X,time_us\n1,1", X.replace("low = 1", "low = 2"), "t.csv: it covers no.*from 2 to 9"),
        ("X,time_us\n1,", "constants.X.values = [1]", "no row can give the current value of X"),
        ("X,time_us\n1,1\n2.5,1", X, "t.csv:3: X: '2.5' is not an integer"),
    ],
    ids=range(6),
)
def test_a_table_that_cannot_serve_says_why(rows, text, message):
    with pytest.raises(tuner.InputError, match=message):
        tune(write(rows, text))


def test_choosing_the_table(monkeypatch):
    table_space([1, 2])
    with pytest.raises(tuner.InputError, match="needs a table: give --replay FILE"):
        tune(backend="replay")
    with pytest.raises(tuner.InputError, match="for the replay back end, not 'model'"):
        tune(backend="model", replay="t.csv")
    file = table_space([1, 2], top='replay = "${TIMES}/t.csv"')
    monkeypatch.delenv("TIMES", raising=False)
    with pytest.raises(tuner.InputError, match="replay: it needs the variable TIMES"):
        tune()
    Path("t.csv").write_text("CHOICE,time_us\n0,1")
    assert prepared(file, replay=Path("t.csv")).backend.name == "replay"
    monkeypatch.setenv("TIMES", str(Path.cwd()))
    assert prepared(file).backend.name == "replay"


def test_a_space_with_no_source_is_tuned_without_ray_and_never_written():
    file = write("X,time_us\n1,2\n2,1", "constants.X.values = [1, 2]")
    with pytest.raises(tuner.InputError, match="there is no source for X"):
        tune(file, apply=True)
    assert not Path("results").exists()
    out = python(
        "import sys; from tuner.cli.main import main\n"
        "main(['list', 's.toml']); main(['tune', 's.toml', '--replay', 't.csv'])\n"
        "assert 'ray' not in sys.modules"
    )
    assert "X  unset" in out and "s: improved (replayed)" in out and "tuner apply" not in out
    [run] = Path("results/s").iterdir()
    assert "there is no source for X" in cli("apply", "--run", run, status=2).stderr


def test_a_published_space_is_covered_row_for_row():
    table = shared("replay/spaces/gemm_3090.csv")
    with table.open() as stream:
        header, *rows = csv.reader(stream)
    text = "\n".join(f"constants.{key} = {{ low = 0, high = 128 }}" for key in header[:-1])
    run = prepared(write("", text), replay=table, trials=10**6)
    assert run.backend.exact and run.size == len(rows) == 17_956
    assert measured(run, run.space.current).samples_us == pytest.approx([46072.4])
