"""Delete old runs and old nights' output. Only folders that we named and marked are touched."""

import logging
import shutil
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from tuner.store.runs import STAMPS

_ABANDONED_SECONDS = 7 * 24 * 3600

_log = logging.getLogger(__name__)


def prune(parent: Path, keep: int, begun: str, ended: str, spared: Collection[str] = ()) -> None:
    """Leave the latest `keep` folders that hold the file `ended`.

    One that only holds `begun` may be another command's work, so it stays until it is abandoned.
    """
    finished, unfinished = [], []
    for folder in (file.parent for file in parent.glob(f"{STAMPS}/{begun}")):
        with suppress(FileNotFoundError):  # another job has just pruned it
            if (folder / ended).exists():
                finished.append((folder.name[:15], (folder / ended).stat().st_mtime_ns, folder))
            elif time.time() - _touched(folder.iterdir()) > _ABANDONED_SECONDS:
                unfinished.append(folder)
    for folder in (*(each for *_, each in sorted(finished, reverse=True)[keep:]), *unfinished):
        if folder.name not in spared and not folder.is_symlink():
            _delete(folder, ended)


def _touched(files: Iterable[Path]) -> float:
    return max((each.lstat().st_mtime for each in files), default=time.time())


def _delete(folder: Path, ended: str) -> None:
    try:
        (folder / ended).unlink(missing_ok=True)  # first, so that no reader takes it for whole
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except OSError as error:
        _log.warning("%s: it cannot be pruned: %s", folder, error.strerror)
