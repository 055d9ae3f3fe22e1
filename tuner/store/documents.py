"""Records as JSON files that carry a format version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from tuner.errors import InputError, explain
from tuner.source import edit

FORMAT = 1

T = TypeVar("T")


def encode(record: object, exclude: set[str] | None = None) -> bytes:
    fields = TypeAdapter(type(record)).dump_python(record, mode="json", exclude=exclude)
    text = json.dumps({"format": FORMAT, **fields}, indent=2, ensure_ascii=False)
    return f"{text}\n".encode()


def read(file: Path, kind: type[T], **not_stored: str) -> T:
    try:
        document = json.loads(edit.read(file))
        found = document.get("format") if isinstance(document, dict) else None
        if found != FORMAT:
            raise InputError(f"{file}: its format is {found}, and this version reads {FORMAT}")
        return TypeAdapter(kind).validate_json(json.dumps(document | not_stored), strict=True)
    except ValidationError as error:
        raise InputError(f"{file}: {explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON: {error}") from None
