"""The C++ tokenizer, with the finder and the rewrite on top of it."""

import zlib
from contextlib import suppress
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, knobs, languages
from tuner.source.cpp import tokens, uses
from tuner.source.literals import Definition
from tuner.source.runtime_constants import RuntimeConstant, read_at_runtime

SEEDS = [
    b"const int B = f<1, 2>(3, 4), *p, A = 7, C{7};",
    b"static const unsigned long A(0x1c00UL); // 7168\n",
    b"template <int A = 7> struct S; void f(int A = 7); int A = {017};",
    b"template <> const int S<float>::A = (int)4 * 1024;",
    b"enum class E : uint8_t { B,\n#if X\n A = 1 << 2\n#else\n C = -7\n#endif\n};",
    b"// \\\nint A = 7;\n#define A \\\r\n (1'000u) /* x */",
    b'#error don\'t\nauto s = u8R"x(")x"; [[maybe_unused]] auto A = size_t{0b1\'0};',
    b'auto s = "\x95\x5c"; int A __attribute__((unused)) = 3; // \x95\x5c\n',
    b"\xef\xbb\xbf#define DECLARE(x) constexpr int A = int64_t(2) * 1024;",
    b"class C { static constexpr Index A = 8; static constexpr int B = A / 2 % 3; };",
    b"using T = unsigned char; typedef T U; const U A = static_cast<U>(~1 & 9);",
    b'constexpr int A = 4; static_assert((A == 4) && N::B == A, "no");',
    b'float F = (float)1e-3f, G{.5}; bool B = true; auto S = R"(a)"; using T = long;',
    b"int f(int n) { const int end = n + 1; for (int i = 0; i < end; ++i) n += 2; }",
]
WORDS = [
    *rb"""const constexpr static inline int long unsigned char auto enum class struct template
    typedef using decltype alignas static_assert( static_cast< uint8_t int64_t UINT64_C( #define
    #if #endif :: -> << >> == && || [[ ]] /* */ // R"( )" 0x 0b ULL 1024 2147483648""".split(),
    b"\\\n",
    b"\r\n",
    "块".encode(),
]
_FILE = Path("tiling.cpp")
_VALUES = [0, 1, -1, 8, 255, 3000, 4096, -4096, 1 << 20, 1 << 31, -(1 << 31), 1 << 32, 1 << 63]


def check(data: bytes) -> None:
    _check_spans(data)
    found = edit.definitions(_FILE, data)
    languages.uses(_FILE, data)
    uses.computed_consts(data, found)
    list(tokens.canonical(data))
    list(languages.enumerations(_FILE, data))
    _check_other_kinds(data, found)
    if writable := [at for at, definition in enumerate(found) if definition.literal]:
        luck, pick = divmod(zlib.crc32(data), len(_VALUES))
        at = writable[luck % len(writable)]
        name = found[at].name
        site = Site(_FILE, name, sum(definition.name == name for definition in found[: at + 1]))
        with suppress(InputError):
            read_at_runtime({_FILE: data}, [RuntimeConstant(site, "V", (1, 64))])
        _check_rewrite(data, site, at, _VALUES[pick])


def _check_other_kinds(data: bytes, found: list[Definition]) -> None:
    """An edit is refused, or keeps all but the value's own text."""
    for at, definition in enumerate(found[:8]):
        knobs.as_it_seems(_FILE, data, definition)
        site = Site(
            _FILE, definition.name, sum(d.name == definition.name for d in found[: at + 1])
        )
        for new in (0.75, True, "Mode::kFast"):
            with suppress(InputError):
                after = edit.with_values(data, [(site, new)]).after
                assert definition.span
                start, end = definition.span
                assert after.startswith(data[:start]) and after.endswith(data[end:])


def _check_spans(data: bytes) -> None:
    """Tokens lie in order, hold the bytes at their offsets, and leave out only blanks."""
    code, read, end = tokens.code(data), tokens.tokenize(data), 0
    assert len(code) == len(data)
    for at, word in enumerate(read.words[: read.count]):
        start = read.start(at)
        assert word and end <= start and not code[end:start].strip()
        end = read.end(at)
        assert code[start:end] == word
        if word.isascii() and word[0] != "#":
            assert data[start:end] == word.encode()
    assert not code[end:].strip()
    assert all(not code[start:end].strip() for start, end in tokens.comments(data))


def _check_rewrite(data: bytes, site: Site, at: int, new: int) -> None:
    """It changes only its literal, reads back, and leaves every other definition as it was."""
    _FILE.write_bytes(data)
    before = edit.definitions(_FILE, data)
    old = before[at].literal
    assert old and 0 <= old.start < old.end <= len(data)
    for change in edit.prepare([(site, new)]):
        assert change.after.startswith(data[: old.start])
        assert change.after.endswith(data[old.end :])
        after = edit.definitions(_FILE, change.after)
        assert after[at].value == new
        assert _others(after, at) == _others(before, at)


def _others(found: list[Definition], at: int) -> list[tuple[str, object]]:
    return [(d.name, d.literal and d.literal.value) for n, d in enumerate(found) if n != at]
