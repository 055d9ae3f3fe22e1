"""Every reader, with its file saved in every way: the clean file's result, or a clear refusal."""

import csv
import gzip
import io
import json
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from tests.support import DATA, ROOT, cli
from tuner import InputError
from tuner.backends.replay.formats import read_recording
from tuner.backends.replay.keys import Keys
from tuner.cli.main import main
from tuner.space.load import load_space
from tuner.store import documents
from tuner.store.accepted import Accepted, read_accepted
from tuner.store.calibrations import read_calibration
from tuner.store.history import read_nights
from tuner.store.trials import read_trials
from tuner.timings.calibrating.described import read_published
from tuner.timings.calibrating.sources import read_timings
from tuner.timings.importing.profile import read_profile

SPACE = """format = 1
workloads = [{ shape = [8, 64], rate = 0.5, _name = "小" }]
constants.TILE = { values = [64, 128], current = 64 }
"""
TIMES = 'TILE,shape,rate,time_us\n64,"8,64",0.5,1212.5\n128,"8,64",0.5,909.125\n'
RECORD = Accepted(
    "算子", {"A": 2}, {"A": 1}, "improved", "measured", "cpu", (), 2, 1, "r", "", None
)


def replayed(file):
    Path("s.toml").write_text(SPACE, encoding="utf-8")
    recording = read_recording(file)
    keys = Keys(load_space(Path("s.toml")), recording.table).of_rows(recording.table)
    return dict(zip(keys, recording.outcomes, strict=True))


def timings(file, op=None):
    read = read_timings([file], "ascend910b4", op, {}, read_published())
    return [each._replace(place="") for each in read.timings]


def timings_of_an_op(file):
    shutil.copytree(DATA / "table_op", "op", dirs_exist_ok=True)
    source = (DATA / "table_op/tiling.py").read_text()
    source = source.replace("cpus: int", "mhz: int").replace("...]\n", "...]\n    rate: float\n")
    Path("op/tiling.py").write_text(source)
    return timings(file, "./op")


def profiled(file):
    profile = read_profile([file])
    return [*(each._replace(place="") for each in profile.launches), *profile.cores.values()]


def planned(file):
    stdin, out, errors = io.TextIOWrapper(io.BytesIO(file.read_bytes())), *map(io.StringIO, "  ")
    with patch.object(sys, "stdin", stdin), redirect_stdout(out), redirect_stderr(errors):
        if main(["plan", str(DATA / "table_op"), "--jsonl", "--soc=host-1"]):
            raise InputError(errors.getvalue().replace("standard input", str(file)))
    return out.getvalue()


class Reader(NamedTuple):
    file: str
    text: str
    read: Callable[[Path], object]


READERS = {
    "space": Reader("s.toml", SPACE, lambda file: replace(load_space(file), text="")),
    "published": Reader(
        "calibrations/published.toml",
        'format = 1\n[credits]\nmine = "我"\n',
        lambda _: read_published().credits["mine"],
    ),
    "replay": Reader("t.csv", TIMES, replayed),
    "t4": Reader(
        "t4.json",
        '{"metadata": {"timeunit": "us"},\n"results": [{"configuration": {"TILE": 64},\n'
        '"invalidity": "correct", "times": {"runtimes": [1.5]}}]}\n',
        replayed,
    ),
    "cache": Reader(
        "cache.json",
        '{"tune_params_keys": ["TILE"],\n"cache": {"64": {"TILE": 64, "time": 1.5}}}\n',
        replayed,
    ),
    "timings": Reader(
        "t.csv",
        "op,elements,dtype,inputs,outputs,cores,time_us\nadd,4096,fp16,2,1,8,3.25\n",
        timings,
    ),
    "op timings": Reader(
        "t.csv", 'CHOICE,costs,rate,time_us\n1,"3,4",0.5,3.25\n', timings_of_an_op
    ),
    "launches": Reader(
        "op_summary.csv",
        "Op Name,Task Start Time(us),Task Duration(us),Input Shapes,Input Data Types\n"
        'Mul,17.5,3.25,"""8,64;1""",FLOAT;FLOAT\n',
        profiled,
    ),
    "pipes": Reader(
        "PipeUtilization.csv",
        "aiv_scalar_ratio,block_id,sub_block_id,aiv_time(us)\n0.25,0,vector0,72.5\n",
        profiled,
    ),
    "console": Reader(
        "msprof.log",
        "[INFO] Operator Basic Information:\n\n\tOp Name: Mul\n\tTask Duration(us): 2.5\n",
        profiled,
    ),
    "trials": Reader(
        "trials.csv",
        "trial,B,A,status,speedup,worst_ratio,cause,evidence\n0,3,2,ok,1.25,0.8,,measured\n",
        lambda _: read_trials(Path(), {"A": 1, "B": 1}),
    ),
    "accepted": Reader(
        "算 子/accepted.json",
        documents.encode(RECORD).decode(),
        lambda _: read_accepted(Path(), "算 子"),
    ),
    "calibration": Reader(
        "cpu.json", (ROOT / "calibrations/cpu.json").read_text("utf-8"), read_calibration
    ),
    "history": Reader(
        "算 子/history.jsonl",
        '{"format": 1, "started": "2026-01-01", "verdict": "kept", "reason": "算"}\n' * 2,
        lambda _: read_nights(Path(), "算 子"),
    ),
    "plans": Reader("plans.jsonl", '{"input": {"costs": [3]}}\n' * 2, planned),
}


def cells(change, delimiter=","):
    def saved(text):
        stream = io.StringIO()
        rows = [*csv.reader(io.StringIO(text))]
        csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(change(rows))
        return stream.getvalue()

    return saved


def decimal_commas(rows):
    return [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]


OF_TEXT = {
    "byte order mark": lambda text: f"\ufeff{text}",
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
    "blank lines around": lambda text: f"\ufeff\n{text} \n\n",
}
OF_TABLES = {
    "semicolons": cells(decimal_commas, ";"),
    "tabs": cells(list, "\t"),
    "tabs and decimal commas": cells(decimal_commas, "\t"),
    "letter case": cells(lambda rows: [map(str.swapcase, rows[0]), *rows[1:]]),
    "spaces": cells(lambda rows: [[f" {n.replace('_', ' ')} " for n in rows[0]], *rows[1:]]),
    "blank rows": cells(lambda rows: [each for row in rows for each in (row, [], ["", ""])]),
    "title": cells(lambda rows: [["周一, 910B4; by hand"], [], *rows]),
}


def read(reader, data):
    (file := Path(reader.file)).parent.mkdir(exist_ok=True)
    file.write_bytes(data.encode() if isinstance(data, str) else data)
    return reader.read(file)


def complaint(reader, data, caplog):
    """A damaged line of the history is a warning."""
    caplog.clear()
    try:
        assert read(reader, data) == []
    except InputError as error:
        return str(error)
    return caplog.text


@pytest.mark.parametrize("name", READERS)
def test_any_way_of_saving_gives_the_clean_result(name, folder):
    reader = READERS[name]
    assert (clean := read(reader, reader.text))
    is_table = reader.file.endswith(".csv")
    for form, saved in (OF_TEXT | (OF_TABLES if is_table else {})).items():
        assert read(reader, saved(reader.text)) == clean, form
    if is_table or reader.read in (replayed, profiled):
        assert read(reader, gzip.compress(reader.text.encode())) == clean


@pytest.mark.parametrize("name", READERS)
def test_another_encoding_is_named(name, folder, caplog):
    reader = READERS[name]
    text = reader.text.replace("\n", "算\n", 1)
    for data in (*map(reader.text.encode, ("utf-16", "utf-16-be", "utf-32")), text.encode("gbk")):
        assert re.search(f"{reader.file}.*not UTF-8 text", complaint(reader, data, caplog))


@pytest.mark.parametrize("name", ["space", "published", "accepted", "calibration", "history"])
def test_a_newer_format_is_refused_by_name_whatever_its_keys(name, folder):
    reader = READERS[name]
    newer = reader.text.replace("format = 1", "novel = 1\nformat = 2")
    with pytest.raises(InputError, match=f"{reader.file}.*its format is 2, and this version"):
        read(reader, newer.replace('"format": 1', '"format": 2, "novel": 1'))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("accepted", '"A": 2', '"A": 2, "A": 3', "it gives the key 'A' twice"),
        ("accepted", '"format": 1', '"format": "1"', "its format is '1'"),
        ("t4", "{", "// mine\n{", "not valid JSON"),
        ("pipes", "72.5\n", "72.5\n1,Total,,72.5\n", ":3: block_id: 'Total' is not a number"),
        ("op timings", "0.5,3.25", '"1,234","1,234"', "'1,234' could be 1.234 or 1234"),
    ],
)
def test_a_doubtful_form_is_refused_with_its_cause(name, old, new, cause, folder, caplog):
    reader = READERS[name]
    assert cause in complaint(reader, reader.text.replace(old, new, 1), caplog)


def test_what_a_formatter_or_a_spreadsheet_adds_changes_nothing(folder):
    [trial] = read(READERS["trials"], READERS["trials"].text)
    assert trial.candidate == (2, 3)  # in the order of the verdict's keys, which were sorted
    pipes = READERS["pipes"]
    assert read(pipes, pipes.text.replace("\n", "\n-,,,-\n", 1)) == read(pipes, pipes.text)


def test_the_command_takes_such_files_under_any_name(folder):
    Path("我的 空间.toml").write_text(SPACE, encoding="utf-8-sig", newline="\r\n")
    saved = "Times of Monday\n\n" + OF_TABLES["semicolons"](TIMES).upper()
    Path("周一 times.csv").write_text(saved, encoding="utf-8-sig", newline="\r\n")
    flags = ["--replay=周一 times.csv", "--results=结 果", "--workers=0", "--json"]
    verdict = json.loads(cli("tune", "我的 空间.toml", *flags).stdout)
    assert verdict["chosen"] == {"TILE": 128}
    assert verdict["speedup"] == pytest.approx(1212.5 / 909.125)


def test_calibrate_does_not_replace_a_newer_file(folder):
    Path("t.csv").write_text(READERS["timings"].text)
    (newer := Path("ascend910b4.json")).write_text('{"format": 2}')
    done = cli("calibrate", "t.csv", "--soc=ascend910b4", "--out=.", status=2)
    assert "ascend910b4.json: its format is 2" in done.stderr
    assert newer.read_text() == '{"format": 2}'
