"""Rewrite a private copy of the source to read constants from the environment at start-up.

One build then serves every value of those constants.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import edit, languages
from tuner.source.cpp.declarations import Declaration, declarations
from tuner.source.cpp.tokens import Tokens, decoded
from tuner.source.literals import Definition, Span

NOT_ARRIVED = "did not arrive, and `rebuild = false` needs it"
MARK = "_IS_READ"  # after a variable's name: a folder to be made once the value has been read

# Valid C too, with no #include, as it comes before the file's own `#define _GNU_SOURCE`.
# A missing variable aborts, or every candidate would seem to be the same.
_READER = r"""#ifndef READS_NAME
#define READS_NAME
extern char* getenv_NAME(const char*) __asm__("getenv");
extern unsigned long strtoul_NAME(const char*, char**, int) __asm__("strtoul");
extern int dprintf_NAME(int, const char*, ...) __asm__("dprintf");
extern int mkdir_NAME(const char*, unsigned) __asm__("mkdir");
static __inline__ unsigned long read_NAME(void) {
    static unsigned long value_NAME;
    static int has_NAME;
    if (!__atomic_load_n(&has_NAME, __ATOMIC_ACQUIRE)) {
        const char* text_NAME = getenv_NAME("NAME");
        const char* mark_NAME = getenv_NAME("NAME_IS_READ");
        if (mark_NAME) mkdir_NAME(mark_NAME, 0700);
        if (!text_NAME) {
            dprintf_NAME(2, "error: NAME did not arrive, and `rebuild = false` needs it\n");
            __builtin_abort();
        }
        __atomic_store_n(&value_NAME, strtoul_NAME(text_NAME, 0, 10), __ATOMIC_RELAXED);
        __atomic_store_n(&has_NAME, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&value_NAME, __ATOMIC_RELAXED);
}
#ifdef __cplusplus
#define PLAIN_NAME(V) static_cast<V>(read_NAME())
#define CONVERTING_NAME(V) Converting_NAME<V>()
extern "C++" {
template <class V_NAME> struct Converting_NAME {
    template <class T_NAME> operator T_NAME() const {
        return static_cast<T_NAME>(PLAIN_NAME(V_NAME));
    }
};
}
#else
#define PLAIN_NAME(V) ((V)read_NAME())
#define CONVERTING_NAME PLAIN_NAME
#endif
#endif
"""
_PYTHON_VALUE = (
    "(lambda os: os.makedirs(os.environ.get('NAME_IS_READ', '.'), exist_ok=True)"
    " or int(os.environ['NAME']))(__import__('os'))"
)
_SUFFIX = re.compile(rb"[uUlLzZ]*+(?![\w.])")
_COMPILE_TIME = ("constexpr", "constinit")
_MAX_HEADING = 500  # in tokens


class RuntimeConstant(NamedTuple):
    """A constant that the program reads from an environment variable at start-up."""

    site: Site
    variable: str
    ends: tuple[int, int]  # of its range


def read_at_runtime(
    contents: Mapping[Path, bytes], constants: Sequence[RuntimeConstant]
) -> dict[Path, bytes]:
    """Return the files that change when the constants are read from the environment.

    `contents` must also hold the files that may derive other constants from them.
    """
    pieces: dict[Path, list[tuple[Span, str]]] = defaultdict(list)
    readers: dict[Path, str] = defaultdict(str)
    for site, variable, ends in constants:
        definition, literal = edit.locate(site, data := contents[site.file])
        where = f"{site.file}:{definition.line}: {site.name}"
        if not definition.integer or type(literal.value) is not int:
            raise InputError(f"{where} is not an integer")
        whole = _with_suffix(site.file, data, literal) if site.at else literal
        if whole is None:
            raise InputError(f"{where} is only a part of a word or a text")
        if languages.is_python(site.file):
            value = _PYTHON_VALUE.replace("NAME", variable)
        elif definition.kind == "enumerator":
            raise InputError(f"{where} is an enumerator")
        elif misfit := next(filter(None, map(definition.misfit, ends)), None):
            raise InputError(f"{where}: {misfit}")  # read at start-up, it would wrap silently
        else:
            spelt = [_spelt(data, definition, whole, end) for end in ends]
            typed = not site.at and _is_typed(data, site.name, literal)
            value = _cpp_value(variable, spelt, typed)
            readers[site.file] += _cpp_reader(variable)
        pieces[site.file].append((whole, value))

    cpp = {file: data for file, data in contents.items() if languages.is_cpp(file)}
    for file, piece in _requalified(cpp, {c.site.name for c in constants if not c.site.at}):
        pieces[file].append(piece)
    for file, text in readers.items():
        start = len(codecs.BOM_UTF8) if contents[file].startswith(codecs.BOM_UTF8) else 0
        pieces[file].append((Span(start, start, 0), f"{text}#line 1\n"))
    return {file: edit.splice(contents[file], set(edits)) for file, edits in pieces.items()}


def _with_suffix(file: Path, data: bytes, literal: Span) -> Span | None:
    """The whole number, of which `{}L` leaves out the end. None if it is no number in code."""
    suffix = _SUFFIX.match(data, literal.end)
    starts_word = not re.match(rb"[\w.]", data[literal.start - 1 : literal.start])
    if suffix and starts_word and languages.is_in_code(file, data, literal.start):
        return literal._replace(end=suffix.end())
    return None


def _spelt(data: bytes, definition: Definition, literal: Span, value: int) -> str:
    """The literal's text as a build with `value` written into the source would have it."""
    piece, text = definition.respell(data, value)
    before, after = data[literal.start : piece.start], data[piece.end : literal.end]
    return before.decode(errors="replace") + text + after.decode(errors="replace")


def _cpp_reader(variable: str) -> str:
    return _READER.replace("NAME", variable)


def _cpp_value(variable: str, ends: Sequence[str], typed: bool) -> str:
    """A C++ expression that reads `variable`, typed like the literals at the range's `ends`.

    For a constant with a declared type the expression converts itself, as braces refuse to narrow.
    """
    like = " | ".join(f"({end})" for end in ends)
    return f"{'CONVERTING' if typed else 'PLAIN'}_{variable}(__typeof__({like}))"


def _is_typed(data: bytes, name: str, literal: Span) -> bool:
    own = next(
        declaration
        for declaration in declarations(data)
        if decoded(declaration.tokens.words[declaration.name]) == name
        and declaration.tokens.start(declaration.name)
        < literal.start
        < declaration.tokens.end(max(declaration.stop - 1, 0))
    )
    return own.kind != "macro" and "auto" not in own.type


def _requalified(
    contents: Mapping[Path, bytes], names: Set[str]
) -> Iterator[tuple[Path, tuple[Span, str]]]:
    """Yield the edits that demote the named constants, and all derived ones, to plain `const`."""
    unread = dict(contents)
    naming: dict[str, list[tuple[Path, Declaration]]] = defaultdict(list)
    known, wanted = set(names), sorted(names)
    while wanted:
        name = wanted.pop()
        for file in [file for file, data in unread.items() if name.encode() in data]:
            for declaration in _constants(file, unread.pop(file)):
                for word in set(declaration.tokens.words[declaration.name : declaration.stop]):
                    naming[decoded(word)].append((file, declaration))
        for file, declaration in naming[name]:
            if (own := decoded(declaration.tokens.words[declaration.name])) not in known:
                known.add(own)
                wanted.append(own)
            yield from ((file, piece) for piece in _as_const(declaration))


def _constants(file: Path, data: bytes) -> list[Declaration]:
    try:
        return [found for found in declarations(data) if found.kind in ("const", "macro")]
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _as_const(declaration: Declaration) -> Iterator[tuple[Span, str]]:
    if declaration.kind == "macro":
        return
    tokens = declaration.tokens
    start = _statement_start(tokens, declaration.name)
    heading = tokens.words[start : declaration.name]
    const = "" if "const" in heading else "const"
    for at, word in enumerate(heading, start):
        where = Span(tokens.start(at), tokens.end(at), 0)
        if word in _COMPILE_TIME:
            yield where, const
        elif word == "static" and "inline" not in heading and _in_class(tokens, start):
            yield where, "static inline"


def _statement_start(tokens: Tokens, at: int) -> int:
    first = max(at - _MAX_HEADING, 0)
    while at > first and tokens.words[at - 1][0] not in ";{}#":
        at -= 1
    return at


def _in_class(tokens: Tokens, at: int) -> bool:
    if (brace := _braces_around(tokens)[at]) is None:
        return False
    heading = set(tokens.words[_statement_start(tokens, brace) : brace])
    return "(" not in heading and bool(heading & {"class", "struct", "union"})


@lru_cache(maxsize=8)
def _braces_around(tokens: Tokens) -> list[int | None]:
    """For each token, the innermost brace that is open before it."""
    around: list[int | None] = []
    unclosed: list[int] = []
    for at, word in enumerate(tokens.words):
        around.append(unclosed[-1] if unclosed else None)
        if word == "{":
            unclosed.append(at)
        elif word == "}" and unclosed:
            unclosed.pop()
    return around
