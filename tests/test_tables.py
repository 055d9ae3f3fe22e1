import csv
import gzip
import io
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner import InputError
from tuner.io.tables import decode, parse_table

FILE = Path("t.csv")


def read(data):
    data = data.encode() if isinstance(data, str) else data
    return parse_table(FILE, decode(FILE, data), "timeus", "time_us")


def times(data):
    table = read(data)
    return table.numbers(table.find(["time_us"])["time_us"])


@given(
    rows=st.lists(
        st.tuples(
            st.text('a1,;\t"\n 算', min_size=1).filter(lambda text: text == text.strip()),
            st.none() | st.floats(1e-9, 1e18).filter(lambda time: f"{time}"[-4:-3] != "."),
        ),
        min_size=1,
    ),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    newline=st.sampled_from(["\n", "\r\n"]),
    header=st.sampled_from([("label", "time_us"), (" Label ", "TIME US"), ("LABEL", "Time (µs)")]),
    title=st.sampled_from([[], ['Times, in "us"; of today'], ["sep=;", ""]]),
    blank=st.sampled_from([[], [[]], [["", ""]]]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_any_way_of_saving_gives_the_same_cells(
    rows, delimiter, mark, newline, header, title, blank, encoding, pack
):
    stream = io.StringIO(newline="")
    writer = csv.writer(stream, delimiter=delimiter, lineterminator=newline)
    writer.writerows([*([line] for line in title), header])
    for label, time in rows:
        writer.writerows([(label, str(time or "").replace(".", mark)), *blank])
    table = read(pack(stream.getvalue().encode(encoding)))
    assert table.find(["time_us", "label", "other"]) == {"label": 0, "time_us": 1}
    numbers = [None if math.isnan(number) else number for number in table.numbers(1)]
    assert list(zip(table.columns[0], numbers, strict=True)) == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;time_us\n1;1,234\n2;987", [1.234, 987]),
        ("a;time_us\n1;1.234\n2;2.000", [1.234, 2]),
        ("a;time_us\n1;1.234\n2;0,5\n3;1.234,5", [1234, 0.5, 1234.5]),
        ('a,time_us\n1,"1,234"\n2,0.5\n3,1 234.5', [1234, 0.5, 1234.5]),
        ("a\ttime_us\n1\t1,234\n2\t0,125", [1.234, 0.125]),
        ("a,time_us\n1,1.234,\na,time_us\n2,987", [1.234, 987]),
    ],
)
def test_the_other_numbers_show_what_a_mark_means(text, expected):
    assert times(text) == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('a,time_us\n\n1,"1,234"', r"t.csv:3: time_us: '1,234' could be 1.234 or 1234"),
        ("a;time_us\n1;987\n2;1.234", r"t.csv:3: time_us: '1.234' could be"),
        ("title\na,time_us\n1,2,5", r"t.csv:3: it has 3 cells, and the header has 2"),
        ('a,time_us\n"x\ny",1\n2,fast', r"t.csv:4: time_us: 'fast' is not a number"),
        ('a,time_us\n1,2\n"3,4\n5,6', r"t.csv:3: a quoted cell is malformed"),
        ("time_us,Time us\n1,2", "the columns 1 and 2 are both named time_us"),
        ("a,b\n1,2", "t.csv: no header: no line names time_us"),
        ("a  time_us\n1  2", "t.csv:1: no header: if this line is it, spaces part its columns"),
        (" \r\n", "t.csv: it is empty"),
        ("a,time_us\n", "t.csv:1: there is no row"),
        ("a,time_us\né,1".encode("cp1252"), "t.csv:2: not UTF-8 text"),
        ("a,time_us".encode("utf-16"), "not UTF-8 text"),
        ("a,time_us".encode("utf-16-le"), "not UTF-8 text"),
        (gzip.compress(b"a,time_us\n1,2")[:-9], "not a whole gzip file"),
    ],
    ids=range(14),
)
def test_an_ambiguous_table_is_refused_with_its_place(data, message):
    with pytest.raises(InputError, match=message):
        times(data)


def test_spelling_decides_between_two_names():
    assert read("n,N,time_us\n1,2,3").find(["N", "n"]) == {"n": 0, "N": 1}
