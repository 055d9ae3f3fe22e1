"""Find spaces and ops by name in the workspace, which is the working folder."""

import os
from pathlib import Path

from tuner.errors import InputError, unknown
from tuner.plan.load import is_compiled
from tuner.space.reading import shortened

SPACES = Path("search_spaces")
OPS = Path("ops")
RESULTS = Path("results")

_PACKAGE = Path(__file__).resolve().parents[1]
# The workspace that ships. A wheel carries it as data; in a checkout it is the checkout.
SHIPPED = _PACKAGE / "workspace" if (_PACKAGE / "workspace").is_dir() else _PACKAGE.parent

_NO_WORKSPACE = "work from the top of a workspace, or make one with `tuner init DIR`"


def space_files() -> list[Path]:
    if not (files := any_space_files()):
        raise InputError(f"there is no {SPACES}/*.toml here; {_NO_WORKSPACE}")
    return files


def op_folder(name: str | Path) -> Path:
    if not _is_path(name) and (OPS / name).is_dir():
        return OPS / name
    if _is_path(name) or Path(name).is_dir():
        return shortened(Path(name))
    known = [folder.name for folder in (*port_folders(), *filter(is_compiled, OPS.glob("*")))]
    raise InputError(
        unknown("op", str(name), known) if known else f"no op {name}; {_NO_WORKSPACE}"
    )


def port_folders() -> list[Path]:
    return [file.parent for file in sorted(OPS.glob("*/tiling.py"))]


def space_file(name: str | Path) -> Path:
    """A name under `search_spaces/`, or a path."""
    if _is_path(name) and Path(name).is_dir():
        raise InputError(f"{name}: it is a folder, and a space is a TOML file")
    if _is_path(name) or Path(name).is_file():
        return Path(name)
    stem = str(name).removesuffix(".toml")
    if not stem.startswith(".") and os.path.lexists(file := SPACES / f"{stem}.toml"):
        return file
    files = [file.stem for file in any_space_files()]
    raise InputError(
        unknown("space", stem, files) if files else f"no space {name}; {_NO_WORKSPACE}"
    )


def any_space_files() -> list[Path]:
    # Editors and archivers leave hidden files such as `._a.toml` beside the real ones.
    return sorted(SPACES.glob("[!.]*.toml"))


def _is_path(name: str | Path) -> bool:
    return isinstance(name, Path) or os.sep in name
