"""Records as JSON files that carry a format version."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tuner.errors import InputError
from tuner.io import limits, textfile

FORMAT = 1

T = TypeVar("T")


def encode(record: object, exclude: set[str] | None = None) -> bytes:
    fields = TypeAdapter(type(record)).dump_python(record, mode="json", exclude=exclude)
    text = json.dumps({"format": FORMAT, **fields}, indent=2, ensure_ascii=False)
    return f"{text}\n".encode()


def read(file: Path, kind: type[T], **not_stored: str) -> T:
    with textfile.naming(file):
        fields = fields_of(textfile.read(file, limits.RECORD_BYTES))
        return TypeAdapter(kind).validate_json(json.dumps(fields | not_stored), strict=True)


def fields_of(data: bytes) -> dict[str, Any]:
    """Those of a record in this version's format. Raises `Malformed`."""
    document = textfile.json_of(textfile.text_of(data))
    fields = document if isinstance(document, dict) else {}
    textfile.check_format(fields.get("format"), FORMAT)
    return fields


def refuse_newer(file: Path) -> None:
    """Before a file is replaced unread. One that is missing or damaged may be."""
    with textfile.naming(file):
        try:
            fields_of(textfile.read(file, limits.RECORD_BYTES))
        except textfile.OtherFormat:
            raise
        except InputError:
            pass
