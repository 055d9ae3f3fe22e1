"""Ask git about a repository, and format patches. Nothing here changes a repository."""

import difflib
import io
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from tuner.source.edit import Edit
from tuner.source.tree import repository_of


def commit(folder: Path) -> str | None:
    command = ["git", "-C", str(folder), "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None


def other_commits(paths: Iterable[Path], home: Path) -> dict[str, str]:
    """The commit, by name, of each repository that holds a path, other than that of `home`."""
    tops = sorted({*filter(None, map(repository_of, paths))} - {repository_of(home)})
    return {folder.name: found for folder in tops if (found := commit(folder))}


def ignored(folder: Path, names: Iterable[str]) -> set[str]:
    """Those of the paths below `folder` that git ignores and does not track."""
    command = ["git", "-C", str(folder), "check-ignore", "--stdin", "-z"]
    try:
        asked = b"\0".join(map(os.fsencode, names))
        done = subprocess.run(command, input=asked, capture_output=True)
    except OSError:
        return set()
    return {os.fsdecode(name) for name in done.stdout.split(b"\0") if name}


def patch_root(edits: Iterable[Edit]) -> Path:
    """The folder in which one patch of all the edits applies.

    That is the working folder if it holds them, or else the nearest above their repositories.
    """
    files = [edit.file.resolve() for edit in edits]
    if all(file.is_relative_to(Path.cwd()) for file in files):
        return Path.cwd()
    return Path(os.path.commonpath([repository_of(file) or file.parent for file in files]))


def unified(edits: Sequence[Edit], root: Path | None = None, context: int = 3) -> bytes:
    """Format edits as a patch for `git apply`, with paths relative to `root` or `patch_root`.

    An edit whose `before` is empty creates its file.
    """
    patch, root = [], root or patch_root(edits)
    for edit in edits:
        file = edit.file.resolve()
        # The tab ends the name, which may hold spaces.
        name = os.fsencode(file.relative_to(root)) + b"\t"
        names = b"a/" + name if edit.before else b"/dev/null", b"b/" + name
        before, after = io.BytesIO(edit.before).readlines(), io.BytesIO(edit.after).readlines()
        for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names, n=context):
            ended = line.endswith(b"\n")
            patch.append(line if ended else line + b"\n\\ No newline at end of file\n")
    return b"".join(patch)
