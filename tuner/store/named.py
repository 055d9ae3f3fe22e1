"""Find the folders that a script names. Runs that were cut short count too."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.errors import InputError, unknown
from tuner.store.history import history_file


class Named(NamedTuple):
    folder: Path  # a space's
    run: Path | None = None  # if that run alone was named

    def runs_with(self, file: str) -> list[Path]:
        """The oldest first."""
        return sorted(each.parent for each in self.folder.glob(f"*/{file}"))


def named_results(results: Path, names: Sequence[str | Path]) -> list[Named]:
    """A name is a space's, the path of its file, or the folder of a run, a space or results."""
    known, found = _spaces(results), []
    for name in map(str, names):
        path, stem = Path(name), Path(name).name.removesuffix(".toml")
        if os.sep not in name and name in known:
            found.append(known[name])
        elif (path / "run.json").exists():
            found.append(Named(path.resolve().parent, path))
        elif _is_space(path.resolve()):
            found.append(Named(path.resolve()))
        elif inside := _spaces(path):
            found += inside.values()
        elif stem in known:
            found.append(known[stem])
        elif known and os.sep not in name:
            raise InputError(f"{results}: {unknown('space', name, known)}")
        else:
            raise _no_run(path if os.sep in name else results)
    if not (found or known):
        raise _no_run(results)
    return found or [*known.values()]


def _no_run(folder: Path) -> InputError:
    return InputError(f"{folder}: it holds no run; `tuner tune` or `tuner nightly` makes one")


def _spaces(results: Path) -> dict[str, Named]:
    folders = sorted(results.iterdir()) if results.is_dir() else []
    return {each.name: Named(each) for each in folders if _is_space(each)}


def _is_space(folder: Path) -> bool:
    return history_file(folder.parent, folder.name).exists() or any(folder.glob("*/run.json"))
