"""A rule that is written into Python runs, reads back and comes out."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.source.rules.support import THREE, TWO, lay_out, sizes_around, write
from tuner.errors import InputError
from tuner.piecewise import value_at
from tuner.records import Site
from tuner.source import edit
from tuner.source.rules.reads import reads_of, refusal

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


def test_the_function_goes_with_the_others_and_the_names_beside_the_constant():
    head, rest = "CORES = 40  # the most\n", "LANES = 8\n\n\n"
    names = "CORES_SMALL = 6\nCORES_SMALL_UP_TO = 250000\n"
    function = (
        "def cores_for(size: int) -> int:\n    if size <= CORES_SMALL_UP_TO:\n"
        "        return CORES_SMALL\n    return CORES\n\n\n"
    )
    tail = "# The plan.\ndef plan(w) -> int:\n    return min(%s, w.cores)\n"
    site = Site(Path("k.py"), "CORES", expression="w.n")
    after = edit.with_values((head + rest + tail % "CORES").encode(), [(site, TWO)]).after
    assert after.decode() == head + names + rest + function + tail % "cores_for(w.n)"


REFUSED = {
    "TWICE = TILE * 2": "outside any function",
    "class A: own = TILE": "outside any function",
    "def f(n, tile=TILE): pass": "a default argument",
    "def f(m): return TILE": "n is not in scope",
    "def f(m): n = m // TILE": "n gets its value only on line 4",
    "def f(n): n //= 2; return TILE": "n is changed on line 4",
    "def f(n): return globals()['TILE']": "by a string",
    "def f(n): return [n // TILE for n in (16, n)]": "hides the n of line 4",
    "def f(n): return lambda n: TILE": "hides the n of line 4",
    "def f(m): n = 0; n += m; a = TILE; n += m; return TILE": "between two reads",
    "def f(n): g = (TILE for _ in 'ab'); n //= 9; return [*g]": "between two reads",
    "def f(n): g = lambda: TILE; g(); n //= 9; g()": "between two reads",
    "__all__ = ['TILE']": "`__all__` lists it",
    "def f(n): return f'{TILE = }'": "prints its name",
}


@pytest.mark.parametrize(("use", "cause"), REFUSED.items())
def test_a_read_that_cannot_take_a_rule_is_refused_with_its_line(use, cause):
    Path("k.py").write_text(f"TILE = 40\ndef ok(n):\n    return TILE\n{use}\n")
    site = Site(Path("k.py"), "TILE", expression="n")
    assert refusal(site).startswith("k.py:4: TILE can have no rule") and cause in refusal(site)
    with pytest.raises(InputError, match=cause):
        edit.prepare([(site, TWO)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A = 4\ndef f(n):\n    global A\n    A = n\n    return A\n", "assigned again on line 4"),
        ("class K:\n    A = 4\n", "an attribute of a class"),
        ("A = 4\n@numba.njit(cache=True)\ndef f(n): return A\n", "@numba.njit compiles"),
        ("A = 4\ndef f(n):\n    while n:\n        n -= A\n", "n is changed on line 4"),
    ],
)
def test_a_constant_that_cannot_take_a_rule_is_refused(text, cause):
    Path("k.py").write_text(text)
    assert cause in refusal(Site(Path("k.py"), "A", 1, expression="n"))


@pytest.mark.parametrize(
    ("size", "body", "is_steady"),
    [
        ("len(xs)", "head = [xs.pop() for _ in range(A)]; return len(head) == A", False),
        ("len(xs)", "return [xs.pop() * A for _ in w]", False),
        ("len(xs)", "while xs: del xs[:A]", False),
        ("len(xs)", "xs[:] = xs[:A]; return A", False),
        ("len(xs)", "for at in range(A): xs.pop()", True),
        ("len(xs)", "xs.clear(); xs[0] = A; w.xs.pop(); g(A); xs.pop()", True),
        ("xs[0]", "xs[0] -= A; return A", False),
        ("w.n", "while w.n: w.n -= A", False),
        ("w.n", "while w.n: w.name = A", True),
        ("w", "w = (w + A - 1) // A", True),
        ("w['n']", "w['m'] = A; w['k'] = A", True),
        ("n", "for n in xs: g(A, A)", True),
    ],
)
def test_a_size_that_changes_between_two_reads_is_refused(size, body, is_steady):
    Path("k.py").write_text(f"A = 4\ndef f(xs, w):\n    {body}\n")
    unsteady = f"k.py:3: A can have no rule: line 3 changes the size, `{size}`, between two reads"
    assert refusal(Site(Path("k.py"), "A", expression=size)) == (None if is_steady else unsteady)


@pytest.mark.parametrize(
    ("size", "body", "cause"),
    [
        ("w.n", "w.tile = A\n    w.n = m", "`w.n` gets its value only on line 4"),
        (
            "c['n']",
            'c = {"tile": 0}; c["tile"] = A\n    c["n"] = m',
            "gets its value only on line 4",
        ),
        ("n", "if m: n = m\n    return A", "n has no value unless the `if` of line 3 sets it"),
        ("m", "def g():\n        nonlocal m; m -= A\n    g(); g()", "between two reads"),
    ],
)
def test_a_size_that_is_set_too_late_or_only_at_times_is_refused(size, body, cause):
    Path("k.py").write_text(f"A = 4\ndef f(w, m):\n    {body}\n")
    assert cause in refusal(Site(Path("k.py"), "A", expression=size))


PACKAGE = {
    "ops/__init__.py": "",
    "ops/one/__init__.py": "",
    "ops/one/tiling.py": "TILE = 40\nLANES = 8\n",
    "ops/one/kernel.py": "from .tiling import LANES, TILE\ndef a(n): return TILE\n",
    "ops/one/star.py": "from .tiling import *\ndef b(n): return TILE\n",
    "ops/far.py": "from ops.one import tiling as t\ndef c(n): return t.TILE\n",
    "ops/two/tiling.py": "TILE = 1\n",
    "ops/two/kernel.py": "from .tiling import TILE\ndef d(n): return TILE\n",
}
SHOW = """from ops.one import kernel, star
from ops import far
from ops.two.kernel import d
print(*(f(n) for f in (kernel.a, star.b, far.c, d) for n in (250000, 250001)))
"""


def test_the_modules_that_import_a_constant_read_its_rule():
    lay_out(PACKAGE)
    site = Site(Path("ops/one/tiling.py"), "TILE", expression="n")
    assert [read.function for read in reads_of(site)] == ["c", "a", "b"]
    assert write([(site, TWO)]) == {"tiling.py", "kernel.py", "star.py", "far.py"}
    shown = subprocess.run([sys.executable, "-Bc", SHOW], capture_output=True, text=True)
    assert shown.stdout == "6 40 6 40 6 40 1 1\n", shown.stderr
    write([(site, 40)])
    assert {name: Path(name).read_text() for name in PACKAGE} == PACKAGE

    Path("ops/one/__init__.py").write_text("\nfrom .tiling import TILE\n")
    assert refusal(site).startswith("ops/one/__init__.py:2: TILE can have no rule: it is imported")
