"""Delete old runs and old nights' output. Only folders that we named and marked are touched."""

import logging
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from math import inf
from pathlib import Path

from tuner.store.accepted import Accepted
from tuner.store.runs import STAMPS

_ABANDONED_SECONDS = 7 * 24 * 3600

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pruner:
    """Deletes all but the latest `keep` finished folders."""

    keep: int
    started: float  # what has ended since is another job's, and nobody has seen it yet

    def runs(self, parent: Path, record: Accepted | None, in_use: Collection[str] = ()) -> None:
        named = [*in_use, *(part.run for part in (record, record and record.renewed) if part)]
        self.folders(parent, "run.json", "verdict.json", named)

    def folders(self, parent: Path, begun: str, ended: str, spared: Collection[str] = ()) -> None:
        """Prune under `parent`. A folder with `begun` but no `ended` stays until abandoned."""
        finished, abandoned = [], []
        for folder in (file.parent for file in parent.glob(f"{STAMPS}/{begun}")):
            if (folder / ended).exists():
                finished.append((folder, (folder / ended).stat().st_mtime))
            elif self.started - _touched(folder) > _ABANDONED_SECONDS:
                abandoned.append(folder)
        older = sorted(finished, reverse=True)[self.keep :]
        for folder in (*(old for old, end in older if end < self.started), *abandoned):
            if folder.name not in spared and not folder.is_symlink():
                _delete(folder, ended)


def _touched(folder: Path) -> float:
    try:
        return max(file.lstat().st_mtime for file in folder.iterdir())
    except FileNotFoundError:  # a file has just been replaced
        return inf


def _delete(folder: Path, ended: str) -> None:
    try:
        (folder / ended).unlink(missing_ok=True)  # first, so that no reader takes it for whole
        shutil.rmtree(folder)
    except OSError as error:
        _log.warning("%s: it cannot be pruned: %s", folder, error.strerror)
