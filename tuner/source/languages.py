"""A file's language, by its extension, and that language's reader."""

from collections.abc import Iterator
from pathlib import Path

from tuner.errors import InputError
from tuner.source import python
from tuner.source.cpp import finder, tokens
from tuner.source.cpp import uses as cpp_uses
from tuner.source.literals import Definition, Uses

_UNITS = {".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".cce", ".asc", ".hip", ".cl"}
_HEADERS = {".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".tpp"}


def is_python(file: Path) -> bool:
    return file.suffix.lower() in (".py", ".pyi")


def is_cpp(file: Path) -> bool:
    return file.suffix.lower() in _UNITS or is_header(file)


def is_header(file: Path) -> bool:
    """Whether a file is a C++ header. Eigen's and the standard library's have no extension."""
    return file.suffix.lower() in _HEADERS or not file.suffix


def definitions(file: Path, data: bytes) -> list[Definition]:
    if is_python(file):
        return python.definitions(file, data)
    if not is_cpp(file):
        raise InputError(f"{file}: {file.suffix} is not an extension of C++ or Python")
    try:
        return finder.definitions(data)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def uses(file: Path, data: bytes) -> Uses:
    return python.uses(data) if is_python(file) else cpp_uses.uses(data)


def canonical(file: Path, data: bytes) -> Iterator[str]:
    return python.canonical(data) if is_python(file) else tokens.canonical(data)


def comments(file: Path, data: bytes) -> list[tuple[int, int]]:
    return python.comments(data) if is_python(file) else tokens.comments(data)
