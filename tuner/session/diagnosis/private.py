"""Find the names on this machine and in this workspace that a report must not hold."""

import os
import pwd
import re
import socket
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tuner.ascend import console, names, profiles, smi
from tuner.ascend.launch import Launch
from tuner.errors import InputError
from tuner.session.diagnosis.findings import Notes
from tuner.session.diagnosis.redaction import Redactor
from tuner.space.space import Space

# Words that tell nothing of a user, and that the tools' own lines have too.
_OURS = r"npu|ascend|tuner|\d*|."  # a user or a host so named would take the tables' words along
_COMMON = (
    r"home|users?|tmp|var|opt|usr|local|mnt|data|work(space)?|src|source|repo|build|bin|lib|ops?"
    r"|main|tests?|tuner|npu|cann|latest|ascend(-toolkit)?|op_\w+|search_spaces|python[\d.]*"
    r"|true|false|none|linux|release|debug|error|info|warn(ing)?|msprof|device|model|kernel|time"
    r"|(ascend ?)?\d{3}[a-z_][\w-]*|\d{1,6}|\d+(\.\d+){1,2}|.{0,2}"
)


def redactor_for(notes: Notes, tables: Iterable[str], address: str | None) -> Redactor:
    """`tables` are the raw ones of npu-smi."""
    redactor = Redactor()
    folders = [*_folders(notes)]
    redactor.add_folders(str(f) for folder in folders for f in (folder, folder.resolve()))
    hosts = [socket.gethostname(), *notes.nodes, (address or "").rpartition(":")[0]]
    processes = (
        p.name for t in tables for chip in smi.parse_info(t) for p in chip.processes or ()
    )
    redactor.add_names("operator", _operators(notes))
    redactor.add_names("space", (file.stem for file in notes.files))
    redactor.add_names("user", _telling(_users(), _OURS))
    redactor.add_names(
        "host", _telling((n for h in hosts for n in (h, h.partition(".")[0])), _OURS)
    )
    redactor.add_names("name", _telling(p for folder in folders for p in folder.resolve().parts))
    redactor.add_texts("process", processes)
    redactor.add_texts("constant", _telling(key for space in notes.spaces for key in space.keys))
    redactor.add_texts("name", _telling(n for space in notes.spaces for n in _workloads(space)))
    values = (part for text in os.environ.values() for part in (text, *text.split(os.pathsep)))
    redactor.add_texts("value", _telling(v for v in values if len(v) > 3 and v[0] != "/"))
    redactor.add_folders(v for v in os.environ.values() if v[:1] == "/" and os.pathsep not in v)
    return redactor


def _telling(texts: Iterable[str], common: str = _COMMON) -> list[str]:
    return [text for text in texts if not re.fullmatch(common, text, re.IGNORECASE)]


def _users() -> Iterator[str]:
    yield from (os.environ.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER"))
    with suppress(KeyError):  # a container may not list its user
        entry = pwd.getpwuid(os.getuid())
        yield from (entry.pw_name, *entry.pw_gecos.split(","))


def _folders(notes: Notes) -> Iterator[Path]:
    yield from map(Path, (os.environ.get("HOME", "/"), tempfile.gettempdir(), sys.prefix))
    yield from (Path.cwd(), *(file.absolute().parent for file in notes.files))
    for space in notes.spaces:
        yield from (space.op.folder.absolute(),) if space.op else ()
        yield from (space.tree.root.absolute(),) if space.tree else ()


def _workloads(space: Space) -> Iterator[str]:
    return (str(w.fields["name"]) for w in space.workloads if "name" in w.fields)


def _operators(notes: Notes) -> Iterator[str]:
    for space in notes.spaces:
        named = [
            space.npu.kernel if space.npu else None,
            space.op.kernel_key if space.op else None,
        ]
        named += {Path(str(w.other_op)).name for w in space.workloads if w.other_op}
        yield from (name for text in named if text for name in re.split(r"[|*]", text))
    for run in notes.runs:
        seen = re.findall(r"(?:kernel:|Op Name:) +([^\s,]+)", run.log) + console.skipped(run.log)
        launches = [Launch(name, 0) for name in seen]
        for name, text in run.tables.items():
            with suppress(InputError):
                launches += profiles.parse_launches(Path(name), text)
        for launch in {(each.name, each.op_type): each for each in launches}.values():
            yield from (names.operator_of(launch), *_own_words(launch.name))


def _own_words(kernel: str) -> list[str]:
    """What is left of a kernel's name without the words that CANN puts around it."""
    added = r"^aclnn|Ai(?:Core|Cpu)|[0-9a-f]{32}|high_(?:performance|precision)|mix_ai[cv]"
    return _telling(re.split(r"[\W_]+", re.sub(added, "_", kernel)))
