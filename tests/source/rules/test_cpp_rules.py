"""A rule in C++ or C compiles with no warning, runs, reads back and comes out."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.backends.command.project import needs
from tests.source.rules.support import THREE, TWO, lay_out, sizes_around, write
from tuner.errors import InputError
from tuner.piecewise import value_at
from tuner.records import Site
from tuner.source import edit
from tuner.source.rules.reads import reads_of, refusal

pytestmark = pytest.mark.usefixtures("folder")

WARNINGS = "-Wall -Wextra -Wconversion -Wshadow -Werror".split()  # noqa: SIM905
LEAST = "template <class T> T least(T a, T b) { return a < b ? a : b; }\n"  # of one type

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
        "#define TILE@ (40)\nlong long run@(uint64_t n) { return least(TILE@, 99); }",
        "n",
    ),
    "macro with a default": (
        "#ifndef STEP@\n#define STEP@ 40UL\n#endif\n"
        "long long run@(int64_t n) { return (long long)least(STEP@, 99UL); }",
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
    "read twice": (
        "constexpr long MOST@ = 40;\nlong long run@(int64_t n) {\n  long cores = 99;\n"
        "  cores = cores > MOST@ ? MOST@ : cores;\n  cores = least(cores, MOST@ + MOST@);\n"
        "  return n < 0 && MOST@ ? MOST@ : cores;\n}",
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


def printed(compiler, *files):
    subprocess.run([compiler, *WARNINGS, *files, "-o", "program"], check=True)
    return subprocess.run(["./program"], capture_output=True, text=True, check=True).stdout.split()


@needs("g++")
@pytest.mark.parametrize(("compiler", "name", "forms"), [("g++", "k.cpp", CPP), ("gcc", "k.c", C)])
def test_every_form_gives_the_rule_and_comes_out_again(compiler, name, forms):
    file, sites, rule = Path(name), [], THREE
    text = "#include <stdint.h>\n#include <stdio.h>\n" + LEAST * (forms is CPP)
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
    write((site, TWO) for site in unspelt)
    assert {edit.value_of(site) for site in sites} == {TWO}
    write((site, 40) for site in unspelt)
    assert file.read_text() == original


@needs("g++")
def test_floats_bools_and_choices():
    file = Path("k.cpp")
    original = """#include <stdio.h>
enum class Mode { kSafe, kFast };
constexpr float kFill = 0.75f;
static const bool kFetch = true;
constexpr Mode kMode = Mode::kSafe;
const char* const kCodec = "lz4";
#define SHARE 0.5
void show(unsigned n) { printf("%g %d %d %s %g\\n", kFill, kFetch, int(kMode), kCodec, SHARE); }
int main() { show(9); show(10); }
"""
    file.write_text(original)
    values = {
        "kFill": ("0.5 up to 9, else 0.75", 0.75),
        "kFetch": ("false up to 9, else true", True),
        "kMode": ('"Mode::kFast" up to 9, else "Mode::kSafe"', "Mode::kSafe"),
        "kCodec": ('"zstd" up to 9, else "lz4"', "lz4"),
        "SHARE": ("2.0 up to 9, else 0.5", 0.5),
    }
    write((Site(file, name, expression="n"), rule) for name, (rule, _) in values.items())
    assert printed("g++", file) == ["0.5", "0", "1", "zstd", "2", "0.75", "1", "0", "lz4", "0.5"]
    assert edit.prepare((Site(file, name), rule) for name, (rule, _) in values.items()) == []
    write((Site(file, name), old) for name, (_, old) in values.items())
    assert file.read_text() == original


def test_the_text_is_in_the_files_style_and_keeps_its_other_bytes():
    def saved(text):
        return text.replace("\n", "\r\n").encode("gbk")

    head = "namespace op {\nstatic const uint32_t kCores = 0x28U;  // 核数\n"
    added = """static const uint32_t kCoresSmall = 0x6U;
static const int64_t kCoresSmallUpTo = 250000;

static inline uint32_t coresFor(int64_t size) {
  if (size <= kCoresSmallUpTo) {
    return kCoresSmall;
  }
  return kCores;
}
"""
    tail = "int blockDim(int n) {\n  return %s;\n}\n}"
    site = Site(Path("k.cc"), "kCores", expression="n")
    after = edit.with_values(saved(head + tail % "kCores"), [(site, TWO)]).after
    assert after == saved(head + added + tail % "coresFor(n)")


@pytest.mark.parametrize(
    ("statement", "is_held"),
    [
        ("a = a > A ? A : a;", True),
        ("a = p ? A + A : a;", False),
        ("if (a > A) a = A;", False),
        ("int m = *p, b = A + A;", False),
    ],
)
def test_a_statement_that_reads_it_twice_gets_a_local_if_that_is_safe(statement, is_held):
    text = f"const int A = 40;\nvoid F(int a, int* p) {{ {{\n    {statement}\n}} }}\n"
    site = Site(Path("k.cc"), "A", expression="*p")
    after = edit.with_values(text.encode(), [(site, TWO)]).after.decode()
    held = "    const auto tunedA = AFor(*p);\n    a = a > tunedA ? tunedA : a;\n"
    assert (held if is_held else statement.replace("A", "AFor(*p)")) in after


REFUSED = {
    "void f(int n) { float a[TILE]; }": "an array's size",
    "void f(int n) { std::array<int, (TILE + 1)> a; }": "a template argument",
    "void f(int n) { g<TILE>(n); }": "a template argument",
    "void f(int n) { static_assert(TILE > 0); }": "a static_assert",
    "void f(int n) { switch (n) { case TILE: break; } }": "a case label",
    "void f(int n) { if constexpr (TILE > 1) {} }": "`if constexpr`",
    "void f(int n) { constexpr int twice = TILE * 2; }": "the constexpr twice",
    "void f(int n) { static int once = TILE; }": "the static once",
    "void f(int n) { const int two = TILE * 2; char a[two]; }": "two, and line 3 needs that",
    "void f(int n) { g(&TILE); }": "its address",
    "constexpr int f(int n) { return TILE; }": "a constexpr function",
    "const int twice = TILE * 2;": "outside any function",
    "struct S { int own = TILE; };": "outside any function",
    "enum { kTwice = TILE * 2 };": "an enum",
    "void f(int n, int tile = TILE);": "a default argument",
    "#if TILE > 1\n#endif": "a preprocessor line",
    "#define TWICE (TILE * 2)": "a preprocessor line",
    "int f(int m) { return TILE; }": "n is not in scope",
    "int f(int m) { { int n = m; } for (int n = 0;;) {} return TILE; }": "n is not in scope",
    "int f(int m) { int a = TILE;\nint n = m; }": "n is declared only on line 4",
    "int f(int m) { int n = m / TILE; }": "n is declared only on line 3",
    "int f(int m) { int n; return TILE; }": "n has no value yet",
    "int f(int m) { int n = 0; g(TILE); n = m; }": "n gets its value only on line 3",
    "int f(int n) { n /= 2; return TILE; }": "n is changed on line 3",
    "int f(int n) { while (n > 0) n -= TILE; }": "n is changed on line 3",
    "int f(int n) { return [] { return TILE; }(); }": "does not capture n",
    "struct S { int n; static int f() { return TILE; } };": "n is not in scope",
    "struct S { S(int n) : c(n / TILE) {} int c; };": "outside any function's body",
    "int f(const float* n) { return TILE; }": "n is a pointer",
    "int f(int n) { using ::TILE; return n; }": "write its full name",
    "namespace other { using ::TILE; }": "write its full name",
    "int f(int n) { return g([](int n) { return n / TILE; }); }": "hides the n of line 3",
    "int f(int n) { { int n = 2; return TILE; } }": "hides the n of line 3",
    "int f(int m) { int n = 0; n += m; g(TILE); n += m; g(TILE); }": "between two reads",
    "int f(int n) { const int& m = std::min(n, TILE); return m; }": "the reference m",
    "int f(int n) { int a = 1, b; auto&& m(max<int>((TILE), n)); }": "the reference m",
    "int f(int n) { if (auto& m = std::max(TILE, n); m) return m; }": "the reference m",
    "int f(int n) { decltype(auto) m = std::max(TILE, n); }": "reference",
    "int f(int n) { auto [a, b] = std::minmax(n, TILE); }": "minmax keeps a reference",
    "const int& f(int n) { if (n) { return TILE; } }": "may be returned",
    "auto f(const int& n) -> const int& { return std::min(n, TILE); }": "may be returned",
    "decltype(auto) f(const int& n) { return std::min(n, TILE); }": "may be returned",
    "int f(int n) { const int* p = &std::min(n, TILE); return *p; }": "the address of what min",
    "struct S { int n; int f() { { int n = 3; return TILE; } } };": "hides the member n",
    "int f(int n) { return [n = n / 10] { return TILE; }(); }": "the lambda has its own n",
    "int f(int n) { again: g(TILE); n -= 50; if (n > 0) goto again; }": "n is changed on line 3",
    "int f(int n) { auto g = [&] { return TILE; }; g(); n /= 10; g(); }": "between two reads",
}
ACCEPTED = [
    "int f(int n) { const int& m = t[std::min(n, TILE)]; auto&& k = std::min(n, TILE) * 2; }",
    "int f(int n) { n = (n + TILE - 1) / TILE; return n & g(1); }",
    "int f(int m) { return g([](int k) { int n = 1; n *= k; return TILE; }); }",
    "int f(const int& n) { const int& m = TILE; int a = std::min(n, TILE); return g(m, TILE); }",
    "int& f(int n, int& out) { out = g(TILE); const auto& m = g(TILE * 2); return out; }",
    "int f(int n) { return g([n](int m) { return m / TILE; }); }",
    "int f(int m) { int n = 1; for (int i = 0; i < m; ++i) n *= i; return TILE; }",
    "int f(int n) { int a = TILE; n = 0; return a; }",
    "int f(int n, int a) { return a < TILE && n > (2) ? new int[TILE][0] : g(a < TILE, n > a); }",
    "struct B { long n; }; struct S : B { S(); int a; }; S::S() : B{1}, a{2} { a = TILE; }",
    "#if A\nint f(int n) {\n#else\nint f(long n) {\n#endif\nreturn TILE; }",
    "int f(P p) { auto [n, m] = p; switch (m) { case 1: return TILE; } }",
]


@pytest.mark.parametrize("use", [*REFUSED, *ACCEPTED])
def test_a_read_that_cannot_take_a_rule_is_refused_with_its_line(use):
    Path("k.cpp").write_text(
        f"constexpr int TILE = 40;\nint ok(int n) {{ return TILE; }}\n{use}\n"
    )
    site = Site(Path("k.cpp"), "TILE", kind="int", expression="n")
    if use in ACCEPTED:
        assert refusal(site) is None and len(reads_of(site)) > 1
        return
    assert re.match(f"k.cpp:3: TILE can have no rule: .*{re.escape(REFUSED[use])}", refusal(site))
    with pytest.raises(InputError, match=re.escape(refusal(site))):
        edit.prepare([(site, TWO)])


@pytest.mark.parametrize(
    ("size", "body", "is_steady"),
    [
        ("v.size()", "while (more) v.push_back(A);", False),
        ("v.size()", "g(A); v.pop_back(); g(A);", False),
        ("v.size()", "v.clear(); g(A); v[0] = A; g(A); v.clear();", True),
        ("v[0] * v[1]", "g(A); v[more] /= 2; g(A);", False),
        ("w->in.n", "for (; more; w->in.n -= A) {}", False),
        ("w->in.n", "w->in = one; g(A); w->in = other; g(A);", False),
        ("w->in.n", "g(A); w->in.n--; g(A);", False),
        ("w->in.n", "w->in.n = 9; while (more) { w->in.name = A; w->n = A; }", True),
        ("*p", "while (*p) { g(A); (*p)--; }", False),
        ("w->n", "w->n -= A + A;", True),
        ("this->total", "g(A); total = 0; g(A);", False),
    ],
)
def test_a_size_that_changes_between_two_reads_is_refused(size, body, is_steady):
    Path("k.cpp").write_text(
        f"const int A = 4;\nstruct S {{ int total; void f(V& v, W* w, int* p) {{\n{body}\n}} }};\n"
    )
    unsteady = f"k.cpp:3: A can have no rule: line 3 changes the size, `{size}`, between two reads"
    assert refusal(Site(Path("k.cpp"), "A", expression=size)) == (None if is_steady else unsteady)


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        ("const int A = 4;", {}, "nothing reads it"),
        ("const int A = 4; void f(P* t) { g(A); t->n = 9; }", {"expression": "t->n"}, "only on"),
        ("int f(int n) { return g(n, 4); }", {"at": "g(n, {})"}, "it has no name"),
        ("enum E { A = 4 }; int f(int n) { return A; }", {}, "a named enum"),
        ("enum { A = 4, B }; int f(int n) { return A; }", {}, "the next enumerator"),
        ("struct S { int A = 4; int f(int n) { return A; } };", {}, "a member of each object"),
        ("int A = 4; int f(int n) { return A++; }", {}, "assigned again"),
        ("#define A 2 * 2\nint f(int n) { return n / A; }", {}, "has no brackets"),
        ("int f(V n) { const int A = 4; return A; }", {"expression": "n.size()"}, "in a variable"),
        ("const int A = 4; int f(int n) { return A; }", {"expression": "n, 1"}, "one expression"),
        ("const int A = 4; int f(int n) { return A; }", {"expression": "n / B"}, "reads B"),
    ],
)
def test_a_constant_that_cannot_take_a_rule_is_refused(text, keys, cause):
    Path("k.cpp").write_text(text)
    site = Site(Path("k.cpp"), "A", kind="int", expression="n")._replace(**keys)
    assert re.match(f"k.cpp:1: .*{cause}", refusal(site, tuned=["B"]))


GLOBAL_READS = [
    "return 99 > ::K ? ::K : 0;",
    "return 0 < n && 99 > ::K ? ::K : 0;",
    "return n<0||99>::K ? ::K : 0;",
    "return (1LL << 40 >> ::K) == 1 ? 40 : 6;",
    "if (n and ::K) return not ::K + ::K; return 0;",
    "try { throw ::K; } catch (int thrown) { return thrown; }",
    "return least<long>(::K, 99) + Other<int>::K + Other<Other<int>>::K + other::K;",
]


@needs("g++")
def test_a_read_is_found_whatever_stands_before_its_colons():
    text = f"#include <cstdio>\n{LEAST}constexpr int K = 40;\n"
    text += "template <class> struct Other { static const int K = 0; };\n"
    text += "namespace other { const int K = 0; }\n"
    text += "".join(f"long f{at}(int n) {{ {body} }}\n" for at, body in enumerate(GLOBAL_READS))
    calls = (f'printf("%ld %ld ", f{at}(1), f{at}(71));' for at in range(len(GLOBAL_READS)))
    (file := Path("k.cpp")).write_text(f"{text}int main() {{ {' '.join(calls)} }}\n")
    write([(Site(file, "K", 1, expression="n"), "6 up to 70, else 40")])
    assert file.read_text().count("::k_for") == sum(own.count("::K") for own in GLOBAL_READS) - 3
    assert printed("g++", file) == ["6", "40"] * len(GLOBAL_READS)


@pytest.mark.parametrize(
    ("home", "read"),
    [
        ("namespace a { const int K = 4; } using namespace a;", "::K"),
        ("namespace a { const int K = 4; } namespace b { using namespace a; }", "b::K"),
        ("struct S { static const int K = 4; } s;", "decltype(s)::K"),
    ],
)
def test_a_read_by_another_way_is_refused_and_not_missed(home, read):
    Path("k.cpp").write_text(f"{home}\nint f(int n) {{ return {read}; }}\n")
    assert re.match("k.cpp:2: .*cannot be told", refusal(Site(Path("k.cpp"), "K", expression="n")))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_function_does_not_part_constants_that_stand_together(newline):
    others = "// Why.\nconst int B =\n  1;  // rows\n#define C 2\n"
    text = f"const int A = 40;\n{others}\nconst int D = 3;\nint f(int n) {{ return A + B; }}\n"
    (file := Path("k.cpp")).write_text(text, newline=newline)
    sites = [Site(file, name, expression="n") for name in "AB"]
    write([(sites[0], TWO)])
    assert f"250000;\n{others}\nstatic inline int a_for(" in file.read_text()
    assert "}\n\nconst int D" in file.read_text()
    write([(sites[1], TWO)])
    write(zip(sites, (40, 1), strict=True))
    assert file.read_bytes() == text.replace("\n", newline).encode()


def test_the_function_goes_before_a_neighbour_that_calls_it():
    text = b"const int A = 40;\nconst auto f = [](int n) { return n / A; };\n"
    after = edit.with_values(text, [(Site(Path("k.cc"), "A", expression="n"), TWO)]).after
    assert after.endswith(b"}\nconst auto f = [](int n) { return n / AFor(n); };\n")


def test_a_macro_whose_value_is_made_a_string_is_refused():
    Path("k.c").write_text(
        "#define A 4\n#define S(x) #x\n#define STR(x) S(x)\nvoid f(int n) { puts(STR(A)); }\n"
    )
    cause = refusal(Site(Path("k.c"), "A", expression="n"))
    assert cause == "k.c:4: A can have no rule: STR turns it into a string"


def test_a_twin_that_nothing_reads_holds_the_rule_all_the_same():
    (file := Path("k.cpp")).write_text("const int A = 40;\n")
    site = Site(file, "A")
    assert refusal(site, is_twin=True) is None
    write([(site, TWO)])
    assert edit.value_of(site) == TWO


def test_the_names_in_scope_are_listed_for_each_read():
    lay_out(
        {
            "t.h": "class Base { int64_t total_; }; class T : public Base { int f(); };",
            "t.cpp": '#include "t.h"\nconst int A = 4;\nint T::f(size_t rows) {\n'
            "  for (int i = 0;;) { uint32_t cols = 1; return A; }\n  int late; }",
        }
    )
    [read] = reads_of(Site(Path("t.cpp"), "A"))
    assert (read.line, read.function) == (4, "T::f")
    assert [*map(tuple, read.variables())] == [
        ("cols", "local", "uint32_t"),
        ("i", "local", "int"),
        ("rows", "parameter", "size_t"),
        ("total_", "member", "int64_t"),
        ("A", "global", "const int"),
    ]


LIBRARY = {
    "include/lib/tile.h": "#pragma once\nnamespace lib { constexpr int TILE = 40; }\n",
    "include/lib/all.h": '#include "tile.h"\n',
    "src/a.cpp": '#include "lib/all.h"\nint a(long n) { return lib::TILE; }\n',
    "src/b.cpp": "#include <lib/tile.h>\nusing namespace lib;\nint b(int n) { return TILE; }\n",
    "src/own.cpp": "const int TILE = 1;\nint own() { return TILE; }\n",
    "src/main.cpp": "#include <stdio.h>\nint a(long), b(int), own();\n"
    'int main() { printf("%d %d %d %d", a(250000), a(250001), b(1), own()); }\n',
}


@needs("g++")
def test_the_files_that_include_a_header_read_its_rule():
    lay_out(LIBRARY)
    site = Site(Path("include/lib/tile.h"), "TILE", expression="n")
    assert write([(site, TWO)]) == {"tile.h", "a.cpp", "b.cpp"}
    assert printed("g++", "-Iinclude", *Path("src").iterdir()) == ["6", "40", "6", "1"]
    assert write([(site, "5 up to 70, else 40")]) == {"tile.h"}

    assert write([(site, THREE)]) == {"tile.h"}

    late = Path("src/late.cpp")
    late.write_text('#include "lib/all.h"\n\nint late(int n) { return lib::TILE; }\n')
    assert refusal(site).startswith("src/late.cpp:3: this reads TILE itself")
    with pytest.raises(InputError, match=r"late\.cpp:3"):
        write([(site, TWO)])
    late.unlink()
    write([(site, 40)])
    assert {name: Path(name).read_text() for name in LIBRARY} == LIBRARY


@pytest.mark.parametrize(
    ("home", "other", "cause"),
    [
        ("k.h", '#include "k.h"\nint f() { return A; }', "n is not in scope"),
        ("k.h", "// built with -include\nint f(int n) { return A; }", "does not include k.h"),
        ("k.c", "\nextern const int A;\nint f(int n) { return A; }", "`extern`"),
    ],
)
def test_a_read_in_another_file_is_never_missed(home, other, cause):
    lay_out({home: "const int A = 4;\n", "other.c": other})
    assert re.match(f"other.c:2: .*{cause}", refusal(Site(Path(home), "A", expression="n")))


@needs("g++")
def test_headers_that_meet_only_in_an_umbrella_header_share_a_rule():
    lay_out(
        {
            "Makefile": "",
            "lib/Core": '#include "src/arch/settings.h"\n#include "src/products/panel.h"\n',
            "lib/src/arch/settings.h": "const int WIDTH = 40;\n",
            "lib/src/products/panel.h": "inline int panel(long n) { return WIDTH; }\n",
            "main.cpp": '#include <cstdio>\n#include "lib/Core"\n'
            'int main() { std::printf("%d %d\\n", panel(1), panel(1 << 20)); }\n',
        }
    )
    site = Site(Path("lib/src/arch/settings.h"), "WIDTH", expression="n")
    assert write([(site, "6 up to 70, else 40")]) == {"settings.h", "panel.h"}
    assert printed("g++", "main.cpp") == ["6", "40"]


def test_a_header_with_no_function_takes_the_layout_of_a_file_that_reads_it():
    header = "const int A = 40;\nconst int B = 1;\n"
    Path("a.h").write_text(header)
    Path("a.cpp").write_text('#include "a.h"\nint f(int n) {\n  return A;\n}\n')
    site = Site(Path("a.h"), "A", expression="n")
    write([(site, TWO)])
    assert ";\n\nstatic inline int a_for(long long size) {\n  if (" in Path("a.h").read_text()
    write([(site, 40)])
    assert Path("a.h").read_text() == header
