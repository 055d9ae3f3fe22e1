"""Past a limit there is one message that names it. At the limit there is none."""

import gzip
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import tuner
from tests.support import DATA, ROOT, cli
from tuner import InputError
from tuner.ascend import console
from tuner.backends.replay.formats import read_recording
from tuner.io import limits
from tuner.source import edit
from tuner.space import constraints
from tuner.space.load import load_space
from tuner.store.calibrations import read_calibration
from tuner.store.history import read_nights
from tuner.timings.importing.profile import read_profile

TILE = "constants.TILE = { values = [1, 2], current = 1 }\n"
READERS = {
    "s.toml": load_space,
    "t.csv": read_recording,
    "t.json": read_recording,
    "op_summary.csv": lambda file: read_profile([file]),
    "a2.json": read_calibration,
    "history.jsonl": lambda _: read_nights(Path(), "."),
    "x.py": lambda file: edit.definitions(file, edit.read(file)),
}


def workloads(count):
    return f"{TILE}workloads = [{'{},' * count}]\n"


def columns(count, rows=1):
    return "time_us" + ",a" * (count - 1) + "\n1" * rows


def results(count):
    each = [{"configuration": {f"a{n}": 1}, "invalidity": "runtime"} for n in range(count)]
    return json.dumps({"results": each})


PAST = {
    "workloads": ("s.toml", workloads(10_001), "10,000 workloads"),
    "socs": ("s.toml", workloads(5_001) + "soc = ['host-1', 'host-2']", "10,000 over all SoCs"),
    "constants": ("s.toml", "".join(f"constants.C{n}={{}}\n" for n in range(201)), "200 const"),
    "items": ("s.toml", f"{TILE}workloads = [{{ n = {[1] * 10_001} }}]", "10,000 items"),
    "dots": ("s.toml", "a." * 500_000 + "a = 1", "32 levels"),
    "quoted dots": ("s.toml", "[" + "'a' . \"b\"." * 100_000 + "a]", "32 levels"),
    "arrays": ("s.toml", "a = " + "[" * 32 + "]" * 32, "32 levels"),
    "open arrays": ("s.toml", "a = " + "[" * 100_000, "32 levels"),
    "hex": ("s.toml", f"{TILE}workloads = [{{ n = 0x{'f' * 9000} }}]", "256 bits"),
    "digits": ("s.toml", f"a = {'9' * 9000}", "256 bits"),
    "rows": ("t.csv", columns(1, 5_000_001), "5,000,000 rows"),
    "columns": ("t.csv", columns(10_001), "10,000 columns"),
    "endless header": ("t.csv", columns(600_000), "10,000 columns"),
    "title": ("t.csv", "title\n" * 1_001 + columns(1), ":1002: more than the limit of 1,000"),
    "long title": (
        "op_summary.csv",
        f"{'x' * 999}\n" * 2_000 + "Name,Duration(us)",
        "1,000 lines",
    ),
    "title line": ("t.csv", "x" * 2**21 + "\n" + columns(1), ":1: the line is longer than the"),
    "short rows": ("t.csv", columns(10_000, 10_001), "100,000,000 cells"),
    "line": ("t.csv", "time_us\n1\n" + "," * 2**21, ":3: the line is longer than the limit"),
    "cell": ("t.csv", "time_us\n" + "1" * 2**18, ":2: a cell is over the limit of 131,072"),
    "json arrays": ("t.json", '{"results":' + "[" * 100_000, "32 levels"),
    "json keys": ("t.json", results(10_001), "10,000 columns"),
    "record": ("a2.json", f'{{"format": 1, "cores": [{2**256}]}}', "256 bits"),
    "nights": ("history.jsonl", "\n" * 100_001, "100,000 lines"),
    "python": ("x.py", "#" * (2**20 + 1), "limit of 1 MiB"),
    "signs": ("x.py", "A = " + "-" * 100_000 + "1", "nested too deeply"),
}


def refusal(name):
    with pytest.raises(InputError) as refused:
        READERS[name](Path(name))
    assert str(refused.value).startswith(name)
    return str(refused.value)


@pytest.mark.parametrize("case", PAST)
def test_content_past_a_limit_is_refused(case, folder):
    name, text, cause = PAST[case]
    Path(name).write_text(text)
    assert cause in refusal(name)


@pytest.mark.parametrize("name", READERS)
def test_a_huge_or_special_file_is_refused_unread(name, folder):
    (file := Path(name)).touch()
    os.truncate(file, 2**30)  # it takes no room on the disk
    assert "larger than the limit" in refusal(name)
    file.unlink()
    file.symlink_to("/dev/zero")
    assert "it is a device" in refusal(name)
    file.unlink()
    os.mkfifo(file)
    assert "a pipe that is empty" in refusal(name)


def test_a_pipe_with_a_writer_is_read():
    out, into = os.pipe()
    os.write(into, b"time_us\n2\n")
    os.close(into)
    with os.fdopen(out):
        assert read_recording(Path(f"/dev/fd/{out}")).outcomes == [(2,)]


def test_a_gzip_file_that_expands_is_refused_under_a_memory_cap(folder):
    Path("t.gz").write_bytes(gzip.compress(b"1,2\n" * 2**20) * 1024)  # 4 GiB
    done = subprocess.run(
        [sys.executable, "-m", "tuner", "import", "t.gz"],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    assert done.stderr == "tuner: t.gz: once unzipped, it is larger than the limit of 512 MiB\n"


def test_a_line_of_plans_has_a_limit():
    done = cli("plan", DATA / "table_op", "--jsonl", stdin="\n" + " " * 2**21, status=2)
    assert "line 2: the line is longer than the limit of 1 MiB" in done.stderr


def test_what_lies_at_a_limit_is_read(folder):
    Path("s.toml").write_text(workloads(10_000) + "platform.a = " + "[" * 30 + "]" * 30)
    assert len(load_space(Path("s.toml")).workloads) == 10_000
    Path("t.csv").write_text("title\n" * 1_000 + columns(10_000))
    assert read_recording(Path("t.csv")).outcomes == [(1,)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_table_of_several_pieces_loses_no_row(end, folder):
    rows = (f'{n},"{"x" * 9_000}{end}y"' for n in range(1, 301))
    Path("t.csv").write_bytes(end.join(["time_us,note", *rows]).encode())
    recording = read_recording(Path("t.csv"))
    assert recording.outcomes == [(n,) for n in range(1, 301)]
    assert recording.table.where(299) == "t.csv:600"


def test_huge_numbers_overflow_nothing(folder):
    Path("x.py").write_text(f"A = 1\nB = (2**255) ** 256\nC = 0x{'f' * 9000}\n")
    assert [each.value for each in READERS["x.py"](Path("x.py"))] == [1, None, None]
    Path("s.toml").write_text(f"{TILE}workloads = [{{ n = {[10**18] * 99 + [0.5]} }}]")
    assert load_space(Path("s.toml")).workloads[0].size == 1e300
    assert console.failure_in(f"Child process killed by signal {'9' * 9000}").kind == "crash"
    Path("t.csv").write_text(f"TILE,time_us\n0x{'f' * 9000},1")
    with pytest.raises(InputError, match=r"t\.csv:2: TILE: .* limit of 256 bits"):
        tuner.tune("s.toml", replay="t.csv", workers=0)


def test_the_manual_states_every_limit():
    page = (ROOT / "docs/reference/limits.md").read_text(encoding="utf-8")
    values = {name: value for name, value in vars(limits).items() if name.isupper()}
    stated = [f"{v // limits.MIB} MiB" if "BYTES" in n else f"{v:,}" for n, v in values.items()]
    others = [constraints.MAX_STEPS_EACH, constraints.MAX_STEPS, constraints.MAX_BITS]
    for figure in {*stated, *(f"{each:,}" for each in others)} - {f"{limits.MIB:,}"}:
        assert f" {figure} " in page
