"""A file's language, by its extension, and that language's reader."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tuner.errors import InputError
from tuner.io import textfile
from tuner.source import python, python_expressions
from tuner.source.cpp import declarations, finder, tokens
from tuner.source.cpp import uses as cpp_uses
from tuner.source.literals import Definition, Enumeration, Uses

_UNITS = {".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".cce", ".asc", ".hip", ".cl"}
_HEADERS = {".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".tpp"}
# Files whose comments start with `#`, by their extension or else their name.
_SCRIPTS = frozenset(
    """.yaml .yml .toml .cmake .mk .mak .make .am .sh .bash .bazel .bzl .cfg .conf .ini .gn .pyx
    cmakelists.txt meson.build makefile gnumakefile dockerfile build workspace kconfig kbuild
    configure justfile sconstruct sconscript""".split()  # noqa: SIM905
)
_CMAKE_BLOCK = rb"\[(?P<level>=*)\[(?s:.*?)\](?P=level)\]|"
_SCRIPT_COMMENT = re.compile(
    rb"""(?<![\w\\])("[^"\n]*"|'[^'\n]*')|(?<!\S)#(?:%s[^\r\n]*)""" % _CMAKE_BLOCK
)
_CMAKE_CACHED = re.compile(
    rb'\b(?:option\s*\((?:[^()"]|"[^"]*")*\)|set\s*\([^()]*\sCACHE\s)', re.I
)
_COMMENTED_LIKE_CPP = {".rs", ".go", ".java", ".js", ".ts", ".cs", ".swift", ".metal", ".glsl"}
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def is_python(file: Path) -> bool:
    return file.suffix.lower() in (".py", ".pyi")


def is_cpp(file: Path) -> bool:
    return file.suffix.lower() in _UNITS or is_header(file)


def is_header(file: Path) -> bool:
    """Whether a file is a C++ header. Eigen's and the standard library's have no extension."""
    return file.suffix.lower() in _HEADERS or not (file.suffix or _is_script(file))


def is_code(file: Path) -> bool:
    """Whether its constants can be found by their names."""
    return is_cpp(file) or is_python(file)


def is_json(file: Path) -> bool:
    return file.suffix.lower() == ".json"


def _is_script(file: Path) -> bool:
    return file.suffix.lower() in _SCRIPTS or file.name.lower() in _SCRIPTS


def check_text(file: Path, data: bytes) -> None:
    """Refuse UTF-16 and UTF-32. Any encoding that has ASCII as a part is read byte by byte."""
    if data.startswith(_WIDE) or (data[:8].count(0) == 4 and b"\0\0" not in data[:8]):
        wide = "UTF-32" if data.startswith(codecs.BOM_UTF32_LE) else "UTF-16"
        raise InputError(f"{file}: it is {wide}, {textfile.NOT_TEXT}")


def line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n" if b"\n" in data else b"\r", 0, offset) + 1


def definitions(file: Path, data: bytes) -> list[Definition]:
    check_text(file, data)
    if is_python(file):
        return python.definitions(file, data)
    if not is_cpp(file):
        what = f"{file.suffix} is not an extension of" if file.suffix else "it is not"
        raise InputError(
            f"{file}: {what} C++ or Python, where a name finds a constant; "
            "use `at`, the text around the value with {} in its place"
        )
    try:
        return finder.definitions(data)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def integer(file: Path, data: bytes, start: int, end: int) -> Definition | None:
    """The integer that a span spells. Another language's is read as Python's, or else as C++'s."""
    found = None if is_cpp(file) else python_expressions.integer(data, start, end)
    return found or (None if is_python(file) else finder.integer(data, start, end))


def enumerations(file: Path, data: bytes) -> Iterator[Enumeration]:
    return python.enumerations(data) if is_python(file) else declarations.enumerations(data)


def uses(file: Path, data: bytes) -> Uses:
    if not is_code(file):
        return Uses(Counter(), Counter())
    return python.uses(data) if is_python(file) else cpp_uses.uses(data)


def canonical(file: Path, data: bytes) -> Iterator[str]:
    """Yield the code without comments or layout. In other text, indentation may be code."""
    if is_cpp(file):
        return tokens.canonical(data)
    if is_python(file):
        with suppress(SyntaxError):  # a blanked choice may have been an operator
            return iter([*python.canonical(data)])
    plain = without_comments(file, data).removeprefix(codecs.BOM_UTF8)
    parts = plain.split() if is_json(file) else map(bytes.rstrip, plain.splitlines())
    return (part.decode("latin-1") for part in parts if part)


def comments(file: Path, data: bytes) -> list[tuple[int, int]]:
    if _is_script(file):
        return [found.span() for found in _SCRIPT_COMMENT.finditer(data) if not found[1]]
    if not (is_code(file) or file.suffix.lower() in _COMMENTED_LIKE_CPP):
        return []
    return python.comments(data) if is_python(file) else tokens.comments(data)


def strings(file: Path, data: bytes) -> list[tuple[int, int]]:
    if not is_code(file):
        return []
    return python.strings(data) if is_python(file) else tokens.strings(data)


def is_in_code(file: Path, data: bytes, offset: int) -> bool:
    """Whether a compiler or Python reads the byte as code, and not as text."""
    texts = (*strings(file, data), *comments(file, data))
    return is_code(file) and not any(start < offset < end for start, end in texts)


def cached_by_cmake(file: Path, data: bytes, offset: int) -> str | None:
    """A warning if the byte is in a default that an existing build folder has cached."""
    is_cmake = file.suffix.lower() == ".cmake" or file.name.lower() == "cmakelists.txt"
    if is_cmake and any(m.start() < offset < m.end() for m in _CMAKE_CACHED.finditer(data)):
        return "a build folder that exists keeps the old value in its CMakeCache.txt"
    return None


def without_comments(file: Path, data: bytes) -> bytes:
    """With spaces in their place, so that every offset stays."""
    blanked = bytearray(data)
    for start, end in comments(file, data):
        blanked[start:end] = b" " * (end - start)
    return bytes(blanked)
