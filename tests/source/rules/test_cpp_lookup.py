"""A token is taken for a read of a constant just where g++ takes it for one, or it is refused."""

import random
import re
import subprocess
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from tests.backends.command.project import needs
from tests.source.rules.support import lay_out
from tuner.records import Site
from tuner.source.rules.reads import reads_of, refusal

pytestmark = pytest.mark.usefixtures("folder")

HOMES = [
    "@",
    "namespace { @ }",
    "namespace a { @ }",
    "namespace a::b { @ }",
    "namespace a { inline namespace b { @ } }",
    "struct S { static @ };",
    "template <class> struct T { static @ };",
]
NEIGHBOURS = [
    "",
    "const int K = 2;",
    "using namespace a;",
    "namespace c = a;",
    "namespace c { using namespace a; }",
    "namespace c { const int K = 1; }",
    "namespace c { namespace a { const int K = 1; } }",
    "namespace c { namespace d { const int K = 1; } using namespace d; }",
    "struct c { static const int K = 1; };",
    "struct c { enum { K }; };",
    "struct B { int K; }; using c = B;",
    "struct c : S {}; const int K = 2;",
    "enum class c { K };",
]
NAMES = ["K", "::K", "a::K", "a::b::K", "c::K", "c::a::K", "S::K", "T<int>::K", "c().K"]
PLACES = [
    "int f#(int n) { return (int)@; }",
    "int f#(int n) { return n > @; }",
    "int f#(int n) { enum { K = 1 }; return (int)@; }",
    "int f#(int n) { return [K = 1] { return (int)@; }(); }",
    "namespace a { int f#(int n) { return (int)@; } }",
    "namespace c { int f#(int n) { return (int)@; } }",
    "struct X# : c { int f(int n) { return (int)@; } };",
    "struct X# : c { struct I { int f(int n) { return (int)@; } }; };",
]


def compiled(heading, lines):
    """Each line that compiles, and whether it reads the first K, by the warning that it draws."""
    marked = heading.replace("K = 40", "K __attribute__((deprecated)) = 40")
    command = ["g++", "-std=c++17", "-fsyntax-only", "-fno-diagnostics-show-caret", "-xc++", "-"]
    done = subprocess.run(
        command, input="\n".join([marked, *lines]), text=True, capture_output=True
    )
    wrong, reading = (
        {*map(int, re.findall(rf"<stdin>:(\d+):\d+: {kind}", done.stderr))}
        for kind in ("error", "warning: .*deprecated")
    )
    valid = [] if 1 in wrong else [at for at in range(len(lines)) if at + 2 not in wrong]
    return [(lines[at], at + 2 in reading) for at in valid]


@needs("g++")
@pytest.mark.parametrize("home", HOMES)
def test_no_read_is_missed_and_no_namesake_is_taken_for_one(home):
    file, outcomes, rng = Path("k.cpp"), Counter(), random.Random(home)
    for neighbour, place in product(NEIGHBOURS, PLACES):
        heading = f"{home.replace('@', 'const int K = 40;')} {neighbour}"
        names = ["K", *rng.sample(NAMES[1:], 5)]
        lines = [place.replace("@", name).replace("#", str(n)) for n, name in enumerate(names)]
        for line, is_read in compiled(heading, lines):
            file.write_text(f"{heading}\n{line}\n")
            reads = reads_of(Site(file, "K", 1, expression="n"))
            if not any(read.obstacle for read in reads):
                assert bool(reads) == is_read, file.read_text()
                outcomes[is_read] += 1
    assert outcomes[True] >= 10 and outcomes[False] >= 10  # so refusing all would not pass


def test_a_member_from_a_header_is_not_taken_for_the_constant():
    header = "namespace lib { struct M { static const int K = 1; int g(int n); }; }\n"
    text = '#include "m.h"\nusing lib::M;\nconst int K = 40;\nint M::g(int n) { return K; }\n'
    lay_out({"m.h": header, "m.cpp": text})
    cause = refusal(Site(Path("m.cpp"), "K", expression="n"))
    assert cause == "m.cpp:4: K can have no rule: it cannot be told which K this is"
