"""What a command made in a copy, and whether two builds made the same."""

import hashlib
import os
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tuner.backends.command.layout import MARK

_ELF = b"\x7fELF"
_CODE = (_ELF, b"!<arch>", b"!<thin>", b"BC\xc0\xde")
_IDLE = re.compile(
    r"__pycache__|\.git|\.(\w+_|c)?cache|\.ninja_(log|deps)|.*\.log|CMakeConfigureLog\.yaml"
)
_MAX_BYTES = 2**28


class Products(NamedTuple):
    digest: str | None  # None if there is no product
    has_code: bool  # machine code
    is_padded: bool


def made_since(folder: Path, time_ns: int) -> Iterator[Path]:
    """Files and links, but no log or cache. It goes by the ctime, which `cp -p` cannot set."""
    with suppress(OSError):  # a run on another device may be removing its own files
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            with suppress(OSError):
                if _IDLE.fullmatch(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield from made_since(Path(entry), time_ns)
                elif entry.stat(follow_symlinks=False).st_ctime_ns >= time_ns:
                    yield Path(entry)


def summarise(files: Iterable[Path], folders: Iterable[Path]) -> Products:
    """The names of the `folders`, which differ from build to build, do not count."""
    names = re.compile(b"|".join(re.escape(os.fsencode(folder.name)) for folder in folders))
    digest, has_any, has_code, is_padded = hashlib.sha256(), False, False, False
    for file in files:
        data = content(file)
        has_any, is_elf = True, data.startswith(_ELF)
        has_code, is_padded = has_code or is_elf, is_padded or (is_elf and MARK in data)
        for part in (os.fsencode(file), _without_debug_information(data)):
            digest.update(hashlib.sha256(names.sub(b"/", part)).digest())
    return Products(digest.hexdigest()[:32] if has_any else None, has_code, is_padded)


def content(file: Path) -> bytes:
    """Of a file that cannot be read whole, it is bytes that equal no others."""
    with suppress(OSError):
        if file.is_symlink():
            return os.fsencode(file.readlink())
        if file.is_file() and file.stat().st_size <= _MAX_BYTES:
            return file.read_bytes()
    return os.urandom(16)


def is_machine_code(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(8).startswith(_CODE)


def _without_debug_information(data: bytes) -> bytes:
    """It holds the copy's path, and the build's id is a hash of it."""
    if data.startswith(_ELF + b"\2\1"):
        with suppress(struct.error, IndexError, ValueError, OverflowError):
            start, size, count, index = struct.unpack_from("<Q10xHHH", data, 40)
            sections = [
                struct.unpack_from("<II16xQQ", data, start + n * size) for n in range(count)
            ]
            names, parts = sections[index][2], []
            for name_at, kind, offset, length in sections:
                name = data[names + name_at : data.index(0, names + name_at)]
                if b".debug_" not in name and name != b".note.gnu.build-id":
                    has_bytes = kind != 8  # SHT_NOBITS
                    parts += [name, b"%d" % length, data[offset : offset + length * has_bytes]]
            return b"".join(parts)
    return data
