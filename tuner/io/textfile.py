"""The one way from a file to its bytes, from bytes to text, and from text to a document."""

import json
import os
import re
import stat
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from tuner.errors import InputError, explain
from tuner.io import limits

LONG_LINE = f"the line is longer than the limit of {limits.LINE_BYTES // limits.MIB} MiB"
NOT_TEXT = "not UTF-8 text; save it as UTF-8"
_TOO_DEEP = f"it is nested deeper than the limit of {limits.NESTING} levels"
_TOO_LONG = f"it holds an integer over the limit of {limits.INTEGER_BITS} bits"
# tomllib takes quadratic time and memory over one key with many dots.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{limits.NESTING}}}"""
)
_LONG_NUMBER = re.compile(rf"[0-9]{{{limits.INTEGER_BITS // 4}}}")


class Malformed(InputError):
    """Bad content. The message is only the cause; `naming` adds the file."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class OtherFormat(Malformed):
    """An intact file of another format version, which must never be skipped or replaced."""


class _Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...


@contextmanager
def naming(file: Path | str) -> Iterator[None]:
    """Prefix the file's name to any `Malformed` or pydantic error raised inside."""
    try:
        yield
    except Malformed as error:
        raise InputError(f"{file}{f':{error.line}' if error.line else ''}: {error}") from None
    except ValueError as error:
        from pydantic import ValidationError  # slow, and commands such as `set` do without it

        if isinstance(error, ValidationError):
            raise InputError(f"{file}: {explain(error)}") from None
        raise


def read(file: Path, max_bytes: int) -> bytes:
    """Read a file or a pipe of at most `max_bytes`. A device is refused."""
    try:
        with naming(file), open(file, "rb", opener=open_at_once) as stream:
            found = os.fstat(stream.fileno())
            is_pipe = stat.S_ISFIFO(found.st_mode)
            if not (is_pipe or stat.S_ISREG(found.st_mode)):
                raise Malformed("it is a device, not a file")
            check_size(found.st_size, max_bytes)
            os.set_blocking(stream.fileno(), True)
            data = drain(stream, max_bytes)
            if is_pipe and not data:
                raise Malformed("it is a pipe that is empty, or was read already; give a file")
            return data
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None


def open_at_once(path: str, flags: int) -> int:
    """An `opener` with which a pipe does not wait for a writer that may never come."""
    return os.open(path, flags | os.O_NONBLOCK)


def drain(stream: _Stream, max_bytes: int) -> bytes:
    """Read a stream to its end, and refuse one longer than `max_bytes`."""
    chunks, size = [], 0
    while chunk := stream.read(limits.MIB):
        check_size(size := size + len(chunk), max_bytes)
        chunks.append(chunk)
    return b"".join(chunks)


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise Malformed(f"it is larger than the limit of {max_bytes // limits.MIB} MiB")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise Malformed(f"it has more than the limit of {limit:,} {things}")


def text_of(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Malformed(NOT_TEXT, error.object.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:  # UTF-16 with no byte order mark can pass for UTF-8
        raise Malformed(NOT_TEXT)
    return text


def toml_of(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise Malformed(_TOO_DEEP)
    with parsing("TOML"):
        document = tomllib.loads(text)
    check_document(document)
    return document


def json_of(text: str) -> Any:
    with parsing("JSON"):
        document = _JSON.decode(text)
    if text.count("[") + text.count("{") > limits.NESTING or _LONG_NUMBER.search(text):
        check_document(document)
    return document


@contextmanager
def parsing(language: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Malformed(_TOO_DEEP) from None
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise Malformed(f"not valid {language}: {error}") from None
    except ValueError:  # from `int`, which has a limit of its own
        raise Malformed(_TOO_LONG) from None


def check_document(document: object) -> None:
    """Refuse deep nesting and huge integers, so that later code cannot overflow on them."""
    level = [document]
    for _ in range(limits.NESTING + 1):
        if any(node.bit_length() > limits.INTEGER_BITS for node in level if type(node) is int):
            raise Malformed(_TOO_LONG)
        lists = [node for node in level if type(node) is list]
        tables = [node.values() for node in level if type(node) is dict]
        if not (lists or tables):
            return
        level = [value for node in (*lists, *tables) for value in node]
    raise Malformed(_TOO_DEEP)


def check_format(found: object, known: int) -> None:
    """Check a format version. Call this first, as a newer format may have other keys."""
    if found is None:
        raise Malformed(f"it has no `format`, and this version reads {known}")
    if found != known:
        raise OtherFormat(f"its format is {found!r:.60}, and this version reads {known}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, refusing a repeated key such as a merge can leave."""
    if len(fields := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Malformed(f"it gives the key {key!r:.60} twice")
    return fields


_JSON = json.JSONDecoder(object_pairs_hook=_without_repeats)
