"""Gather versions, device tables and one raw run into a file that a user can send."""

import json
import os
import platform
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from tuner.ascend import devices
from tuner.backends.command.fingerprint import cann_version_files
from tuner.errors import InputError
from tuner.io import files
from tuner.session.diagnosis.findings import Finding, Notes, RawRun
from tuner.session.diagnosis.private import redactor_for
from tuner.session.diagnosis.redaction import without_processes

FORMAT = 1

_PACKAGES = ("tiling-tuner", "ray", "optuna", "numpy", "ttk")
_ENDS = 300  # lines kept at each end of a long text
_BOARD_FIELDS = r"(?i)\s*(.*version|(npu|chip|board|pcb|bom) (id|name|type|count)|product name)\s*"


def write_report(
    file: Path, findings: Sequence[Finding], notes: Notes, address: str | None
) -> None:
    answers = devices.raw_answers(os.environ)
    clean = redactor_for(notes, answers.values(), address).clean
    failed_first = sorted(notes.runs, key=lambda run: run.failure is None)
    report = {
        "format": FORMAT,
        "versions": _versions(clean),
        "checks": [
            each._asdict()
            | {"check": clean(each.check), "detail": clean(each.detail)}
            | ({"detail": ""} if each.check in notes.private else {})
            for each in findings
        ],
        "devices": {call: _lines(clean(_masked(call, text))) for call, text in answers.items()},
        "run": _run(failed_first[0], clean) if failed_first else None,
    }
    text = json.dumps(report, indent=1, ensure_ascii=False)
    files.put_out(file, f"{text}\n".encode(errors="backslashreplace"))


def check_target(file: Path) -> None:
    """Before the checks, which may take minutes. Only an earlier report is replaced."""
    if file.is_dir() or not file.parent.is_dir():
        raise InputError(f"{file}: --report needs a file's name, in a folder that exists")
    if file.is_file() and file.stat().st_size:
        with file.open("rb") as stream:
            if not re.match(rb'\{\s*"format": \d+,\s*"versions"', stream.read(100)):
                raise InputError(f"{file}: it is no report, and --report would replace it")


def _versions(clean: Callable[[str], str]) -> dict[str, object]:
    release = platform.release().partition("-")[0]  # the rest is its builder's own
    found: dict[str, object] = {
        "python": platform.python_version(),
        "system": " ".join([platform.system(), release, platform.machine()]),
        "libc": " ".join(platform.libc_ver()),
    }
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    for file in cann_version_files(os.environ):
        with suppress(OSError):
            lines = file.read_text(errors="replace").splitlines()
            part = file.parent.name if file.name == "version.info" else file.name
            found[f"CANN {clean(part)}"] = [clean(e) for e in lines if "version" in e.lower()]
    return found


def _masked(call: str, text: str) -> str:
    if "board" not in call:
        return without_processes(text)
    fields = (line.partition(":") for line in text.split("\n"))
    return "\n".join(
        name + colon + (value if re.fullmatch(_BOARD_FIELDS, name) or not colon else " <hidden>")
        for name, colon, value in fields
    )


def _run(run: RawRun, clean: Callable[[str], str]) -> dict[str, object]:
    def each(value: object) -> object:
        if isinstance(value, Mapping):
            return {clean(str(key)): each(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [*map(each, value)]
        return clean(value) if isinstance(value, str) else value

    fields = run._asdict() | {"log": _lines(clean(run.log))}
    fields["tables"] = [
        {"file": Path(name).name, "lines": _lines(clean(_without_pids("\n".join(_lines(text)))))}
        for name, text in run.tables.items()
    ]
    return {
        key: value if key in ("log", "tables") else each(value) for key, value in fields.items()
    }


def _without_pids(table: str) -> str:
    header, *rows = (line.split(",") for line in table.split("\n"))
    columns = [n for n, name in enumerate(header) if name.strip().lower() == "pid"]
    for row in rows:
        for column in columns:
            row[column : column + 1] = [re.sub(r"\d", "9", c) for c in row[column : column + 1]]
    return "\n".join(map(",".join, [header, *rows]))


def _lines(text: str) -> list[str]:
    lines = text.removesuffix("\n").split("\n")
    if (more := len(lines) - 2 * _ENDS) > 1:
        lines[_ENDS:-_ENDS] = [f"[{more:,} lines left out]"]
    return lines
