"""The source files of a folder, and the folders that belong together."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tuner.source import languages

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(?:include|define|ifndef|pragma)\b", re.MULTILINE)


def source_files(folder: Path) -> Iterator[Path]:
    """Yield the C++ and Python files under a folder, skipping hidden names and linked folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(child for child in folders if not child.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            known = languages.is_python(file) or languages.is_cpp(file)
            if known and file.is_file() and (file.suffix or _has_directive(file)):
                yield file


def naming(folder: Path, name: str) -> Iterator[tuple[Path, bytes]]:
    """Yield the C++ files that contain the text `name`. This is far quicker than tokenizing."""
    for file in filter(languages.is_cpp, source_files(folder)):
        if os.access(file, os.R_OK) and name.encode() in (data := file.read_bytes()):
            yield file, data


def operator_folder(file: Path) -> Path | None:
    """The nearest folder above `file` with an `op_host` or an `op_kernel`."""
    above = file.resolve().parents
    return next((f for f in above if (f / "op_host").is_dir() or (f / "op_kernel").is_dir()), None)


def _has_directive(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            head = stream.read(8192)
    except OSError:
        return False
    return b"\0" not in head and bool(_DIRECTIVE.search(head))
