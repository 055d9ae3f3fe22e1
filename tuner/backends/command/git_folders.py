"""Let git work in a copy of a submodule or a worktree, whose `.git` only names a folder."""

import os
import re
import shutil
from pathlib import Path

from tuner.space.tree import Tree

_POINTER = re.compile(rb"gitdir: (.+?)\s*")
# They would send git back to the user's files, or deny that the copy has any.
_HOME = re.compile(rb"(?im)^[ \t]*(worktree[ \t]*=.*|bare[ \t]*=[ \t]*true\s*?)$")
_OF_OTHERS = ("worktrees", "modules", "commondir", "gitdir", "locked", "index.lock")


def missed_folder(tree: Tree, file: Path) -> Path | None:
    """The folder that a `.git` file names, unless a copy of the file finds a copy of that."""
    if not file.is_file() or not (pointer := _POINTER.fullmatch(file.read_bytes())):
        return None
    named = Path(os.fsdecode(pointer[1]))
    folder = (file.parent / named).resolve()
    common = _common(folder)
    inside = all(f.is_relative_to(tree.root) and tree.relative_path(f) for f in (folder, common))
    return None if (inside and not named.is_absolute()) or not folder.is_dir() else folder


def copy_folder(folder: Path, target: Path) -> None:
    """Make `target` a `.git` folder that owes nothing to the user's, and cannot change it."""
    for source in dict.fromkeys([_common(folder), folder]):
        shutil.copytree(
            source,
            target,
            ignore=lambda at, names: _left_out(Path(at) in (folder, _common(folder)), at, names),
            dirs_exist_ok=True,
            ignore_dangling_symlinks=True,
        )
    for config in filter(Path.is_file, (target / "config", target / "config.worktree")):
        config.write_bytes(_HOME.sub(b"", config.read_bytes()))


def _common(folder: Path) -> Path:
    """A worktree's folder has its branch and its index, and names the one that has the rest."""
    if not (folder / "commondir").is_file():
        return folder
    return (folder / os.fsdecode((folder / "commondir").read_bytes().strip())).resolve()


def _left_out(is_top: bool, folder: str, names: list[str]) -> list[str]:
    """Git's file monitor keeps a socket there."""
    paths = (Path(folder, name) for name in names)
    return [p.name for p in paths if (is_top and p.name in _OF_OTHERS) or p.is_socket()]
