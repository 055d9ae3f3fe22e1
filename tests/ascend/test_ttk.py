"""Reading the test kit's table, in the forms that its sources give each column."""

import csv
import io
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.ascend import ttk
from tuner.errors import TunerError

GOOD = {
    "testcase_name": "a",
    "dyn_tiling_time_us": "DYN_OFF",
    "bin_block_dim": "40",
    "bin_perf_us": "12.34",
    "perf_status": "PASS",
    "bin_precision": "100.0%",
    "precision_status": "PASS",
    "memory_oob_status": "PASS",
    "bin_tiling_key": "257 (0x0000000000000101)",
    "bin_tiling_data": "(1, -1)",
}


def table(*rows):
    writer = csv.DictWriter(text := io.StringIO(), GOOD)
    writer.writeheader()
    writer.writerows(GOOD | row for row in rows)
    return text.getvalue()


def read(**cells):
    return ttk.read_results(table(cells), ["a"])[0]


def test_rows_are_found_by_name_and_a_torn_one_is_missing():
    text = table({"testcase_name": "b", "bin_perf_us": "2.0"}, {}, {"testcase_name": "c"})
    a, b, c, d = ttk.read_results(text[: text.rindex("34")], ["a", "b", "c", "d"])
    assert a == ttk.Result(12.34, 40, 257, b"\1\0\0\0\xff\xff\xff\xff", True)
    assert b.time_us == 2
    assert c == d == ttk.read_results("", ["a"])[0] and "no row" in c.cause


@given(st.lists(st.integers(-(2**31), 2**31 - 1), min_size=1), st.booleans())
def test_tiling_bytes_come_back_under_either_numpy(words, is_numpy_2):
    spelt = [f"np.int32({word})" if is_numpy_2 else str(word) for word in words]
    cell = f"({', '.join(spelt)}{',' * (len(words) == 1)})"
    assert read(bin_tiling_data=cell).tiling_data == struct.pack(f"<{len(words)}i", *words)


@pytest.mark.parametrize(
    ("cell", "data"),
    [
        ("Tiling data is empty", b""),
        ("Tiling data not match with compile_info _vars: (7,)", b"\7\0\0\0"),
        ("('TILING_NOT_4BYTE_ALIGNED',)", None),
        ("{'_dim_0': 7}", None),
        ("(0, False)", None),
        ("[7, 4294967295]", b"\7\0\0\0\xff\xff\xff\xff"),
        ("(np.uint32(7),)", b"\7\0\0\0"),
        ("(4294967303,)", b"\7\0\0\0\1\0\0\0"),
        ("0x070000FF", b"\7\0\0\xff"),
        ("b'\\x07a'", b"\7a"),
        ("b'\\x0", None),
    ],
)
def test_other_forms_of_tiling_data(cell, data):
    assert read(bin_tiling_data=cell).tiling_data == data


@pytest.mark.parametrize(
    ("time", "precision", "status", "kind", "cause"),
    [
        ("BIN_UNSUPPORTED", "BIN_UNSUPPORTED", "PASS", "bad_time", "skipped it"),
        ("SOC_NOT_SUPPORT", "SOC_NOT_SUPPORT", "SOC_NOT_SUPPORT", "bad_time", "skipped it"),
        ("UNKNOWN", "100.0%", "PASS", "bad_time", "no time"),
        ("OK,OK,OK", "100.0%", "PASS", "bad_time", "no time"),
        ("0.0", "100.0%", "PASS", "bad_time", "no time"),
        ("nan", "100.0%", "PASS", "bad_time", "no time"),
        ("OK,TIMEOUT", "NO_OUTPUT", "FAIL", "timeout", "TIMEOUT"),
        ("OPTILING_FAILURE", "OPTILING_FAILURE", "FAIL", "crash", "OPTILING_FAILURE"),
        ("3.5", "NO_OUTPUT", "FAIL", "crash", "did not end well"),
        ("3.5", "99.2%", "FAIL", "wrong", "99.2%"),
        ("3.5", "64 vs 32", "FAIL", "wrong", "64 vs 32"),
        ("3.5", "3.0%,GOLDEN_FAILURE", "FAIL", "wrong", "3.0%"),
        ("3.5", "COMPARE_FAILURE", "COMPARE_FAILURE", "wrong", "COMPARE_FAILURE"),
    ],
)
def test_failed_and_skipped_rows(time, precision, status, kind, cause):
    failure = read(bin_perf_us=time, bin_precision=precision, precision_status=status)
    assert failure.kind == kind and cause in failure.cause


@pytest.mark.parametrize(
    ("precision", "status"),
    [("UNSUPPORTED", "FAIL"), ("100.0%,GOLDEN_FAILURE", "FAIL"), ("99.9%,SUPPRESSED", "PASS")],
)
def test_a_missing_reference_is_neither_right_nor_wrong(precision, status):
    assert read(bin_precision=precision, precision_status=status).has_reference is False


@pytest.mark.parametrize(
    ("status", "reference", "has_plugin", "expected"),
    [
        ("PASS", True, True, True),
        ("PASS", True, False, False),
        ("NO_GOLDEN", True, False, False),
        ("FAIL", True, False, "wrong"),
        ("FAIL", False, True, False),
    ],
)
def test_a_bare_status_vouches_only_with_a_plugin(status, reference, has_plugin, expected):
    text = f"testcase_name,bin_perf_us,precision_status\na,2.5,{status}\n"
    [result] = ttk.read_results(text, ["a"], reference, has_plugin)
    assert (result.has_reference if isinstance(result, ttk.Result) else result.kind) == expected


def test_a_process_that_failed_gives_the_end_of_its_trace():
    failure = read(bin_perf_us="FAILURE", dyn_tiling_time_us="Traceback:\n  x\nMemoryError\n")
    assert failure.cause == "the test kit says FAILURE: MemoryError"


def test_names():
    types = "GeGluV2", "Conv3DV2", "ApplyRMSProp", "LRN"
    assert [*map(ttk.name_of, types)] == ["ge_glu_v2", "conv3dv2", "apply_rms_prop", "l_rn"]


def test_a_python_that_is_not_there():
    with pytest.raises(TunerError, match=r"/no/python does not run .*TUNER_TTK_PYTHON"):
        ttk.locate({ttk.PYTHON: "/no/python"})
