"""Read a replay table in whichever format its content shows."""

import json
import re
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from tuner import tables
from tuner.backends.replay.delimited import read_delimited
from tuner.backends.replay.kernel_tuner import close_interrupted, read_cache
from tuner.backends.replay.recording import Recording
from tuner.backends.replay.t4 import read_t4
from tuner.errors import InputError, explain
from tuner.source import edit


def read_recording(file: Path) -> Recording:
    return _parse(file, edit.read(file))


@lru_cache(maxsize=16)  # a space is prepared twice, and spaces may share a table
def _parse(file: Path, data: bytes) -> Recording:
    text = tables.decode(file, data)
    if not re.match(r'\s*(\[\s*)?\{\s*["}]', text):
        return read_delimited(file, text)
    try:
        return _read_json(file, text)
    except ValidationError as error:
        raise InputError(f"{file}: {explain(error)}") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON: {error}") from None


def _read_json(file: Path, text: str) -> Recording:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if (closed := close_interrupted(text, error)) is None:
            raise
        warning = f"{file}: it was cut short, and is read up to its last whole entry"
        return read_cache(file, closed, (warning,))
    if isinstance(document, dict) and "cache" in document:
        return read_cache(file, document)
    if isinstance(document, dict) and "results" in document:
        return read_t4(file, document)
    raise InputError(
        f"{file}: it is JSON with neither Kernel Tuner's `cache` nor T4's `results` at the top"
    )
