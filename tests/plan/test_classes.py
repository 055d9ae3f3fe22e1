"""Candidates may share a class only where none of them could tell."""

from pathlib import Path
from typing import get_args

import pytest

from tests.support import OPS, TABLE_TILING, replace_text, table_space, tune, variant_of
from tuner.records import Site

KERNEL = Path("ops/table/kernel.py")
BOX = "class Box(NamedTuple):\n    n: int = 0\n"


def modules_with(tiling, kernel=""):
    """Three candidates that are all alive at once, with SPARE at 1, 2 and 1."""
    for file, text in ((TABLE_TILING, tiling), (KERNEL, kernel)):
        file.write_text(f"{file.read_text()}\n{text}\n")
    return [
        variant_of("ops/table", {Site(TABLE_TILING, "SPARE"): n}).tiling_module for n in (1, 2, 1)
    ]


@pytest.mark.parametrize("name", OPS)
def test_the_shipped_ops_make_their_classes_once(workspace, name):
    first, second = (variant_of(f"ops/{name}").tiling_module for _ in range(2))
    assert first.plan is not second.plan
    for record in ("Workload", "Platform", "Plan"):
        assert getattr(first, record) is getattr(second, record)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("n: int = SPARE", [1, 2, 1]),
        ("n: tuple = (0, (SPARE,))", [(0, (1,)), (0, (2,)), (0, (1,))]),
        ("n: float = 1 if SPARE == 1 else 1.0", [1, 1.0, 1]),
        ("n = 3 * SPARE", [3, 6, 3]),
        ("n = property(lambda self: SPARE)", [1, 2, 1]),
        ("@property\n    def n(self): return SPARE", [1, 2, 1]),
        ("if SPARE == 1: n = 7\n    else: m = 7", [7, None, 7]),
    ],
)
def test_a_class_that_reads_a_constant_follows_each_candidate(table, body, expected):
    modules = modules_with(f"class Box(NamedTuple):\n    {body}")
    assert repr([getattr(each.Box(), "n", None) for each in modules]) == repr(expected)


def test_an_annotation_follows_each_candidate(table):
    modules = modules_with(
        "from typing import Literal\nclass Box(NamedTuple):\n n: Literal[SPARE]"
    )
    assert [get_args(each.Box.__annotations__["n"]) for each in modules] == [(1,), (2,), (1,)]


def test_a_default_that_can_change_is_each_candidates_own(table):
    modules = modules_with("class Box(NamedTuple):\n    n: list = []\nBox().n.append(SPARE)")
    assert [each.Box().n for each in modules] == [[1], [2], [1]]


def test_the_body_of_a_shared_class_runs_once_for_each_candidate(table):
    modules = modules_with("SEEN = []\nclass Box(NamedTuple):\n    SEEN.append(SPARE)")
    assert modules[0].Box is modules[1].Box
    assert [each.SEEN for each in modules] == [[1], [2], [1]]


@pytest.mark.parametrize(
    ("tiling", "kernel"),
    [
        (BOX + "Box.mark = SPARE", ""),
        (BOX + "Other = Box\nOther.mark = SPARE", ""),
        (BOX + "for each in [Box]: each.mark = SPARE", ""),
        (BOX + "setattr(Box, 'mark', SPARE)", ""),
        (BOX + "type(Box()).mark = SPARE", ""),
        (BOX + "Box().__class__.mark = SPARE", ""),
        (BOX + "globals()['Box'].mark = SPARE", ""),
        (BOX + "exec('Box.mark = SPARE')", ""),
        (BOX + "def mark(kind): kind.mark = SPARE\nn: mark(Box) = 0", ""),
        ("def mark(kind):\n    kind.mark = SPARE\n    return kind\n@mark\n" + BOX, ""),
        (BOX, "from .tiling import SPARE, Box as Other\nOther.mark = SPARE"),
        (BOX, "from . import tiling\ntiling.Box.mark = tiling.SPARE"),
    ],
)
def test_a_class_that_the_op_changes_is_each_candidates_own(table, tiling, kernel):
    assert [each.Box.mark for each in modules_with(tiling, kernel)] == [1, 2, 1]


def test_defaults_that_are_set_afterwards_are_each_candidates_own(table):
    modules = modules_with(BOX + "Box.__new__.__defaults__ = (SPARE,)")
    assert [each.Box().n for each in modules] == [1, 2, 1]


def test_a_workloads_default_follows_each_candidate_through_a_search(table):
    replace_text(TABLE_TILING, "tuple[int, ...]\n", "tuple[int, ...]\n    extra: int = SPARE\n")
    replace_text(TABLE_TILING, "Plan(workload.costs[CHOICE])", "Plan(5 + workload.extra)")
    table_space([1], tables="[constants.SPARE]\nvalues = [3, 5, 9]")
    verdict = tune()
    assert (verdict.chosen["SPARE"], verdict.speedup) == (3, pytest.approx(10 / 8))
