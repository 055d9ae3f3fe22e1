"""The C++ trees that the benchmarks tune, each laid out as its user would have it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

TUNER = str(Path(sys.executable).with_name("tuner"))
_HERE = Path(__file__).parent


class Example(NamedTuple):
    """`make` builds it, and `./bench N` times it."""

    name: str
    folder: Path
    file: str
    constant: str
    sizes: tuple[int, ...]
    library: Path | None = None

    def lay_out(self, tree: Path) -> Path:
        shutil.copytree(self.folder, tree)
        if self.library:
            if not self.library.is_dir():
                raise SystemExit(f"{self.library} is missing: apt install libeigen3-dev")
            shutil.copytree(self.library, tree / self.library.name)
        return tree

    def drafted(self, tree: Path) -> Path:
        """Laid out with `<name>.toml`, the space that `tuner scan` drafts."""
        draft = output_of(self.lay_out(tree), TUNER, "scan", ".", "--draft", self.constant)
        (tree / f"{self.name}.toml").write_text(draft + self.tables())
        return tree

    def tables(self, build: str = "make") -> str:
        workloads = "".join(f"[[workloads]]\nn = {n}\n" for n in self.sizes)
        return f"[command]\nbuild = '{build}'\nrun = './bench {{n}}'\n{workloads}"


TRANSPOSE = Example(
    "transpose", _HERE.parent / "docs/transpose", "transpose.h", "kBlock", (256, 512, 1024)
)
SORT = Example("sort", _HERE / "sort", "sort.h", "kPadding", (50_000,))
RADIX = Example(
    "radix", _HERE / "radix", "radix_sort.h", "kDigitBits", tuple(4**k for k in range(1, 10))
)
TRIANGULAR = Example(
    "Eigen's triangular product",
    _HERE / "triangular",
    "Eigen/src/Core/arch/Default/Settings.h",
    "EIGEN_TUNE_TRIANGULAR_PANEL_WIDTH",
    (64, 128, 256),
    Path(os.environ.get("EIGEN3_INCLUDE_DIR", "/usr/include/eigen3"), "Eigen"),
)


def output_of(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout
