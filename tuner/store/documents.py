"""Records as JSON files that carry a format version."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tuner import intake, limits
from tuner.errors import InputError

FORMAT = 1

T = TypeVar("T")


def encode(record: object, exclude: set[str] | None = None) -> bytes:
    fields = TypeAdapter(type(record)).dump_python(record, mode="json", exclude=exclude)
    text = json.dumps({"format": FORMAT, **fields}, indent=2, ensure_ascii=False)
    return f"{text}\n".encode()


def read(file: Path, kind: type[T], **not_stored: str) -> T:
    with intake.naming(file):
        fields = fields_of(intake.read(file, limits.RECORD_BYTES))
        return TypeAdapter(kind).validate_json(json.dumps(fields | not_stored), strict=True)


def fields_of(data: bytes) -> dict[str, Any]:
    """Those of a record in this version's format. Raises `Malformed`."""
    document = intake.json_of(intake.text_of(data))
    fields = document if isinstance(document, dict) else {}
    intake.check_format(fields.get("format"), FORMAT)
    return fields


def refuse_newer(file: Path) -> None:
    """Before a file is replaced unread. One that is missing or damaged may be."""
    with intake.naming(file):
        try:
            fields_of(intake.read(file, limits.RECORD_BYTES))
        except intake.OtherFormat:
            raise
        except InputError:
            pass
