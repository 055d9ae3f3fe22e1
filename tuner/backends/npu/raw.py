"""Keep the tables of a run as its tools wrote them, for `doctor --report`."""

import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

VARIABLE = "TUNER_RAW_DIR"

_MAX_TABLES, _MAX_CHARACTERS = 12, 2**20


def keep(environment: Mapping[str, str], folder: Path) -> None:
    """Copy the tables under `folder`, if they were asked for. Each call fills a new folder."""
    if not (kept := environment.get(VARIABLE)):
        return
    with suppress(OSError):  # the run counts for more
        copy = Path(tempfile.mkdtemp(prefix=f"{time.time_ns()}-", dir=kept))
        for file in folder.rglob("*.csv"):
            (target := copy / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)


def take_last(kept: Path) -> dict[str, str]:
    """The text of each table that was copied last. All copies are then removed."""
    copies, tables = sorted(kept.iterdir()), {}
    for file in sorted(copies[-1].rglob("*.csv"))[:_MAX_TABLES] if copies else ():
        with file.open(errors="replace", encoding="utf-8", newline="") as stream:
            tables[str(file.relative_to(kept))] = stream.read(_MAX_CHARACTERS)
    for copy in copies:
        shutil.rmtree(copy)
    return tables
