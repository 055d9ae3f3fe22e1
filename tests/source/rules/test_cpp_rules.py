"""A rule in C++ or C compiles with no warning, runs, reads back and comes out."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.backends.command.project import needs
from tuner.piecewise import thresholds, value_at
from tuner.records import Site
from tuner.source import edit
from tuner.source.rules.reads import refusal

pytestmark = pytest.mark.usefixtures("folder")

TWO, THREE = "6 up to 250000, else 40", "2 up to 9, 6 up to 5000000000, else 32"
WARNINGS = "-Wall -Wextra -Wconversion -Wshadow -Werror".split()  # noqa: SIM905

# Each defines `long long run(size)`, in which `@` is a number of its own. Then the size.
CPP = {
    "namespace": (
        "constexpr uint32_t CORES@ = 40U;\nlong long run@(int64_t n) { return CORES@; }",
        "n",
    ),
    "compared with an unsigned": (
        "static const int kRows@ = 40; // rows\nlong long run@(size_t n)\n{\n"
        "\tsize_t i = 0;\n\twhile (i < kRows@) ++i;\n\treturn (long long)i;\n}",
        "n",
    ),
    "narrowed": (
        "constexpr int64_t WIDE@{40};\nlong long run@(int64_t n) {\n  short s = WIDE@;\n"
        "  const uint8_t t[] = {WIDE@};\n  return (s + t[0]) / 2;\n}",
        "n",
    ),
    "macro": (
        "#define TILE@ (40)\nlong long run@(uint64_t n) { return std::min(TILE@, 99); }",
        "n",
    ),
    "macro with a default": (
        "#ifndef STEP@\n#define STEP@ 40UL\n#endif\n"
        "long long run@(int64_t n) { return (long long)std::min(STEP@, 99UL); }",
        "n",
    ),
    "class": (
        "class A@ {\npublic:\n    static const int kTile@ = 40;\n    int get() const;\n"
        "    int64_t total_;\n};\nint A@::get() const { return kTile@; }\n"
        "long long run@(int64_t total_) { A@ a{total_}; return a.get() + a.kTile@ - A@::kTile@; }",
        "total_",
    ),
    "one line": (
        "template <class T> struct B@ { static constexpr T N@ = 40, M = 1; };\n"
        "long long run@(int64_t n) { return B@<int>::N@ * B@<int>::M; }",
        "n",
    ),
    "local": (
        "long long run@(int64_t n) {\n    const int block@ = 40;\n    size_t i = 0;\n"
        "    while (i < block@) ++i;\n    return (long long)i;\n}",
        "n > 0 ? n : 0",
    ),
    "shadowed": (
        "namespace a@ { constexpr int X@ = 40; }\nnamespace b@ { int f(int X@) { return X@; } }\n"
        'long long run@(int64_t n) { return a@::X@ + b@::f(0) + sizeof("X@") * 0 /* X@ */ > 0 '
        "? a@::X@ : 0; }",
        "n",
    ),
    "taken names": (
        "constexpr int Y@ = 40;\nconstexpr int Y@_SMALL = 0;\nint size = 0;\n"
        "long long run@(int64_t n) { return Y@ + Y@_SMALL + size; }",
        "n",
    ),
    "kernel": (
        "#define __aicore__\nconstexpr int32_t DEPTH@ = 40;\n"
        "__aicore__ inline long long run@(int64_t n) {"
        " auto f = [&] { return DEPTH@; }; return f(); }",
        "n",
    ),
    "auto": ("constexpr auto kAuto@ = 40;\nlong long run@(int64_t n) { return kAuto@; }", "n + 0"),
}
C = {
    "macro": (
        "#define TILE@ 40 /* rows */\nlong long run@(size_t n) { return n != TILE@ ? TILE@ : 0; }",
        "n",
    ),
    "enum": ("enum { ROWS@ = 40 };\nlong long run@(long n) { return ROWS@; }", "n"),
    "local": (
        "long long run@(size_t n) {\n  const unsigned step@ = 40;\n  return step@;\n}",
        "n",
    ),
}


def write(values):
    for file, data in edit.contents(edit.prepare(values)).items():
        file.write_bytes(data)


def printed(compiler, *files):
    subprocess.run([compiler, *WARNINGS, *files, "-o", "program"], check=True)
    return subprocess.run(["./program"], capture_output=True, text=True, check=True).stdout.split()


def sizes_around(rule):
    return [size + step for size in thresholds([rule]) for step in (0, 1)]


@needs("g++")
@pytest.mark.parametrize("rule", [TWO, THREE])
@pytest.mark.parametrize(("compiler", "name", "forms"), [("g++", "k.cpp", CPP), ("gcc", "k.c", C)])
def test_every_form_gives_the_rule_and_comes_out_again(compiler, name, forms, rule):
    file, sites = Path(name), []
    text = "#include <stdint.h>\n#include <stdio.h>\n" + "#include <algorithm>\n" * (forms is CPP)
    for number, (form, expression) in enumerate(forms.values()):
        text += (own := form.replace("@", str(number))) + "\n"
        constant = re.search(r"(\w+)[ ={(]+40", own)[1]
        sites.append(Site(file, constant, kind="int", expression=expression))
    sizes = sizes_around(rule)
    calls = [f'printf("%lld\\n", run{n}({size}));' for n in range(len(forms)) for size in sizes]
    file.write_text(original := f"{text}int main(void) {{ {' '.join(calls)} }}\n")

    assert [refusal(site) for site in sites] == [None] * len(sites)
    write((site, rule) for site in sites)
    assert printed(compiler, name) == [str(value_at(rule, size)) for size in sizes] * len(forms)
    unspelt = [site._replace(expression=None) for site in sites]
    assert {edit.value_of(site) for site in (*sites, *unspelt)} == {rule}
    assert edit.prepare((site, rule) for site in sites) == []
    other = THREE if rule == TWO else TWO
    write((site, other) for site in unspelt)
    assert {edit.value_of(site) for site in sites} == {other}
    write((site, 40) for site in unspelt)
    assert file.read_text() == original
