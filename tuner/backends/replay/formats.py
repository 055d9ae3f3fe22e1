"""Read a replay table in whichever format its content shows."""

import json
import re
from functools import lru_cache
from pathlib import Path

from tuner.backends.replay.delimited import is_delimited, read_delimited
from tuner.backends.replay.kernel_tuner import close_interrupted, read_cache
from tuner.backends.replay.recording import Recording
from tuner.backends.replay.t4 import read_t4
from tuner.errors import InputError
from tuner.io import tables, textfile


def read_recording(file: Path) -> Recording:
    return _parse(file, tables.read(file))


@lru_cache(maxsize=16)  # a space is prepared twice, and spaces may share a table
def _parse(file: Path, data: bytes) -> Recording:
    text = tables.decode(file, data)
    is_json = re.match(r'\s*+(\[\s*+)?\{\s*["}]', text)
    # The name only picks the message for a file that is neither.
    if not is_json and (".json" not in file.suffixes or is_delimited(text)):
        return read_delimited(file, text)
    with textfile.naming(file):
        return _read_json(file, text)


def _read_json(file: Path, text: str) -> Recording:
    warnings: tuple[str, ...] = ()
    with textfile.parsing("JSON"):
        try:
            document = json.loads(text)  # Kernel Tuner appends, so a key may come twice
        except json.JSONDecodeError as error:
            if (document := close_interrupted(text, error)) is None:
                raise
            warnings = (f"{file}: it was cut short, and is read up to its last whole entry",)
    textfile.check_document(document)
    if isinstance(document, dict) and "cache" in document:
        return read_cache(file, document, warnings)
    if isinstance(document, dict) and "results" in document:
        return read_t4(file, document)
    raise InputError(
        f"{file}: it is JSON with neither Kernel Tuner's `cache` nor T4's `results` at the top"
    )
