"""The git repository that a file lies in. Nothing here changes one."""

import subprocess
from collections.abc import Iterable
from pathlib import Path


def top(path: Path) -> Path | None:
    """The top of the innermost repository that holds `path`. A submodule counts as one."""
    real = path.resolve()
    return next((folder for folder in (real, *real.parents) if (folder / ".git").exists()), None)


def commit(folder: Path) -> str | None:
    command = ["git", "-C", str(folder), "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None


def other_commits(paths: Iterable[Path], home: Path) -> dict[str, str]:
    """The commit, by name, of each repository that holds a path, other than that of `home`."""
    tops = sorted({*filter(None, map(top, paths))} - {top(home)})
    return {folder.name: found for folder in tops if (found := commit(folder))}
