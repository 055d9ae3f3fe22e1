"""Show edits as a patch that `git apply` takes."""

import difflib
import io
import os
from collections.abc import Iterable
from pathlib import Path

from tuner.source import repository
from tuner.source.edit import Edit


def unified(edits: Iterable[Edit], top: Path | None = None, context: int = 3) -> bytes:
    """Format edits as a patch for `git apply`, with paths relative to `top`.

    An edit whose `before` is empty creates its file.
    """
    patch = []
    for edit in edits:
        file = edit.file.resolve()
        # The tab ends the name, which may hold spaces.
        name = os.fsencode(file.relative_to(top) if top else _patch_path(file)) + b"\t"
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
    return file.relative_to(repository.top(file) or file.parent)
