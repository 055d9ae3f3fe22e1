"""A rule that is written into Python runs, reads back and comes out."""

import runpy
from pathlib import Path

import pytest

from tests.source.rules.test_cpp_rules import THREE, TWO, sizes_around, write
from tuner.piecewise import value_at
from tuner.records import Site
from tuner.source import edit
from tuner.source.rules.reads import refusal

pytestmark = pytest.mark.usefixtures("folder")

FORMS = [
    "TILE = 40\n\n\ndef run(n):\n    return TILE\n",
    "TILE: int = 40  # rows\nOTHER = 1\n\n\n# Why.\n"
    "@staticmethod\ndef run(n) -> int:\n\treturn TILE",
    "def run(n):\n  return TILE\nTILE = 40",
    "def run(n):\n    TILE = 40\n    return TILE\n",
    "A = 1; TILE = 40; B = 2\nrun = lambda n: TILE\n",
    "A, TILE = 1, (\n  40\n)\n"
    "def run(n):\n    return int(f'{TILE}') + sum(TILE for TILE in [0])\n",
    "TILE = 40\nTILE_SMALL = 0\ndef f(TILE): return TILE\n"
    "def run(m):\n    n = m\n    return TILE + TILE_SMALL + f(TILE=0)  # TILE\n",
]


@pytest.mark.parametrize(
    "saved", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-8-sig")]
)
@pytest.mark.parametrize("text", FORMS)
def test_every_form_gives_the_rule_and_comes_out_again(text, saved):
    (file := Path("k.py")).write_bytes(saved(text))
    site = Site(file, "TILE", kind="int", expression="n")
    assert refusal(site) is None
    for rule in (TWO, THREE, "3 up to 7, 4 up to 70, else 40"):
        write([(site, rule)])
        run, sizes = runpy.run_path("k.py")["run"], sizes_around(rule)
        assert [*map(run, sizes)] == [value_at(rule, size) for size in sizes]
        assert edit.value_of(site) == edit.value_of(Site(file, "TILE")) == rule
        assert edit.prepare([(site, rule)]) == []
    write([(site, 40)])
    assert file.read_bytes() == saved(text)
