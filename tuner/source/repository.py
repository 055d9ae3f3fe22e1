"""The git repository that a file lies in. Nothing here changes one."""

import subprocess
from collections.abc import Iterable
from pathlib import Path


def top(path: Path) -> Path | None:
    """That of the innermost repository, so a submodule is one of its own."""
    real = path.resolve()
    return next((each for each in (real, *real.parents) if (each / ".git").exists()), None)


def commit(folder: Path) -> str | None:
    command = ["git", "-C", str(folder), "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None


def other_commits(paths: Iterable[Path], home: Path) -> dict[str, str]:
    """By the name of each repository that holds one of the paths, but not `home`."""
    tops = sorted({*filter(None, map(top, paths))} - {top(home)})
    return {each.name: found for each in tops if (found := commit(each))}
