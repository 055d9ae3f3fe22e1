"""Keep the tables of a run as its tools wrote them, for `doctor --report`."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

VARIABLE = "TUNER_RAW_DIR"


def keep(environment: Mapping[str, str], folder: Path) -> None:
    """Copy the tables under `folder`, if they were asked for. Each call fills a new folder."""
    if not (kept := environment.get(VARIABLE)):
        return
    with suppress(OSError):  # the run counts for more
        copy = Path(tempfile.mkdtemp(prefix=f"{len(os.listdir(kept)):03}-", dir=kept))  # noqa: PTH208
        for file in folder.rglob("*.csv"):
            (target := copy / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
