"""Records as JSON files that carry a format version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tuner.errors import InputError, TunerError
from tuner.io import files, limits, textfile

FORMAT = 1

T = TypeVar("T")


_adapters: dict[type, TypeAdapter[Any]] = {}


def adapter(kind: type[T]) -> TypeAdapter[T]:
    """A cached adapter, as making one takes far longer than using it."""
    if kind not in _adapters:
        _adapters[kind] = TypeAdapter(kind)
    return _adapters[kind]


def encode(record: object) -> bytes:
    return f"{json.dumps(as_json(record), indent=2, ensure_ascii=False)}\n".encode()


def as_json(record: object) -> dict[str, Any]:
    return {"format": FORMAT, **adapter(type(record)).dump_python(record, mode="json")}


def write(file: Path, record: object) -> None:
    files.replace({file: encode(record)})


def read(file: Path, kind: type[T]) -> T:
    with textfile.naming(file):
        fields = fields_of(textfile.read(file, limits.RECORD_BYTES))
        return adapter(kind).validate_json(json.dumps(fields), strict=True)


def read_if_present(file: Path, kind: type[T]) -> T | None:
    return read(file, kind) if file.exists() else None


def fields_of(data: bytes) -> dict[str, Any]:
    """The fields of a record in this version's format. Raises `Malformed`."""
    document = textfile.json_of(textfile.text_of(data))
    fields = document if isinstance(document, dict) else {}
    textfile.check_format(fields.get("format"), FORMAT)
    return fields


def refuse_newer(file: Path) -> None:
    """Refuse to replace a file of a newer format. A missing or damaged one may go."""
    with textfile.naming(file):
        try:
            fields_of(textfile.read(file, limits.RECORD_BYTES))
        except textfile.OtherFormat:
            raise
        except InputError:
            pass


@contextmanager
def writing(file: Path) -> Iterator[None]:
    """For a run's own files. A full disk ends the run, and is no fault of its input."""
    try:
        yield
    except OSError as error:
        raise _unwritten(f"{file}: cannot be written: {error.strerror}") from None


def replace_in_run(contents: Mapping[Path, bytes]) -> None:
    """As `files.replace`, for files that a run cannot do without."""
    try:
        files.replace(contents)
    except InputError as error:
        raise _unwritten(error) from None


def _unwritten(cause: object) -> TunerError:
    return TunerError(f"{cause}; once it can, --resume goes on from here")
