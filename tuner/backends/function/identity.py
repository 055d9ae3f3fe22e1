"""Tell one function from another, so that `resume` never takes the times of a different one."""

import hashlib
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any
from uuid import uuid4

from tuner.backends.function.backend import Function, Measure
from tuner.errors import InputError
from tuner.source.outline import file_digest

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))

# A function that counts its calls or draws random numbers is still the same one afterwards.
_before_tuning: dict[str, str] = {}


@contextmanager
def identified(function: Function) -> Iterator[Measure]:
    """With a digest of its code and of what that names: closures, globals and other functions."""
    if not callable(function):
        raise InputError(f"measure must be a function of (values, workload), not {function!r:.60}")
    now = _digest(function)
    known_as = _before_tuning.get(now, now)
    try:
        yield Measure(function, known_as)
    finally:
        _before_tuning[_digest(function)] = known_as


def _digest(function: object) -> str:
    sha = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=sha.update), pickle.HIGHEST_PROTOCOL).dump(function)
    except Exception:  # what cannot be told is taken to differ
        sha.update(uuid4().bytes)
    return sha.hexdigest()[:16]


class _Describer(pickle.Pickler):
    """Pickles code by value, and what cannot be pickled by its type. Nothing reads it back."""

    def reducer_override(self, found: Any) -> Any:
        if found is tuple:
            return NotImplemented
        # As the state, which comes after the object itself, so that cycles end.
        return tuple, (), _description(found)


def _description(found: Any) -> object:
    if isinstance(found, ModuleType):
        file = getattr(found, "__file__", None)
        return found.__name__, file and not _is_installed(file) and file_digest(Path(file))
    if isinstance(found, CodeType):
        constants = [sorted(map(repr, c)) if type(c) is frozenset else c for c in found.co_consts]
        return found.co_code, constants, found.co_names
    if isinstance(found, FunctionType):
        return found.__qualname__, found.__code__, found.__defaults__, *_read_by(found)
    if isinstance(found, type):
        file = getattr(sys.modules.get(found.__module__), "__file__", None)
        own = found.__module__ == "__main__" or (file and not _is_installed(file))
        return found.__qualname__, found.__bases__, own and {**vars(found)}
    with suppress(Exception):
        if wrapped := vars(found).get("__wrapped__"):  # a cache pickles only by its name
            return type(found), wrapped
    with suppress(Exception):
        reduced = found.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return [[*part] if isinstance(part, Iterator) else part for part in reduced]
    return type(found)


def _read_by(function: FunctionType) -> list[object]:
    """A library's globals are its own affair, but its decorators hold the user's functions."""
    read: list[object] = [function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is not yet assigned
            read.append(cell.cell_contents)
    if not _is_installed(function.__code__.co_filename):
        read += map(function.__globals__.get, _names(function.__code__))
    return read


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()


def _is_installed(file: str) -> bool:
    return file.startswith((*_INSTALLED, "<frozen"))
