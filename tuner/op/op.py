"""An op: a folder's Python source, as it was when it was loaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tuner.errors import InputError
from tuner.op.fields import Signature
from tuner.op.variant import Variant
from tuner.records import Site
from tuner.source import edit

INTERFACE = 1


@dataclass(frozen=True)
class Op:
    """It carries its source, so a worker needs no file and a later edit cannot reach a run."""

    folder: Path
    sources: Mapping[Path, bytes]

    @property
    def tiling_file(self) -> Path:
        return self.folder / "tiling.py"

    @property
    def kernel_key(self) -> str:
        """Its name in a calibration."""
        return self.variant({}).kernel_name or self.folder.resolve().name

    def own(self, site: Site) -> Site | None:
        """`site` under the op's name for its file, if it lies in the op."""
        real = site.file.resolve()
        file = next((each for each in self.sources if each.resolve() == real), None)
        return site._replace(file=file) if file else None

    def variant(self, values: Mapping[Site, int]) -> Variant:
        return Variant(self.folder, self.sources, values)


@dataclass(frozen=True)
class Inputs:
    """What an op's tiling function takes."""

    workload: Signature
    platform: Signature


def load_op(folder: Path) -> tuple[Op, Inputs]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = sorted(file for file in folder.glob("*.py") if file.stem.isidentifier())
    for name in ("tiling.py", "kernel.py"):
        if folder / name not in files:
            raise InputError(f"{folder}: this is no op, as it has no {name}")
    op = Op(folder, {file: edit.read(file) for file in files})
    variant = op.variant({})
    tiling, kernel = variant.tiling_module, variant.kernel_module

    interface = getattr(kernel, "INTERFACE", None)
    if interface != INTERFACE:
        found = "is missing" if interface is None else f"is {interface!r}"
        raise InputError(f"{kernel.__file__}: INTERFACE {found}; this version takes {INTERFACE}")
    for module, name in ((tiling, "plan"), (kernel, "unsafe"), (kernel, "work")):
        if not callable(getattr(module, name, None)):
            raise InputError(f"{module.__file__}: it must define the function {name}")
    return op, Inputs(Signature(tiling, "Workload"), Signature(tiling, "Platform"))
