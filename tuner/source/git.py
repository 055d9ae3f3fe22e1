"""Find a file's git repository and commit, and format patches. Nothing here changes one."""

import difflib
import io
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from tuner.source.edit import Edit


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


def unified(edits: Iterable[Edit], root: Path | None = None, context: int = 3) -> bytes:
    """Format edits as a patch for `git apply`, with paths relative to `root`.

    An edit whose `before` is empty creates its file.
    """
    patch = []
    for edit in edits:
        file = edit.file.resolve()
        # The tab ends the name, which may hold spaces.
        name = os.fsencode(file.relative_to(root) if root else _patch_path(file)) + b"\t"
        names = b"a/" + name if edit.before else b"/dev/null", b"b/" + name
        before, after = io.BytesIO(edit.before).readlines(), io.BytesIO(edit.after).readlines()
        for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names, n=context):
            ended = line.endswith(b"\n")
            patch.append(line if ended else line + b"\n\\ No newline at end of file\n")
    return b"".join(patch)


def _patch_path(file: Path) -> Path:
    """The path from the working folder, or for a file outside it, from its repository's top."""
    if file.is_relative_to(Path.cwd()):
        return file.relative_to(Path.cwd())
    return file.relative_to(top(file) or file.parent)
