import base64
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tuner
from tests.support import DATA, cli, json_lines
from tuner.records import Site
from tuner.source import edit

pytestmark = pytest.mark.usefixtures("folder")

CASES = json_lines((DATA / "writeback.jsonl").read_text())
FILE = Path("tiling.py")


def rewritten(source, new, **options):
    FILE.write_bytes(source if isinstance(source, bytes) else source.encode())
    tuner.set_constants(FILE, {"A": new}, **options)
    return FILE.read_bytes() if isinstance(source, bytes) else FILE.read_bytes().decode()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_recorded_cases(case):
    file, source = Path(case["filename"]), base64.b64decode(case["source_b64"])
    file.write_bytes(source)
    if case["expect"] == "rewrite":
        tuner.set_constants(file, {case["name"]: case["new"]}, expect=case["old"])
        assert file.read_bytes() == base64.b64decode(case["expected_b64"])
    else:
        with pytest.raises(tuner.InputError, match=case["name"]):
            tuner.set_constants(file, {case["name"]: case["new"]})
        assert file.read_bytes() == source


def test_another_language_is_refused_and_left_alone():
    Path("a.java").write_text("final int A = 1;\n")
    with pytest.raises(tuner.InputError, match="not an extension of C"):
        tuner.set_constants("a.java", {"A": 2})
    assert Path("a.java").read_text() == "final int A = 1;\n"


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("A = 0x1C00", 10880, "A = 0x2A80"),
        ("A = 0x1c00", 10880, "A = 0x2a80"),
        ("A = 0x00ff", 10, "A = 0x000a"),
        ("A = 0xFFFF_FFFF", 0xABCDE, "A = 0xA_BCDE"),
        ("A = 0b101", 6, "A = 0b110"),
        ("A = 0o17", 8, "A = 0o10"),
        ("A = -0x10", -32, "A = -0x20"),
        ("A = -1", 7, "A = 7"),
        ("A = 7", -1, "A = -1"),
        ("A = ( 32*1024 )", 65536, "A = ( 64*1024 )"),
        ("A = 1024 * 32", 65536, "A = 1024 * 64"),
        ("A = 2 * 1024 * 1024", 3 << 20, "A = 3 * 1024 * 1024"),
        ("A = 2 * 1024 * 1024", 4096, "A = 4096"),
        ("A = (8) * (1024)", 100, "A = 100"),
        ("A = 8 * 0", 5, "A = 5"),
        ("A = 1 << 10", 3000, "A = 3000"),
        ("A = 1 << 10", 1024, "A = 1 << 10"),
        ("A = 1024 >> 2", 8, "A = 8"),
        ("A = int(512)", 64, "A = int(64)"),
        ("B, A = 1, 2", 3, "B, A = 1, 3"),
        ("A: int\nA = (\n    1  # one\n)", 2, "A: int\nA = (\n    2  # one\n)"),
        ("A = \\\n  1", 2, "A = \\\n  2"),
        ("class C:\n\tA = 1\nC.A = 1", 2, "class C:\n\tA = 2\nC.A = 1"),
        ("def f(A=1): pass\n\x0c\nA = 1", 2, "def f(A=1): pass\n\x0c\nA = 2"),
        ("B = 1\rA = 1\r", 2, "B = 1\rA = 2\r"),
        ("\ufeffA = 1\r\n", 2, "\ufeffA = 2\r\n"),
        ('S = "\u2028\x85"; A = 1', 2, 'S = "\u2028\x85"; A = 2'),
        (b"# coding: gbk\nS = '\xbb\xba'; A = 1", 2, b"# coding: gbk\nS = '\xbb\xba'; A = 2"),
    ],
)
def test_the_new_literal_keeps_the_old_ones_style(before, new, after):
    assert rewritten(before, new) == after


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("A = 1\nA = 1", "defined 2 times; pick one by its occurrence: 1 on line 1, 2 on line 2"),
        ("A = 1\nA += 1", "defined 2 times"),
        ("B = 1\nA = B * 2", "tiling.py:2: A is derived from B"),
        ("A = B = 1", "shares its value"),
        ("A, B = f()", "unpacked"),
        ("A = True", "8 is neither true nor false"),
        ("A = '1'", "A is '1', which is not a plain number"),
        ("A = 9 ** 9 ** 9", "not a plain number"),
        ("A = 1 // 0", "not a plain number"),
        ("A = (4 *  # why\n 1024)", "comment"),
        ("a = 1", "unknown constant 'A'; did you mean 'a'?"),
        ("B = 1\nA = (", "tiling.py:2: not valid Python"),
        ("A = 1\0", "not UTF-8 text"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(source, cause):
    with pytest.raises(tuner.InputError) as refusal:
        rewritten(source, 8)
    assert cause in str(refusal.value)
    assert FILE.read_text() == source


def test_an_occurrence_picks_among_definitions():
    source = "if x:\n    A = 1\nelse:\n    A = 1\n"
    assert rewritten(source, 2, occurrence=2) == "if x:\n    A = 1\nelse:\n    A = 2\n"
    for occurrence in (0, 3):
        with pytest.raises(tuner.InputError, match=f"no occurrence {occurrence}"):
            rewritten(source, 2, occurrence=occurrence)


def test_several_constants_change_together_or_not_at_all():
    FILE.write_text("A = 1; B = 22\nC = A\n")
    cli("set", FILE, "A=3", "C=4", status=2)
    cli("set", FILE, "A=3", "A=4", status=2)
    assert (
        "is 22, not the expected 1"
        in cli("set", FILE, "A=3", "B=4", "--expect=1", status=2).stderr
    )
    assert FILE.read_text() == "A = 1; B = 22\nC = A\n"
    [answer] = json_lines(cli("set", FILE, "A=1000", "B=0x10", "--json").stdout)
    assert FILE.read_text() == "A = 1000; B = 16\nC = A\n"
    assert answer["changes"][1] == {
        "file": "tiling.py",
        "line": 1,
        "name": "B",
        "old": 22,
        "new": 16,
    }


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    literal=st.sampled_from(["7", "-7", "0xFF", "0b1_0", "1_000", "4 * 1024", "2 ** 5", "0x0_f"]),
    new=st.integers(-(2**70), 2**70) | st.integers(-8, 8).map(lambda n: n * 1024),
    text=st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters='"\\')),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_value_reads_back_and_no_other_byte_moves(literal, new, text, end):
    head, tail = f'B = 0{end}# {text}{end}S = "{text}"; A = ', f"  # A = 1{text}{end}"
    after = rewritten(head + literal + tail, new)
    assert after.startswith(head) and after.endswith(tail)
    assert eval(after[len(head) : -len(tail)]) == new == edit.value_of(Site(FILE, "A"))
