"""Show edits as a patch that `git apply` takes."""

import difflib
import io
import os
from collections.abc import Iterable
from pathlib import Path

from tuner.source.edit import Edit


def unified(edits: Iterable[Edit]) -> bytes:
    patch = []
    for edit in edits:
        # The tab ends the name, which may hold spaces.
        name = os.fsencode(_patch_path(edit.file.resolve())) + b"\t"
        before, after = io.BytesIO(edit.before).readlines(), io.BytesIO(edit.after).readlines()
        for line in difflib.diff_bytes(
            difflib.unified_diff, before, after, b"a/" + name, b"b/" + name
        ):
            ended = line.endswith(b"\n")
            patch.append(line if ended else line + b"\n\\ No newline at end of file\n")
    return b"".join(patch)


def _patch_path(file: Path) -> Path:
    """From the working folder; for a file outside it, from the top of its own repository."""
    if file.is_relative_to(Path.cwd()):
        return file.relative_to(Path.cwd())
    top = next((folder for folder in file.parents if (folder / ".git").exists()), file.parent)
    return file.relative_to(top)
