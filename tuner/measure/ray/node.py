"""What runs on a node of a cluster before its workers do."""

import hashlib
import os
import shutil
import tarfile
import tempfile
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tuner.ascend.devices import VISIBLE
from tuner.backends.command import copies
from tuner.backends.protocol import Backend, Host
from tuner.errors import TunerError
from tuner.measure.discovery import DiscoveredDevice, npus_here
from tuner.records import Node

_ARCHIVE = "packed.tar"


@cache
def code_digest() -> str:
    package = Path(__file__).parents[2]
    files = (file for file in package.rglob("*.py") if package / "workspace" not in file.parents)
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def discover(node: Node, digest: str, need_smi: bool) -> list[DiscoveredDevice] | None:
    """The node's NPUs. None if it has no npu-smi, and need not have one."""
    _check_version(digest)
    return npus_here(_environment(), node) if need_smi or shutil.which("npu-smi") else None


def check_sharing(digest: str, names: Mapping[Path, Sequence[str]]) -> None:
    """`names` has some of what the driver sees in each folder."""
    _check_version(digest)
    for folder, inside in names.items():
        if not (folder.is_dir() and all(os.path.lexists(folder / name) for name in inside)):
            raise TunerError(f"it does not share {folder} with this machine")


def toolchain(backend: Backend[Any], variables: Mapping[str, str]) -> dict[str, str]:
    return backend.toolchain(_environment() | {**variables})


def new_host(variables: Mapping[str, str]) -> Host:
    return Host(Path(tempfile.mkdtemp(prefix="tuner-")).resolve(), _environment() | {**variables})


def receive(folder: Path, offset: int, chunk: bytes) -> None:
    (folder / _ARCHIVE).touch()
    with (folder / _ARCHIVE).open("r+b") as stream:
        stream.seek(offset)
        stream.write(chunk)


def unpack(folder: Path, drivers_time: float) -> None:
    # To `make`, a file from the future is newer than any patch.
    lag = max(drivers_time - time.time(), 0)

    def dated(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.mtime -= lag
        member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
        return member

    with tarfile.open(folder / _ARCHIVE) as archive:
        archive.extraction_filter = lambda member, _: member  # it is ours, links and all
        archive.extractall(folder, map(dated, archive))
    (folder / _ARCHIVE).unlink()


def remove(folder: Path) -> None:
    copies.remove(folder)


def _check_version(digest: str) -> None:
    if digest != code_digest():
        raise TunerError("it has another version of tuner; install this one there")


def _environment() -> dict[str, str]:
    """As `ray start` had it. Ray rewrites VISIBLE, and its NPU resources already obey it."""
    return {name: text for name, text in os.environ.items() if name != VISIBLE}
